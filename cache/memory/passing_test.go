package memory

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cistern-db/cistern/store"
)

func TestPassingValuesDisplaceNone(t *testing.T) {
	const size = 100 << 10
	c := newCache(t, 100*size)
	for part := range uint64(80) {
		lookup(t, c, part, size)
	}
	for part := range uint64(1000) {
		for range 3 {
			_, _ = Load(Passing(t.Context()), c, Key{"large", part}, func(context.Context) (int, int64, error) { return 0, size, nil })
		}
	}
	for part := range uint64(80) {
		if !c.Has(Key{"object", part}) {
			t.Fatalf("part %d has gone", part)
		}
	}
	if s := c.Stats(); s.Used < 90*size || s.Misses != 1080 {
		t.Errorf("the free room and the window were not used: %+v", s)
	}
	if c.Empty(); c.Stats().Used != 0 {
		t.Errorf("%+v", c.Stats())
	}
}

func TestNoWaitForABackgroundLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, proceed := newCache(t, 1<<20), make(chan struct{})
		go func() {
			_, _ = Load(store.Background(t.Context()), c, Key{"object", 1}, func(context.Context) (uint64, int64, error) {
				<-proceed
				return 1, 1, nil
			})
		}()
		synctest.Wait()
		if c.Ready(Key{"object", 1}) || lookup(t, c, 1, 1) {
			t.Error("a value that is being loaded was there")
		}
		close(proceed)
		if synctest.Wait(); !c.Ready(Key{"object", 1}) {
			t.Error("the background load was not kept")
		}
	})
}

func TestTheHolderOfATurnWaitsForNoQuery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, proceed := newCache(t, 1<<20), make(chan struct{})
		defer close(proceed)
		go func() {
			_, _ = Load(t.Context(), c, Key{"object", 1}, func(context.Context) (uint64, int64, error) {
				<-proceed
				return 0, 0, context.Canceled
			})
		}()
		synctest.Wait()
		ctx, cancel := context.WithTimeout(store.Errand(t.Context()), time.Hour)
		defer cancel()
		store.Hurry(ctx)
		if v, err := Load(ctx, c, Key{"object", 1}, func(context.Context) (uint64, int64, error) { return 7, 1, nil }); v != 7 {
			t.Errorf("got %d; %v", v, err)
		}
	})
}
