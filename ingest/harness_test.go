package ingest

import (
	"context"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/table"
)

func column(name string, t types.Type) types.Column {
	return types.Column{Name: name, Type: t, Nullable: true}
}

func varchar(n uint32) types.Type { return types.Type{Kind: types.Varchar, Length: n} }

func schemaOf(columns ...types.Column) *types.Schema {
	for i := range columns {
		columns[i].ID = int32(i + 1)
	}
	return &types.Schema{Columns: columns}
}

var (
	id    = column("id", types.Of(types.Int))
	texts = schemaOf(id, column("a", varchar(40)), column("b", varchar(40)))
	short = schemaOf(id, column("s", varchar(5)))
	typed = schemaOf(
		types.Column{Name: "id", Type: types.Of(types.Int)},
		types.Column{Name: "price", Type: types.DecimalOf(10, 2), Nullable: true, Default: &types.Default{Value: types.IntValue(1005)}},
		column("at", types.DateTimeOf(0)))
)

// groups is a Writer that spells each row, with text in brackets and _ for what is omitted. A row that deletes is - and its key.
type groups struct {
	mu   sync.Mutex
	rows map[int][]string
}

func (g *groups) WriteRows(_ context.Context, seq int, in *table.Rows) error {
	columns := in.Columns
	rows := make([]string, columns[0].Len)
	for i := range rows {
		var fields []string
		for c, v := range columns {
			field := convert.Format(v.Type, v.Value(i))
			if v.Type.Class() == types.Text && !v.IsNull(i) {
				field = "[" + field + "]"
			}
			if in.Omitted != nil && in.Omitted[c] != nil && in.Omitted[c].Has(i) {
				field = "_"
			}
			fields = append(fields, field)
		}
		if rows[i] = strings.Join(fields, " "); in.Deletes != nil && in.Deletes.Has(i) {
			rows[i] = "-" + fields[0]
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if _, twice := g.rows[seq]; twice {
		panic("group " + strconv.Itoa(seq) + " came twice")
	}
	g.rows[seq] = rows
	return nil
}

// options reads headers that are written as "name: value & name: value".
func options(headers string) (Options, error) {
	h := http.Header{}
	for line := range strings.SplitSeq(headers, " & ") {
		name, value, _ := strings.Cut(line, ": ")
		h.Add(name, value)
	}
	return ParseOptions(h)
}

func load(t *testing.T, schema *types.Schema, headers string, body io.Reader, b budget) (rows []string, _ Counts, _ error) {
	t.Helper()
	opts, err := options(headers)
	if err != nil {
		return nil, Counts{}, err
	}
	g := &groups{rows: map[int][]string{}}
	counts, err := run(t.Context(), body, opts, schema, g, b)
	for seq := range len(g.rows) {
		rows = append(rows, g.rows[seq]...)
	}
	return rows, counts, err
}

// budgets make one chunk of a small body, and many.
var budgets = []budget{budgetFor(2), {lanes: 4, laneBytes: 100}, {lanes: 2, laneBytes: 2}}

func loads(t *testing.T, schema *types.Schema, headers, body string, want ...string) {
	t.Helper()
	for _, b := range budgets {
		rows, counts, err := load(t, schema, headers, strings.NewReader(body), b)
		if err != nil || strings.Join(rows, "|") != strings.Join(want, "|") || counts.Loaded != int64(len(want)) || counts.Bytes != int64(len(body)) {
			t.Errorf("%v: got %q, %+v, %v; want %q", b, rows, counts, err, want)
			return
		}
	}
}

func fails(t *testing.T, schema *types.Schema, headers, body string, says ...string) {
	t.Helper()
	for _, b := range budgets {
		_, counts, err := load(t, schema, headers, strings.NewReader(body), b)
		for _, want := range says {
			if err == nil || !strings.Contains(err.Error(), want) || counts.Loaded != 0 {
				t.Errorf("%v: got %+v, %v; want an error that says %s", b, counts, err, want)
				return
			}
		}
	}
}
