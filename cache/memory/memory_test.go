package memory

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
)

func newCache(t testing.TB, capBytes int64) *Cache {
	t.Helper()
	c, err := New(capBytes)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

// lookup checks the value of a part, and reports whether it was a hit.
func lookup(t testing.TB, c *Cache, part uint64, bytes int64) bool {
	hit := true
	v, err := Load(context.Background(), c, Key{"object", part}, func(context.Context) (uint64, int64, error) {
		hit = false
		return part, bytes, nil
	})
	if v != part || err != nil {
		t.Errorf("part %d: got %d, %v", part, v, err)
	}
	return hit
}

func TestNextLookupHitsEvenWhenFullOfHotValues(t *testing.T) {
	const size = 100 << 10
	c := newCache(t, 100*size)
	for range 50 {
		for part := range uint64(100) {
			lookup(t, c, part, size)
		}
	}
	for part := uint64(1000); part < 1500; part++ {
		if c.Has(Key{"object", part}) || lookup(t, c, part, size) {
			t.Fatalf("part %d is cached before it was loaded", part)
		}
		if !c.Has(Key{"object", part}) || !lookup(t, c, part, size) {
			t.Fatalf("part %d missed right after its load", part)
		}
		if s := c.Stats(); s.Used > s.Cap || s.Used < s.Cap/2 {
			t.Fatalf("%+v", s)
		}
	}
}

func TestNewWorkingSetDisplacesTheOld(t *testing.T) {
	const size = 100 << 10
	c := newCache(t, 100*size)
	pass := func(first, n uint64) (hits uint64) {
		for part := range n {
			if lookup(t, c, first+part, size) {
				hits++
			}
		}
		return hits
	}
	for range 50 {
		pass(0, 100)
	}
	for range 2000 { // ristretto drops counts when it is busy
		if pass(1000, 50) == 50 {
			return
		}
	}
	t.Error("the new values never stayed")
}

func TestAllThatFitsIsLoadedOnce(t *testing.T) {
	c := newCache(t, 64<<20)
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for part := range uint64(5000) {
				lookup(t, c, part, 200)
			}
		})
	}
	wg.Wait()
	if s := c.Stats(); s.Misses != 5000 || s.Hits != 35000 {
		t.Errorf("%+v", s)
	}
}

func TestCapHoldsWithMixedSizes(t *testing.T) {
	c := newCache(t, 32<<20)
	var wg sync.WaitGroup
	for seed := range uint64(4) {
		wg.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for range 3000 {
				part := random.Uint64N(600)
				lookup(t, c, part, 200<<(part%19)) // up to more than the cap
				if s := c.Stats(); s.Used > s.Cap {
					t.Errorf("%+v", s)
				}
			}
		})
	}
	wg.Wait()
}

func TestHitAllocatesNothing(t *testing.T) {
	c := newCache(t, 1<<20)
	if n := testing.AllocsPerRun(1000, func() { lookup(t, c, 1234, 10) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestHowALoadEndsForItsWaiters(t *testing.T) {
	broken := errors.New("broken")
	for _, ending := range []string{"value", "error", "cancel", "panic"} {
		synctest.Test(t, func(t *testing.T) {
			c, k, proceed := newCache(t, 1<<20), Key{"object", 1}, make(chan struct{})
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			go func() {
				defer func() { _ = recover() }()
				_, _ = Load(ctx, c, k, func(ctx context.Context) (string, int64, error) {
					<-proceed
					switch ending {
					case "error":
						return "", 0, broken
					case "cancel":
						cancel()
						return "", 0, ctx.Err()
					case "panic":
						panic("a bug")
					}
					return "first", 1, nil
				})
			}()
			synctest.Wait()
			second := func(context.Context) (string, int64, error) { return "second", 1, nil }
			gone, leave := context.WithCancel(t.Context())
			leave()
			if _, err := Load(gone, c, k, second); !errors.Is(err, context.Canceled) {
				t.Errorf("a cancelled waiter got %v", err)
			}
			go func() {
				synctest.Wait()
				close(proceed)
			}()
			got, err := Load(t.Context(), c, k, second)
			if ending == "error" {
				if !errors.Is(err, broken) {
					t.Errorf("the waiter got %v", err)
				}
				got, err = Load(t.Context(), c, k, second) // errors are not cached
			}
			if err != nil || (got == "first") != (ending == "value") {
				t.Errorf("%s: got %q, %v", ending, got, err)
			}
		})
	}
}

func TestCloseDuringLoads(t *testing.T) {
	c := newCache(t, 1<<20)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for part := range uint64(2000) {
				if lookup(t, c, part, 1000); part == 500 {
					c.Close()
				}
			}
		})
	}
	wg.Wait()
}

func TestIdleOverhead(t *testing.T) {
	for capBytes, limit := range map[int64]uint64{200 << 20: 1 << 20, 500 << 30: 20 << 20} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		newCache(t, capBytes)
		runtime.ReadMemStats(&after)
		if n := after.TotalAlloc - before.TotalAlloc; n > limit {
			t.Errorf("an empty cache of %d bytes takes %d", capBytes, n)
		}
	}
}

func TestEvictEmptiesTheWindowToo(t *testing.T) {
	const size = 100 << 10
	c := newCache(t, 100*size)
	for part := range uint64(3000) {
		lookup(t, c, max(part%90, part/2900*part), size)
	}
	if c.Evict(func(string) bool { return false }); !c.Has(Key{"object", 2999}) {
		t.Error("a part that was not chosen has gone")
	}
	if c.Evict(func(object string) bool { return object == "object" }); c.Stats().Used != 0 || c.Has(Key{"object", 2999}) {
		t.Errorf("%d bytes are left", c.Stats().Used)
	}
}
