// Package sample makes seeded columns for the tests of the table format.
package sample

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Columns returns a nullable and a NOT NULL column of every kind and of each
// width of DECIMAL. Their ids are not their positions, nor their names sorted.
func Columns() []types.Column {
	all := []types.Type{types.DateTimeOf(6), {Kind: types.Char, Length: 255}, {Kind: types.Varchar, Length: 999}}
	for _, k := range []types.Kind{
		types.Boolean, types.TinyInt, types.SmallInt, types.Int, types.BigInt, types.Float, types.Double, types.Date, types.String,
	} {
		all = append(all, types.Of(k))
	}
	all = append(all, types.BitOf(1), types.BitOf(63), types.BitOf(64), types.YearType, types.Of(types.MediumInt), types.Of(types.LargeInt), types.TimeOf(6),
		types.Type{Kind: types.DateTime, Scale: 6, Zoned: true}, types.Type{Kind: types.String, Binary: true},
		types.UnsignedOf(types.TinyInt), types.UnsignedOf(types.SmallInt), types.UnsignedOf(types.Int), types.UnsignedOf(types.BigInt))
	for _, p := range []int{2, 9, 10, 18, 19, 21, 22, 30, 36, 38} {
		all = append(all, types.DecimalOf(p, 2))
	}
	var columns []types.Column
	for _, t := range all {
		for _, nullable := range []bool{true, false} {
			name := fmt.Sprintf("%s, \"é\".%v", t, nullable)
			columns = append(columns, types.Column{ID: int32(100 - len(columns)), Name: name, Type: t, Nullable: nullable})
		}
	}
	return columns
}

// Values returns n values of c, with a random spread, order and pattern of NULLs.
func Values(r *rand.Rand, c types.Column, n int) []types.Value {
	next := source(r, c.Type)
	values := make([]types.Value, n)
	distinct := []int{1, 3, 128, 129, 300, n, n, n}[r.IntN(8)]
	for i := range values {
		if i < distinct {
			values[i] = next()
		} else {
			values[i] = values[r.IntN(distinct)]
		}
	}
	if r.IntN(4) == 0 {
		slices.SortFunc(values, types.Value.Compare)
	}
	if c.Nullable {
		share, runs := []float64{0, 0.01, 0.5, 0.99, 1}[r.IntN(5)], r.IntN(2) == 0
		null := false
		for i := range values {
			if !runs || i%37 == 0 {
				null = r.Float64() < share
			}
			if null {
				values[i] = types.NullValue()
			}
		}
	}
	return values
}

func source(r *rand.Rand, t types.Type) func() types.Value {
	switch t.Class() {
	case types.Text:
		alphabet := []string{"a", "b", "z", "\x00", "\x7f", "é", "語", "\ud7ff", "\ufffd", "\U0010ffff"}
		if t.Binary {
			alphabet = append(alphabet, "\xff", "\x80", "\xc3")
		}
		prefix := strings.Repeat(alphabet[r.IntN(len(alphabet))], []int{0, 0, 5, 22, 70}[r.IntN(5)])
		longest := []int{1, 4, 30}[r.IntN(3)]
		return func() types.Value {
			text := []byte(prefix)
			for range r.IntN(longest) {
				text = append(text, alphabet[r.IntN(len(alphabet))]...)
			}
			return types.Value{Text: string(text)}
		}
	case types.Approximate:
		edges := []float64{0, math.Copysign(0, -1), math.MaxFloat32, -math.MaxFloat32, math.SmallestNonzeroFloat32}
		if t.Kind == types.Double {
			edges = append(edges, math.MaxFloat64, -math.MaxFloat64, math.SmallestNonzeroFloat64)
		}
		return func() types.Value {
			f := r.NormFloat64() * 1000
			if r.IntN(50) == 0 {
				f = edges[r.IntN(len(edges))]
			}
			if t.Kind == types.Float {
				f = float64(float32(f))
			}
			return types.Value{Float: f}
		}
	default:
		return exactSource(r, t)
	}
}

// exactSource draws from a span of any number of bits, which may reach past the
// type's range, where values pile up at its ends.
func exactSource(r *rand.Rand, t types.Type) func() types.Value {
	lo, hi := t.Range()
	centre := []types.Int128{{}, {}, lo, hi, types.Wide(math.MinInt64), types.Wide(math.MaxInt64)}[r.IntN(6)]
	bits := 1 + r.IntN(min(hi.Big().BitLen()+2, 126))
	return func() types.Value {
		step := types.Wide(int64(r.Uint64()) >> max(64-bits, 0))
		if bits > 64 {
			step = types.Int128{Lo: r.Uint64(), Hi: int64(r.Uint64()) >> (128 - bits)}
		}
		n := centre.Add(step)
		if n.Less(lo) {
			n = lo
		} else if hi.Less(n) {
			n = hi
		}
		return types.Value{Int: n}
	}
}

// Vector holds values in a random one of the layouts that can, with junk in the
// slots of NULLs where the layout allows it.
func Vector(r *rand.Rand, t types.Type, values []types.Value) *vector.Vector {
	if len(values) > 0 && !slices.ContainsFunc(values, func(v types.Value) bool { return v != values[0] }) && r.IntN(2) == 0 {
		return vector.Constant(t, values[0], len(values))
	}
	b, junk, lead := vector.NewBuilder(t), source(r, t), r.IntN(70)
	for range lead {
		b.AppendValue(junk())
	}
	for _, v := range values {
		if v.Null {
			v = junk()
			v.Null = true
		}
		b.AppendValue(v)
	}
	v := new(vector.Window).Of(b.Vector(), lead, b.Len())
	if r.IntN(2) == 0 {
		return v
	}
	switch {
	case v.Layout == vector.Bytes:
		codes := make([]int64, v.Len)
		for i := range codes {
			codes[i] = int64(lead + i)
		}
		coded, entries := vector.Pack(t, codes, v.Valid), *b.Vector()
		entries.Valid, coded.Dict = nil, &entries
		return coded
	case v.Layout == vector.Int64 && t.Kind == types.Decimal && r.IntN(2) == 0:
		wide := vector.NewBuilder(t)
		wide.Wides(t, 0)
		wide.AppendAll(v)
		return wide.Vector()
	case v.Layout == vector.Int64:
		return vector.Pack(t, vector.Slots[int64](v), v.Valid)
	default:
		return v
	}
}

// Orders returns n rows that are like an order's lines: keys, prices, dates,
// flags and a comment.
func Orders(r *rand.Rand, n int) ([]types.Column, []*vector.Vector) {
	var columns []types.Column
	var vectors []*vector.Vector
	add := func(name string, t types.Type, value func(row int) types.Value) {
		b := vector.NewBuilder(t)
		for row := range n {
			b.AppendValue(value(row))
		}
		columns = append(columns, types.Column{ID: int32(len(columns) + 1), Name: name, Type: t, Nullable: true})
		vectors = append(vectors, b.Vector())
	}
	between := func(lo, hi, times int64) func(int) types.Value {
		return func(int) types.Value { return types.IntValue((lo + r.Int64N(hi-lo+1)) * times) }
	}
	oneOf := func(choices string) func(int) types.Value {
		list := strings.Split(choices, ",")
		return func(int) types.Value { return types.Value{Text: list[r.IntN(len(list))]} }
	}
	key, money, date, text := types.Of(types.BigInt), types.DecimalOf(15, 2), types.Of(types.Date), types.Of(types.String)
	add("order", key, func(row int) types.Value { return types.IntValue(int64(row / 4 * 3)) })
	add("part", key, between(1, 200_000, 1))
	add("supplier", key, between(1, 10_000, 1))
	add("line", types.Of(types.Int), between(1, 7, 1))
	add("quantity", money, between(1, 50, 100))
	add("price", money, between(90_000, 10_000_000, 1))
	add("discount", money, between(0, 10, 1))
	add("tax", money, between(0, 8, 1))
	add("flag", text, oneOf("A,N,R"))
	add("status", text, oneOf("F,O"))
	for _, name := range []string{"shipped", "promised", "received"} {
		add(name, date, between(8000, 10_500, 1))
	}
	add("instructions", text, oneOf("LEAVE AT THE DOOR,NONE,RING THE BELL,ASK A NEIGHBOUR"))
	add("carrier", text, oneOf("AIR,BIKE,BARGE,COURIER,POST,RAIL,VAN"))
	word := oneOf("the,a,of,parcel,arrived,late,early,wrapped,carefully,dented,box,spare,parts,urgent,second,attempt," +
		"left,beside,gate,customer,asked,for,invoice,refund,fragile,heavy,pallet,weekend,morning,north,depot,signed")
	add("comment", text, func(int) types.Value {
		var s string
		for len(s) < 50 {
			s += word(0).Text + " "
		}
		return types.Value{Text: s[r.IntN(6):][:10+r.IntN(34)]}
	})
	return columns, vectors
}
