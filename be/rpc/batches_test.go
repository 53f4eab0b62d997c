package rpc

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

var columnTypes = []types.Type{
	types.Of(types.Null), types.Of(types.Boolean), types.Of(types.TinyInt), types.Of(types.BigInt), types.Of(types.Date),
	types.DateTimeOf(6), types.DecimalOf(10, 2), types.DecimalOf(38, 4), types.Of(types.Double), types.Of(types.String),
	types.UnsignedOf(types.BigInt), types.Of(types.LargeInt), types.TimeOf(3), {Kind: types.String, Binary: true},
}

func randomValue(r *rand.Rand, t types.Type, nullOdds float64) types.Value {
	lo, hi := t.Range()
	switch {
	case t.Kind == types.Null || r.Float64() < nullOdds:
		return types.NullValue()
	case t.Class() == types.Text:
		return types.Value{Text: strings.Repeat("é", r.IntN(4))}
	case t.Class() == types.Approximate:
		return types.Value{Float: r.NormFloat64()}
	default:
		return types.Value{Int: []types.Int128{lo, hi, {}, types.Wide(1)}[r.IntN(4)]}
	}
}

// randomVector has any layout that its type allows.
func randomVector(r *rand.Rand, t types.Type, n int) *vector.Vector {
	nullOdds := []float64{0, 0.3, 1}[r.IntN(3)]
	b, skip := vector.NewBuilder(t), r.IntN(2)*r.IntN(100)
	for range skip + n {
		b.AppendValue(randomValue(r, t, nullOdds))
	}
	v := b.Vector()
	switch form := r.IntN(4); {
	case form == 0:
		return vector.Constant(t, randomValue(r, t, nullOdds), n)
	case form == 1 && v.Layout == vector.Int64:
		v = vector.Pack(t, vector.Slots[int64](v), v.Valid)
	case form == 2 && v.Layout == vector.Int64:
		wide := &vector.Builder{}
		for i, slots := 0, wide.Wides(t, v.Len); i < v.Len; i++ {
			slots[i] = v.Wide(i)
		}
		wide.KeepValid(v.Valid)
		v = wide.Vector()
	case form == 1 && v.Layout == vector.Bytes:
		codes, dict := make([]int64, v.Len), vector.NewBuilder(t)
		for i := range codes {
			codes[i] = r.Int64N(3)
		}
		for _, word := range []string{"", "a", "ünï"} {
			dict.AppendText([]byte(word))
		}
		v = vector.Pack(t, codes, v.Valid)
		v.Dict = dict.Vector()
	}
	return new(vector.Window).Of(v, skip, skip+n)
}

func appendValues(values []types.Value, b *vector.Batch) []types.Value {
	for row := range b.Len {
		values = append(values, types.Value{Text: "row"})
		for _, v := range b.Columns {
			values = append(values, v.Value(row))
		}
	}
	return values
}

func TestEveryLayoutCrosses(t *testing.T) {
	results := make(chan []*vector.Batch, 1)
	node, _ := connect(t, &fakeNode{query: func(_ context.Context, emit func(*vector.Batch) error) error {
		for _, b := range <-results {
			if err := emit(b); err != nil {
				return err
			}
		}
		return nil
	}})
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 0))
		columns, sizes := make([]types.Type, r.IntN(6)), []int{0, 1, 7, 64, 65, 300, 2048}
		switch seed {
		case 0:
			columns, sizes = make([]types.Type, 2000), []int{70}
		case 1:
			columns, sizes = make([]types.Type, 3), []int{70_001}
		}
		for i := range columns {
			columns[i] = columnTypes[r.IntN(len(columnTypes))]
		}
		var batches []*vector.Batch
		var want, got []types.Value
		for range (seed + 1) % 4 {
			b := &vector.Batch{Len: sizes[r.IntN(len(sizes))]}
			for _, c := range columns {
				b.Columns = append(b.Columns, randomVector(r, c, b.Len))
			}
			batches, want = append(batches, b), appendValues(want, b)
		}
		results <- batches
		err := node.Query(t.Context(), queryOf(columns...), func(b *vector.Batch) error {
			got = appendValues(got, b)
			return nil
		})
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("seed %d, columns %.20v: %d values for %d, or other ones; %v", seed, columns, len(got), len(want), err)
		}
	}
}

func TestLongTextIsSplitBeforeItIsCopied(t *testing.T) {
	text := types.Of(types.String)
	node, _ := connect(t, &fakeNode{query: func(_ context.Context, emit func(*vector.Batch) error) error {
		long := vector.Constant(text, types.Value{Text: strings.Repeat("x", types.MaxTextBytes)}, 3)
		return emit(&vector.Batch{Columns: []*vector.Vector{long}, Len: 3})
	}})
	var sizes []int
	err := node.Query(t.Context(), queryOf(text), func(b *vector.Batch) error {
		sizes = append(sizes, b.Len*len(b.Columns[0].Text(0)))
		return nil
	})
	if err != nil || !slices.Equal(sizes, slices.Repeat([]int{types.MaxTextBytes}, 3)) {
		t.Errorf("got batches of %v bytes, %v", sizes, err)
	}
}
