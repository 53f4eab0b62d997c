package join

import (
	"context"
	"math"
	"slices"

	"github.com/cistern-db/cistern/sql/exec/fair"
	"github.com/cistern-db/cistern/sql/exec/group"
	"github.com/cistern-db/cistern/sql/exec/keyset"
	"github.com/cistern-db/cistern/sql/kernel"
	"github.com/cistern-db/cistern/sql/slab"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// maxInterned is the most distinct texts that a column gets a dictionary of its own for.
const maxInterned = 2048

// pieces is one held column, as the chunks have it.
type pieces struct {
	typ    types.Type
	parts  []*vector.Vector
	starts []int // the first row of each part, and then the number of rows
	crew   keyset.Crew
}

func (p pieces) rows() int { return p.starts[len(p.parts)] }

func (p pieces) each(ctx context.Context, open func() func(i int, part *vector.Vector)) error {
	return p.crew.Split(ctx, len(p.parts), p.crew.Parts(p.rows(), len(p.parts)), func(int) func(int) {
		task := open()
		return func(i int) { task(i, p.parts[i]) }
	})
}

// concat returns the column as one vector that never changes.
func (p pieces) concat(ctx context.Context) (v *vector.Vector, err error) {
	switch {
	case len(p.parts) == 0:
		return vector.NewBuilder(p.typ).Vector(), nil
	case p.typ.Class() == types.Text:
		v, err = p.text(ctx)
	case p.typ.Class() == types.Approximate:
		slots := slab.Make[float64](p.rows())
		v, err = &vector.Vector{Layout: vector.Float64, Data: vector.BytesOf(slots)}, p.each(ctx, func() func(int, *vector.Vector) {
			return func(i int, part *vector.Vector) { copy(slots[p.starts[i]:], vector.Slots[float64](part)) }
		})
	case slices.ContainsFunc(p.parts, func(part *vector.Vector) bool { return part.Layout == vector.Int128 }):
		slots := slab.Make[types.Int128](p.rows())
		v, err = &vector.Vector{Layout: vector.Int128, Data: vector.BytesOf(slots)}, p.each(ctx, func() func(int, *vector.Vector) {
			return func(i int, part *vector.Vector) {
				for row := range part.Len {
					slots[p.starts[i]+row] = part.Wide(row)
				}
			}
		})
	default:
		v, err = p.narrow(ctx)
	}
	if err != nil {
		return nil, err
	}
	v.Type, v.Len, v.Valid = p.typ, p.rows(), p.valid()
	return v, nil
}

func (p pieces) valid() (valid vector.Bitmap) {
	for i, part := range p.parts {
		if part.Valid == nil {
			continue
		}
		if valid == nil {
			valid = valid.Assign(nil, p.rows())
		}
		for row, first := 0, p.starts[i]; row < part.Len; row++ {
			valid[(first+row)>>6] &^= ^part.Valid[row>>6] >> (row & 63) & 1 << ((first + row) & 63)
		}
	}
	return valid
}

// narrow takes the fewest bytes that span the parts' bounds.
func (p pieces) narrow(ctx context.Context) (*vector.Vector, error) {
	v := &vector.Vector{Lo: math.MaxInt64, Hi: math.MinInt64}
	for _, part := range p.parts {
		if part.Valid == nil || part.Valid.Any() {
			v.Lo, v.Hi = min(v.Lo, part.Lo), max(v.Hi, part.Hi)
		}
	}
	if v.Lo > v.Hi {
		v.Lo, v.Hi = 0, 0
	}
	switch span := uint64(v.Hi - v.Lo); {
	case span <= math.MaxUint8:
		return v, repack[int8](ctx, p, v, vector.Int8)
	case span <= math.MaxUint16:
		return v, repack[int16](ctx, p, v, vector.Int16)
	case span <= math.MaxUint32:
		return v, repack[int32](ctx, p, v, vector.Int32)
	default:
		return v, repack[int64](ctx, p, v, vector.Int64)
	}
}

func repack[T vector.Narrow](ctx context.Context, p pieces, v *vector.Vector, layout vector.Layout) error {
	if int64(T(v.Lo)) != v.Lo || int64(T(v.Hi)) != v.Hi {
		v.Base = v.Hi - int64(uint64(v.Hi-v.Lo)/2)
	}
	slots := slab.Make[T](p.rows())
	v.Layout, v.Data = layout, vector.BytesOf(slots)
	return p.each(ctx, func() func(int, *vector.Vector) {
		var values []int64
		return func(i int, part *vector.Vector) {
			dst := slots[p.starts[i]:][:part.Len]
			if part.Layout == layout && part.Base == v.Base {
				copy(dst, vector.Slots[T](part))
			} else {
				values = vector.Resize(values, part.Len)
				part.IntsPlus(values, -v.Base)
				for row, value := range values[:len(dst)] {
					dst[row] = T(value)
				}
			}
			// In a dictionary, even a NULL needs a position.
			for row := 0; part.Dict != nil && part.Valid != nil && row < len(dst); row++ {
				if !part.Valid.Has(row) {
					dst[row] = T(v.Lo - v.Base)
				}
			}
		}
	})
}

// text keeps a dictionary that all parts share, or else makes one if the texts are few.
func (p pieces) text(ctx context.Context) (*vector.Vector, error) {
	dict := p.parts[0].Dict
	if dict == nil || slices.ContainsFunc(p.parts, func(part *vector.Vector) bool { return part.Dict != dict }) {
		codes, ok := p.intern(ctx)
		if !ok {
			return p.flatten(ctx)
		}
		p, dict = codes, codes.parts[0].Dict
	}
	v, err := p.narrow(ctx)
	v.Dict = dict
	return v, err
}

// intern returns the parts over one new dictionary, unless that gets too long or ctx ends.
func (p pieces) intern(ctx context.Context) (pieces, bool) {
	texts, dict, all := group.New([]types.Type{p.typ}), new(vector.Vector), make([]*vector.Vector, len(p.parts))
	for i, part := range p.parts {
		codes := make([]int32, part.Len)
		if texts.Find(codes, p.parts[i:i+1], vector.Ascending(part.Len)); texts.Len() > maxInterned || fair.Pause(ctx) != nil {
			return p, false
		}
		all[i] = &vector.Vector{Layout: vector.Int32, Len: part.Len, Data: vector.BytesOf(codes), Hi: int64(texts.Len() - 1), Dict: dict}
	}
	*dict = *texts.Keys(make([]vector.Builder, 1), vector.Ascending(texts.Len()))[0]
	dict.Valid, p.parts = nil, all
	return p, true
}

func (p pieces) flatten(ctx context.Context) (*vector.Vector, error) {
	at := make([]int, len(p.parts)+1)
	for i, part := range p.parts {
		at[i+1] = at[i] + textBytes(part)
	}
	v := &vector.Vector{Layout: vector.Bytes, Data: slab.Make[byte](at[len(p.parts)]), Offsets: slab.Make[int32](p.rows() + 1)}
	return v, p.each(ctx, func() func(int, *vector.Vector) {
		return func(i int, part *vector.Vector) {
			ends, end := v.Offsets[p.starts[i]+1:][:part.Len], at[i]
			if part.Dict == nil {
				copy(v.Data[end:], part.Data[:part.Offsets[part.Len]])
				for row := range ends {
					ends[row] = int32(end) + part.Offsets[row+1]
				}
				return
			}
			for row := range ends {
				end += copy(v.Data[end:], part.Text(row))
				ends[row] = int32(end)
			}
		}
	})
}

// textBytes returns the length of all of a chunk's column as plain text.
func textBytes(v *vector.Vector) int {
	switch {
	case v.Layout == vector.Bytes:
		return int(v.Offsets[v.Len])
	case v.Dict == nil:
		return 0
	}
	size, offsets := 0, v.Dict.Offsets
	for row := range v.Len {
		code := v.Int(row)
		size += int(offsets[code+1] - offsets[code])
	}
	return size
}

// own returns the given rows of v in memory of their own: never constant, narrow
// if they can be, and with tight bounds.
func own(v *vector.Vector, rows []int32) *vector.Vector {
	if v.Const || v.Layout == vector.Int128 {
		b := vector.NewBuilder(v.Type)
		if b.Append(v, rows); b.Vector().Layout == vector.Int128 {
			b.Narrow(b.Vector().Valid)
		}
		v = b.Vector()
	} else {
		v = new(gatherer).take(v, rows)
	}
	switch {
	case v.Valid != nil && !v.Valid.Any():
	case v.Layout == vector.Int8:
		tighten[int8](v)
	case v.Layout == vector.Int16:
		tighten[int16](v)
	case v.Layout == vector.Int32:
		tighten[int32](v)
	case v.Layout == vector.Int64:
		tighten[int64](v)
	}
	return v
}

func tighten[T vector.Narrow](v *vector.Vector) {
	lo, hi := kernel.MinMax(vector.Slots[T](v), v.Valid)
	v.Lo, v.Hi = v.Base+int64(lo), v.Base+int64(hi)
}
