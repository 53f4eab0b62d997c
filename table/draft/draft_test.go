package draft

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/cache/memory"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/store/storetest"
	"github.com/cistern-db/cistern/table"
	"github.com/cistern-db/cistern/table/merge"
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

// Every table here has a key and two values. The last is the sequence, if there is one.
type (
	row    [3]int64
	change struct {
		row
		deletes, omitsFirst bool
	}
)

// twin takes changes one at a time.
type twin struct {
	rows   map[int64]row
	stamps map[int64]int64
}

func (m twin) apply(s *types.Schema, c change) {
	key := c.row[0]
	if stamp, ok := m.stamps[key]; ok && s.Sequence != 0 && c.row[2] < stamp {
		return
	}
	old, exists := m.rows[key]
	switch m.stamps[key] = c.row[2]; {
	case c.deletes:
		delete(m.rows, key)
		return
	case exists && s.Model == types.Aggregate:
		c.row[1], c.row[2] = c.row[1]+old[1], max(c.row[2], old[2])
	case exists && c.omitsFirst:
		c.row[1] = old[1]
	}
	m.rows[key] = c.row
}

type fixture struct {
	*testing.T
	*rand.Rand
	out   Output
	state *catalog.State
	twin  twin
}

func newFixture(t *testing.T, schema types.Schema, seed uint64) *fixture {
	st := table.Storage{Disk: must(disk.Open(t.TempDir(), 1<<30, storetest.NewMemory())), Memory: must(memory.New(64 << 20))}
	t.Cleanup(func() { st.Disk.Close(); st.Memory.Close() })
	var names atomic.Int64
	f := &fixture{T: t, Rand: rand.New(rand.NewPCG(seed, 0)), state: new(catalog.State), twin: twin{map[int64]row{}, map[int64]int64{}}}
	f.out = Output{Storage: st, NewName: func() string { return fmt.Sprint("s", names.Add(1)) }}
	f.commit(catalog.Change{CreateDatabase: &catalog.CreateDatabase{Name: "d"}})
	f.commit(catalog.Change{CreateTable: &catalog.CreateTable{Database: "d", Name: "t", Schema: schema}})
	return f
}

func schemaOf(model types.Model, sequence int32) types.Schema {
	s := types.Schema{Model: model, Key: []int32{1}, Sequence: sequence}
	for i, fold := range []types.Fold{types.NoFold, types.Sum, types.Max} {
		if model != types.Aggregate {
			fold = types.NoFold
		}
		s.Columns = append(s.Columns, types.Column{ID: int32(i + 1), Name: fmt.Sprint("c", i), Type: types.Of(types.BigInt), Fold: fold})
	}
	return s
}

func (f *fixture) commit(c catalog.Change) {
	f.state = must(f.state.Next(time.Now()).Apply(must(catalog.NewCommit(1, c))))
}

func (f *fixture) write(w *catalog.Write, compaction bool) {
	w.Delta = must(catalog.DecodeDelta(w.Delta.Encode()))
	f.commit(catalog.Change{Writes: &catalog.Writes{Tables: []*catalog.Write{w}, Compaction: compaction}})
}

func (f *fixture) table() *catalog.Table { return f.state.Database("d").Table("t") }

func (f *fixture) missed(d *Draft) *Missed {
	t := f.table()
	return must(d.Missed(f.Context(), t, func() ([]*catalog.Edit, error) { return t.RecentEdits(d.Table().Version), nil }))
}

// compact rewrites some segments as two.
func (f *fixture) compact() {
	t := f.table()
	var parts []table.Part
	var move catalog.Move
	for _, p := range must(f.out.Parts(f.Context(), t)) {
		if !p.Tombstones && f.IntN(4) > 0 {
			parts, move.From = append(parts, p), append(move.From, catalog.Source{Name: p.Name, Rows: p.Rows, Skipped: p.Deleted})
		}
	}
	for _, half := range [][]table.Part{parts[:len(parts)/2], parts[len(parts)/2:]} {
		segments, _, err := f.out.copy(f.Context(), half, t.Schema.Columns, t.Schema.Key)
		move.To = append(move.To, must(segments, err)...)
	}
	f.write(&catalog.Write{Table: t.ID, Base: t.Version, Delta: &catalog.Delta{Moves: []catalog.Move{move}}}, true)
}

func (f *fixture) check() {
	f.Helper()
	t, got := f.table(), map[int64]row{}
	for _, p := range must(f.out.Parts(f.Context(), t)) {
		check(f.out.Read(f.Context(), p, t.Schema.Columns, func(g *table.Group) error {
			for _, i := range g.Rows() {
				key := g.Columns[0].Int(int(i))
				if _, twice := got[key]; twice {
					f.Fatalf("key %d is there twice", key)
				}
				if !p.Tombstones {
					got[key] = row{key, g.Columns[1].Int(int(i)), g.Columns[2].Int(int(i))}
				}
			}
			return nil
		}))
	}
	if !maps.Equal(got, f.twin.rows) || t.Rows != int64(len(got)) {
		f.Fatalf("version %d counts %d rows, and has\n%v, want\n%v", t.Version, t.Rows, got, f.twin.rows)
	}
}

func rowsOf(schema *types.Schema, changes []change, partial bool) *table.Rows {
	builders := table.Builders(schema.Columns)
	rows := &table.Rows{Deletes: make(vector.Bitmap, vector.Words(len(changes)))}
	if partial {
		rows.Omitted = []vector.Bitmap{nil, make(vector.Bitmap, len(rows.Deletes)), nil}
	}
	for i, c := range changes {
		for k, n := range c.row {
			builders[k].AppendWide(types.Wide(n))
		}
		if c.deletes {
			rows.Deletes.Set(i)
		}
		if c.omitsFirst {
			rows.Omitted[1].Set(i)
		}
	}
	rows.Columns = table.Vectors(builders)
	return rows
}

// writer is a draft that may wait long for its commit.
type writer struct {
	*Draft
	rule    *merge.Rule
	input   *Input
	changes []change
}

func (f *fixture) begin() *writer {
	schema := &f.table().Schema
	w := &writer{Draft: New(f.out, f.table()), rule: &merge.Rule{Partial: schema.Model == types.Unique && f.IntN(3) == 0}}
	w.input = NewInput(f.out, schema, w.rule, nil)
	for range 1 + f.IntN(3) {
		changes := make([]change, 1+f.IntN(1+f.IntN(20)))
		for i := range changes {
			changes[i] = change{row{f.Int64N(60), f.Int64N(100), f.Int64N(10) + int64(f.state.Seq/4)}, f.IntN(4) == 0, w.rule.Partial && f.IntN(2) == 0}
		}
		rows := rowsOf(schema, changes, w.rule.Partial)
		check(w.input.Add(f.Context(), rows))
		must(w.Apply(f.Context(), rows, w.rule))
		if w.changes = append(w.changes, changes...); f.IntN(3) == 0 {
			must(w.input.Flush(f.Context()))
			check(w.flush(f.Context(), w.own, func(*part) bool { return true }))
		}
	}
	check(w.Flush(f.Context()))
	return w
}

func (f *fixture) rebase(w *writer) {
	if w.rule.Overwrites(w.schema) {
		check(w.RebaseOver(f.Context(), f.missed(w.Draft)))
	} else {
		check(w.RebaseMerged(f.Context(), f.missed(w.Draft), w.input))
	}
	check(w.Flush(f.Context()))
}

func TestOvertakenWritesTakeEffectInTheOrderOfTheirCommits(t *testing.T) {
	for seed, schema := range []types.Schema{schemaOf(types.Unique, 0), schemaOf(types.Unique, 3), schemaOf(types.Aggregate, 0)} {
		f := newFixture(t, schema, uint64(seed))
		writers := []*writer{f.begin(), f.begin(), f.begin(), f.begin()}
		for range 300 {
			at := f.IntN(len(writers))
			w := writers[at]
			switch f.rebase(w); f.IntN(8) {
			case 0:
				f.compact()
			case 1: // it is overtaken again
			default:
				f.write(w.Write(), false)
				for _, c := range w.changes {
					f.twin.apply(&schema, c)
				}
				writers[at] = f.begin()
			}
			f.check()
		}
	}
}

func TestWritesThatReadConflictOnlyOnTheirRows(t *testing.T) {
	schema := schemaOf(types.Unique, 0)
	upsert := func(f *fixture, c change) *Draft {
		d := New(f.out, f.table())
		must(d.Apply(f.Context(), rowsOf(&schema, []change{c}, false), new(merge.Rule)))
		check(d.Flush(f.Context()))
		return d
	}
	for _, c := range []struct {
		ours, theirs change
		conflicts    bool
	}{
		{change{row: row{1, 5}}, change{row: row{2, 6}}, false},
		{change{row: row{1, 5}}, change{row: row{1, 6}}, true},
		{change{row: row{9, 5}}, change{row: row{9, 6}}, true}, // a key that neither found
		{change{row: row{1, 5}}, change{row: row{1}, deletes: true}, true},
		{change{row: row{1}, deletes: true}, change{row: row{1, 6}}, true},
		{change{row: row{1}, deletes: true}, change{row: row{9, 6}}, false},
	} {
		f := newFixture(t, schema, 1)
		for key := range int64(4) {
			f.write(upsert(f, change{row: row{key}}).Write(), false)
			f.twin.apply(&schema, change{row: row{key}})
		}
		ours := upsert(f, c.ours)
		f.compact()
		f.write(upsert(f, c.theirs).Write(), false)
		f.twin.apply(&schema, c.theirs)
		f.compact()
		err := ours.RebaseUnchanged(t.Context(), f.missed(ours))
		if errors.Is(err, ErrConflict) != c.conflicts {
			t.Errorf("%+v: %v", c, err)
		}
		if err == nil {
			f.write(ours.Write(), false)
			f.twin.apply(&schema, c.ours)
		}
		f.check()
	}
}
