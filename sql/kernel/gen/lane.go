package main

//nolint:revive // avo is made for dot imports, so that code reads as assembly
import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// An instruction takes its operands in Go's order: the reverse of Intel's.
type instruction func(...Op)

// A level is a kernel.Level.
type level struct {
	id        int
	name      string
	bytes     int // of a vector
	registers int
}

var (
	avx2   = level{1, "AVX2", 32, 16}
	avx512 = level{2, "AVX-512", 64, 32}
	levels = []level{avx2, avx512}
)

// A lane is the type of a row, with the instructions that depend on it.
type lane struct {
	id   int // as kernel.laneOf gives it
	name string
	size int

	broadcast, widen instruction
	add, sub         instruction
	min, max         instruction
	equal, greater   instruction
	blend            instruction // AVX-512 only
}

var (
	i8  = lane{1, "int8", 1, VPBROADCASTB, VPMOVSXBQ, VPADDB, VPSUBB, VPMINSB, VPMAXSB, VPCMPEQB, VPCMPGTB, VPBLENDMB}
	i16 = lane{2, "int16", 2, VPBROADCASTW, VPMOVSXWQ, VPADDW, VPSUBW, VPMINSW, VPMAXSW, VPCMPEQW, VPCMPGTW, VPBLENDMW}
	i32 = lane{4, "int32", 4, VPBROADCASTD, VPMOVSXDQ, VPADDD, VPSUBD, VPMINSD, VPMAXSD, VPCMPEQD, VPCMPGTD, VPBLENDMD}
	i64 = lane{8, "int64", 8, VPBROADCASTQ, nil, VPADDQ, VPSUBQ, VPMINSQ, VPMAXSQ, VPCMPEQQ, VPCMPGTQ, VPBLENDMQ}
	f64 = lane{0, "float64", 8, VPBROADCASTQ, nil, VADDPD, VSUBPD, VMINPD, VMAXPD, compareFloats(0x00), compareFloats(0x1e), VPBLENDMQ}

	ints    = []lane{i8, i16, i32, i64}
	numbers = []lane{i8, i16, i32, i64, f64}
	wides   = []lane{i64, f64}
)

// compareFloats takes a predicate of VCMPPD: 0x00 is EQ_OQ and 0x1e is GT_OQ.
func compareFloats(predicate U8) instruction {
	return func(ops ...Op) { VCMPPD(append([]Op{predicate}, ops...)...) }
}

func (t lane) isFloat() bool { return t.id == f64.id }
func (t lane) bits() int     { return t.size * 8 }

// sign returns the lane's top bit, which is also the least integer.
func (t lane) sign() uint64 { return 1 << (t.bits() - 1) }
