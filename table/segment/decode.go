package segment

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/format"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// decoder turns a column chunk into a vector.
type decoder struct {
	chunk  *Chunk
	t      types.Type
	values int           // rows that are not NULL
	valid  vector.Bitmap // nil if that is all of them

	// Memory to reuse.
	stored, page, bits []byte
	words              []int64
	int32s             []int32
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// Decode returns c, whose column has type t, in the narrowest form that holds it.
// It calls read to fill a buffer with c's bytes. The column may have been widened since c was written.
func (c *Chunk) Decode(t types.Type, read func(p []byte) error) (*vector.Vector, error) {
	if !c.readsAs(t) {
		return nil, fmt.Errorf("a column of type %s is stored as %s", t, c.kind)
	}
	d := decoders.Get().(*decoder)
	defer decoders.Put(d)
	d.chunk, d.t, d.values, d.valid = c, t, int(c.rows-c.nulls), nil
	d.stored = resize(d.stored, int(c.Size))
	if err := read(d.stored); err != nil {
		return nil, err
	}
	return d.decode()
}

func (d *decoder) decode() (_ *vector.Vector, err error) {
	defer catch(&err)
	var entries *vector.Vector
	if d.chunk.encoding == format.RLEDictionary {
		if entries, err = d.dictionary(); err != nil {
			return nil, err
		}
	}
	page, err := d.open(d.stored[d.chunk.dictSize:])
	if err == nil && d.chunk.optional {
		page, err = d.readLevels(page)
	}
	switch {
	case err != nil:
		return nil, err
	case entries != nil:
		return d.coded(page, entries)
	case d.t.Class() == types.Text:
		return d.flatText(page)
	}

	rows := int(d.chunk.rows)
	d.words = resize(d.words, rows)
	if d.chunk.encoding == format.DeltaBinaryPacked {
		err = d.readDeltas(page)
	} else if !d.readPlain(page) {
		return d.wides(page), nil
	}
	if err != nil {
		return nil, err
	}
	return d.ofWords(spread(d.words[:rows], d.values, d.valid), d.valid), nil
}

// open returns the body of a page, checked and uncompressed. It lasts until the next call.
func (d *decoder) open(stored []byte) ([]byte, error) {
	body, err := pageBody(stored)
	if err != nil || d.chunk.codec == format.Uncompressed {
		return body, err
	}
	if d.page, err = s2.Decode(d.page[:cap(d.page)], body); err != nil {
		return nil, damaged("%w", err)
	}
	return d.page, nil
}

// readLevels sets d.valid, and returns the rest of the page.
func (d *decoder) readLevels(page []byte) (_ []byte, err error) {
	end := 4 + int(binary.LittleEndian.Uint32(page))
	if d.chunk.nulls > 0 {
		if d.bits, err = levels.DecodeBoolean(d.bits, page[:end]); err != nil {
			return nil, damaged("%w", err)
		}
		d.valid = make(vector.Bitmap, vector.Words(int(d.chunk.rows)))
		copy(unsafecast.Slice[byte](d.valid), d.bits)
		if d.valid.Count(int(d.chunk.rows)) != d.values {
			return nil, damaged("a page's NULLs are not those that the footer counts")
		}
	}
	return page[end:], nil
}

// check takes the outcome of decoding a page's values.
func (d *decoder) check(decoded int, err error) error {
	switch {
	case err != nil:
		return damaged("%w", err)
	case decoded < d.values: // a bit-packed run may be padded
		return damaged("a page has %d values of %d", decoded, d.values)
	default:
		return nil
	}
}

// readDeltas fills the front of d.words.
func (d *decoder) readDeltas(page []byte) (err error) {
	if d.chunk.kind == format.Int64 {
		d.words, err = deltas.DecodeInt64(d.words, page)
		return d.check(len(d.words), err)
	}
	d.int32s, err = deltas.DecodeInt32(d.int32s, page)
	words := d.words[:len(d.int32s)]
	for i, n := range d.int32s {
		words[i] = int64(n)
	}
	return d.check(len(words), err)
}

// readPlain fills the front of d.words, and reports whether the values fit there.
func (d *decoder) readPlain(page []byte) bool {
	if d.chunk.kind == format.Boolean {
		for i := range d.values {
			d.words[i] = int64(page[i/8] >> (i % 8) & 1)
		}
		return true
	}
	return readWords(d.words[:d.values], page, d.chunk.width())
}

func (d *decoder) ofWords(words []int64, valid vector.Bitmap) *vector.Vector {
	if d.t.Class() == types.Exact {
		return vector.Pack(d.t, words, valid)
	}
	floats := make([]float64, len(words))
	for i, w := range words {
		floats[i] = wordFloat(d.chunk.kind, w)
	}
	return &vector.Vector{Type: d.t, Layout: vector.Float64, Len: len(floats), Valid: valid, Data: vector.BytesOf(floats)}
}

func (d *decoder) wides(page []byte) *vector.Vector {
	width := d.chunk.width()
	wides := make([]types.Int128, d.chunk.rows)
	for i := range d.values {
		wides[i] = readWide(page[i*width:], width)
	}
	spread(wides, d.values, d.valid)
	return &vector.Vector{Type: d.t, Layout: vector.Int128, Len: len(wides), Valid: d.valid, Data: vector.BytesOf(wides)}
}

// flatText reads DELTA_LENGTH_BYTE_ARRAY: all lengths, then all text.
func (d *decoder) flatText(page []byte) (*vector.Vector, error) {
	rows := int(d.chunk.rows)
	v := &vector.Vector{Type: d.t, Layout: vector.Bytes, Len: rows, Valid: d.valid, Offsets: make([]int32, rows+1)}
	if d.values == 0 {
		return v, nil
	}
	lengths, err := deltas.DecodeInt32(resize(d.int32s, rows), page)
	if err := d.check(len(lengths), err); err != nil {
		return nil, err
	}
	d.int32s = lengths
	size, ends := int32(0), v.Offsets[1:]
	for i, n := range spread(lengths[:rows], d.values, d.valid) {
		size += n
		ends[i] = size
	}
	v.Data = bytes.Clone(page[len(page)-int(size):])
	return v, nil
}

// dictionary returns what each code is to become: a number in its final layout,
// or for text the code itself in its narrowest layout.
func (d *decoder) dictionary() (*vector.Vector, error) {
	page, err := d.open(d.stored[:d.chunk.dictSize])
	if err != nil {
		return nil, err
	}
	if width := d.chunk.width(); width > 0 {
		d.words = resize(d.words, len(page)/width)
		if !readWords(d.words, page, width) {
			return nil, damaged("a dictionary holds a number of over 64 bits")
		}
		return d.ofWords(d.words, nil), nil
	}
	data, offsets, err := verbatim.DecodeByteArray(make([]byte, 0, len(page)), page, unsafecast.Slice[uint32](d.int32s))
	if err != nil {
		return nil, damaged("%w", err)
	}
	d.words = resize(d.words, len(offsets)-1)
	for i := range d.words {
		d.words[i] = int64(i)
	}
	codes := vector.Pack(d.t, d.words, nil)
	codes.Dict = &vector.Vector{
		Type: d.t, Layout: vector.Bytes, Len: codes.Len,
		Data: data, Offsets: slices.Clone(unsafecast.Slice[int32](offsets)),
	}
	return codes, nil
}

// coded turns entries into the rows that a page of codes stands for. Every entry
// occurs, so the bounds stay exact.
func (d *decoder) coded(page []byte, v *vector.Vector) (*vector.Vector, error) {
	rows := int(d.chunk.rows)
	codes, err := indices.DecodeInt32(resize(d.int32s, rows), page)
	if err := d.check(len(codes), err); err != nil {
		return nil, err
	}
	d.int32s = codes
	codes = spread(codes[:rows], d.values, d.valid)
	switch v.Layout.Width() {
	case 1:
		v.Data = lookUp[int8](v, codes)
	case 2:
		v.Data = lookUp[int16](v, codes)
	case 4:
		v.Data = lookUp[int32](v, codes)
	default:
		v.Data = lookUp[int64](v, codes)
	}
	v.Len, v.Valid = rows, d.valid
	return v, nil
}

func lookUp[T vector.Narrow](entries *vector.Vector, codes []int32) []byte {
	from, slots := vector.Slots[T](entries), make([]T, len(codes))
	for i, code := range codes {
		slots[i] = from[code]
	}
	return vector.BytesOf(slots)
}

// spread moves the first n of rows to the places that valid selects, and zeroes the others.
func spread[T vector.Slot](rows []T, n int, valid vector.Bitmap) []T {
	var zero T
	for i := len(rows) - 1; i >= n; i-- {
		if valid.Has(i) {
			n--
			rows[i] = rows[n]
		} else {
			rows[i] = zero
		}
	}
	return rows
}
