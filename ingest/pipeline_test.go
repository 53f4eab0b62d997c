package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/table"
)

type writerFunc func(ctx context.Context, seq int, columns []*vector.Vector) error

func (f writerFunc) WriteRows(ctx context.Context, seq int, rows *table.Rows) error {
	return f(ctx, seq, rows.Columns)
}

var discard = writerFunc(func(context.Context, int, []*vector.Vector) error { return nil })

// endless repeats a text.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func repeated(text string, times int) io.Reader {
	return io.LimitReader(&endless{text: text}, int64(len(text)*times))
}

func TestRowsAndFirstErrorDoNotDependOnChunks(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 60 {
		var body strings.Builder
		var want []string
		line, firstBad, bad := 1, 0, 0
		for i := range 3000 {
			text, row := fmt.Sprintf("%d,\"a\"\"\n%d\",\\N\n", i, i), fmt.Sprintf("%d [a\"\n%d] NULL", i, i)
			if i%3 == 0 {
				text, row = fmt.Sprintf("%d,é\",\"\\N\"\r\n", i), fmt.Sprintf(`%d [é"] [\N]`, i)
			}
			if rng.IntN(300) == 0 || i == 2999 {
				text = []string{"x,a,\\N\n", "1,\"a\"\n", "1,a,\xff\n", "1,\"a\",\"b\"c\n"}[rng.IntN(4)]
				if bad++; bad == 1 {
					firstBad = line
				}
			} else {
				want = append(want, row)
			}
			body.WriteString(text)
			line += strings.Count(text, "\n")
		}
		b := budget{lanes: 1 + rng.IntN(8), laneBytes: 64 << rng.IntN(13)}
		rows, counts, err := load(t, texts, comma+" & max_filter_ratio: 0.1", iotest.HalfReader(strings.NewReader(body.String())), b)
		if err != nil || !slices.Equal(rows, want) || counts.Total != 3000 || counts.Filtered != int64(bad) ||
			!strings.HasPrefix(counts.FirstError, fmt.Sprintf("line %d,", firstBad)) {
			t.Fatalf("%v: %d rows, %+v, %v; want %d bad rows from line %d", b, len(rows), counts, err, bad, firstBad)
		}
		if _, _, err = load(t, texts, comma, strings.NewReader(body.String()), b); err == nil || !strings.HasSuffix(err.Error(), counts.FirstError) {
			t.Fatalf("%v: got %v, want %s", b, err, counts.FirstError)
		}
	}
}

func TestFailuresStopAnEndlessBody(t *testing.T) {
	b := budget{lanes: 4, laneBytes: 1000}
	// As a table does, this keeps later groups waiting for one that never comes.
	waiting := writerFunc(func(ctx context.Context, _ int, _ []*vector.Vector) error {
		<-ctx.Done()
		return ctx.Err()
	})
	_, err := run(t.Context(), io.MultiReader(strings.NewReader("x\ta\n"), &endless{text: "1\ta\n"}), Options{}, short, waiting, b)
	if err == nil || !strings.Contains(err.Error(), "too many filtered rows: line 1,") {
		t.Errorf("bad row: got %v", err)
	}

	full := errors.New("the store is full")
	failing := writerFunc(func(ctx context.Context, seq int, columns []*vector.Vector) error {
		if seq == 2 {
			return full
		}
		return waiting(ctx, seq, columns)
	})
	if _, err = run(t.Context(), &endless{text: "1\ta\n"}, Options{}, short, failing, b); !errors.Is(err, full) {
		t.Errorf("failed write: got %v", err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancelling := writerFunc(func(context.Context, int, []*vector.Vector) error {
		cancel()
		return nil
	})
	if _, err = run(ctx, &endless{text: "1\ta\n"}, Options{}, short, cancelling, b); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}

	if _, err = Run(t.Context(), &endless{text: strings.Repeat("x", 1000)}, Options{}, short, discard); err == nil || !strings.Contains(err.Error(), "limit of 32 MiB") {
		t.Errorf("endless line: got %v", err)
	}
}

func TestBodyThatIsCutShortFails(t *testing.T) {
	for _, cause := range []error{io.ErrUnexpectedEOF, fmt.Errorf("connection: %w", io.EOF)} {
		for _, b := range budgets {
			for _, headers := range []string{"", "skip_lines: 5"} {
				_, counts, err := load(t, short, headers, io.MultiReader(strings.NewReader("1\ta\n2\tb\n"), iotest.ErrReader(cause)), b)
				if !errors.Is(err, cause) || counts.Loaded != 0 {
					t.Errorf("%v: got %+v, %v; want %v", b, counts, err, cause)
				}
			}
		}
	}
}

func TestShortLinesFillRowGroups(t *testing.T) {
	_, err := Run(t.Context(), repeated(strings.Repeat("1\n", 1000), 400), Options{}, schemaOf(id), writerFunc(
		func(_ context.Context, seq int, columns []*vector.Vector) error {
			if rows := columns[0].Len; rows > table.GroupRows || seq < 3 && rows < 100_000 {
				return fmt.Errorf("group %d has %d rows", seq, rows)
			}
			return nil
		}))
	if err != nil {
		t.Error(err)
	}
}

func TestMemoryIsBounded(t *testing.T) {
	wide := func(n int, typ types.Type) *types.Schema {
		return schemaOf(slices.Repeat([]types.Column{column("c", typ)}, n)...)
	}
	// Each column in turn takes all of a chunk's text.
	var turns strings.Builder
	for i := range 64 {
		turns.WriteString(strings.Repeat(strings.Repeat("\t", i)+strings.Repeat("x", 4000)+strings.Repeat("\t", 63-i)+"\n", 100))
	}
	// With one lane, nothing else allocates while the heap is measured.
	b := budget{lanes: 1, laneBytes: 1 << 20}
	for name, c := range map[string]struct {
		schema *types.Schema
		body   io.Reader
	}{
		"empty fields": {wide(1000, types.DecimalOf(38, 0)), repeated(strings.Repeat("\t", 999)+"\n", 2000)},
		"blank lines":  {wide(1000, types.Of(types.Int)), repeated(strings.Repeat("\n", 1000), 1000)},
		"long lines":   {wide(1, types.Of(types.String)), repeated(strings.Repeat("x", 1<<20)+"\n", 30)},
		"turns":        {wide(64, types.Of(types.String)), strings.NewReader(turns.String())},
	} {
		live := func() int64 {
			var m runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&m)
			return int64(m.HeapAlloc)
		}
		before := live()
		_, err := run(t.Context(), c.body, Options{EmptyIsNull: true}, c.schema, writerFunc(func(_ context.Context, seq int, _ []*vector.Vector) error {
			if seq%4 == 0 {
				if held := live() - before; held > 5<<20 {
					return fmt.Errorf("%d bytes are held", held)
				}
			}
			return nil
		}), b)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestSmallLoadAllocatesLittle(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	counts, err := Run(t.Context(), strings.NewReader("1\ta\tb\n2\tc\td\n"), Options{}, texts, discard)
	runtime.ReadMemStats(&after)
	if n := after.TotalAlloc - before.TotalAlloc; err != nil || counts.Loaded != 2 || n > 32<<10 {
		t.Errorf("%+v, %v, and %d bytes allocated", counts, err, n)
	}
}

func TestPanicFailsOnlyTheLoad(t *testing.T) {
	broken := writerFunc(func(context.Context, int, []*vector.Vector) error { panic("a bug") })
	_, err := Run(t.Context(), strings.NewReader("1\ta\n"), Options{}, short, broken)
	if err == nil || !strings.Contains(err.Error(), "internal error: a bug") {
		t.Errorf("got %v", err)
	}
}
