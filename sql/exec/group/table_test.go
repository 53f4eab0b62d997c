package group

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

var keyTypes = []types.Type{types.Of(types.BigInt), types.Of(types.String), types.DecimalOf(38, 0), types.Of(types.Double)}

type boxedKey [3]types.Value

func box(columns []*vector.Vector, row int) (key boxedKey) {
	for i, v := range columns {
		key[i] = v.Value(row)
	}
	return key
}

// randomColumn has small values or large, with NULLs or without, in any layout.
func randomColumn(r *rand.Rand, t types.Type, rows int) *vector.Vector {
	b, nulls, shift, base := vector.NewBuilder(t), r.IntN(5) == 0, r.IntN(8)/7*r.IntN(120), r.Int64N(20)-10
	codes := make([]int64, rows)
	for row := range codes {
		n := base + r.Int64N(4)
		switch codes[row] = r.Int64N(int64(rows)); t.Class() {
		case types.Text:
			b.AppendText([]byte(strconv.FormatInt(n<<shift, 10)[1:]))
		case types.Approximate:
			b.AppendValue(types.Value{Float: float64(n)})
		case types.Exact:
			if t.IsWide() && shift > 64 {
				b.AppendWide(types.Int128{Lo: 1, Hi: n})
			} else {
				b.AppendWide(types.Wide(n << (shift % 64)))
			}
		}
		if nulls && r.IntN(3) == 0 {
			b.SetNull(row)
		}
	}
	switch v, form := b.Vector(), r.IntN(6); {
	case form == 0:
		return vector.Constant(t, v.Value(0), rows)
	case form > 1 && v.Layout == vector.Int64:
		return vector.Pack(t, vector.Slots[int64](v), v.Valid)
	case form > 1 && v.Layout == vector.Bytes:
		coded := vector.Pack(t, codes, v.Valid)
		coded.Dict, v.Valid = v, nil
		return coded
	default:
		return v
	}
}

func TestATableIsAMap(t *testing.T) {
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 0))
		var columns []types.Type
		for range 1 + r.IntN(len(boxedKey{})) {
			columns = append(columns, keyTypes[r.IntN(len(keyTypes))])
		}
		table, hashes := New(columns), map[boxedKey]uint64{}
		if seed%10 == 0 {
			table.Collide()
		}
		// Hashes and frozen keys must outlast the repacking that each round brings.
		var plain, frozen []*vector.Vector
		for round := range 3 {
			table.Reset()
			fill(t, r, table, columns, round == 1)
			all, before := make([]int32, table.Len()), make([]vector.Builder, len(columns))
			for g := range all {
				all[g] = int32(g)
			}
			for row := 0; plain != nil && row < plain[0].Len; row++ {
				if box(frozen, row) != box(plain, row) {
					t.Fatalf("seed %d: the frozen key %v became %v", seed, box(plain, row), box(frozen, row))
				}
			}
			plain = table.Keys(before, all)
			table.Freeze()
			frozen = table.Keys(make([]vector.Builder, len(columns)), all)
			for g, hash := range table.Hashes(nil) {
				key := box(table.Keys(make([]vector.Builder, len(columns)), []int32{int32(g)}), 0)
				if old, ok := hashes[key]; ok && old != hash {
					t.Fatalf("seed %d: %v has two hashes", seed, key)
				}
				hashes[key] = hash
			}
		}
	}
}

func fill(t *testing.T, r *rand.Rand, table *Table, columns []types.Type, blind bool) {
	known := map[boxedKey]int32{}
	for range 25 {
		var keys []*vector.Vector
		length := 1 + r.IntN(150)
		for _, typ := range columns {
			keys = append(keys, randomColumn(r, typ, length))
		}
		rows := vector.Ascending(length)[r.IntN(2)*r.IntN(length):]
		if r.IntN(3) == 0 { // runs of equal keys
			rows = slices.Sorted(slices.Values(slices.Repeat(rows, 3)))
			table.runs.rest = 0
		}
		groups := make([]int32, len(rows))
		if blind {
			table.Append(groups, keys, rows)
		} else {
			table.Find(groups, keys, rows)
		}
		stored := table.Keys(make([]vector.Builder, len(columns)), groups)
		for k, row := range rows {
			key := box(keys, int(row))
			if g, ok := known[key]; box(stored, k) != key || ok && g != groups[k] && !blind {
				t.Fatalf("%v: %v got the group of %v, or a second one", columns, key, box(stored, k))
			}
			known[key] = groups[k]
		}
	}
	if !blind && table.Len() != len(known) {
		t.Fatalf("%v: %d groups for %d keys", columns, table.Len(), len(known))
	}
}
