package join

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/cistern-db/cistern/sql/exec/dynamic"
	"github.com/cistern-db/cistern/sql/exec/keyset"
	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/vector"
)

// Table is right rows in memory. Several Probers may use it at once.
type Table struct {
	*Join
	hold    *memory.Hold
	rows    int
	columns []*vector.Vector // for each of held
	dicts   []*vector.Vector // for each column of plain text, that text as a dictionary
	main    *index
	seen    []atomic.Uint64 // the rows that have had a match, if that matters

	// For a Test: the rows with each pattern of NULLs in its keys, and the indexes made of them so far.
	patterns []vector.Bitmap
	mu       sync.Mutex
	partial  map[[2]int]*index
}

// table turns the chunks into a Table, which takes over their memory.
func (s *store) table(ctx context.Context, crew keyset.Crew, free keyset.Allowance) (*Table, error) {
	t := &Table{Join: s.Join, hold: &s.hold, rows: s.rows, dicts: make([]*vector.Vector, len(s.held))}
	starts, size := make([]int, len(s.chunks)+1), 0
	for i, c := range s.chunks {
		starts[i+1] = starts[i] + c.Len
	}
	for i, e := range s.held {
		p := pieces{typ: e.Type, starts: starts, crew: crew, parts: make([]*vector.Vector, len(s.chunks))}
		for k, c := range s.chunks {
			p.parts[k], c.Columns[i] = c.Columns[i], nil
		}
		v, err := p.concat(ctx)
		if err != nil {
			return nil, err
		}
		if t.columns, size = append(t.columns, v), size+v.Size(); v.Layout == vector.Bytes {
			dict := *v
			dict.Valid, t.dicts[i] = nil, &dict
		}
	}
	s.forget()
	var err error
	if t.main, err = t.newIndex(ctx, crew, free, t.keysWithout(0), vector.Bitmap(nil).Assign(nil, t.rows)); err != nil {
		return nil, err
	}
	if t.tracksRight() {
		t.seen = make([]atomic.Uint64, vector.Words(t.rows))
	}
	if t.tested() > 0 {
		t.notePatterns()
	}
	return t, t.hold.Need(int64(size + t.main.size() + 8*len(t.seen)))
}

// NeedsProbe reports whether the left rows can change the result.
func (t *Table) NeedsProbe() bool { return t.main.rows > 0 || t.keepsLeft() }

// Publish posts the dynamic filters of the node's keys.
func (t *Table) Publish(ctx context.Context, crew keyset.Crew, board *dynamic.Board) error {
	for i, k := range t.node.Keys {
		if k.Dynamic == 0 {
			continue
		}
		v := t.columns[t.keys[i].held]
		var set *keyset.Set
		if x := t.main; len(t.keys) == 1 && x.rows > 0 && (x.packing != nil && x.packing.isIdentity() || !keyset.IsWord(v) && !t.Collide) {
			set = x.levels[0].Set
		}
		f, err := dynamic.Among(ctx, crew, v, k.NullsEqual, set)
		if err != nil {
			return err
		}
		if set == nil && !t.hold.Try(t.hold.Bytes()+int64(f.Size())) {
			continue
		}
		board.Publish(k.Dynamic, f)
	}
	return nil
}

func (t *Table) see(rows []int32) {
	for _, row := range rows {
		if row >= 0 && !t.hasSeen(row) {
			t.seen[row>>6].Or(1 << (row & 63))
		}
	}
}

func (t *Table) hasSeen(row int32) bool { return t.seen[row>>6].Load()>>(row&63)&1 != 0 }

// restBatches is how many batches of right rows make a morsel.
const restBatches = 16

// RestMorsels returns how many morsels Prober.Rest has.
func (t *Table) RestMorsels() int {
	if size := restBatches * t.BatchRows; t.tracksRight() {
		return (t.rows + size - 1) / size
	}
	return 0
}

// Rest yields a morsel of the right rows that stand alone. All probing must be over.
func (p *Prober) Rest(morsel int, push Push) error {
	t, size, want := p.table, restBatches*p.BatchRows, p.is(plan.RightSemi)
	for row, end := morsel*size, min(t.rows, (morsel+1)*size); row < end; {
		for p.r = p.r[:0]; row < end && len(p.r) < p.BatchRows; row++ {
			if t.hasSeen(int32(row)) == want {
				p.r = append(p.r, int32(row))
			}
		}
		if len(p.r) == 0 {
			continue
		}
		if err := push(p.out.rightOnly(p.r)); err != nil {
			return err
		}
	}
	return nil
}
