package catalog

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/cistern-db/cistern/sql/types"
)

// Segment is an immutable Parquet object of a table.
type Segment struct {
	Name       string
	Size, Rows int64
	FooterSize int64
	Stats      map[int32]types.Stats // by column id; may lack columns
}

// ListObject names an object that holds a SegmentList.
type ListObject struct {
	Name     string `json:"name"`
	Size     int64  `json:"size"`
	Checksum uint32 `json:"crc"`
	// Rows and Bytes are the list's totals, so that a replay need not read it.
	Rows  int64 `json:"rows"`
	Bytes int64 `json:"bytes"`
}

// SegmentList is the segments of one commit.
//
// Statistics are most of the log, so the list has a binary form: a version
// byte, then varints in the order of the struct's fields. Unlike JSON it also
// keeps a text bound that was cut inside a character.
type SegmentList []Segment

const listFormat = 1

// The bits of the byte that leads a value: which of its fields follow.
const (
	isNull = 1 << iota
	hasLow
	hasHigh
	hasFloat
	hasText
)

// Totals sums the rows and sizes of the segments.
func (l SegmentList) Totals() (rows, bytes int64) {
	for _, s := range l {
		rows += s.Rows
		bytes += s.Size
	}
	return rows, bytes
}

// Encode returns the binary form.
func (l SegmentList) Encode() []byte {
	b := appendInts([]byte{listFormat}, int64(len(l)))
	for _, s := range l {
		b = appendInts(appendText(b, s.Name), s.Size, s.Rows, s.FooterSize, int64(len(s.Stats)))
		for _, id := range slices.Sorted(maps.Keys(s.Stats)) {
			st := s.Stats[id]
			b = appendInts(b, int64(id))
			b = appendValue(appendValue(b, st.Min), st.Max)
			b = appendInts(b, s.Rows-st.Rows, st.Nulls)
		}
	}
	return b
}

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

// DecodeSegments reads the binary form.
func DecodeSegments(b []byte) (SegmentList, error) {
	r := listReader{rest: b}
	if format := r.byte(); !r.bad && format != listFormat {
		return nil, fmt.Errorf("segment list has format %d, and this version of Cistern reads only %d", format, listFormat)
	}
	l := make(SegmentList, r.count())
	for i := 0; i < len(l) && !r.bad; i++ {
		s := Segment{Name: r.text(), Size: r.int(), Rows: r.int(), FooterSize: r.int()}
		if columns := r.count(); columns > 0 {
			s.Stats = make(map[int32]types.Stats, columns)
			for range columns {
				id := int32(r.int())
				s.Stats[id] = types.Stats{Min: r.value(), Max: r.value(), Rows: s.Rows - r.int(), Nulls: r.int()}
			}
		}
		l[i] = s
	}
	if r.bad || len(r.rest) > 0 {
		return nil, errors.New("segment list is damaged")
	}
	return l, nil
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

// MarshalText puts the binary form into a JSON record.
func (l SegmentList) MarshalText() ([]byte, error) {
	return base64.RawStdEncoding.AppendEncode(nil, l.Encode()), nil
}

// UnmarshalText is the inverse of MarshalText.
func (l *SegmentList) UnmarshalText(text []byte) error {
	b, err := base64.RawStdEncoding.AppendDecode(nil, text)
	if err == nil {
		*l, err = DecodeSegments(b)
	}
	return err
}
