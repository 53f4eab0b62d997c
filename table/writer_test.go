package table

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/storetest"
	"github.com/cistern-db/cistern/table/internal/sample"
)

func gathererOf(ctx context.Context, w *Writer) *Gatherer {
	return NewGatherer(w.columns, func(seq int, group []*vector.Vector) error { return w.WriteGroup(ctx, seq, group) })
}

// writeBatch gives w all its rows through a Gatherer.
func writeBatch(ctx context.Context, w *Writer, b *vector.Batch) error {
	groups := gathererOf(ctx, w)
	if err := groups.Add(b); err != nil {
		return err
	}
	return groups.Flush()
}

func TestWriteTakesEveryLayout(t *testing.T) {
	n, columns := newNode(t), sample.Columns()
	for seed := range uint64(10) {
		r, w, want := rand.New(rand.NewPCG(seed, 0)), n.writer(columns), make([][]types.Value, len(columns))
		groups := gathererOf(t.Context(), w)
		for range 6 {
			b := &vector.Batch{Len: r.IntN([]int{2, 300}[r.IntN(2)])}
			for i, c := range columns {
				values := sample.Values(r, c, b.Len)
				want[i], b.Columns = append(want[i], values...), append(b.Columns, sample.Vector(r, c.Type, values))
			}
			check(groups.Add(b))
			for _, v := range b.Columns {
				clear(v.Data) // the Gatherer has its own copy
			}
		}
		check(groups.Flush())
		s := must(n.scan(t.Context(), columns, must(w.Finish(t.Context())), nil))
		for i, c := range columns {
			if !slices.Equal(n.values(s, i), want[i]) {
				t.Fatalf("seed %d: %s differs", seed, c.Name)
			}
		}
	}
}

func checkCounting(t *testing.T, values []types.Value, rows int) {
	t.Helper()
	for row, v := range values {
		if v != types.IntValue(int64(row)) {
			t.Fatalf("row %d is %+v", row, v)
		}
	}
	if len(values) != rows {
		t.Fatalf("%d rows, want %d", len(values), rows)
	}
}

func TestGroupsLandInOrder(t *testing.T) {
	n, columns, r := newNode(t), bigints(1), rand.New(rand.NewPCG(1, 0))
	w := n.writer(columns)
	w.files.limit = 20 << 10
	var groups []*vector.Vector
	rows := 0
	for range 200 {
		size := []int{0, 1, 500, 500, 3000}[r.IntN(5)]
		if len(groups) == 77 {
			size = 2*GroupRows + 1
		}
		groups, rows = append(groups, counting(rows, size)), rows+size
	}
	var writers errgroup.Group
	for _, seq := range r.Perm(len(groups)) {
		writers.Go(func() error { return w.WriteGroup(t.Context(), seq, groups[seq:seq+1]) })
	}
	check(writers.Wait())
	segments := must(w.Finish(t.Context()))
	if len(segments) < 5 || n.requests() != int64(len(segments)) {
		t.Errorf("%d segments in %d requests", len(segments), n.requests())
	}
	checkCounting(t, n.values(must(n.scan(t.Context(), columns, segments, nil)), 0), rows)
	if n.requests() != int64(len(segments)) {
		t.Error("the segments were not written through the cache")
	}
}

func TestGroupsAreBoundedInBytes(t *testing.T) {
	n, text := newNode(t), types.Of(types.String)
	columns := append(bigints(1), types.Column{ID: 2, Name: "text", Type: text})
	value := types.Value{Text: strings.Repeat("x", 5<<20)}
	b := &vector.Batch{Len: 15, Columns: []*vector.Vector{counting(0, 15), vector.Constant(text, value, 15)}}
	for _, write := range []func(*Writer) error{
		func(w *Writer) error { return writeBatch(t.Context(), w, b) },
		func(w *Writer) error { return w.WriteGroup(t.Context(), 0, b.Columns) },
	} {
		w := n.writer(columns)
		check(write(w))
		s := must(n.scan(t.Context(), columns, must(w.Finish(t.Context())), nil))
		checkCounting(t, n.values(s, 0), 15)
		if s.Morsels() != 3 || must(s.morsels[2].Column(t.Context(), 1)).Value(2) != value {
			t.Errorf("%d morsels, want 6, 6 and 3 rows", s.Morsels())
		}
	}
}

func TestRowLargerThanAGroup(t *testing.T) {
	n, text := newNode(t), types.Of(types.String)
	value := types.Value{Text: strings.Repeat("x", types.MaxTextBytes)}
	v := vector.Constant(text, value, 2)
	columns := []types.Column{{ID: 1, Name: "a", Type: text}, {ID: 2, Name: "b", Type: text}}
	w := n.writer(columns)
	check(writeBatch(t.Context(), w, &vector.Batch{Len: 2, Columns: []*vector.Vector{v, v}}))
	s := must(n.scan(t.Context(), columns[1:], must(w.Finish(t.Context())), nil))
	if s.Morsels() != 2 || !slices.Equal(n.values(s, 0), []types.Value{value, value}) {
		t.Errorf("%d morsels, or other text", s.Morsels())
	}
}

func TestThousandColumns(t *testing.T) {
	n, columns := newNode(t), bigints(1000)
	segments := n.load(columns, segmentBytes, slices.Repeat([]*vector.Vector{counting(0, 5000)}, 1000))
	// The last column has no statistics in the catalog, so only the footer can prune.
	s := must(n.scan(t.Context(), columns[999:], segments, func(s []types.Stats) bool {
		return s[0].Min.Null || s[0].Min == types.IntValue(0)
	}))
	if s.Morsels() != 1 || len(segments[0].Stats) > 32 {
		t.Fatalf("%d morsels; statistics of %d columns", s.Morsels(), len(segments[0].Stats))
	}
	checkCounting(t, n.values(s, 0), groupBytes/8000)
}

func TestSmallWriteIsCheap(t *testing.T) {
	n := newNode(t)
	columns, vectors := sample.Orders(rand.New(rand.NewPCG(1, 0)), 1)
	runtime.GC() // twice, to empty the pools
	runtime.GC()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	w := n.writer(columns)
	check(writeBatch(t.Context(), w, &vector.Batch{Len: 1, Columns: vectors}))
	must(w.Finish(t.Context()))
	runtime.ReadMemStats(&after)
	if got := after.TotalAlloc - before.TotalAlloc; got > 256<<10 || n.requests() != 1 {
		t.Errorf("one row took %d bytes and %d requests", got, n.requests())
	}
}

func TestNoRowsMakeNoSegments(t *testing.T) {
	n := newNode(t)
	if segments := n.load(bigints(1), segmentBytes, nil, []*vector.Vector{counting(0, 0)}); len(segments) > 0 || n.requests() > 0 {
		t.Errorf("%d segments in %d requests", len(segments), n.requests())
	}
}

func TestWriterErrors(t *testing.T) {
	n, ctx, one := newNode(t), t.Context(), []*vector.Vector{counting(0, 1)}
	fails := func(want string, use func(w *Writer) error) sqlerr.Code {
		t.Helper()
		w := n.writer([]types.Column{{ID: 1, Name: "k", Type: types.Of(types.BigInt)}})
		first := use(w)
		segments, err := w.Finish(ctx)
		if err == nil || !strings.Contains(err.Error(), want) || first != nil && !errors.Is(err, first) || segments != nil {
			t.Errorf("%v, then %v; want %q", first, err, want)
		}
		return sqlerr.CodeOf(err)
	}
	code := fails("'k'", func(w *Writer) error {
		return writeBatch(ctx, w, &vector.Batch{Len: 1, Columns: []*vector.Vector{vector.Constant(types.Of(types.BigInt), types.NullValue(), 1)}})
	})
	if code != sqlerr.NullInNotNull {
		t.Errorf("code %d", code)
	}
	fails("0 is missing", func(w *Writer) error { return w.WriteGroup(ctx, 1, one) })
	fails("0 came twice", func(w *Writer) error {
		check(w.WriteGroup(ctx, 0, one))
		return w.WriteGroup(ctx, 0, one)
	})
	fails("needs 1 columns", func(w *Writer) error { return w.WriteGroup(ctx, 0, slices.Repeat(one, 2)) })
	fails("canceled", func(w *Writer) error {
		cancelled, cancel := context.WithCancel(ctx)
		cancel()
		return w.WriteGroup(cancelled, 0, one)
	})
	n.faulty.SetRule(func(store.Op, string) storetest.Fault { return storetest.FailAfter })
	fails(".parquet: injected", func(w *Writer) error { return w.WriteGroup(ctx, 0, one) })
}

func TestSlowStoreHoldsWritersBack(t *testing.T) {
	for _, stop := range []string{"abort", "cancel"} {
		synctest.Test(t, func(t *testing.T) {
			n, release := newNode(t), make(chan struct{})
			defer close(release)
			var puts, written atomic.Int64
			n.faulty.SetRule(func(store.Op, string) storetest.Fault {
				puts.Add(1)
				<-release
				return storetest.FailBefore
			})
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			w, group := n.writer(bigints(1)), []*vector.Vector{noise(GroupRows)} // 1 MiB
			w.files.limit = 4 << 20
			var writers errgroup.Group
			var seq atomic.Int64
			for range 64 {
				writers.Go(func() error {
					for {
						if err := w.WriteGroup(ctx, int(seq.Add(1)-1), group); err != nil {
							return err
						}
						written.Add(1)
					}
				})
			}
			synctest.Wait()
			if held := written.Load() << 20; puts.Load() != fileBuffers || held > queueBytes+fileBuffers*4<<20 {
				t.Errorf("%d uploads; %d bytes held", puts.Load(), held)
			}
			want := errAborted
			if stop == "abort" {
				go w.Abort() // it wakes the callers before it waits for the uploads
			} else {
				want = context.Canceled
				cancel()
			}
			if err := writers.Wait(); !errors.Is(err, want) {
				t.Errorf("%s: %v", stop, err)
			}
		})
	}
}

// slowPut cannot be interrupted once it has begun, like a write to a directory.
type slowPut struct{ store.Bucket }

func (b slowPut) Put(ctx context.Context, name string, data []byte) error {
	time.Sleep(time.Second)
	return b.Bucket.Put(context.WithoutCancel(ctx), name, data)
}

func TestNoUploadOutlastsAbort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNode(t)
		n.bucket = store.NewMetered(slowPut{n.faulty})
		n.restart()
		w := n.writer(bigints(1))
		w.files.limit = 1
		for seq := range 2 {
			check(w.WriteGroup(t.Context(), seq, []*vector.Vector{noise(10)}))
		}
		w.Abort()
		aborted := n.requests()
		time.Sleep(time.Minute)
		if aborted != 1 || n.requests() != 1 {
			t.Errorf("%d uploads had ended by Abort, and %d later", aborted, n.requests())
		}
	})
}
