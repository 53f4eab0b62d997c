package table

import (
	"context"
	"math"
	"slices"

	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/table/keys"
)

// Sought is keys to find. It never changes, so parts may be searched at the same time.
type Sought struct {
	columns []types.Column
	keys    keys.Keys
	hashes  []uint64
	// lo and hi bound the first column, if statistics can tell anything about it.
	lo, hi  types.Value
	bounded bool
}

// Seek prepares the keys in some vectors, one for each of the key's columns. hashes is theirs, or nil.
func Seek(key []types.Column, vectors []*vector.Vector, hashes []uint64) *Sought {
	s := &Sought{columns: key, keys: keys.Of(vectors...), hashes: hashes}
	if hashes == nil {
		s.hashes = s.keys.Hashes(nil)
	}
	if v := vectors[0]; v.Valid == nil && v.Type.Collation == 0 && v.Len > 0 {
		s.lo, s.hi = bounds(v)
		s.bounded = true
	}
	return s
}

func bounds(v *vector.Vector) (lo, hi types.Value) {
	if v.Dict == nil && v.Layout.IsNarrow() {
		least, most := int64(math.MaxInt64), int64(math.MinInt64)
		for _, n := range v.Ints(new([]int64))[:v.Len] {
			least, most = min(least, n), max(most, n)
		}
		return types.IntValue(least), types.IntValue(most)
	}
	least, most := 0, 0
	for row := range v.Len {
		if keys.Compare(v, row, v, least) < 0 {
			least = row
		} else if keys.Compare(v, row, v, most) > 0 {
			most = row
		}
	}
	return v.Value(least), v.Value(most)
}

// Len returns the number of keys.
func (s *Sought) Len() int { return len(s.hashes) }

// MayBeIn reports whether p's statistics allow it to hold one of the keys.
func (s *Sought) MayBeIn(p Part) bool {
	stats, known := p.Stats[s.columns[0].ID]
	return !known || !s.bounded || (stats.Min.Null || stats.Min.Compare(s.hi) <= 0) && (stats.Max.Null || s.lo.Compare(stats.Max) <= 0)
}

// Indexed reports whether a search of p is likely to need no I/O.
func (st Storage) Indexed(p Part) bool {
	f := file{Part: p}
	return p.Held != nil || st.Memory.Has(f.key(f.indexOffset()))
}

// Find returns the live rows of p that have one of the keys, in the order of those rows.
func (st Storage) Find(ctx context.Context, p Part, s *Sought) ([]keys.Match, error) {
	if !s.MayBeIn(p) {
		return nil, nil
	}
	ctx = disk.For(ctx, disk.Load)
	f, shape := &file{Part: p}, keys.ShapeOf(p.Rows)
	pages, err := f.pages(ctx, st, shape, s)
	if err != nil {
		return nil, err
	}
	matches := keys.Probe(nil, shape, pages, s.hashes)
	slices.Sort(matches)
	if p.Deleted != nil {
		matches = slices.DeleteFunc(matches, func(m keys.Match) bool { return p.Deleted.Contains(m.Row()) })
	}
	if len(matches) == 0 {
		return nil, nil
	}
	found := Builders(s.columns)
	if err := f.gather(ctx, st, s.columns, RowsOf(matches), found); err != nil {
		return nil, err
	}
	theirs, same := keys.Of(Vectors(found)...), matches[:0]
	for i, m := range matches {
		if theirs.Equal(i, s.keys, int(m.Key())) {
			same = append(same, m)
		}
	}
	return same, nil
}

// RowsOf returns the row of each match.
func RowsOf(matches []keys.Match) []uint32 {
	rows := make([]uint32, len(matches))
	for i, m := range matches {
		rows[i] = m.Row()
	}
	return rows
}

func (f *file) indexOffset() int64 { return f.Size - f.FooterSize - f.IndexSize }

// pages returns those pages of f's index that s needs.
func (f *file) pages(ctx context.Context, st Storage, shape keys.Shape, s *Sought) ([]*keys.Page, error) {
	if h := f.Held; h != nil {
		h.indexed.Do(func() {
			key := make([]*vector.Vector, len(s.columns))
			for i := range key {
				key[i] = h.column(&s.columns[i])
			}
			h.index = keys.Index(keys.Of(key...).Hashes(nil))
		})
		return h.index, nil
	}
	start := f.indexOffset()
	head, err := load(ctx, st, f, f.key(start), f.part(start, shape.HeadSize()), func(data []byte) (keys.Head, int, error) {
		head, err := shape.ParseHead(data)
		return head, len(data), err
	})
	if err != nil {
		return nil, err
	}
	var needed []int
	var missing []disk.Range
	wanted := make([]bool, shape.Pages())
	for i := 0; i < len(s.hashes) && len(needed) < len(wanted); i++ {
		if p := shape.PageOf(s.hashes[i]); !wanted[p] {
			wanted[p], needed = true, append(needed, p)
			missing = f.want(ctx, st, missing, f.part(start+int64(head[p]), int64(head[p+1]-head[p])))
		}
	}
	st.Disk.Prefetch(ctx, missing...)
	pages := make([]*keys.Page, shape.Pages())
	for _, p := range needed {
		r := f.part(start+int64(head[p]), int64(head[p+1]-head[p]))
		pages[p], err = load(ctx, st, f, f.key(r.Offset), r, func(data []byte) (*keys.Page, int, error) {
			page, err := shape.ParsePage(data)
			return page, len(data), err
		})
		if err != nil {
			return nil, err
		}
	}
	return pages, nil
}
