package ingest

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/cistern-db/cistern/sql/types"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// columnarBodies writes rows, given as JSON, in each columnar form. The result is by headers.
func columnarBodies(rows string, fields ...arrow.Field) map[string]string {
	schema := arrow.NewSchema(fields, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
	var stream, file, parquet bytes.Buffer
	for out, w := range map[*bytes.Buffer]interface {
		Write(arrow.RecordBatch) error
		Close() error
	}{
		&stream:  ipc.NewWriter(&stream, ipc.WithSchema(schema)),
		&file:    must(ipc.NewFileWriter(&file, ipc.WithSchema(schema), ipc.WithZstd())),
		&parquet: must(pqarrow.NewFileWriter(schema, &parquet, nil, pqarrow.DefaultWriterProps())),
	} {
		half := must(batch, err).NumRows() / 2
		must(out, w.Write(batch.NewSlice(0, half)))
		must(out, w.Write(batch.NewSlice(half, batch.NumRows())))
		must(out, w.Close())
	}
	return map[string]string{"format: arrow": stream.String(), "format: ARROW": file.String(), "format: parquet": parquet.String()}
}

func field(name string, t arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: t, Nullable: true}
}

func TestColumnarTypes(t *testing.T) {
	schema := schemaOf(id, column("d", types.DecimalOf(30, 4)), column("f", types.DecimalOf(5, 2)), column("at", types.DateTimeOf(3)),
		column("day", types.Of(types.Date)), column("t", types.TimeOf(0)), column("j", types.Of(types.JSON)), column("s", varchar(9)), seven)
	bodies := columnarBodies(`[{"ID":1,"d":"-0.050","f":0.1,"at":"2024-07-01T10:00:00.25Z","day":"1969-12-31","t":"10:20:00","j":{"l":[1,null],"s":"\""},"s":"é"},
		{"ID":2,"d":"12345678901234567890123.456"}]`,
		field("other", arrow.BinaryTypes.Binary), field("ID", arrow.PrimitiveTypes.Uint64), field("d", &arrow.Decimal128Type{Precision: 30, Scale: 3}),
		field("f", arrow.PrimitiveTypes.Float32), field("at", arrow.FixedWidthTypes.Timestamp_us), field("day", arrow.FixedWidthTypes.Date32),
		field("t", arrow.FixedWidthTypes.Time64us), field("s", arrow.BinaryTypes.LargeString),
		field("j", arrow.StructOf(field("l", arrow.ListOf(arrow.PrimitiveTypes.Int8)), field("s", arrow.BinaryTypes.String))))
	for format, body := range bodies {
		loads(t, schema, format+" & timezone: +02:00", body, `1 -0.0500 0.10 2024-07-01 12:00:00.250 1969-12-31 10:20:00 [{"l": [1, null], "s": "\""}] [é] 7`,
			"2 12345678901234567890123.4560 NULL NULL NULL NULL NULL NULL 7")
		loads(t, texts, format+" & columns: s,id,a=concat(s,'!') & where: id = 1", body, "1 [é!] NULL")
		loads(t, texts, format, "")
		fails(t, schemaOf(column("d", types.Of(types.Int))), format, body, "row 1, column `d`", "-0.050")
		fails(t, texts, format+" & columns: id,a", body, `names "a"`)
		fails(t, texts, format, "1,a,b\n", "cannot read the body as")
		fails(t, texts, comma, body, "send "+strings.ToLower(format))
		for cut := 8; cut < len(body); cut += 8 {
			if _, _, err := load(t, schema, format, strings.NewReader(body[:len(body)-cut]), budgets[0]); err == nil {
				t.Fatalf("%s loads without its last %d bytes", format, cut)
			}
		}
	}
	loads(t, schemaOf(id), "format: arrow", bodies["format: arrow"]+bodies["format: arrow"], "1", "2", "1", "2")
}

// compressed returns text in each compression, by headers.
func compressed(text string) map[string]string {
	with := func(open func(io.Writer) io.WriteCloser) string {
		var out bytes.Buffer
		w := open(&out)
		must(w.Write([]byte(text)))
		return must(&out, w.Close()).String()
	}
	hadoop := func(encode func([]byte) []byte) string {
		out := binary.BigEndian.AppendUint32(nil, uint32(len(text)))
		for part := range slices.Chunk([]byte(text), len(text)/2+1) {
			part = encode(part)
			out = append(binary.BigEndian.AppendUint32(out, uint32(len(part))), part...)
		}
		return string(out)
	}
	return map[string]string{
		"compress_type: gz & Content-Encoding: gzip": with(func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }),
		"compress_type: LZ4 & Content-Encoding: lz4": with(func(w io.Writer) io.WriteCloser { return lz4.NewWriter(w) }),
		"Content-Encoding: zstd":                     with(func(w io.Writer) io.WriteCloser { return must(zstd.NewWriter(w)) }),
		"Content-Encoding: deflate":                  with(func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) }),
		"compress_type: deflate":                     with(func(w io.Writer) io.WriteCloser { return must(flate.NewWriter(w, 1)) }),
		"compress_type: snappy":                      with(func(w io.Writer) io.WriteCloser { return snappy.NewBufferedWriter(w) }),
		"Content-Encoding: snappy":                   string(snappy.Encode(nil, []byte(text))),
		"compress_type: snappy_block":                hadoop(func(part []byte) []byte { return snappy.Encode(nil, part) }),
		"compress_type: lz4_block": hadoop(func(part []byte) []byte {
			out := make([]byte, lz4.CompressBlockBound(len(part)))
			return out[:must(lz4.CompressBlock(part, out, nil))]
		}),
	}
}

func TestCompression(t *testing.T) {
	bodies := compressed("1\ta\n2\tb\n")
	bodies["compress_type: bz2"] = string(must(hex.DecodeString("425a683931415926535933e7b8f90000024900003030003000200021a699a0c03e008585dc914e14240cf9ee3e40")))
	for headers, body := range bodies {
		loads(t, short, headers, body, "1 [a]", "2 [b]")
		loads(t, short, headers, "")
		fails(t, short, headers, "1\ta\n2\tb\n", "data")
		if headers != "Content-Encoding: snappy" {
			loads(t, short, headers, body+body, "1 [a]", "2 [b]", "1 [a]", "2 [b]")
		}
		for end := 1; end < len(body); end++ {
			// Snappy's frames have no end mark, and the library does not miss LZ4's checksum.
			if rows, _, err := load(t, short, headers, strings.NewReader(body[:end]), budgets[0]); err == nil &&
				(headers != "compress_type: snappy" || end != 10) && (!strings.Contains(headers, "LZ4") || end != len(body)-4) {
				t.Errorf("%s: the first %d of %d bytes load %q", headers, end, len(body), rows)
			}
		}
	}
	blank := must(zstd.NewWriter(nil)).EncodeAll(bytes.Repeat([]byte(strings.Repeat(" ", 1023)+"\n"), 8<<10), nil)
	if _, _, err := load(t, short, "compress_type: zstd", repeated(string(blank), 1000), budgets[0]); err == nil || !strings.Contains(err.Error(), "expands past the limit") {
		t.Errorf("got %v", err)
	}
}

func TestEveryFormatGivesTheSameRowsWhereverItIsCut(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	var objects, lines, want []string
	for i := range 1500 {
		a, id := strings.Repeat(`é"],{`, rng.IntN(8)), fmt.Sprint(i)
		if i%7 == 3 {
			id = "x"
		} else if i%5 > 0 {
			want = append(want, fmt.Sprintf("%d [%s] [%d]", i, a, i+1))
		}
		objects, lines = append(objects, fmt.Sprintf(`{"id":%q,"a":%q}`, id, a)), append(lines, id+`,"`+strings.ReplaceAll(a, `"`, `""`)+`"`)
	}
	list := "[" + strings.Join(objects, ",\n") + "]"
	bodies := columnarBodies(list, field("id", arrow.BinaryTypes.String), field("a", arrow.BinaryTypes.String))
	bodies[comma], bodies[asJSON] = strings.Join(lines, "\r\n"), strings.Join(objects, "\n")
	bodies[asJSON+" & strip_outer_array: true"], bodies[asJSON+" & json_root: $.r"] = list, `{"r":`+list+"}"
	for headers, body := range compressed(bodies[asJSON]) {
		bodies[asJSON+" & "+headers] = body
	}
	for headers, body := range bodies {
		var first Counts
		for i := range 6 {
			b := budget{lanes: 1 + i, laneBytes: 64<<(3*i) + rng.IntN(64)}
			rows, counts, err := load(t, texts, headers+" & columns: id,a,b=id+1 & where: id%5>0 & max_filter_ratio: 0.2", iotest.HalfReader(strings.NewReader(body)), b)
			if i == 0 {
				first = counts
			}
			if err != nil || !slices.Equal(rows, want) || counts != first || counts.Filtered != 214 ||
				strings.Count(counts.ErrorLog, "\n") != 100 || !strings.Contains(counts.ErrorLog, " 697, column `id`") {
				t.Fatalf("%s, %v: %d rows of %d, %.300v, %v", headers, b, len(rows), len(want), counts, err)
			}
		}
	}
}

type refusing struct{ io.Reader }

func (refusing) Admit() error { return io.ErrNoProgress }

func TestSmallBodyOfManyChunksMustBeAdmitted(t *testing.T) {
	body := compressed(strings.Repeat("1\ta\n", 10000))["Content-Encoding: zstd"]
	for b, want := range map[budget]error{budgets[0]: nil, budgets[1]: io.ErrNoProgress} {
		if _, _, err := load(t, short, "compress_type: zstd", refusing{strings.NewReader(body)}, b); !errors.Is(err, want) {
			t.Errorf("%v: got %v, want %v", b, err, want)
		}
	}
}

// parquetWith returns a file of integers whose metadata has an Arrow stream for its schema.
func parquetWith(stream, rows string) string {
	var body bytes.Buffer
	stored := arrow.NewSchema([]arrow.Field{field("t", arrow.PrimitiveTypes.Int64)}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, stored, strings.NewReader(rows))
	w := must(pqarrow.NewFileWriter(stored, &body, nil, pqarrow.DefaultWriterProps()))
	must(w, errors.Join(w.Write(must(batch, err)), w.AppendKeyValueMetadata("ARROW:schema", base64.StdEncoding.EncodeToString([]byte(stream))), w.Close()))
	return body.String()
}

func emptyStream(t arrow.DataType) string {
	var out bytes.Buffer
	return must(&out, ipc.NewWriter(&out, ipc.WithSchema(arrow.NewSchema([]arrow.Field{field("t", t)}, nil))).Close()).String()
}

// Parquet has no durations: pyarrow writes integers, and their type in the metadata.
func TestParquetDurations(t *testing.T) {
	loads(t, schemaOf(column("t", types.TimeOf(1))), "format: parquet",
		parquetWith(emptyStream(arrow.FixedWidthTypes.Duration_ms), `[{"t":172803000},{"t":-1500}]`), "48:00:03.0", "-00:00:01.5")
}

// Unchecked, some of these counts make the library ask for more memory than there is, which ends the process.
func TestDamagedArrowMetadata(t *testing.T) {
	schema := schemaOf(column("t", varchar(99)))
	damage := func(headers, whole string, wrap func(string) string) {
		refused := 0
		for at := 0; at+4 <= len(whole); at += 4 {
			body := wrap(whole[:at] + "\xf0\xff\xff\x7f" + whole[at+4:])
			if _, _, err := load(t, schema, headers, strings.NewReader(body), budgets[0]); err != nil && strings.Contains(err.Error(), "metadata is damaged") {
				refused++
			}
		}
		if refused == 0 {
			t.Errorf("%s: no damage was found", headers)
		}
	}
	damage("format: parquet", emptyStream(arrow.PrimitiveTypes.Int64), func(stream string) string { return parquetWith(stream, `[{"t":1}]`) })

	views := arrow.NewSchema([]arrow.Field{field("t", arrow.ListOf(arrow.BinaryTypes.StringView))}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, views, strings.NewReader(`[{"t":["too long to be inline"]}]`))
	var stream, file bytes.Buffer
	s, f := ipc.NewWriter(&stream, ipc.WithSchema(views)), must(ipc.NewFileWriter(&file, ipc.WithSchema(views)))
	must(s, errors.Join(err, s.Write(batch), s.Close(), f.Write(batch), f.Close()))
	for _, body := range []string{stream.String(), file.String()} {
		loads(t, schema, "format: arrow", body, `[["too long to be inline"]]`)
		damage("format: arrow", body, strings.Clone)
	}
}
