// Package partition finds the partitions of rows, and makes those that are not
// spelled out one by one: automatic ones, runs of ranges, and those that fall due.
package partition

import (
	"math"
	"slices"
	"sort"

	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// None is the partition of a row that has none.
const None = -1

const unknown = -2

// Router is not for concurrent use.
type Router struct {
	scheme     *types.Partitioning
	positions  []int
	types      []types.Type
	partitions []types.Partition
	names      nameSet // nil until a partition is made

	// Any row is found through one of these.
	ranges []int32          // in order
	listed map[string]int32 // by types.AppendListKey

	// A single column is not boxed, unless it is wide.
	spans  []span // in order
	texts  map[string]int32
	dict   *vector.Vector
	byCode []int32

	row  []types.Value
	key  []byte
	ints []int64
}

// span is the values from lo to hi, both included.
type span struct {
	lo, hi    int64
	partition int32
}

// NewRouter returns the Router of a partitioned table.
func NewRouter(schema *types.Schema) *Router {
	r := &Router{scheme: schema.Partitioning, listed: map[string]int32{}, texts: map[string]int32{}}
	for _, id := range r.scheme.Columns {
		r.positions, r.types = append(r.positions, schema.Position(id)), append(r.types, schema.Column(id).Type)
	}
	r.partitions, r.row = slices.Clip(r.scheme.Partitions), make([]types.Value, len(r.types))
	for i := range r.partitions {
		r.index(int32(i), i)
	}
	return r
}

// Partitions returns the table's partitions, and then the automatic ones that Route has made.
func (r *Router) Partitions() []types.Partition { return r.partitions }

// Route returns, in dst's memory, where each row's partition is among Partitions,
// or None. There is a vector for each column of the table; only the partitioning
// ones are read. It fails if the table would get too many automatic partitions.
func (r *Router) Route(columns []*vector.Vector, rows int, dst []int32) (_ []int32, err error) {
	dst = vector.Resize(dst, rows)
	place := func(row int) int32 {
		if err != nil {
			return None
		}
		for i, at := range r.positions {
			r.row[i] = columns[at].Value(row)
		}
		var found int32
		if found, err = r.place(); err != nil {
			return None
		}
		return found
	}
	switch v := columns[r.positions[0]]; {
	case len(r.positions) == 1 && v.Dict != nil:
		r.routeCodes(v, dst, place)
	case len(r.positions) == 1 && v.Layout == vector.Bytes:
		r.routeTexts(v, dst, place)
	case r.hasSpans() && v.Layout.IsNarrow():
		r.routeInts(v, dst, place)
	default:
		for row := range dst {
			dst[row] = place(row)
		}
	}
	return dst, err
}

func (r *Router) hasSpans() bool { return len(r.types) == 1 && r.types[0].Class() == types.Exact }

func (r *Router) routeInts(v *vector.Vector, dst []int32, place func(row int) int32) {
	last := span{lo: 1} // rows mostly come in runs
	for row, n := range v.Ints(&r.ints)[:len(dst)] {
		switch {
		case v.Valid != nil && v.IsNull(row):
			dst[row] = place(row)
		case n >= last.lo && n <= last.hi:
			dst[row] = last.partition
		default:
			if i := r.spanAt(n); i < len(r.spans) && r.spans[i].lo <= n {
				last = r.spans[i]
				dst[row] = last.partition
			} else {
				dst[row] = place(row)
			}
		}
	}
}

// spanAt returns the first span that does not end before n.
func (r *Router) spanAt(n int64) int {
	return sort.Search(len(r.spans), func(i int) bool { return r.spans[i].hi >= n })
}

func (r *Router) routeTexts(v *vector.Vector, dst []int32, place func(row int) int32) {
	for row := range dst {
		if v.IsNull(row) {
			dst[row] = place(row)
		} else if found, ok := r.texts[string(v.Text(row))]; ok {
			dst[row] = found
		} else {
			dst[row] = place(row)
		}
	}
}

// routeCodes looks an entry up only once a row has it, lest it make a partition for no row.
func (r *Router) routeCodes(v *vector.Vector, dst []int32, place func(row int) int32) {
	if r.dict != v.Dict {
		r.dict, r.byCode = v.Dict, slices.Repeat([]int32{unknown}, v.Dict.Len)
	}
	for row, code := range v.Ints(&r.ints)[:len(dst)] {
		if v.Valid != nil && v.IsNull(row) {
			dst[row] = place(row)
			continue
		}
		if r.byCode[code] == unknown {
			r.byCode[code] = place(row)
		}
		dst[row] = r.byCode[code]
	}
}

// place finds or makes the partition of r.row.
func (r *Router) place() (int32, error) {
	if r.scheme.List {
		r.key = types.AppendListKey(r.key[:0], r.row)
		if found, ok := r.listed[string(r.key)]; ok {
			return found, nil
		}
		if !r.scheme.Auto {
			return None, nil
		}
		if slices.ContainsFunc(r.row, func(v types.Value) bool { return len(v.Text) > types.MaxListedBytes }) {
			return None, sqlerr.New(sqlerr.DataTooLong, "A value of over %d bytes cannot have a partition", types.MaxListedBytes)
		}
		return r.add(types.Partition{Name: listName(r.types, r.row), In: [][]types.Value{slices.Clone(r.row)}}, 0)
	}
	next := sort.Search(len(r.ranges), func(i int) bool { return isBelow(r.row, r.partitions[r.ranges[i]].End()) })
	switch {
	case next < len(r.ranges) && !isBelow(r.row, r.partitions[r.ranges[next]].From):
		return r.ranges[next], nil
	case !r.scheme.Auto || r.row[0].Null:
		return None, nil
	}
	// The unit around the row, less what partitions that were added by name cover.
	t, unit := r.types[0], units[r.scheme.Unit]
	start := unit.floor(timeOf(t, r.row[0]))
	p := between(t, start, unit.after(start, 1))
	if next > 0 {
		p.From = slices.MaxFunc([][]types.Value{p.From, r.partitions[r.ranges[next-1]].To}, types.CompareBounds)
	}
	if next < len(r.ranges) {
		p.To = slices.MinFunc([][]types.Value{p.End(), r.partitions[r.ranges[next]].From}, types.CompareBounds)
	}
	p.Name = timeOf(t, p.From[0]).Format("p20060102150405")
	return r.add(p, next)
}

// isBelow reports whether a row, in which NULL is least, comes before a bound.
func isBelow(row, bound []types.Value) bool {
	for i, b := range bound {
		if b.Null || row[i].Null {
			return true
		}
		if order := row[i].Compare(b); order != 0 {
			return order < 0
		}
	}
	return false
}

func (r *Router) add(p types.Partition, rank int) (int32, error) {
	if len(r.partitions) >= types.MaxPartitions || len(r.listed) >= types.MaxListedRows {
		return None, types.ErrTooManyPartitions
	}
	if r.names == nil {
		r.names = namesOf(r.partitions)
	}
	p.Name = r.names.take(p.Name)
	r.partitions = append(r.partitions, p)
	at := int32(len(r.partitions) - 1)
	r.index(at, rank)
	return at, nil
}

// index lets rows find a partition. rank is how many ranges come before it.
func (r *Router) index(at int32, rank int) {
	p := &r.partitions[at]
	if !r.scheme.List {
		r.ranges = slices.Insert(r.ranges, rank, at)
		lo, hi := types.Wide(math.MinInt64), types.Wide(math.MaxInt64)
		if p.From != nil && lo.Less(p.From[0].Int) {
			lo = p.From[0].Int
		}
		if p.To != nil && !hi.Less(p.To[0].Int) {
			hi = p.To[0].Int.Sub(types.Wide(1))
		}
		r.addSpan(lo, hi, at)
	}
	for _, row := range p.In {
		r.listed[string(types.AppendListKey(r.key[:0], row))] = at
		if v := row[0]; len(row) == 1 && !v.Null {
			r.texts[v.Text] = at
			r.addSpan(v.Int, v.Int, at)
		}
	}
}

func (r *Router) addSpan(lo, hi types.Int128, at int32) {
	if r.hasSpans() && lo.IsInt64() && hi.IsInt64() {
		r.spans = slices.Insert(r.spans, r.spanAt(lo.Int64()), span{lo.Int64(), hi.Int64(), at})
	}
}
