package segment

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/types/sketch"
	"github.com/cistern-db/cistern/sql/vector"
)

// Group is an encoded row group that has no place in a file yet.
type Group struct {
	data   bytes.Buffer
	chunks []encodedChunk

	sketches   sketch.Sketch // one for each column, end to end
	sketchSize int

	// Hashes is for the caller: those of the rows' keys, if the file is to have an index.
	Hashes []uint64
}

// Encode fills g from one vector for each column, reusing its memory. The vectors
// have the same number of rows, at least one, and well under 2 GiB of text each.
func (e *Encoder) Encode(g *Group, columns []types.Column, vectors []*vector.Vector) error {
	g.data.Reset()
	g.chunks = g.chunks[:0]
	g.resetSketches(len(columns))
	for i, c := range columns {
		e.distinct = g.sketch(i)
		chunk, err := e.encode(&g.data, c, vectors[i])
		if err != nil {
			return err
		}
		g.chunks = append(g.chunks, chunk)
	}
	return nil
}

// chunkOverhead is about what a chunk takes in memory while its footer is written.
const chunkOverhead = 1 << 10

// Size returns the bytes that g keeps alive.
func (g *Group) Size() int {
	return g.data.Cap() + cap(g.sketches) + 8*cap(g.Hashes) + len(g.chunks)*chunkOverhead
}

// Builder lays row groups out in a file in memory.
type Builder struct {
	columns []types.Column
	limit   int
	data    []byte
	chunks  []encodedChunk // by group, then column
}

// NewBuilder starts a file of about limit bytes at most, in buffer's memory if
// that is enough. The limit counts the footer, so that highly compressed groups
// cannot pile up into a huge one.
func NewBuilder(columns []types.Column, limit int, buffer []byte) *Builder {
	return &Builder{columns: columns, limit: limit, data: append(buffer[:0], magic...)}
}

// maxGroups keeps a group's ordinal within its 16 bits.
const maxGroups = 1 << 12

// Fits reports whether g, and an index of so many bytes, leave the file within its limit.
func (b *Builder) Fits(g *Group, index int) bool {
	size := index + len(b.data) + g.data.Len() + (len(b.chunks)+len(g.chunks))*chunkOverhead
	return size <= b.limit && len(b.chunks) < maxGroups*len(b.columns)
}

// Add appends a copy of g, whether or not it fits.
func (b *Builder) Add(g *Group) {
	// A file that is not small takes its whole size at once: growing by steps
	// would copy it again and again, and leave several times as much garbage.
	if size := len(b.data) + g.data.Len(); size > cap(b.data) && size > b.limit/16 {
		b.data = append(make([]byte, 0, max(size, b.limit)), b.data...)
	}
	for _, c := range g.chunks {
		c.Offset += int64(len(b.data))
		b.chunks = append(b.chunks, c)
	}
	b.data = append(b.data, g.data.Bytes()...)
}

// AddIndex puts what add appends between the row groups and the footer, where other
// readers never look, and returns its size. The Builder takes no more groups.
func (b *Builder) AddIndex(add func([]byte) []byte) int64 {
	before := len(b.data)
	b.data = add(b.data)
	return int64(len(b.data) - before)
}

// File is a finished segment.
type File struct {
	Data []byte
	Rows int64
	// FooterSize is how many bytes at the end of Data ParseFooter needs.
	FooterSize int64
	// Stats describes the leading columns, by id.
	Stats map[int32]types.Stats
}

// Finish writes the footer. The Builder takes no more groups.
func (b *Builder) Finish() (File, error) {
	meta := b.metadata()
	encoded, err := thrift.Marshal(compact, meta)
	if err != nil {
		return File{}, err
	}
	data := binary.LittleEndian.AppendUint32(b.data, crc32.ChecksumIEEE(encoded))
	data = binary.LittleEndian.AppendUint32(append(data, encoded...), uint32(len(encoded)))
	data = append(data, magic...)

	f := File{Data: data, Rows: meta.NumRows, FooterSize: int64(len(data) - len(b.data)), Stats: map[int32]types.Stats{}}
	for i, c := range b.columns[:min(len(b.columns), segmentColumns)] {
		var stats types.Stats
		for at := i; at < len(b.chunks); at += len(b.columns) {
			stats = merge(stats, b.chunks[at].stats)
		}
		f.Stats[c.ID] = shorten(stats)
	}
	return f, nil
}

func (b *Builder) metadata() *format.FileMetaData {
	meta := &format.FileMetaData{
		Version:          1,
		Schema:           schemaOf(b.columns),
		KeyValueMetadata: []format.KeyValue{{Key: versionKey, Value: version}},
		CreatedBy:        "cistern version " + version,
	}
	for range b.columns {
		meta.ColumnOrders = append(meta.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	for chunks := range slices.Chunk(b.chunks, len(b.columns)) {
		g := format.RowGroup{
			Columns:    make([]format.ColumnChunk, len(chunks)),
			NumRows:    chunks[0].stats.Rows,
			FileOffset: chunks[0].Offset,
			Ordinal:    int16(len(meta.RowGroups)),
		}
		for i, c := range chunks {
			g.Columns[i].MetaData = c.metadata(b.columns[i])
			g.TotalByteSize += c.rawSize
			g.TotalCompressedSize += c.Size
		}
		meta.RowGroups = append(meta.RowGroups, g)
		meta.NumRows += g.NumRows
	}
	return meta
}

func (c *encodedChunk) metadata(column types.Column) format.ColumnMetaData {
	m := format.ColumnMetaData{
		Encoding:              []format.Encoding{c.encoding, format.RLE}, // ParseFooter takes the first for the values'
		PathInSchema:          []string{column.Name},
		Codec:                 c.codec,
		NumValues:             c.stats.Rows,
		TotalUncompressedSize: c.rawSize,
		TotalCompressedSize:   c.Size,
		DataPageOffset:        c.Offset + int64(c.dictSize),
		Statistics:            format.Statistics{NullCount: c.stats.Nulls},
	}
	m.Type, _ = physical(column.Type)
	m.Statistics.MinValue, m.Statistics.MaxValue = encodeBounds(column.Type, c.stats)
	if c.encoding == format.RLEDictionary {
		m.Encoding, m.DictionaryPageOffset = append(m.Encoding, format.Plain), c.Offset
	}
	return m
}
