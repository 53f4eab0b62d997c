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
	return v
}

func pack[T Narrow](v *Vector, layout Layout, values []int64) {
	v.Layout = layout
	if int64(T(v.Lo)) != v.Lo || int64(T(v.Hi)) != v.Hi {
		v.Base = v.Hi - int64(uint64(v.Hi-v.Lo)/2)
	}
	slots, valid, base := make([]T, len(values)), v.Valid, v.Base
	for i, n := range values {
		if !valid.Has(i) {
			n = v.Lo
		}
		slots[i] = T(n - base)
	}
	v.Data = BytesOf(slots)
}
