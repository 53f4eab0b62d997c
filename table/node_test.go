package table

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/cache/memory"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/storetest"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// node is both cache tiers over a metered store in memory.
type node struct {
	Storage
	t       testing.TB
	faulty  *storetest.Faulty
	bucket  *store.Metered
	dir     string
	diskCap int64
	names   atomic.Int64
}

func newNode(t testing.TB) *node {
	n := &node{t: t, faulty: storetest.NewFaulty(storetest.NewMemory()), diskCap: 1 << 30}
	n.bucket = store.NewMetered(n.faulty)
	n.erase()
	t.Cleanup(n.stop)
	return n
}

func (n *node) stop() {
	if n.Disk != nil {
		check(n.Disk.Close())
		n.Memory.Close()
	}
}

// restart keeps only the disk cache.
func (n *node) restart() {
	n.stop()
	n.Storage = Storage{Disk: must(disk.Open(n.dir, n.diskCap, n.bucket)), Memory: must(memory.New(1 << 30))}
}

// erase restarts with no cache.
func (n *node) erase() {
	n.dir = n.t.TempDir()
	n.restart()
}

func (n *node) requests() int64 { return n.bucket.Stats().Total().Requests }

func (n *node) writer(columns []types.Column) *Writer {
	w := NewWriter(n.Storage, columns, nil, func() string { return fmt.Sprintf("t/%d.parquet", n.names.Add(1)) })
	n.t.Cleanup(w.Abort)
	return w
}

// load writes groups into segments of about limit bytes.
func (n *node) load(columns []types.Column, limit int, groups ...[]*vector.Vector) []catalog.Segment {
	w := n.writer(columns)
	w.files.limit = limit
	for seq, g := range groups {
		check(w.WriteGroup(n.t.Context(), seq, g))
	}
	return must(w.Finish(n.t.Context()))
}

func (n *node) scan(ctx context.Context, columns []types.Column, segments []catalog.Segment, keep func([]types.Stats) bool) (*scan, error) {
	s := &scan{st: n.Storage, ctx: ctx}
	for i := range columns {
		s.columns = append(s.columns, &columns[i])
	}
	return s, s.plan(partsOf(segments), nil, nil, keep)
}

func partsOf(segments []catalog.Segment) []Part {
	parts := make([]Part, len(segments))
	for i := range segments {
		parts[i].Segment = &segments[i]
	}
	return parts
}

// values returns one column of a whole scan.
func (n *node) values(s *scan, column int) (values []types.Value) {
	for i := range s.Morsels() {
		m := must(s.Open(n.t.Context(), i))
		v := must(m.Column(n.t.Context(), column))
		if v.Len != m.Rows() || v.Len > GroupRows {
			n.t.Fatalf("morsel %d of %d rows has a column of %d", i, m.Rows(), v.Len)
		}
		for row := range v.Len {
			values = append(values, v.Value(row))
		}
	}
	return values
}

func bigints(n int) []types.Column {
	columns := make([]types.Column, n)
	for i := range columns {
		columns[i] = types.Column{ID: int32(i + 1), Name: fmt.Sprint("c", i), Type: types.Of(types.BigInt), Nullable: true}
	}
	return columns
}

func ints(rows int, value func(row int) int64) *vector.Vector {
	b := vector.NewBuilder(types.Of(types.BigInt))
	slots := b.Ints(types.Of(types.BigInt), rows)
	for row := range slots {
		slots[row] = value(row)
	}
	return b.Vector()
}

func counting(from, rows int) *vector.Vector {
	return ints(rows, func(row int) int64 { return int64(from + row) })
}

// noise does not compress.
func noise(rows int) *vector.Vector {
	r := rand.New(rand.NewPCG(1, 2))
	return ints(rows, func(int) int64 { return int64(r.Uint64()) })
}
