package exec_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/exec/exectest"
	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// keyed is a table whose row i has a key, that key as text, and i.
type keyed struct {
	exectest.Tables
	scan *plan.Scan
	keys []int64
}

func keyText(key int64) string { return fmt.Sprintf("a prefix that all share %019d", key) }

func newKeyed(rows int, key func(i int) int64) *keyed {
	k, number := &keyed{}, types.Of(types.BigInt)
	var batches []*vector.Batch
	for len(k.keys) < rows {
		from, text, ids := len(k.keys), vector.NewBuilder(types.Of(types.String)), []int64(nil)
		for i := from; i < min(from+20_000, rows); i++ {
			k.keys, ids = append(k.keys, key(i)), append(ids, int64(i))
			text.AppendText([]byte(keyText(k.keys[i])))
		}
		columns := []*vector.Vector{vector.Pack(number, k.keys[from:], nil), text.Vector(), vector.Pack(number, ids, nil)}
		batches = append(batches, &vector.Batch{Columns: columns, Len: len(ids)})
	}
	k.scan = k.AddMorsels([]plan.Column{k.Column("key", number), k.Column("text", types.Of(types.String)), k.Column("i", number)}, batches)
	return k
}

// grouped gives MAX(key), SUM(i) and COUNT(DISTINCT key) as its last columns.
func (k *keyed) grouped(by ...int) *plan.Aggregate {
	in := k.scan.Columns
	n := &plan.Aggregate{Input: k.scan, Calls: []plan.Call{
		{Func: plan.Max, Arg: in[0].Ref()}, {Func: plan.Sum, Arg: in[2].Ref()}, {Func: plan.Count, Arg: in[0].Ref(), Distinct: true},
	}}
	for _, c := range by {
		n.Keys, n.Columns = append(n.Keys, in[c].Ref()), append(n.Columns, k.Column("by", in[c].Type))
	}
	n.Columns = append(n.Columns, k.Column("max", in[0].Type), k.Column("sum", types.DecimalOf(38, 0)), k.Column("count", in[0].Type))
	return n
}

func (k *keyed) sorted(by int) *plan.Sort {
	return &plan.Sort{Input: k.scan, Keys: []plan.SortKey{{Column: k.scan.Columns[by].ID}}}
}

// watchedDisk counts its open files, and is full after room bytes.
type watchedDisk struct {
	spill.Disk
	open, room atomic.Int64
}

type watchedFile struct {
	spill.File
	disk *watchedDisk
}

var errFull = errors.New("the disk is full")

func (d *watchedDisk) Create() (spill.File, error) {
	f, err := d.Disk.Create()
	if err != nil {
		return nil, err
	}
	d.open.Add(1)
	return watchedFile{f, d}, nil
}

func (f watchedFile) Write(p []byte) (int, error) {
	if f.disk.room.Add(-int64(len(p))) < 0 {
		return 0, errFull
	}
	return f.File.Write(p)
}

func (f watchedFile) Close() error {
	f.disk.open.Add(-1)
	return f.File.Close()
}

const plenty = 1 << 40

// runWithin runs root with so much memory and disk, and checks that it leaves nothing behind.
func (k *keyed) runWithin(ctx context.Context, t *testing.T, limit, room int64, root plan.Node, emit func(*vector.Batch) error) (spilled bool, err error) {
	t.Helper()
	dir := t.TempDir()
	pool, disk := memory.NewPool(limit), &watchedDisk{Disk: spill.Directory(dir)}
	disk.room.Store(room)
	err = exec.Options{Workers: 3, Memory: pool.Open(), Disk: disk}.Run(ctx, root, k, emit)
	if names, _ := os.ReadDir(dir); pool.Used() != 0 || disk.open.Load() != 0 || len(names) > 0 {
		t.Errorf("left behind: %d bytes, %d open files and %d named ones", pool.Used(), disk.open.Load(), len(names))
	}
	return disk.room.Load() < room, err
}

func TestGroupsOfEveryDistribution(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for name, key := range map[string]func(i int) int64{
		"clustered": func(i int) int64 { return int64(i / 4 * 7) },
		"dense":     func(int) int64 { return r.Int64N(90_000) - 500 },
		"sparse":    func(int) int64 { return r.Int64N(60_000) << 40 },
		"distinct":  func(int) int64 { return r.Int64() },
		"widening":  func(i int) int64 { return r.Int64N(2 << (i / 5000)) },
	} {
		k, sums := newKeyed(300_000, key), map[int64]int64{}
		for i, key := range k.keys {
			sums[key] += int64(i)
		}
		for i, by := range [][]int{{0}, {1}, {0, 1}, {0}} {
			limit, groups, total := []int64{plenty, 10 << 20}[i%2], 0, int64(0)
			spilled, err := k.runWithin(t.Context(), t, limit, plenty, k.grouped(by...), func(b *vector.Batch) error {
				results := b.Columns[len(by):]
				for row := range b.Len {
					key, sum := results[0].Int(row), results[1].Int(row)
					if sum != sums[key] || results[2].Int(row) != 1 || by[0] == 0 && b.Columns[0].Int(row) != key {
						return fmt.Errorf("key %d has the sum %d, want %d", key, sum, sums[key])
					}
					groups, total = groups+1, total+sum
				}
				return nil
			})
			if n := int64(len(k.keys)); err != nil || groups != len(sums) || total != n*(n-1)/2 || by[0] == 1 && !spilled {
				t.Errorf("%s by %v: %d groups of %d, spilled %v, %v", name, by, groups, len(sums), spilled, err)
			}
		}
	}
}

func TestSortsSpillAndKeepTiesInOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	k := newKeyed(300_000, func(int) int64 { return r.Int64N(50_000) })
	for by, limit := range []int64{12 << 20, 16 << 20} {
		rows, last := 0, int64(-1)
		spilled, err := k.runWithin(t.Context(), t, limit, plenty, k.sorted(by), func(b *vector.Batch) error {
			for row := range b.Len {
				i := b.Columns[2].Int(row)
				place := k.keys[i]<<32 | i
				if place <= last || b.Columns[0].Int(row) != k.keys[i] || string(b.Columns[1].Text(row)) != keyText(k.keys[i]) {
					return fmt.Errorf("row %d is wrong", rows)
				}
				rows, last = rows+1, place
			}
			return nil
		})
		if err != nil || rows != len(k.keys) || !spilled {
			t.Errorf("by column %d: %d rows, spilled %v, %v", by, rows, spilled, err)
		}
		top := k.sorted(by)
		top.Top = 100
		if spilled, err := k.runWithin(t.Context(), t, limit, plenty, top, discard); spilled || err != nil {
			t.Errorf("top rows by column %d: spilled %v, %v", by, spilled, err)
		}
	}
}

func TestPagesOfASortInMemory(t *testing.T) {
	const rows = 100_000
	r := rand.New(rand.NewPCG(1, 2))
	for name, key := range map[string]func(i int) int64{
		"one key": func(int) int64 { return 7 },
		"ties":    func(int) int64 { return r.Int64N(5) },
		"falling": func(i int) int64 { return int64(rows - i) },
		"random":  func(int) int64 { return r.Int64() >> r.IntN(63) },
	} {
		k := newKeyed(rows, key)
		want := make([]int64, rows)
		for i := range want {
			want[i] = int64(i)
		}
		slices.SortFunc(want, func(i, j int64) int { return cmp.Or(cmp.Compare(k.keys[i], k.keys[j]), cmp.Compare(i, j)) })
		for i, offset := range []int64{0, 20_000, 61_234, rows - 1, rows + 1} {
			sort, count := k.sorted(i%2), int64(10_000)
			if offset == 0 {
				count = rows
			}
			sort.Top = offset + count
			var got []int64
			_, err := k.runWithin(t.Context(), t, plenty, plenty, &plan.Limit{Input: sort, Offset: offset, Count: count}, func(b *vector.Batch) error {
				got = append(got, b.Columns[2].Ints(new([]int64))...)
				return nil
			})
			if err != nil || !slices.Equal(got, want[min(offset, rows):min(offset+count, rows)]) {
				t.Errorf("%s from %d: %d wrong rows: %v", name, offset, len(got), err)
			}
		}
	}
}

func discard(*vector.Batch) error { return nil }

func TestWhatCannotFitFailsAndLeavesNothing(t *testing.T) {
	k := newKeyed(300_000, func(i int) int64 { return int64(i) })
	blocked := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(blocked, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, root := range []plan.Node{k.grouped(1), k.sorted(1)} {
		if _, err := k.runWithin(t.Context(), t, 24<<20, 10<<20, root, discard); !errors.Is(err, errFull) {
			t.Errorf("%T on a full disk: %v", root, err)
		}
		for _, disk := range []spill.Disk{nil, spill.Directory(blocked)} {
			pool := memory.NewPool(16 << 20)
			err := exec.Options{Memory: pool.Open(), Disk: disk}.Run(t.Context(), root, k, discard)
			if sqlerr.CodeOf(err) != sqlerr.OutOfMemory || pool.Used() != 0 {
				t.Errorf("%T with the disk %v: %v, and %d bytes held", root, disk, err, pool.Used())
			}
		}
		ctx, cancel := context.WithCancel(t.Context())
		_, err := k.runWithin(ctx, t, 24<<20, plenty, root, func(*vector.Batch) error { cancel(); return nil })
		if cancel(); !errors.Is(err, context.Canceled) {
			t.Errorf("%T cancelled: %v", root, err)
		}
	}
}
