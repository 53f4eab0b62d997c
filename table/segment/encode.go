package segment

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/types/sketch"
	"github.com/cistern-db/cistern/sql/vector"
)

// The library's encodings, which hold no state.
var (
	deltas   delta.BinaryPackedEncoding
	indices  rle.DictionaryEncoding
	levels   = rle.Encoding{BitWidth: 1}
	verbatim plain.Encoding
)

// pageOverhead is about what one more page costs in its header and the footer.
const pageOverhead = 32

// encodedChunk is what the footer will say about a column chunk.
type encodedChunk struct {
	Chunk
	stats   types.Stats
	rawSize int64
	entries int // of the dictionary
}

// Encoder turns vectors into column chunks. It holds only memory to reuse, so the
// zero Encoder is ready. It is not for concurrent use.
type Encoder struct {
	dense  vector.Builder
	dict   dictionary
	rows   []int32
	words  []int64
	int32s []int32

	chunk    encodedChunk
	distinct sketch.Sketch // where the chunk's values are counted
	// The bodies of the chunk's pages, then the same compressed.
	dictPage, dataPage     []byte
	dictSnappy, dataSnappy []byte
	scratch                []byte
}

// encode appends v, which has rows, to out as a chunk of column c.
func (e *Encoder) encode(out *bytes.Buffer, c types.Column, v *vector.Vector) (encodedChunk, error) {
	values := e.withoutNulls(c.Type, v)
	nulls := v.Len - values.Len
	if nulls > 0 && !c.Nullable {
		return encodedChunk{}, sqlerr.New(sqlerr.NullInNotNull, "Column '%s' cannot be null", c.Name)
	}
	e.chunk = encodedChunk{stats: types.Stats{Min: types.NullValue(), Max: types.NullValue(), Rows: int64(v.Len), Nulls: int64(nulls)}}
	e.dictPage, e.dataPage = e.dictPage[:0], e.dataPage[:0]
	if c.Nullable {
		e.appendLevels(v, nulls)
	}
	var err error
	switch {
	case values.Len == 0:
	case c.Type.Class() == types.Text:
		err = e.text(values)
	case c.Type.Class() == types.Approximate:
		err = e.floats(c, vector.Slots[float64](values)[:values.Len])
	default:
		err = e.exact(c, values)
	}
	if err == nil {
		err = e.appendPages(out)
	}
	return e.chunk, err
}

// withoutNulls returns the rows of v that are not NULL, as a plain vector.
func (e *Encoder) withoutNulls(t types.Type, v *vector.Vector) *vector.Vector {
	switch {
	case v.Const && v.IsNull(0):
		e.dense.Reset(t)
	case v.Const || v.Valid.Count(v.Len) == v.Len:
		return e.dense.Plain(v)
	default:
		e.rows = v.Valid.AppendRows(e.rows[:0])
		e.dense.Reset(t)
		if len(e.rows) > 0 {
			e.dense.Append(v, e.rows)
		}
	}
	return e.dense.Vector()
}

// appendLevels writes definition levels as one run. A bit-packed run of width 1
// is the validity bitmap itself.
func (e *Encoder) appendLevels(v *vector.Vector, nulls int) {
	page := append(e.dataPage, 0, 0, 0, 0)
	switch nulls {
	case 0:
		page = append(binary.AppendUvarint(page, uint64(v.Len)<<1), 1)
	case v.Len:
		page = append(binary.AppendUvarint(page, uint64(v.Len)<<1), 0)
	default:
		size := (v.Len + 7) / 8
		page = append(binary.AppendUvarint(page, uint64(size)<<1|1), unsafecast.Slice[byte](v.Valid)[:size]...)
	}
	binary.LittleEndian.PutUint32(page, uint32(len(page)-4))
	e.dataPage = page
}

func outOfRange(c types.Column) error {
	return sqlerr.New(sqlerr.ColumnOutOfRange, "Out of range value for column '%s'", c.Name)
}

func (e *Encoder) exact(c types.Column, v *vector.Vector) error {
	var lo, hi types.Int128
	var words []int64
	var wides []types.Int128
	if v.Layout == vector.Int128 {
		wides = vector.Slots[types.Int128](v)[:v.Len]
		lo, hi = wideMinMax(wides)
	} else {
		words = vector.Slots[int64](v)[:v.Len]
		least, most := minMax(words)
		lo, hi = types.Wide(least), types.Wide(most)
	}
	if least, most := c.Type.Range(); lo.Less(least) || most.Less(hi) {
		return outOfRange(c)
	}
	e.chunk.stats.Min, e.chunk.stats.Max = types.Value{Int: lo}, types.Value{Int: hi}

	if !lo.IsInt64() || !hi.IsInt64() {
		_, width := physical(c.Type)
		for _, n := range wides {
			e.dataPage = appendWide(e.dataPage, n, width)
		}
		e.countWides(wides)
		return nil
	}
	if wides != nil {
		e.words = resize(e.words, len(wides))
		for i, n := range wides {
			e.words[i] = n.Int64()
		}
		words = e.words
	}
	return e.fixed(c.Type, words)
}

func (e *Encoder) floats(c types.Column, values []float64) error {
	lo, hi := minMax(values)
	// The bounds are those of what is stored, should a FLOAT come with more precision.
	kind, _ := physical(c.Type)
	lo, hi = wordFloat(kind, floatWord(c.Type, lo)), wordFloat(kind, floatWord(c.Type, hi))
	if math.IsNaN(lo) || math.IsInf(lo, 0) || math.IsInf(hi, 0) {
		return outOfRange(c)
	}
	e.chunk.stats.Min, e.chunk.stats.Max = types.Value{Float: lo}, types.Value{Float: hi}
	e.words = resize(e.words, len(values))
	for i, f := range values {
		e.words[i] = floatWord(c.Type, f)
	}
	return e.fixed(c.Type, e.words)
}

// fixed writes words in the smallest of the dictionary, delta and plain encodings.
func (e *Encoder) fixed(t types.Type, words []int64) error {
	kind, width := physical(t)
	if kind == format.Boolean {
		e.scratch = resize(e.scratch, (len(words)+7)/8)
		clear(e.scratch)
		for i, w := range words {
			e.scratch[i/8] |= byte(w) << (i % 8)
		}
		e.dataPage = append(e.dataPage, e.scratch...)
		e.distinct.AddWords([]int64{e.chunk.stats.Min.Int.Int64(), e.chunk.stats.Max.Int.Int64()})
		return nil
	}

	size := len(words) * width
	if kind == format.Int32 || kind == format.Int64 {
		if err := e.packDeltas(words, width); err != nil {
			return err
		}
		if len(e.scratch) < size {
			size, e.chunk.encoding = len(e.scratch), format.DeltaBinaryPacked
		}
	}
	switch {
	case e.dict.ofWords(words, width, size):
		e.dictPage = appendWords(e.dictPage, e.dict.words, width)
		e.distinct.AddWords(e.dict.words)
		return e.appendCodes(len(e.dict.words))
	case e.chunk.encoding == format.DeltaBinaryPacked:
		e.dataPage = append(e.dataPage, e.scratch...)
	default:
		e.dataPage = appendWords(e.dataPage, words, width)
	}
	e.distinct.AddWords(words)
	return nil
}

// packDeltas leaves words in e.scratch as DELTA_BINARY_PACKED.
func (e *Encoder) packDeltas(words []int64, width int) (err error) {
	if width == 8 {
		e.scratch, err = deltas.EncodeInt64(e.scratch, words)
		return err
	}
	narrow := resize(e.int32s, len(words))
	for i, w := range words {
		narrow[i] = int32(w)
	}
	e.int32s = narrow
	e.scratch, err = deltas.EncodeInt32(e.scratch, narrow)
	return err
}

func (e *Encoder) text(v *vector.Vector) (err error) {
	if e.dict.ofText(v) {
		entries := e.dict.text.Vector()
		e.chunk.stats.Min, e.chunk.stats.Max = textBounds(entries)
		e.countTexts(entries)
		if e.dictPage, err = verbatim.EncodeByteArray(e.dictPage, entries.Data, unsafecast.Slice[uint32](entries.Offsets)); err != nil {
			return err
		}
		return e.appendCodes(entries.Len)
	}
	e.chunk.stats.Min, e.chunk.stats.Max = textBounds(v)
	e.countTexts(v)
	e.chunk.encoding = format.DeltaLengthByteArray
	lengths, offsets := resize(e.int32s, v.Len), v.Offsets[:v.Len+1]
	for i := range lengths {
		lengths[i] = offsets[i+1] - offsets[i]
	}
	e.int32s = lengths
	e.scratch, err = deltas.EncodeInt32(e.scratch, lengths)
	e.dataPage = append(append(e.dataPage, e.scratch...), v.Data[offsets[0]:offsets[v.Len]]...)
	return err
}

func (e *Encoder) appendCodes(entries int) (err error) {
	e.chunk.encoding, e.chunk.entries = format.RLEDictionary, entries
	e.scratch, err = indices.EncodeInt32(e.scratch, e.dict.codes)
	e.dataPage = append(e.dataPage, e.scratch...)
	return err
}

// appendPages writes the chunk's pages, with Snappy if that saves a sixteenth.
func (e *Encoder) appendPages(out *bytes.Buffer) error {
	c := &e.chunk
	dict, data := e.dictPage, e.dataPage
	e.dictSnappy, e.dataSnappy = deflate(e.dictSnappy, dict), deflate(e.dataSnappy, data)
	if raw := len(dict) + len(data); len(e.dictSnappy)+len(e.dataSnappy) < raw-raw/16 {
		c.codec, dict, data = format.Snappy, e.dictSnappy, e.dataSnappy
	}
	c.Offset = int64(out.Len())
	if c.encoding == format.RLEDictionary {
		size, err := appendPage(out, format.PageHeader{
			Type:                 format.DictionaryPage,
			DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{NumValues: int32(c.entries), Encoding: format.Plain}),
		}, dict, len(e.dictPage))
		if err != nil {
			return err
		}
		c.rawSize, c.dictSize = size, int32(int64(out.Len())-c.Offset)
	}
	size, err := appendPage(out, format.PageHeader{
		Type: format.DataPage,
		DataPageHeader: thrift.New(format.DataPageHeader{
			NumValues:               int32(c.stats.Rows),
			Encoding:                c.encoding,
			DefinitionLevelEncoding: format.RLE,
			RepetitionLevelEncoding: format.RLE,
			Statistics:              format.Statistics{NullCount: c.stats.Nulls},
		}),
	}, data, len(e.dataPage))
	c.rawSize += size
	c.Size = int64(out.Len()) - c.Offset
	return err
}
