package segment

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/format"

	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/table/internal/sample"
)

const fullGroup = 128 << 10

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func write(columns []types.Column, groups ...[]*vector.Vector) File {
	b := NewBuilder(columns, 64<<20, nil)
	var e Encoder
	var g Group
	for _, vectors := range groups {
		check(e.Encode(&g, columns, vectors))
		b.Add(&g)
	}
	return must(b.Finish())
}

func footer(f File) (*Footer, error) { return ParseFooter(f.Data[int64(len(f.Data))-f.FooterSize:]) }

func read(f File, c *Chunk, t types.Type) (*vector.Vector, error) {
	return c.Decode(t, func(p []byte) error {
		copy(p, f.Data[c.Offset:])
		return nil
	})
}

// randomFile returns a file and its values, by group and then column.
func randomFile(seed uint64, columns []types.Column) (File, [][][]types.Value) {
	r := rand.New(rand.NewPCG(seed, 0))
	var want [][][]types.Value
	var groups [][]*vector.Vector
	for range 1 + r.IntN(3) {
		rows := 1 + r.IntN([]int{2, 10, 130, 3000}[r.IntN(4)])
		if seed%1000 == 0 && len(want) == 0 {
			rows = fullGroup / 4
		}
		var values [][]types.Value
		var vectors []*vector.Vector
		for i, c := range columns {
			values = append(values, sample.Values(r, c, rows))
			vectors = append(vectors, sample.Vector(r, c.Type, values[i]))
		}
		want, groups = append(want, values), append(groups, vectors)
	}
	return write(columns, groups...), want
}

func checkStats(s types.Stats, t types.Type, values []types.Value) error {
	nulls := 0
	for _, v := range values {
		switch {
		case v.Null:
			nulls++
		case !s.Min.Null && v.Compare(s.Min) < 0, !s.Max.Null && v.Compare(s.Max) > 0:
			return fmt.Errorf("%+v is outside %+v", v, s)
		}
	}
	if s.Rows != int64(len(values)) || s.Nulls != int64(nulls) || !utf8.ValidString(s.Min.Text) || !utf8.ValidString(s.Max.Text) {
		return fmt.Errorf("%+v describes %d rows with %d NULLs", s, len(values), nulls)
	}
	if t.Class() != types.Text && nulls < len(values) &&
		(s.Min.Null || s.Max.Null || !slices.Contains(values, s.Min) || !slices.Contains(values, s.Max)) {
		return fmt.Errorf("the bounds of %+v do not occur", s)
	}
	return nil
}

func checkVector(v *vector.Vector, t types.Type, want []types.Value) error {
	if v.Type != t || v.Len != len(want) || (v.Valid != nil) != slices.Contains(want, types.NullValue()) {
		return fmt.Errorf("%d rows of %s with validity %v", v.Len, v.Type, v.Valid != nil)
	}
	fits := true
	var words []int64
	for row, w := range want {
		if got := v.Value(row); got != w {
			return fmt.Errorf("row %d is %+v, want %+v", row, got, w)
		}
		fits, words = fits && w.Int.IsInt64(), append(words, w.Int.Int64())
		if v.Dict != nil && (v.Int(row) < 0 || v.Int(row) > v.Hi) {
			return fmt.Errorf("row %d has code %d", row, v.Int(row))
		}
	}
	if v.Dict != nil && (v.Lo != 0 || v.Hi != int64(v.Dict.Len-1) || v.Dict.Len <= 128 && (v.Layout != vector.Int8 || v.Base != 0)) {
		return fmt.Errorf("%d entries have layout %d, base %d and bounds %d, %d", v.Dict.Len, v.Layout, v.Base, v.Lo, v.Hi)
	}
	if p := vector.Pack(t, words, v.Valid); t.Class() == types.Exact && fits && (v.Layout != p.Layout || v.Lo != p.Lo || v.Hi != p.Hi) {
		return fmt.Errorf("layout %d from %d to %d, want %d from %d to %d", v.Layout, v.Lo, v.Hi, p.Layout, p.Lo, p.Hi)
	}
	return nil
}

func TestRoundTrip(t *testing.T) {
	columns := sample.Columns()
	for seed := range uint64(80) {
		file, want := randomFile(seed, columns)
		f := must(footer(file))
		if f.Groups() != len(want) {
			t.Fatalf("seed %d: %d groups, want %d", seed, f.Groups(), len(want))
		}
		var recorded map[int32]types.Stats // as a commit record would carry them
		if err := json.Unmarshal(must(json.Marshal(file.Stats)), &recorded); err != nil || len(recorded) != segmentColumns {
			t.Fatalf("seed %d: statistics of %d columns: %v", seed, len(recorded), err)
		}
		for i, c := range columns {
			var all []types.Value
			for g := range want {
				chunk := f.Chunk(g, f.Position(c.ID))
				v, err := read(file, chunk, c.Type)
				if err == nil {
					err = errors.Join(checkVector(v, c.Type, want[g][i]), checkStats(f.Stats(chunk, c.Type), c.Type, want[g][i]))
				}
				if err != nil {
					t.Fatalf("seed %d, group %d, %s, %s: %v", seed, g, c.Name, chunk.encoding, err)
				}
				all = append(all, want[g][i]...)
			}
			if s, ok := recorded[c.ID]; ok {
				if err := checkStats(s, c.Type, all); err != nil || len(s.Max.Text) > segmentBoundBytes+1 {
					t.Fatalf("seed %d, %s, %+v: %v", seed, c.Name, s, err)
				}
			}
		}
	}
}

func TestEncodingsSuitTheData(t *testing.T) {
	columns, vectors := sample.Orders(rand.New(rand.NewPCG(1, 0)), 50_000)
	f := must(footer(write(columns, vectors)))
	want := map[string]format.Encoding{
		"order": format.DeltaBinaryPacked, "price": format.DeltaBinaryPacked, "quantity": format.RLEDictionary,
		"flag": format.RLEDictionary, "instructions": format.RLEDictionary, "comment": format.DeltaLengthByteArray,
	}
	for i, c := range columns {
		if encoding, ok := want[c.Name]; ok && f.Chunk(0, i).encoding != encoding {
			t.Errorf("%s is %s, want %s", c.Name, f.Chunk(0, i).encoding, encoding)
		}
	}
}

func TestDictionarySizes(t *testing.T) {
	text := types.Of(types.String)
	for _, entries := range []int{1, 128, 129, 256, 257, maxTextEntries, maxTextEntries + 1} {
		b, want := vector.NewBuilder(text), make([]types.Value, fullGroup)
		for row := range want {
			want[row].Text = fmt.Sprint("entry ", row%entries)
			b.AppendValue(want[row])
		}
		file := write([]types.Column{{ID: 1, Name: "s", Type: text}}, []*vector.Vector{b.Vector()})
		v := must(read(file, must(footer(file)).Chunk(0, 0), text))
		if err := checkVector(v, text, want); err != nil || (v.Dict != nil) != (entries <= maxTextEntries) {
			t.Errorf("%d entries: dictionary %v: %v", entries, v.Dict != nil, err)
		}
	}
}

func TestOtherVersionIsRefused(t *testing.T) {
	columns, vectors := sample.Orders(rand.New(rand.NewPCG(1, 0)), 1)
	file := write(columns, vectors)
	tail := file.Data[len(file.Data)-int(file.FooterSize):]
	tail[bytes.Index(tail, []byte(versionKey))+len(versionKey)+2] = '2' // after a field's tag and length
	binary.LittleEndian.PutUint32(tail, crc32.ChecksumIEEE(tail[4:len(tail)-8]))
	if _, err := ParseFooter(tail); err == nil || !strings.Contains(err.Error(), "not version 1") {
		t.Error(err)
	}
}

func TestTextBounds(t *testing.T) {
	check := func(text string, limit int, lower string, upper types.Value) {
		t.Helper()
		if lo, hi := lowerBound([]byte(text), limit), upperBound([]byte(text), limit); string(lo) != lower || hi != upper {
			t.Errorf("%q lies from %q to %+v", text, lo, hi)
		}
	}
	check("", 3, "", types.Value{})
	check("abc", 3, "abc", types.Value{Text: "abc"})
	check("abcd", 3, "abc", types.Value{Text: "abd"})
	check("ab語", 4, "ab", types.Value{Text: "ac"})
	check("a\x7fz", 2, "a\x7f", types.Value{Text: "a\u0080"})
	check("a\ud7ffz", 4, "a\ud7ff", types.Value{Text: "b"})
	check("\U0010ffffz", 4, "\U0010ffff", types.NullValue())
	check("ab\xffc", 9, "ab", types.Value{Text: "ac"})
}

func TestRefusesWhatTheColumnCannotHold(t *testing.T) {
	check := func(typ types.Type, v types.Value, want sqlerr.Code) {
		t.Helper()
		err := new(Encoder).Encode(new(Group), []types.Column{{ID: 1, Name: "k", Type: typ}}, []*vector.Vector{vector.Constant(typ, v, 3)})
		if sqlerr.CodeOf(err) != want || !strings.Contains(err.Error(), "'k'") {
			t.Errorf("%s %+v: %v", typ, v, err)
		}
	}
	check(types.Of(types.Int), types.NullValue(), sqlerr.NullInNotNull)
	check(types.Of(types.Int), types.IntValue(1<<31), sqlerr.ColumnOutOfRange)
	check(types.DecimalOf(20, 0), types.Value{Int: types.Pow10(20)}, sqlerr.ColumnOutOfRange)
	check(types.Of(types.Float), types.Value{Float: 1e39}, sqlerr.ColumnOutOfRange)
	check(types.Of(types.Double), types.Value{Float: math.NaN()}, sqlerr.ColumnOutOfRange)
}

func TestDamageIsAnErrorOrHarmless(t *testing.T) {
	columns, vectors := sample.Orders(rand.New(rand.NewPCG(1, 0)), 100)
	file := write(columns, vectors)
	f := must(footer(file))
	for at := range file.Data {
		for _, flip := range []byte{0x01, 0x80, 0xff} {
			file.Data[at] ^= flip
			if _, err := footer(file); errors.Is(err, ErrDamaged) != (at >= len(file.Data)-int(file.FooterSize)) {
				t.Fatalf("byte %d: %v", at, err)
			}
			for i, c := range columns {
				if chunk := f.Chunk(0, i); int64(at) >= chunk.Offset && int64(at) < chunk.Offset+chunk.Size {
					v, err := read(file, chunk, c.Type)
					for row := 0; row < 100 && !errors.Is(err, ErrDamaged); row++ {
						if v.Value(row) != vectors[i].Value(row) {
							t.Fatalf("byte %d changes %s", at, c.Name)
						}
					}
				}
			}
			file.Data[at] ^= flip
		}
	}
	for size := range 20 {
		if _, err := ParseFooter(file.Data[len(file.Data)-size:]); !errors.Is(err, ErrDamaged) {
			t.Errorf("a footer of %d bytes: %v", size, err)
		}
	}
}

func BenchmarkEncode(b *testing.B) {
	columns, vectors := sample.Orders(rand.New(rand.NewPCG(1, 0)), fullGroup)
	var buffer []byte
	var e Encoder
	var g Group
	for b.Loop() {
		builder := NewBuilder(columns, 64<<20, buffer)
		check(e.Encode(&g, columns, vectors))
		builder.Add(&g)
		buffer = must(builder.Finish()).Data
	}
	b.ReportMetric(float64(len(buffer))/fullGroup, "B/row")
}

func BenchmarkDecode(b *testing.B) {
	columns, vectors := sample.Orders(rand.New(rand.NewPCG(1, 0)), fullGroup)
	file := write(columns, vectors)
	f := must(footer(file))
	for b.Loop() {
		for i, c := range columns {
			must(read(file, f.Chunk(0, i), c.Type))
		}
	}
}
