package segment

import (
	"testing"

	"github.com/cistern-db/cistern/sql/define"
	"github.com/cistern-db/cistern/sql/types"
)

func TestChunksReadAsWiderTypes(t *testing.T) {
	all := []types.Type{types.DateTimeOf(0), types.DateTimeOf(6), {Kind: types.Varchar, Length: 5}}
	all = append(all, types.BitOf(3), types.BitOf(40), types.BitOf(64))
	for _, k := range []types.Kind{types.Boolean, types.LargeInt, types.Float, types.Double, types.String} {
		all = append(all, types.Of(k))
	}
	for _, k := range []types.Kind{types.TinyInt, types.SmallInt, types.MediumInt, types.Int, types.BigInt} {
		all = append(all, types.Of(k), types.UnsignedOf(k))
	}
	for _, precision := range []int{2, 9, 10, 18, 19, 25, 38} {
		all = append(all, types.DecimalOf(precision, 0), types.DecimalOf(precision, 2))
	}
	var columns []types.Column
	for i, from := range all {
		columns = append(columns, types.Column{ID: int32(i + 1), Name: from.String(), Type: from, Nullable: true})
	}
	for seed := uint64(1); seed <= 6; seed++ {
		file, want := randomFile(seed, columns)
		f := must(footer(file))
		for i, from := range all {
			for _, to := range all {
				c := f.Chunk(0, i)
				v, err := read(file, c, to)
				if from.Class() != to.Class() && err == nil {
					t.Fatalf("%s was read as %s", from, to)
				}
				if !define.Widens(from, to) {
					continue
				}
				if err == nil {
					err = checkVector(v, to, want[0][i])
				}
				if err == nil {
					err = checkStats(f.Stats(c, to), to, want[0][i])
				}
				if err != nil {
					t.Fatalf("seed %d, %s as %s: %v", seed, from, to, err)
				}
			}
		}
	}
}
