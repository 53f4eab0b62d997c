package catalog

import (
	"encoding/binary"
	"math"

	"github.com/cistern-db/cistern/sql/types"
)

// The bits of the byte that leads a value: which of its fields follow.
const (
	isNull = 1 << iota
	hasLow
	hasHigh
	hasFloat
	hasText
)

func appendInts(b []byte, ints ...int64) []byte {
	for _, n := range ints {
		b = binary.AppendVarint(b, n)
	}
	return b
}

func appendText(b []byte, s string) []byte { return append(appendInts(b, int64(len(s))), s...) }

func appendValue(b []byte, v types.Value) []byte {
	lead := len(b)
	b = append(b, 0)
	mark := func(bit byte, set bool) bool {
		if set {
			b[lead] |= bit
		}
		return set
	}
	mark(isNull, v.Null)
	if mark(hasLow, v.Int.Lo != 0) {
		b = appendInts(b, int64(v.Int.Lo))
	}
	if mark(hasHigh, !v.Int.IsInt64()) {
		b = appendInts(b, v.Int.Hi)
	}
	if bits := math.Float64bits(v.Float); mark(hasFloat, bits != 0) {
		b = appendInts(b, int64(bits))
	}
	if mark(hasText, v.Text != "") {
		b = appendText(b, v.Text)
	}
	return b
}

// listReader returns zeros once it has run out of input.
type listReader struct {
	rest []byte
	bad  bool
}

func (r *listReader) fail() { r.rest, r.bad = nil, true }

func (r *listReader) byte() byte {
	if len(r.rest) == 0 {
		r.fail()
		return 0
	}
	b := r.rest[0]
	r.rest = r.rest[1:]
	return b
}

func (r *listReader) int() int64   { return readVarint(r, binary.Varint) }
func (r *listReader) uint() uint64 { return readVarint(r, binary.Uvarint) }

func readVarint[T int64 | uint64](r *listReader, decode func([]byte) (T, int)) T {
	n, size := decode(r.rest)
	if size <= 0 {
		r.fail()
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

// count reads a number of items, each of which takes at least a byte.
func (r *listReader) count() int {
	n := r.int()
	if n < 0 || n > int64(len(r.rest)) {
		r.fail()
		return 0
	}
	return int(n)
}

func (r *listReader) text() string {
	n := r.count()
	s := string(r.rest[:n])
	r.rest = r.rest[n:]
	return s
}

func (r *listReader) value() types.Value {
	lead := r.byte()
	v := types.Value{Null: lead&isNull != 0}
	if lead&hasLow != 0 {
		v.Int = types.Wide(r.int())
	}
	if lead&hasHigh != 0 {
		v.Int.Hi = r.int()
	}
	if lead&hasFloat != 0 {
		v.Float = math.Float64frombits(uint64(r.int()))
	}
	if lead&hasText != 0 {
		v.Text = r.text()
	}
	return v
}
