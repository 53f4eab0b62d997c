package main

//nolint:revive // avo is made for dot imports, so that code reads as assembly
import (
	"encoding/binary"
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// A unit emits vector steps for one level and lane. Only the second operand of
// a step may be in memory.
type unit struct {
	level level
	lane  lane
}

func (u unit) as(t lane) unit { return unit{u.level, t} }
func (u unit) is512() bool    { return u.level == avx512 }

// rows returns the number of rows in a vector.
func (u unit) rows() int { return u.level.bytes / u.lane.size }

func (u unit) vector() VecVirtual {
	if u.is512() {
		return ZMM()
	}
	return YMM()
}

// op returns a new register that holds f of the operands, given in Go's order.
func (u unit) op(f instruction, operands ...Op) VecVirtual {
	r := u.vector()
	f(append(operands, r)...)
	return r
}

// pick returns the level's spelling of an instruction.
func (u unit) pick(vex func(a, b, dst Op), evex instruction) instruction {
	if u.is512() {
		return evex
	}
	return func(ops ...Op) { vex(ops[0], ops[1], ops[2]) }
}

func (u unit) and(a, b Op) VecVirtual { return u.op(u.pick(VPAND, VPANDQ), b, a) }
func (u unit) or(a, b Op) VecVirtual  { return u.op(u.pick(VPOR, VPORQ), b, a) }

func (u unit) zero() VecVirtual {
	r := u.vector()
	u.pick(VPXOR, VPXORQ)(r, r, r)
	return r
}

func (u unit) move(ops ...Op) {
	if u.is512() {
		VMOVDQU64(ops[0], ops[1])
	} else {
		VMOVDQU(ops[0], ops[1])
	}
}

func (u unit) load(m Op) VecVirtual { return u.op(u.move, m) }

// loadWide loads as many rows as a vector has 64-bit lanes, sign-extended.
func (u unit) loadWide(m Mem) VecVirtual {
	if u.lane.size == 8 {
		return u.load(m)
	}
	return u.op(u.lane.widen, m)
}

// spread fills a vector with the row that a pointer argument points at.
func (u unit) spread(param string) VecVirtual {
	return u.op(u.lane.broadcast, Mem{Base: arg(param)})
}

var constants = map[string]Mem{}

// table returns a vector in memory whose lanes are f(0), f(1) and so on.
func (u unit) table(f func(row int) uint64) Mem {
	var data []byte
	for row := range u.rows() {
		data = binary.LittleEndian.AppendUint64(data, f(row))[:len(data)+u.lane.size]
	}
	m, ok := constants[string(data)]
	if !ok {
		m = GLOBL(fmt.Sprint("table", len(constants)), RODATA|NOPTR)
		for i := 0; i < len(data); i += 8 {
			DATA(i, U64(binary.LittleEndian.Uint64(data[i:])))
		}
		constants[string(data)] = m
	}
	return m
}

// constant returns a vector in memory with n in every lane.
func (u unit) constant(n uint64) Mem { return u.table(func(int) uint64 { return n }) }

// fold combines the lanes of v by step(v, other), which must update v, and
// returns 64 bits whose low ones are the result.
func (u unit) fold(v VecVirtual, step func(v, other VecVirtual)) Register {
	if u.is512() {
		step(v, u.op(VSHUFI64X2, U8(0x4e), v, v))
	}
	step(v, u.op(VPERMQ, U8(0x4e), v))
	for bytes := 8; bytes >= u.lane.size; bytes /= 2 {
		step(v, u.op(func(ops ...Op) { VPSRLDQ(ops[0], ops[1], ops[2]) }, U8(bytes), v))
	}
	r := GP64()
	VMOVQ(v.AsX(), r)
	return r
}
