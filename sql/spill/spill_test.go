package spill

import (
	"iter"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

var columns = []types.Type{types.Of(types.BigInt), types.DecimalOf(38, 0), types.Of(types.Double), types.Of(types.String)}

func randomValue(r *rand.Rand, t types.Type, spread int) (v types.Value) {
	switch n := int64(r.Uint64()) >> spread; {
	case r.IntN(9) == 0:
		v.Null = true
	case t.Class() == types.Text:
		v.Text = strings.Repeat("é", r.IntN(1+2*spread))
	case t.Class() == types.Approximate:
		v.Float = float64(n) / 3
	case t.IsWide():
		v.Int = types.Int128{Lo: uint64(n), Hi: n >> 8}
	default:
		v.Int = types.Wide(n)
	}
	return v
}

// randomBatch has vectors of every form: plain, packed, coded, constant, and windows of those.
func randomBatch(r *rand.Rand) *vector.Batch {
	b, skip := &vector.Batch{Len: 1 + r.IntN(1<<r.IntN(12))}, r.IntN(2)*r.IntN(70)
	for _, t := range columns {
		builder, spread, codes := vector.NewBuilder(t), r.IntN(64), []int64(nil)
		for row := range skip + b.Len {
			builder.AppendValue(randomValue(r, t, spread))
			codes = append(codes, int64(r.IntN(row+1)))
		}
		v := builder.Vector()
		switch form := r.IntN(4); {
		case form == 0:
			v = vector.Constant(t, v.Value(0), v.Len)
		case form == 1 && v.Layout == vector.Int64:
			v = vector.Pack(t, vector.Slots[int64](v), v.Valid)
		case form == 1 && v.Layout == vector.Bytes:
			dict := v
			v = vector.Pack(t, codes, dict.Valid)
			v.Dict, dict.Valid = dict, nil
		}
		b.Columns = append(b.Columns, new(vector.Window).Of(v, skip, skip+b.Len))
	}
	if r.IntN(2) == 0 {
		b.Live = b.Live.Assign(nil, b.Len)
		for range b.Len - 1 {
			b.Live.Clear(r.IntN(b.Len))
		}
	}
	return b
}

func appendValues(values []types.Value, b *vector.Batch) []types.Value {
	for row := range b.Len {
		for i := 0; i < len(b.Columns) && b.Live.Has(row); i++ {
			values = append(values, b.Columns[i].Value(row))
		}
	}
	return values
}

func read(t *testing.T, batches iter.Seq2[*vector.Batch, error]) (values []types.Value) {
	for b, err := range batches {
		check(t, err)
		values = appendValues(values, b)
	}
	return values
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRowsComeBack(t *testing.T) {
	r, disk := rand.New(rand.NewPCG(1, 1)), Directory(t.TempDir())
	w, parts := NewWriter(disk, columns), NewParts(disk, columns, 3)
	defer parts.Close()
	var all []types.Value
	var each [3][]types.Value
	for i := range 300 {
		b, part := randomBatch(r), r.IntN(len(each))
		all, each[part] = appendValues(all, b), appendValues(each[part], b)
		check(t, w.Write(b))
		if parts.Write(part, b); i%120 == 100 {
			check(t, parts.Spill())
		}
	}
	run, err := w.Finish()
	check(t, err)
	defer run.Close()
	for range 2 {
		if !slices.Equal(read(t, run.Batches()), all) || int(run.Rows())*len(columns) != len(all) {
			t.Error("the run differs")
		}
	}
	for part, want := range each {
		if !slices.Equal(read(t, parts.Batches(part)), want) {
			t.Errorf("part %d differs", part)
		}
	}
}

func TestAFailedWriteNamesItsCause(t *testing.T) {
	f, err := Directory(t.TempDir()).Create()
	check(t, err)
	check(t, f.Close())
	if _, err := f.Write([]byte{1}); sqlerr.CodeOf(err) != sqlerr.OutOfMemory || !strings.Contains(err.Error(), os.ErrClosed.Error()) {
		t.Errorf("got %v", err)
	}
}
