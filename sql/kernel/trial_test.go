//go:build unix

package kernel

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A trial is one seeded case: a number of rows, and memory that shows any access
// outside its slices.
type trial struct {
	*testing.T
	*rand.Rand
	rows   int
	round  int
	arenas [][]byte // unused, each between two unreadable pages
	fences [][]byte // the bytes next to the slices, which must still be canary
}

const (
	arenaBytes = 128 << 10
	fenceBytes = 128
)

var canary = bytes.Repeat([]byte{0xa5}, fenceBytes)

// forAll runs check at every level, on each short length and often on long ones.
func forAll(t *testing.T, name string, check func(*trial)) {
	var lengths []int
	for n := range 301 {
		lengths = append(lengths, n, n)
	}
	for range 24 {
		lengths = append(lengths, 2048, 2048, maxSpan, 2*maxSpan+block+3)
	}
	for l := Generic; l <= AVX512; l++ {
		t.Run(name+"/"+l.String(), func(t *testing.T) {
			if l > Best() {
				t.Skipf("this CPU lacks %s", l)
			}
			defer Use(l)()
			arenas := [][]byte{newArena(t), newArena(t), newArena(t)}
			for round, rows := range lengths {
				c := &trial{T: t, Rand: rand.New(rand.NewPCG(1, uint64(round))), rows: rows, round: round, arenas: arenas}
				check(c)
				for _, f := range c.fences {
					same(c, "bytes beside a slice", f, canary[:len(f)])
				}
			}
		})
	}
}

func newArena(t *testing.T) []byte {
	page := unix.Getpagesize()
	all, err := unix.Mmap(-1, 0, arenaBytes+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := unix.Munmap(all); err != nil {
			t.Error(err)
		}
	})
	arena := all[page : page+arenaBytes]
	if err := unix.Mprotect(arena, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	return arena
}

// guarded copies v to the end of an arena, to its start, or to an odd offset.
func guarded[T any](c *trial, v []T) []T {
	if v == nil {
		return nil
	}
	arena, size := c.arenas[0], int(unsafe.Sizeof(v[0]))
	c.arenas = c.arenas[1:]
	start := len(arena) - len(v)*size
	if c.round%2 == 1 || len(v) == 0 {
		start = c.IntN(2) * c.IntN(64) * size
	}
	end := start + len(v)*size
	for _, f := range [][]byte{arena[max(0, start-fenceBytes):start], arena[end:min(len(arena), end+fenceBytes)]} {
		copy(f, canary)
		c.fences = append(c.fences, f)
	}
	out := unsafe.Slice((*T)(unsafe.Pointer(&arena[start])), len(v))
	copy(out, v)
	return out
}

func same[T comparable](c *trial, what string, got, want []T) {
	for i := range want {
		if got[i] != want[i] {
			c.Helper()
			c.Fatalf("round %d, %d rows: %s[%d] = %v, want %v", c.round, c.rows, what, i, got[i], want[i])
		}
	}
}

// edges returns the values at which T's comparisons and sums go wrong.
func edges[T Number]() []T {
	switch any(T(0)).(type) {
	case int8:
		return convert[T](math.MinInt8, math.MaxInt8, math.MinInt8+1, math.MaxInt8-1, -1, 0, 1)
	case int16:
		return convert[T](math.MinInt16, math.MaxInt16, math.MinInt16+1, math.MaxInt16-1, -1, 0, 1)
	case int32:
		return convert[T](math.MinInt32, math.MaxInt32, math.MinInt32+1, math.MaxInt32-1, -1, 0, 1)
	case int64:
		return convert[T](math.MinInt64, math.MaxInt64, math.MinInt64+1, math.MaxInt64-1, -1, 0, 1, 1<<31, -1<<31, 1<<32)
	}
	tiny, huge := math.SmallestNonzeroFloat64, math.MaxFloat64
	return []T{T(math.Inf(-1)), T(math.Inf(1)), T(-huge), T(huge), T(math.Copysign(0, -1)), 0, T(tiny), T(-tiny)}
}

func convert[T Number](v ...int64) (out []T) {
	for _, x := range v {
		out = append(out, T(x))
	}
	return out
}

// numbers returns n values: one end of the range throughout, which fills narrow
// sums the most, or a mix of edges, small values and any values.
func numbers[T Number](c *trial, n int) []T {
	e, style := edges[T](), c.IntN(8)
	if style < 2 {
		return slices.Repeat(e[style:style+1], n)
	}
	v := make([]T, n)
	for i := range v {
		kind := style
		if style > 4 {
			kind = 2 + c.IntN(3)
		}
		switch kind {
		case 2:
			v[i] = e[c.IntN(len(e))]
		case 3:
			v[i] = T(c.IntN(7) - 3)
		default:
			v[i] = T(int64(c.Uint64()))
		}
	}
	return v
}

func column[T Number](c *trial) []T { return guarded(c, numbers[T](c, c.rows)) }

// mask returns words that are empty, full, sparse or even, with bits past the
// last row too, and sometimes a word more than the rows need.
func (c *trial) mask() []uint64 {
	mask, style := make([]uint64, (c.rows+63)/64+c.IntN(4)/3), c.IntN(8)
	for i := range mask {
		kind := style
		if style > 3 {
			kind = c.IntN(4)
		}
		mask[i] = [...]uint64{0, math.MaxUint64, 1 << c.IntN(64), c.Uint64()}[kind]
	}
	return guarded(c, mask)
}

func (c *trial) optionalMask() []uint64 {
	if c.IntN(3) == 0 {
		return nil
	}
	return c.mask()
}

func has(mask []uint64, row int) bool { return mask == nil || mask[row/64]>>(row%64)&1 == 1 }

// ids returns one id throughout, or ids below limit with some of any value.
func (c *trial) ids(limit int) []uint8 {
	ids, style := make([]uint8, c.rows), c.IntN(3)
	only := c.IntN(limit)
	for i := range ids {
		switch {
		case style == 0:
			ids[i] = uint8(only)
		case style == 1 && c.IntN(3) == 0:
			ids[i] = uint8(min(255, c.IntN(400)))
		default:
			ids[i] = uint8(c.IntN(limit))
		}
	}
	return guarded(c, ids)
}
