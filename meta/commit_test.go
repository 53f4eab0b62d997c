package meta

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/commitlog"
	"github.com/cistern-db/cistern/meta/etcd"
)

// Writers on three nodes race for the same labels, through a connection that is
// sound and through one that fails in every way.
func TestEachLabelCommitsOnceAndIsSeenAtOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, c *cluster) {
		const writers, labels = 12, 30
		reader, _ := c.openFaulty(time.Minute)
		table := c.table(reader)
		nodes := []*Warehouse{c.open()}
		var faulty []*faultyKV
		for seed := range uint64(2) {
			w, kv := c.openFaulty(time.Minute)
			rng, mu := rand.New(rand.NewPCG(seed, 0)), new(sync.Mutex)
			kv.setRule(func(call) fault {
				mu.Lock()
				defer mu.Unlock()
				if rng.IntN(2) == 0 && kv.flush() != nil {
					t.Error("a late transaction failed")
				}
				if rng.IntN(3) > 0 {
					return pass
				}
				return failBefore + fault(rng.IntN(3))
			})
			nodes, faulty = append(nodes, w), append(faulty, kv)
		}

		var mu sync.Mutex
		var acknowledged []string
		ids, winners := map[int64]bool{}, map[string]int64{}
		load := func(w *Warehouse, label string) error {
			txn := begin(t, w, label)
			defer txn.Close()
			name := txn.ObjectName(table.ID)
			err := txn.Commit(t.Context(), oneSegment(table, name))
			var winner int64
			if used, is := errors.AsType[*catalog.LabelUsedError](err); is {
				winner = used.TxnID
			} else if err != nil {
				return err
			} else {
				winner = txn.ID()
				if seen, err := segmentNames(t.Context(), reader, table); !slices.Contains(seen, name) {
					return errors.Join(fmt.Errorf("%s was acknowledged and is not visible", label), err)
				}
			}
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				acknowledged = append(acknowledged, name)
			}
			if ids[txn.ID()] {
				return fmt.Errorf("id %d was given twice", txn.ID())
			}
			ids[txn.ID()] = true
			if other, known := winners[label]; known && other != winner {
				return fmt.Errorf("%s was won by both %d and %d", label, other, winner)
			}
			winners[label] = winner
			return nil
		}
		var wg sync.WaitGroup
		for i := range writers {
			wg.Go(func() {
				for n := range labels {
					// Six writers, two on each node, want each label.
					if err := load(nodes[i%3], fmt.Sprint(i/6, "-", n)); err != nil {
						t.Error(err)
					}
					if err := load(nodes[i%3], fmt.Sprint("own-", i, "-", n/4)); err != nil {
						t.Error(err)
					}
				}
			})
		}
		wg.Wait()
		for _, kv := range faulty {
			ok(t, kv.flush())
		}

		got, err := segmentNames(t.Context(), c.open(), table)
		ok(t, err)
		for _, w := range nodes {
			wantSegments(t, w, table, got...)
		}
		slices.Sort(got)
		slices.Sort(acknowledged)
		if want := 2*labels + writers*8; len(got) != want || !slices.Equal(got, acknowledged) {
			t.Errorf("%d labels, %d acknowledged, %d committed", want, len(acknowledged), len(got))
		}
	})
}

func TestErrorsAreSettled(t *testing.T) {
	onBoth(t, func(t *testing.T, c *cluster) {
		other := c.open()
		table := c.table(other)
		w, kv := c.openFaulty(time.Minute)
		var want []string
		for _, commitFault := range []fault{failBefore, failAfter, actLate} {
			for _, fenceFault := range []fault{pass, failBefore, failAfter, actLate} {
				// A late write arrives before the fence, or between it and the second attempt.
				for _, flushAt := range []call{fenceCall, commitCall} {
					first := map[call]fault{commitCall: commitFault, fenceCall: fenceFault}
					txn := begin(t, w, "")
					kv.setRule(func(call call) fault {
						if call == flushAt && kv.flush() != nil {
							t.Error("a late transaction failed")
						}
						defer delete(first, call)
						return first[call]
					})
					want = append(want, fmt.Sprint(commitFault, fenceFault, flushAt))
					ok(t, txn.Commit(t.Context(), oneSegment(table, want[len(want)-1])))
					kv.setRule(nil)
					ok(t, kv.flush())
					wantSegments(t, other, table, want...)
				}
			}
		}
	})
}

func TestAnotherNodesRecordIsNotTakenForOurs(t *testing.T) {
	t.Parallel()
	c := embedded(t)
	other := c.open()
	table := c.table(other)
	w, kv := c.openFaulty(time.Minute)
	ours, theirs := begin(t, w, "l"), begin(t, other, "l")
	kv.setRule(func(call) fault {
		kv.setRule(nil)
		if err := theirs.Commit(t.Context(), oneSegment(table, "theirs")); err != nil {
			t.Error(err)
		}
		return failBefore
	})
	err := ours.Commit(t.Context(), oneSegment(table, "ours"))
	if used, is := errors.AsType[*catalog.LabelUsedError](err); !is || used.TxnID != theirs.ID() || !errors.Is(err, ErrRejected) {
		t.Errorf("got %v", err)
	}
	wantSegments(t, w, table, "theirs")
}

func TestRejectedCommitCannotLandLater(t *testing.T) {
	t.Parallel()
	c := embedded(t)
	table := c.table(c.open())
	w, kv := c.openFaulty(time.Second)
	txn := begin(t, w, "")
	kv.setRule(func(call call) fault { return map[bool]fault{true: actLate}[call == commitCall] })
	wantRejected(t, txn.Commit(t.Context(), oneSegment(table, "a")), errInjected)
	ok(t, kv.flush())
	wantSegments(t, w, table)
}

func TestUnsettledCommitIsUnknown(t *testing.T) {
	t.Parallel()
	c := embedded(t)
	table := c.table(c.open())
	w, kv := c.openFaulty(time.Second)
	txn, again := begin(t, w, "l"), begin(t, w, "l")
	kv.setRule(func(call) fault { return actLate })
	if err := txn.Commit(t.Context(), oneSegment(table, "a")); !errors.Is(err, ErrUnknown) || errors.Is(err, ErrRejected) {
		t.Fatalf("got %v", err)
	}
	if err := txn.Commit(t.Context(), oneSegment(table, "a")); err == nil || errors.Is(err, ErrRejected) {
		t.Fatalf("a second Commit returned %v", err)
	}
	kv.setRule(nil)
	ok(t, kv.flush()) // the commit lands, and then its fences
	if used, is := errors.AsType[*catalog.LabelUsedError](again.Commit(t.Context(), oneSegment(table, "b"))); !is || used.TxnID != txn.ID() {
		t.Errorf("the retry got %v", used)
	}
	ok(t, begin(t, w, "").Commit(t.Context(), oneSegment(table, "c")))
	wantSegments(t, w, table, "a", "c")
}

func TestCancellingRejectsOnlyBeforeSubmission(t *testing.T) {
	t.Parallel()
	c := embedded(t)
	w, kv := c.openFaulty(time.Minute)
	table := c.table(w)
	first, second := begin(t, w, ""), begin(t, w, "")
	ctx, cancel := context.WithCancel(t.Context())
	kv.setRule(func(call) fault { cancel(); return pass })
	ok(t, first.Commit(ctx, oneSegment(table, "a")))
	wantRejected(t, second.Commit(ctx, oneSegment(table, "b")), context.Canceled)
	wantSegments(t, w, table, "a")
}

func TestStaleStateDecidesNothing(t *testing.T) {
	t.Parallel()
	c := embedded(t)
	stale, _ := c.openFaulty(time.Minute)
	other := c.open()
	table := c.table(other)
	txn := begin(t, stale, "") // in a database that it has not seen

	drop := catalog.Change{DropDatabase: &catalog.DropDatabase{Name: "d"}}
	ok(t, other.Commit(t.Context(), drop))
	wantRejected(t, txn.Commit(t.Context(), oneSegment(table, "a")), catalog.ErrNoTable)
	ok(t, other.Commit(t.Context(), createDB("d")))
	ok(t, stale.Commit(t.Context(), drop))
	ok(t, other.Commit(t.Context(), createDB("d")))
	wantRejected(t, stale.Commit(t.Context(), createDB("d")), catalog.ErrDatabaseExists)
}

// behindOne submits changes while an earlier commit is held up, so that they all wait together.
func behindOne(t *testing.T, w *Warehouse, kv *faultyKV, changes []catalog.Change) []error {
	held, release := make(chan struct{}), make(chan struct{})
	ok(t, w.Commit(t.Context(), createDB("warm")))
	kv.setRule(func(call) fault {
		kv.setRule(nil)
		close(held)
		<-release
		return pass
	})
	var wg sync.WaitGroup
	wg.Go(func() {
		if err := w.Commit(t.Context(), createDB("first")); err != nil {
			t.Error(err)
		}
	})
	<-held
	errs := make([]error, len(changes))
	for i, c := range changes {
		wg.Go(func() { errs[i] = w.Commit(t.Context(), c) })
	}
	eventually(t, "all are queued", func() bool { return w.log.Waiting() == len(changes) })
	close(release)
	wg.Wait()
	return errs
}

func TestWaitingCommitsShareARecordAndKeepTheirVerdicts(t *testing.T) {
	t.Parallel()
	c := embedded(t)
	w, kv := c.openFaulty(time.Minute)
	table := c.table(w)
	changes := []catalog.Change{createDB("d")}
	for i := range 200 {
		changes = append(changes, labelled(oneSegment(table, "s"), int64(i+1), fmt.Sprint(i/2)))
	}
	errs := behindOne(t, w, kv, changes)
	wantRejected(t, errs[0], catalog.ErrDatabaseExists)
	for pair := range slices.Chunk(errs[1:], 2) {
		if _, used := errors.AsType[*catalog.LabelUsedError](errors.Join(pair...)); !used || !slices.Contains(pair, nil) {
			t.Fatalf("two loads with one label got %v", pair)
		}
	}
	if s := snapshot(t, c.open()); s.Seq != 5 || s.TableByID(table.ID).Rows != 100 || s.TableByID(table.ID).Version != 101 {
		t.Errorf("record %d has %+v", s.Seq, s.TableByID(table.ID))
	}
}

func TestRecordsFitEtcdsLimit(t *testing.T) {
	onBoth(t, func(t *testing.T, c *cluster) {
		w, kv := c.openFaulty(time.Minute)
		sized := func(name string, n int) catalog.Change {
			change := createDB(name)
			change.CreateDatabase.Properties = map[string]string{"p": strings.Repeat("x", n)}
			return change
		}
		changes := []catalog.Change{sized("largest", 1<<20-200)}
		for i := range 6 {
			changes = append(changes, sized(fmt.Sprint(i), 400<<10))
		}
		ok(t, errors.Join(behindOne(t, w, kv, changes)...))
		err := w.Commit(t.Context(), sized("too large", 1<<20))
		wantRejected(t, err, ErrRejected)
		wantText(t, err, "the limit is")
		if got := len(snapshot(t, c.open()).Databases()); got != 9 {
			t.Errorf("%d databases", got)
		}
	})
}

func TestLoadNeedsOneRoundTrip(t *testing.T) {
	t.Parallel()
	c := embedded(t)
	w, kv := c.openFaulty(time.Minute)
	table := c.table(w)
	var calls atomic.Int64
	kv.setRule(func(call) fault { calls.Add(1); return pass })
	_, err := w.SnapshotAt(t.Context(), 2)
	ok(t, err)
	ok(t, begin(t, w, "l").Commit(t.Context(), oneSegment(table, "a")))
	if calls.Load() != 1 {
		t.Errorf("%d requests", calls.Load())
	}
}

func TestIDsSpanBlocks(t *testing.T) {
	t.Parallel()
	c := embedded(t)
	nodes, seen := []*Warehouse{c.open(), c.open()}, map[int64]bool{}
	for i := range 2*idBlock + 10 {
		id, err := nodes[i%2].ids.next(t.Context())
		if err != nil || id <= 0 || seen[id] {
			t.Fatalf("id %d, %v", id, err)
		}
		seen[id] = true
	}
}

func TestClosedNodeRefusesWork(t *testing.T) {
	t.Parallel()
	c := embedded(t)
	w := c.open()
	table := c.table(w)
	txn := begin(t, w, "")
	ok(t, w.Close())
	wantRejected(t, txn.Commit(t.Context(), oneSegment(table, "a")), commitlog.ErrClosed)
	wantRejected(t, w.Commit(t.Context(), createDB("e")), commitlog.ErrClosed)
	if _, err := w.Snapshot(t.Context()); !errors.Is(err, commitlog.ErrClosed) || errors.Is(err, etcd.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}
