package csv

import (
	"bytes"
	stdcsv "encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

var dialects = []Dialect{
	{Separator: ",", Delimiter: "\n", Enclose: '"'},
	{Separator: ",", Delimiter: "\n"},
	{Separator: ",", Delimiter: "\n", TrimQuotes: true},
	{Separator: ",", Delimiter: "\n", Enclose: '"', Escape: '\\'},
	{Separator: ",", Delimiter: "\n", Escape: '\\'},
	{Separator: "||", Delimiter: "\n", Enclose: '"'},
	{Separator: "|", Delimiter: "|\n", Enclose: '"', Escape: '\\'},
	{Separator: ",|,", Delimiter: "\r\n", Enclose: '"'},
	{Separator: "|,", Delimiter: ",,", Enclose: '"'},
	{Separator: "\x00", Delimiter: "|", Enclose: '"', TrimQuotes: true},
}

// row is a record with the line where it starts. A literal field is marked with a leading =.
type row struct {
	line   int64
	fields []string
}

type result struct {
	rows     []row
	flawed   int
	unclosed bool
}

// naive reads the package's grammar one token at a time.
func naive(d Dialect, text string, want int) (res result) {
	for rest := text; rest != ""; {
		r, start := row{line: 1 + int64(strings.Count(text[:len(text)-len(rest)], d.Delimiter))}, rest
		take := func(token string) (ok bool) {
			rest, ok = strings.CutPrefix(rest, token)
			return ok
		}
		escaped := func() string {
			for _, token := range []string{d.Delimiter, d.Separator, string(d.Enclose), string(d.Escape)} {
				if d.Escape != 0 && (token != "\x00" || token == d.Separator) && take(string(d.Escape)+token) {
					return token
				}
			}
			return ""
		}
		sound, raw := true, ""
		for last := false; !last; {
			value, after := "", ""
			enclosed := d.Enclose != 0 && take(string(d.Enclose))
			literal := enclosed
			for open := enclosed; open; {
				switch token := escaped(); {
				case token != "":
					value += token
				case rest == "":
					res.unclosed = true
					return res
				case take(string(d.Enclose) + string(d.Enclose)):
					value += string(d.Enclose)
				case take(string(d.Enclose)):
					open = false
				default:
					value, rest = value+rest[:1], rest[1:]
				}
			}
			for {
				raw = start[:len(start)-len(rest)]
				if last = rest == "" || take(d.Delimiter) || d.Delimiter == "\n" && (take("\r\n") || rest == "\r" && take("\r")); last || take(d.Separator) {
					break
				}
				if token := escaped(); token != "" {
					after, literal = after+token, true
				} else {
					after, rest = after+rest[:1], rest[1:]
				}
			}
			if !enclosed {
				value = after
				if d.TrimQuotes && len(value) > 1 && value[0] == '"' && value[len(value)-1] == '"' {
					value, literal = value[1:len(value)-1], true
				}
			}
			if sound = sound && (!enclosed || after == ""); literal {
				value = "=" + value
			}
			r.fields = append(r.fields, value)
		}
		switch {
		case raw == "" || want > 1 && len(r.fields) == 1 && strings.TrimSpace(raw) == "":
		case sound && len(r.fields) == want:
			res.rows = append(res.rows, r)
		default:
			res.flawed += 1 + strings.Count(raw, d.Delimiter)
		}
	}
	return res
}

func read(t *testing.T, d Dialect, in io.Reader, fields, chunkBytes int) (res result) {
	t.Helper()
	r := NewReader(in, &d)
	var s Splitter
	var chunk Chunk
	for {
		var err error
		if chunk, err = r.Next(chunk.Text, func(bytes, _ int) int { return chunkBytes - bytes }); err != nil {
			if res.unclosed = strings.Contains(err.Error(), "never closed"); !res.unclosed && !errors.Is(err, io.EOF) {
				t.Fatal(err)
			}
			return res
		}
		original := bytes.Clone(chunk.Text)
		for s.Reset(&d, chunk.Text, fields); s.Next(); res.flawed += s.Flawed {
			for i := range s.Rows {
				out := row{line: chunk.Line + int64(d.Lines(original[:s.Offsets[i]]))}
				for f := range fields {
					value := string(s.Column(f)[i].In(chunk.Text))
					if s.Literal(f, i) {
						value = "=" + value
					}
					out.fields = append(out.fields, value)
				}
				res.rows = append(res.rows, out)
			}
		}
		if len(d.Delimiter) == 1 && d.Lines(chunk.Text) != d.Lines(original) {
			t.Fatalf("decoding changed the lines of %q to %q", original, chunk.Text)
		}
	}
}

func compare(t *testing.T, d Dialect, text string, fields, chunkBytes int) {
	t.Helper()
	got, want := read(t, d, iotest.HalfReader(strings.NewReader(text)), fields, chunkBytes), naive(d, text, fields)
	// Where a delimiter can overlap itself or the separator, physical lines have no one count.
	overlaps := d.Delimiter == ",,"
	same := slices.EqualFunc(got.rows, want.rows, func(a, b row) bool { return (overlaps || a.line == b.line) && slices.Equal(a.fields, b.fields) })
	if !same || got.flawed != want.flawed || got.unclosed != want.unclosed {
		t.Fatalf("%#v, %d fields, chunks of %d: %q\n got %#v\nwant %#v", d, fields, chunkBytes, text, got, want)
	}
}

func TestAgainstNaiveSplitter(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	defer func(was bool) { vectorized = was }(vectorized)
	for i := range 12_000 {
		vectorized = i%2 == 0
		d := dialects[rng.IntN(len(dialects))]
		tokens := []string{
			d.Separator, d.Separator, d.Delimiter, d.Delimiter, `"`, `"`, `""`, `"q"`, `\`, ",", "|", "\n", "\r", "\x00", " ", "a", "é",
			strings.Repeat("x", rng.IntN(80)),
		}
		var text strings.Builder
		if i%50 < 2 { // to cross the end of a window
			text.WriteString(strings.Repeat("y", windowBytes-rng.IntN(200)) + d.Delimiter)
		}
		for range rng.IntN(60) {
			text.WriteString(tokens[rng.IntN(len(tokens))])
		}
		compare(t, d, text.String(), 1+rng.IntN(3), 1+rng.IntN(1<<rng.IntN(17)))
	}
}

func TestReadsWhatEncodingCSVWrites(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for range 100 {
		fields, want := 2+rng.IntN(20), make([][]string, rng.IntN(400))
		for i := range want {
			want[i] = make([]string, fields)
			for range rng.IntN(3 * fields) {
				want[i][rng.IntN(fields)] += []string{"a", "12345678", `"`, ",", "\n", "\r\n", " ", "日"}[rng.IntN(8)]
			}
		}
		var text bytes.Buffer
		if err := stdcsv.NewWriter(&text).WriteAll(want); err != nil {
			t.Fatal(err)
		}
		got := read(t, dialects[0], &text, fields, 1<<rng.IntN(18))
		if !slices.EqualFunc(got.rows, want, func(r row, w []string) bool {
			return slices.EqualFunc(r.fields, w, func(a, b string) bool { return strings.TrimPrefix(a, "=") == b })
		}) {
			t.Fatalf("got %v\nwant %q", got, want)
		}
	}
}

func TestRecordLimit(t *testing.T) {
	const limit = 10_000
	for _, c := range []struct{ line, want string }{
		{strings.Repeat("x", limit-1) + "\n", "EOF"},
		{strings.Repeat("x", limit) + "\n", "line 2 is longer than the limit"},
		{`"` + strings.Repeat("x\n", 100*limit), "line 2: a quote (\") is not closed within"},
	} {
		r := NewReader(strings.NewReader("a\n"+c.line+"b\n"), &dialects[0])
		r.maxRecord = limit
		var err error
		for err == nil {
			_, err = r.Next(nil, func(bytes, _ int) int { return 100 - bytes })
		}
		if !strings.Contains(fmt.Sprint(err), c.want) || r.Bytes() > 2*limit {
			t.Errorf("got %v after %d bytes, want %s", err, r.Bytes(), c.want)
		}
	}
}

func FuzzSplit(f *testing.F) {
	for i := range dialects {
		f.Add("1,\"a\"\"\n\",x\r\n2||\\\",|\n", uint8(i), uint8(2), uint8(3))
	}
	f.Fuzz(func(t *testing.T, text string, dialect, fields, chunkBytes uint8) {
		// The first line keeps the text from starting like a file of another kind.
		d := dialects[int(dialect)%len(dialects)]
		compare(t, d, d.Delimiter+text, 1+int(fields%4), 1+int(chunkBytes))
	})
}
