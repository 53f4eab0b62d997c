package draft

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/table"
)

// Why a draft cannot be put on a newer version. It is then of no more use, but for AsInput.
var (
	ErrConflict = errors.New("another commit has changed the same rows")
	ErrAltered  = errors.New("the table has been altered")
)

// Missed is the commits that have overtaken a draft.
type Missed struct {
	table  *catalog.Table
	deltas []*catalog.Delta
	// added and removed are the rows that they wrote and deleted, in the segments where that happened.
	added, removed []table.Part
	addedBy        []int // for each of added, its delta
	changed        bool  // they were more than compactions
}

// Missed returns the edits that lead from d's base to t, which list gives, ready for one of the rebases.
// The error is ErrAltered if d's segments do not fit t.
func (d *Draft) Missed(ctx context.Context, t *catalog.Table, list func() ([]*catalog.Edit, error)) (*Missed, error) {
	if !d.suits(&t.Schema) {
		return nil, ErrAltered
	}
	if len(d.partitions) > 0 {
		if _, err := t.Schema.Partitioning.Holding(slices.Collect(maps.Values(d.partitions))); err != nil {
			return nil, ErrAltered
		}
	}
	m := &Missed{table: t}
	if d.blind {
		return m, nil
	}
	edits, err := list()
	if err != nil {
		return nil, err
	}
	if m.deltas, err = catalog.LoadDeltas(ctx, edits, d.Fetch); err != nil {
		return nil, err
	}
	segments := make(map[string]*catalog.Segment, d.own)
	for _, p := range d.parts[:d.own] {
		segments[p.Name] = p.Segment
	}
	remove := func(name string, rows *roaring.Bitmap) {
		p := table.Part{File: catalog.File{Segment: segments[name]}}
		if p.Segment == nil { // the draft clears it
			return
		}
		if rows != nil {
			p = p.Only(rows)
		}
		m.removed = append(m.removed, p)
	}
	for i, delta := range m.deltas {
		for s := range delta.Segments {
			segments[s.Name] = s
		}
		if len(delta.Moves) > 0 {
			continue
		}
		for _, name := range delta.Drop {
			remove(name, nil)
		}
		for name, rows := range delta.Delete {
			remove(name, rows)
		}
		for k := range delta.Add {
			added := table.Part{File: catalog.File{Segment: &delta.Add[k], Deleted: delta.Delete[delta.Add[k].Name]}}
			m.added, m.addedBy = append(m.added, added), append(m.addedBy, i)
		}
		m.changed = m.changed || len(delta.Add)+len(delta.Drop)+len(delta.Delete) > 0
	}
	return m, nil
}

// suits reports whether d's rows are what they would have been under a later schema, and
// whether its key's types can read the segments of that schema.
func (d *Draft) suits(later *types.Schema) bool {
	return table.Serves(d.schema, later) && !slices.ContainsFunc(later.Columns, func(c types.Column) bool {
		at := d.schema.Position(c.ID)
		if at < 0 {
			return c.Fold == types.Sum && c.Initial != nil // each row of the write adds its default
		}
		return later.Keyed() && slices.Contains(later.Key, c.ID) && c.Type != d.schema.Columns[at].Type
	})
}

// advance puts d on the newer version, and reports whether rows that it deletes were deleted
// by others too. It also deletes extra, which has rows for each of m.added, or is nil.
func (d *Draft) advance(ctx context.Context, m *Missed, extra []*roaring.Bitmap) (lost bool, err error) {
	if d.schema = &m.table.Schema; m.table.Schema.Version != d.base.Schema.Version {
		d.router = nil
	}
	if d.blind {
		d.base = m.table
		return false, nil
	}
	gone, next := d.gone(), 0
	for i, delta := range m.deltas {
		for _, name := range delta.Drop {
			lost = lost || gone[name] != nil
			delete(gone, name)
		}
		for k := range delta.Moves {
			delta.Moves[k].Follow(gone)
		}
		for ; next < len(extra) && m.addedBy[next] == i; next++ {
			if extra[next] != nil {
				gone[m.added[next].Name] = extra[next]
			}
		}
		for name, rows := range delta.Delete {
			if ours := gone[name]; ours != nil && ours.Intersects(rows) {
				if lost, gone[name] = true, roaring.AndNot(ours, rows); gone[name].IsEmpty() {
					delete(gone, name)
				}
			}
		}
	}
	return lost, d.setBase(ctx, m.table, gone)
}

// RebaseOver is for a draft whose rows take their keys whatever was there, or that
// clears every partition that it writes to. It deletes the newer rows of its keys.
func (d *Draft) RebaseOver(ctx context.Context, m *Missed) (err error) {
	var extra []*roaring.Bitmap
	if d.cleared == nil {
		if _, extra, err = d.meet(ctx, views(d.parts[d.own:]), m.added); err != nil {
			return err
		}
	}
	_, err = d.advance(ctx, m, extra)
	return err
}

// RebaseUnchanged is for a draft that depends on what it read. It returns ErrConflict if
// a row or a key that it writes has changed, or the key of one of asked, which have its schema.
func (d *Draft) RebaseUnchanged(ctx context.Context, m *Missed, asked ...*table.Rows) error {
	if d.cleared != nil && m.changed {
		return ErrConflict
	}
	ours, theirs := views(d.parts[d.own:]), m.added
	if len(asked) > 0 && d.schema.Keyed() {
		groups := make([]*table.Group, len(asked))
		for i, rows := range asked {
			groups[i] = &table.Group{Columns: d.keyOf(rows)}
		}
		key := d.keyColumns()
		ours, theirs = []table.Part{table.Hold(key, table.Join(key, groups), "")}, slices.Concat(m.added, m.removed)
	}
	hits, _, err := d.meet(ctx, ours, theirs)
	if err != nil {
		return err
	}
	lost, err := d.advance(ctx, m, nil)
	if err == nil && (lost || slices.ContainsFunc(hits, isSet)) {
		return ErrConflict
	}
	return err
}

func isSet(rows *roaring.Bitmap) bool { return rows != nil }

// RebaseMerged is for a draft that was made by applying in. It merges again the keys that have changed.
func (d *Draft) RebaseMerged(ctx context.Context, m *Missed, in *Input) error {
	hits, _, err := d.meet(ctx, in.parts, slices.Concat(m.added, m.removed))
	if err == nil {
		_, err = d.advance(ctx, m, nil)
	}
	if err != nil || !slices.ContainsFunc(hits, isSet) {
		return err
	}
	var again []table.Part
	for i, rows := range hits {
		if rows != nil {
			again = append(again, in.parts[i].Only(rows))
		}
	}
	// Undo what was done for those keys: own rows go, and the base's come back.
	var done []table.Part
	var places []int
	for i := range d.parts {
		if p := &d.parts[i]; i >= d.own {
			done, places = append(done, p.view()), append(places, i)
		} else if p.gone != nil {
			done, places = append(done, p.Only(p.gone)), append(places, i)
		}
	}
	_, undone, err := d.meet(ctx, again, done)
	if err != nil {
		return err
	}
	for k, rows := range undone {
		switch p := &d.parts[places[k]]; {
		case rows == nil:
		case places[k] < d.own:
			p.gone = roaring.AndNot(p.gone, rows)
		default:
			p.gone = table.Part{File: catalog.File{Deleted: p.gone}}.Without(rows).Deleted
		}
	}
	return d.replay(ctx, in, again)
}

// meet returns, for each part on either side, its live rows whose key is live on the other, or nil.
func (d *Draft) meet(ctx context.Context, left, right []table.Part) (inLeft, inRight []*roaring.Bitmap, err error) {
	inLeft, inRight = make([]*roaring.Bitmap, len(left)), make([]*roaring.Bitmap, len(right))
	if !d.schema.Keyed() {
		return inLeft, inRight, nil
	}
	var mu sync.Mutex
	key := d.keyColumns()
	// probe looks the keys of one part up in those of the other side that are larger, whose index is the cheaper way in.
	probe := func(from, in []table.Part, inFrom, inIn []*roaring.Bitmap, orEqual int64) error {
		return Each(ctx, table.Every(len(from)), coldReaders, func(ctx context.Context, i int32) error {
			var larger []int
			for k, p := range in {
				if from[i].Live() < p.Live()+orEqual && (p.Partition == from[i].Partition || p.Partition == "" || from[i].Partition == "") {
					larger = append(larger, k)
				}
			}
			if larger == nil {
				return nil
			}
			return d.Read(ctx, from[i], key, func(g *table.Group) error {
				rows, sought := g.Rows(), table.Seek(key, g.Dense(), nil)
				for _, k := range larger {
					matches, err := d.Find(ctx, in[k], sought)
					if err != nil {
						return err
					}
					mu.Lock()
					for _, m := range matches {
						note(&inFrom[i], g.First+uint32(rows[m.Key()]))
						note(&inIn[k], m.Row())
					}
					mu.Unlock()
				}
				return nil
			})
		})
	}
	if err = probe(left, right, inLeft, inRight, 1); err == nil {
		err = probe(right, left, inRight, inLeft, 0)
	}
	return inLeft, inRight, err
}

func note(rows **roaring.Bitmap, row uint32) {
	if *rows == nil {
		*rows = roaring.New()
	}
	(*rows).Add(row)
}
