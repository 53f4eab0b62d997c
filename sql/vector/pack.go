package vector

import (
	"math"

	"github.com/cistern-db/cistern/sql/types"
)

// Pack copies values into the narrowest layout that spans them, with exact
// bounds. The result keeps valid, and its NULLs hold the least value.
func Pack(t types.Type, values []int64, valid Bitmap) *Vector {
	v := &Vector{Type: t, Len: len(values), Valid: valid, Lo: math.MaxInt64, Hi: math.MinInt64}
	for i, n := range values {
		if valid.Has(i) {
			v.Lo, v.Hi = min(v.Lo, n), max(v.Hi, n)
		}
	}
	if v.Lo > v.Hi {
		v.Lo, v.Hi = 0, 0
	}
	v.pack(values)
	return v
}

func (v *Vector) pack(values []int64) {
	switch span := uint64(v.Hi - v.Lo); {
	case span <= math.MaxUint8:
		pack[int8](v, Int8, values)
	case span <= math.MaxUint16:
		pack[int16](v, Int16, values)
	case span <= math.MaxUint32:
		pack[int32](v, Int32, values)
	default:
		pack[int64](v, Int64, values)
	}
}

func pack[T Narrow](v *Vector, layout Layout, values []int64) {
	v.Layout, v.Data = layout, Resize(v.Data, (len(values)*layout.Width()+7)&^7)[:len(values)*layout.Width()]
	if int64(T(v.Lo)) != v.Lo || int64(T(v.Hi)) != v.Hi {
		v.Base = v.Hi - int64(uint64(v.Hi-v.Lo)/2)
	}
	slots, valid, base := Slots[T](v)[:len(values)], v.Valid, v.Base
	for i, n := range values {
		slots[i] = T(n - base)
	}
	for i := 0; i < len(slots) && valid != nil; i++ {
		if !valid.Has(i) {
			slots[i] = T(v.Lo - base)
		}
	}
}

// Packer narrows vectors into memory that it reuses.
type Packer struct{ v Vector }

// Narrow returns v, or a copy in the narrowest layout that spans its bounds if
// its layout is Int64. The copy shares v.Valid, and lasts until the next call.
func (p *Packer) Narrow(v *Vector) *Vector {
	if v.Layout != Int64 || v.Const || uint64(v.Hi-v.Lo) > math.MaxUint32 {
		return v
	}
	data := p.v.Data
	p.v = *v
	p.v.Data = data
	p.v.pack(Slots[int64](v))
	return &p.v
}
