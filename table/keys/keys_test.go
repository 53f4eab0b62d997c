package keys

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

func column(t types.Type, values ...types.Value) *vector.Vector {
	b := vector.NewBuilder(t)
	for _, v := range values {
		b.AppendValue(v)
	}
	return b.Vector()
}

func TestHashesDependOnValuesAlone(t *testing.T) {
	huge := types.Value{Int: types.Pow10(30)}
	forms := []*vector.Vector{
		vector.Pack(types.Of(types.SmallInt), []int64{-7, 300}, nil),
		column(types.Of(types.BigInt), types.IntValue(-7), types.NullValue()),
		column(types.Of(types.LargeInt), types.IntValue(-7), huge),
		vector.Constant(types.Of(types.Int), types.IntValue(-7), 2),
	}
	for _, v := range forms {
		if Of(v).Hashes(nil)[0] != Of(forms[0]).Hashes(nil)[0] || !Of(v).Equal(0, Of(forms[0]), 0) {
			t.Errorf("-7 as %s is another key", v.Type)
		}
	}
}

func TestGroupsTakeNullAsAValue(t *testing.T) {
	null, one := types.NullValue(), types.IntValue(1)
	k := Of(column(types.Of(types.Int), null, one, null, one, types.IntValue(0)), column(types.Of(types.Int), one, null, one, one, one))
	for _, hashes := range [][]uint64{k.Hashes(nil), make([]uint64, 5)} {
		if groups, firsts := k.Group(hashes); !slices.Equal(groups, []int32{0, 1, 0, 2, 3}) || !slices.Equal(firsts, []int32{0, 1, 3, 4}) {
			t.Errorf("groups %v, firsts %v", groups, firsts)
		}
	}
}

func TestIndexOffersEveryRowOfAKeyAndFewOthers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, rows := range []int{1, 7, 8, 9, 1000, 200_000} {
		hashes, sought := make([]uint64, rows), make([]uint64, 100_000)
		for i := range hashes {
			if hashes[i] = r.Uint64(); i%100 == 99 {
				hashes[i] = hashes[0]
			}
		}
		for i := range sought {
			sought[i] = r.Uint64()
		}
		shape, data := ShapeOf(int64(rows)), AppendIndex([]byte("before"), hashes)[len("before"):]
		head, err := shape.ParseHead(data[:shape.HeadSize()])
		if err != nil || rows >= 1000 && len(data) > RowBytes*rows+100 {
			t.Fatalf("%d rows: %d bytes, %v", rows, len(data), err)
		}
		pages := make([]*Page, shape.Pages())
		for p := range pages {
			if pages[p], err = shape.ParsePage(data[head[p]:head[p+1]]); err != nil {
				t.Fatal(err)
			}
		}
		found := Probe(nil, shape, pages, hashes[:min(rows, 99)])
		slices.Sort(found)
		for row, h := range hashes {
			if key := slices.Index(hashes[:min(rows, 99)], h); key >= 0 {
				if _, ok := slices.BinarySearch(found, Match(row)<<32|Match(key)); !ok {
					t.Fatalf("%d rows: row %d is not offered", rows, row)
				}
			}
		}
		if wrong := len(Probe(nil, shape, pages, sought)); wrong > 30+rows/100 {
			t.Errorf("%d rows: %d offers for %d absent keys", rows, wrong, len(sought))
		}
		data[head[0]+5] ^= 1
		if _, err := shape.ParsePage(data[head[0]:head[1]]); err == nil {
			t.Errorf("%d rows: damage went unseen", rows)
		}
	}
}
