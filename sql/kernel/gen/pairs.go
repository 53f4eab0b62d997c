package main

//nolint:revive // avo is made for dot imports, so that code reads as assembly
import (
	"sync"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// Comparing costs AVX2 three steps a group for every four wide rows. From
// pairsFrom groups on, it is faster to add two rows at once into a table that is
// indexed by both their ids: on Zen 3 that costs as much as about 5 groups,
// and 7 if all rows are in one group.
const (
	pairsFrom = 6
	pairIDs   = fewGroups + 1 // the last stands for every greater id
	// An entry has four copies of its two sums, used in turn, so that a run of
	// one group does not wait on its own stores.
	pairBytes  = 16
	entryBytes = 4 * pairBytes
	tableBytes = pairIDs * pairIDs * entryBytes
)

// pairFrame has room to align the table, and behind it for a 16-bit index a pair.
var pairFrame = sync.OnceValue(func() Mem { return AllocLocal(entryBytes + tableBytes + maxSpan) })

func sumPairs(u unit) {
	table := GP64()
	LEAQ(pairFrame().Offset(entryBytes-1), table)
	ANDQ(I32(-entryBytes), table)
	at, zero, clearing := GP64(), u.zero(), label("clear")
	MOVQ(U32(tableBytes-entryBytes), at)
	Label(string(clearing))
	u.move(zero, Mem{Base: table, Index: at, Scale: 1})
	u.move(zero, Mem{Base: table, Index: at, Scale: 1, Disp: avx2.bytes})
	SUBQ(U8(entryBytes), at)
	JGE(clearing)

	// The indexes get a pass of their own: reading each one back just after it was
	// stored took 1.4 times as long.
	const scale = 8 // the most that an address takes
	bytes, ids, indexes := u.as(i8), walk("ids", 8), cursor{GP64(), 8}
	last := u.load(bytes.constant(pairIDs - 1))
	weights := u.load(u.as(i16).constant(pairIDs*entryBytes/scale<<8 | entryBytes/scale))
	LEAQ(Mem{Base: table, Disp: tableBytes}, indexes.base)
	loop(bytes.rows(), []cursor{ids, indexes}, func() {
		u.move(u.op(VPMADDUBSW, weights, u.op(VPMINUB, ids.at(0), last)), indexes.at(0))
	})

	const pairs = 8 // in one turn of the loop
	v := walk("v", u.lane.bits())
	LEAQ(Mem{Base: table, Disp: tableBytes}, indexes.base)
	loop(2*pairs, []cursor{indexes, v}, func() {
		for pair := range pairs {
			index, x := GP64(), XMM()
			MOVWQZX(indexes.at(2*pair), index)
			sums := Mem{Base: table, Index: index, Scale: scale, Disp: pair * pairBytes % entryBytes}
			if u.lane.size == 8 {
				VMOVDQU(v.at(2*pair), x)
			} else {
				u.lane.widen(v.at(2*pair), x)
			}
			VPADDQ(sums, x, x)
			VMOVDQU(x, sums)
		}
	})
	foldPairs(u.as(i64), table)
	ret()
}

// foldPairs adds to each group of out the first sums of its column of the table
// and the second sums of its row.
func foldPairs(u unit, column Register) {
	row, out, groups, next := GP64(), arg("out"), Load(Param("groups"), GP8()), label("group")
	MOVQ(column, row)
	Label(string(next))
	first, second := u.zero(), u.zero()
	for other := range pairIDs {
		for half := 0; half < entryBytes; half += avx2.bytes {
			VPADDQ(Mem{Base: column, Disp: other*pairIDs*entryBytes + half}, first, first)
			VPADDQ(Mem{Base: row, Disp: other*entryBytes + half}, second, second)
		}
	}
	VPBLENDD(U8(0b11001100), second, first, first)
	ADDQ(u.total(first), Mem{Base: out})
	ADDQ(U8(8), out)
	ADDQ(U8(entryBytes), column)
	ADDQ(U32(pairIDs*entryBytes), row)
	DECB(groups)
	JNZ(next)
}
