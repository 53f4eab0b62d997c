package segment

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/parquet-go/parquet-go/format"

	"github.com/cistern-db/cistern/sql/types"
)

// Chunk is one column of one row group.
type Chunk struct {
	// Offset and Size locate it in the file.
	Offset, Size int64

	dictSize    int32 // of the dictionary page, which comes first
	rows, nulls int32
	encoding    format.Encoding
	codec       format.CompressionCodec
	// The bounds lie one after the other in Footer.bounds.
	boundsAt         int32
	minSize, maxSize uint8
	bounded          bool
	optional         bool
	kind             format.Type
	length           uint8 // of a FixedLenByteArray
}

// width returns the bytes of a stored value, or 0 for text.
func (c *Chunk) width() int {
	switch c.kind {
	case format.Boolean:
		return 1
	case format.Int32, format.Float:
		return 4
	case format.Int64, format.Double:
		return 8
	default:
		return int(c.length)
	}
}

// readsAs reports whether c is stored as t is, or as a narrower type of its class.
func (c *Chunk) readsAs(t types.Type) bool {
	class := types.Exact
	switch c.kind {
	case format.Float, format.Double:
		class = types.Approximate
	case format.ByteArray:
		class = types.Text
	}
	_, width := physical(t)
	return class == t.Class() && c.width() <= width
}

// Footer is a file's metadata, at a tenth of the library's size and with no
// pointer for each chunk. It never changes.
type Footer struct {
	ids    []int32
	chunks []Chunk // by group, then column
	bounds string
}

var footerDecoders = sync.Pool{New: func() any { return new(format.FooterDecoder) }}

// ParseFooter reads the last File.FooterSize bytes of a file. It does not keep them.
func ParseFooter(tail []byte) (_ *Footer, err error) {
	defer catch(&err)
	size := len(tail) - 12
	if size < 0 || string(tail[size+8:]) != magic || int(binary.LittleEndian.Uint32(tail[size+4:])) != size {
		return nil, damaged("it does not end in a Parquet footer")
	}
	encoded := tail[4 : 4+size]
	if crc32.ChecksumIEEE(encoded) != binary.LittleEndian.Uint32(tail) {
		return nil, damaged("the footer fails its checksum")
	}
	decoder := footerDecoders.Get().(*format.FooterDecoder)
	defer footerDecoders.Put(decoder)
	meta, _, err := decoder.Decode(encoded)
	if err != nil {
		return nil, damaged("%w", err)
	}
	if !slices.Contains(meta.KeyValueMetadata, format.KeyValue{Key: versionKey, Value: version}) {
		return nil, fmt.Errorf("the segment's format is not version %s, which is all that this node reads", version)
	}
	return footerOf(meta), nil
}

func footerOf(meta *format.FileMetaData) *Footer {
	columns := meta.Schema[1:]
	f := &Footer{ids: make([]int32, len(columns)), chunks: make([]Chunk, 0, len(columns)*len(meta.RowGroups))}
	for i := range columns {
		f.ids[i] = columns[i].FieldID
	}
	var bounds strings.Builder
	for _, g := range meta.RowGroups {
		for i := range columns {
			m := &g.Columns[i].MetaData
			c := Chunk{
				Offset: m.DataPageOffset, Size: m.TotalCompressedSize,
				rows: int32(g.NumRows), nulls: int32(m.Statistics.NullCount),
				kind: m.Type, encoding: m.Encoding[0], codec: m.Codec,
				optional: columns[i].RepetitionType.V == format.Optional, length: uint8(columns[i].TypeLength.V),
			}
			if c.encoding == format.RLEDictionary {
				c.Offset, c.dictSize = m.DictionaryPageOffset, int32(m.DataPageOffset-m.DictionaryPageOffset)
			}
			// An absent bound and an empty one look alike. Empty text is a true
			// lower bound in any case, so it is the upper one that tells.
			if lo, hi := m.Statistics.MinValue, m.Statistics.MaxValue; len(hi) > 0 && max(len(lo), len(hi)) <= math.MaxUint8 {
				c.bounded, c.boundsAt, c.minSize, c.maxSize = true, int32(bounds.Len()), uint8(len(lo)), uint8(len(hi))
				bounds.Write(lo)
				bounds.Write(hi)
			}
			f.chunks = append(f.chunks, c)
		}
	}
	f.bounds = strings.Clone(bounds.String())
	return f
}

// Size returns the bytes that f keeps alive.
func (f *Footer) Size() int {
	return int(unsafe.Sizeof(*f)) + 4*len(f.ids) + len(f.chunks)*int(unsafe.Sizeof(Chunk{})) + len(f.bounds)
}

// Groups returns the number of row groups.
func (f *Footer) Groups() int { return len(f.chunks) / len(f.ids) }

// Rows returns the rows of a group.
func (f *Footer) Rows(group int) int { return int(f.Chunk(group, 0).rows) }

// IDs returns those of the columns, which the caller must not change.
func (f *Footer) IDs() []int32 { return f.ids }

// Position returns where the column with an id is among the file's, or -1.
func (f *Footer) Position(id int32) int {
	if i := int(id) - 1; i >= 0 && i < len(f.ids) && f.ids[i] == id {
		return i
	}
	return slices.Index(f.ids, id)
}

// Chunk returns the column at a position in a group.
func (f *Footer) Chunk(group, position int) *Chunk { return &f.chunks[group*len(f.ids)+position] }

// Stats returns the statistics of one of f's chunks, whose column has type t.
func (f *Footer) Stats(c *Chunk, t types.Type) types.Stats {
	s := types.Stats{Min: types.NullValue(), Max: types.NullValue(), Rows: int64(c.rows), Nulls: int64(c.nulls)}
	if c.bounded && c.readsAs(t) {
		bounds := f.bounds[c.boundsAt:]
		s.Min, s.Max = c.decodeBound(bounds[:c.minSize]), c.decodeBound(bounds[c.minSize:][:c.maxSize])
	}
	return s
}
