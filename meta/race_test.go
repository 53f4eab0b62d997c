package meta

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/storetest"
)

// Two nodes make checkpoints and clean up without pause, through a store and an etcd that fail
// in every way, while slow writers replace and restore segments and slow readers open them.
func TestUpkeepNeverTakesWhatIsNeeded(t *testing.T) {
	t.Parallel()
	c := embedded(t)
	sound, users := c.bucket, []*Warehouse{c.open(), c.open()}
	table := c.table(users[0])
	retain(t, users[0], "0")
	var mu sync.Mutex
	rng := rand.New(rand.NewPCG(5, 6))
	random := func(n int) int {
		mu.Lock()
		defer mu.Unlock()
		return rng.IntN(n)
	}
	dawdle := func() { time.Sleep(time.Duration(random(8)) * time.Millisecond) }
	faulty := storetest.NewFaulty(sound)
	c.bucket = faulty
	keeper, kv := c.openFaulty(time.Minute)
	keepers := []*Warehouse{keeper, c.open()}
	faulty.SetRule(func(store.Op, string) storetest.Fault { return storetest.Fault(max(0, random(60)-56)) })
	kv.setRule(func(call) fault { return fault(max(0, random(60)-56)) })

	var stop atomic.Bool
	var commits, deleted atomic.Int64
	var wg sync.WaitGroup
	loop := func(w *Warehouse, step func(context.Context, *Warehouse) error) {
		wg.Go(func() {
			for !stop.Load() {
				if err := errors.Join(step(t.Context(), w), w.Publish(t.Context())); err != nil {
					t.Error(err)
					stop.Store(true)
				}
			}
		})
	}
	for _, w := range keepers {
		w.chapterBytes = 500
		loop(w, func(ctx context.Context, w *Warehouse) error {
			_ = w.Checkpoint(ctx) // it may fail, and must do no harm
			if swept, err := w.Clean(ctx); err == nil {
				deleted.Add(int64(swept.Objects))
			}
			dawdle()
			_ = kv.flush() // a late compaction of etcd may fail too
			return faulty.Settle(ctx)
		})
	}
	// pick pins a state, waits, and returns one of its versions.
	pick := func(ctx context.Context, w *Warehouse) (now, past *catalog.Table, names []string, err error) {
		s, err := w.Snapshot(ctx)
		if err != nil {
			return nil, nil, nil, err
		}
		dawdle()
		now = s.TableByID(table.ID)
		if past, err = w.TableAt(ctx, now, now.Version-uint64(random(int(now.Version-now.OldestVersion()+1)))); err == nil {
			names, err = namesOf(ctx, w, past)
		}
		return now, past, names, err
	}
	read := func(ctx context.Context, w *Warehouse) error {
		defer w.Pin()()
		_, _, names, err := pick(ctx, w)
		dawdle()
		for _, name := range names {
			_, failure := sound.Get(ctx, name)
			err = errors.Join(err, failure)
		}
		return err
	}
	var won sync.Map
	write := func(ctx context.Context, w *Warehouse) error {
		defer w.Pin()()
		txn := begin(t, w, fmt.Sprint(random(int(commits.Load())*4+4)))
		defer txn.Close()
		now, past, names, err := pick(ctx, w)
		if err != nil {
			return err
		}
		if names = names[min(len(names), random(3)):]; random(2) == 0 {
			names = append(names, txn.ObjectName(table.ID))
			err = sound.Put(ctx, names[len(names)-1], nil)
		}
		dawdle()
		change := &catalog.Write{Table: table.ID, Base: now.Version, Restores: past.Version, Delta: new(catalog.Delta)}
		var failure error
		change.Delta.Drop, failure = namesOf(ctx, w, now)
		for _, name := range names {
			change.Delta.Add = append(change.Delta.Add, catalog.Segment{Name: name})
		}
		if err = errors.Join(err, failure); err == nil {
			err = txn.Commit(ctx, writes(change))
		}
		if _, used := errors.AsType[*catalog.LabelUsedError](err); used || errors.Is(err, catalog.ErrStale) || errors.Is(err, ErrExpired) && errors.Is(err, ErrRejected) {
			return nil
		}
		if _, twice := won.Swap(txn.label, true); twice {
			return fmt.Errorf("label %s committed twice", txn.label)
		}
		commits.Add(1)
		return err
	}
	for _, w := range users {
		loop(w, read)
		loop(w, write)
	}
	eventually(t, "enough has happened", func() bool { return stop.Load() || commits.Load() > 150 && deleted.Load() > 200 })
	stop.Store(true)
	wg.Wait()

	faulty.SetRule(nil)
	kv.setRule(nil)
	ok(t, faulty.Settle(t.Context()))
	tidy(t, slices.Concat(users, keepers)...)
	want, err := segmentNames(t.Context(), c.open(), table)
	ok(t, err)
	slices.Sort(want)
	if got := c.objects("tables/"); !slices.Equal(got, want) {
		t.Errorf("the store has %q, and the table %q", got, want)
	}
}

func TestTurns(t *testing.T) {
	onBoth(t, func(t *testing.T, c *cluster) {
		nodes := []*Warehouse{c.open(), c.open(), c.open()}
		var holders atomic.Int64
		var wg sync.WaitGroup
		for i := range 9 {
			wg.Go(func() {
				for range 3 {
					release, err := nodes[i%3].TakeTurn(t.Context(), 1)
					if err != nil || holders.Add(1) != 1 {
						t.Errorf("two have the turn, or %v", err)
						return
					}
					time.Sleep(time.Millisecond)
					holders.Add(-1)
					release()
				}
			})
		}
		wg.Wait()

		a, b := nodes[0], nodes[1]
		waits := func(table uint64) bool {
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
			defer cancel()
			return b.AwaitTurn(ctx, table) != nil
		}
		_, err := a.TakeTurn(t.Context(), 2)
		ok(t, err)
		eventually(t, "the other node waits", func() bool { return waits(2) && !waits(1) })
		b.turns.Patience = 50 * time.Millisecond
		release, err := b.TakeTurn(t.Context(), 2) // it goes on regardless
		ok(t, err)
		release()

		claims := func(w *Warehouse) bool {
			_, got, err := w.Claim(t.Context(), "job")
			ok(t, err)
			return got
		}
		if !claims(a) || claims(a) || claims(b) {
			t.Error("a job was not claimed exactly once")
		}
		if c.revoke(a); !claims(b) {
			t.Error("a claim outlived its lease")
		}
	})
}

func TestSlowNodeIsNotStarved(t *testing.T) {
	t.Parallel()
	c := embedded(t)
	busy := c.open()
	table := c.table(busy)
	slow, kv := c.openFaulty(time.Minute)
	// The other node commits, if it may, whenever this one is about to.
	var rivals sync.WaitGroup
	defer rivals.Wait()
	kv.setRule(func(call call) fault {
		if call != commitCall {
			return pass
		}
		done := make(chan struct{})
		rivals.Go(func() {
			defer close(done)
			if err := busy.Commit(t.Context(), oneSegment(table, "busy")); err != nil {
				t.Error(err)
			}
		})
		select {
		case <-done:
		case <-time.After(time.Second / 2):
			if !busy.turns.Taken("log") {
				<-done
			}
		}
		return pass
	})
	began := time.Now()
	if ok(t, slow.Commit(t.Context(), createDB("slow"))); time.Since(began) > time.Minute {
		t.Errorf("the commit took %v", time.Since(began))
	}
}
