package sql

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/optimize"
	"github.com/cistern-db/cistern/sql/optimize/estimate"
	"github.com/cistern-db/cistern/sql/parse"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/source"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/tests/script"
)

const null = script.Null

// A mode is how an engine runs a query.
type mode struct {
	name        string
	options     exec.Options
	unoptimised bool
	stats       estimate.Tables
}

// engine is a session over tables in memory, for tests that look at plans, memory or reads.
// Each INSERT makes one morsel, whose columns take any layout that storage may give them.
type engine struct {
	tables  []*bind.Table
	morsels [][]*morsel
	random  *rand.Rand
	reads   atomic.Int64 // column chunks
}

type morsel struct {
	columns []*vector.Vector
	stats   []types.Stats
	rows    int
	owner   int // chooses its node
	place   int
	reads   *atomic.Int64
}

func (e *engine) exec(t *testing.T, text string) {
	t.Helper()
	statement, _, err := parse.Statement(text)
	check(t, err)
	if create, ok := statement.(*ast.CreateTable); ok {
		schema, err := bind.CreateTable(create)
		check(t, err)
		e.tables = append(e.tables, &bind.Table{ID: uint64(len(e.tables) + 1), Database: "d", Name: create.Table.Name, Schema: schema})
		e.morsels = append(e.morsels, nil)
		return
	}
	table, write, err := bind.Write(e, statement)
	check(t, err)
	var builders []*vector.Builder
	for _, c := range table.Schema.Columns {
		builders = append(builders, vector.NewBuilder(c.Type))
	}
	check(t, exec.Run(t.Context(), write.Rows, e, func(b *vector.Batch) error {
		for i, v := range b.Columns {
			builders[i].AppendAll(v)
		}
		return nil
	}))
	m := &morsel{rows: builders[0].Len()}
	for _, b := range builders {
		m.columns, m.stats = append(m.columns, e.encode(b.Vector())), append(m.stats, statsOf(b.Vector()))
	}
	e.morsels[table.ID-1] = append(e.morsels[table.ID-1], m)
}

func (e *engine) encode(v *vector.Vector) *vector.Vector {
	switch {
	case e.random.IntN(4) == 0:
		return v
	case v.Layout == vector.Int64:
		return vector.Pack(v.Type, vector.Slots[int64](v), v.Valid)
	case v.Layout == vector.Bytes:
		dict, codes, positions := vector.NewBuilder(v.Type), make([]int64, v.Len), map[string]int64{}
		for row := range codes {
			text := v.Text(row)
			if _, ok := positions[string(text)]; !ok {
				positions[string(text)] = int64(dict.Len())
				dict.AppendText(text)
			}
			codes[row] = positions[string(text)]
		}
		coded := vector.Pack(v.Type, codes, v.Valid)
		coded.Dict = dict.Vector()
		return coded
	default:
		return v
	}
}

func statsOf(v *vector.Vector) types.Stats {
	s := types.Stats{Min: types.NullValue(), Max: types.NullValue(), Rows: int64(v.Len)}
	for row := range v.Len {
		x := v.Value(row)
		if x.Null {
			s.Nulls++
			continue
		}
		if s.Min.Null || x.Compare(s.Min) < 0 {
			s.Min = x
		}
		if s.Max.Null || x.Compare(s.Max) > 0 {
			s.Max = x
		}
	}
	return s
}

func (e *engine) bind(text string) (plan.Node, error) {
	statement, _, err := parse.Statement(text)
	if err != nil {
		return nil, err
	}
	return bind.Query(e, statement.(*ast.Select))
}

// query returns the rows as text, and the type of each column.
func (e *engine) query(m mode, text string) (rows [][]string, columns []plan.Column, err error) {
	root, err := e.bind(text)
	if err != nil {
		return nil, nil, err
	}
	if m.unoptimised {
		root = optimize.Required(root)
	} else {
		root = optimize.Plan(root, m.stats)
	}
	err = m.options.Run(context.Background(), root, e, asText(&rows))
	return rows, root.Output(), err
}

// asText returns an emit that appends to rows.
func asText(rows *[][]string) func(*vector.Batch) error {
	return func(b *vector.Batch) error {
		for row := range b.Len {
			cells := slices.Repeat([]string{null}, len(b.Columns))
			for i, v := range b.Columns {
				if !v.IsNull(row) {
					cells[i] = string(convert.AppendText(nil, v, row))
				}
			}
			*rows = append(*rows, cells)
		}
		return nil
	}
}

func (*engine) Database() string                           { return "d" }
func (*engine) Now() time.Time                             { return time.Now().UTC() }
func (*engine) Function(string) (*plan.Expr, bool, error)  { return nil, false, nil }
func (*engine) Variable(*ast.Variable) (*plan.Expr, error) { return nil, errors.New("no variables") }

func (e *engine) Table(_, name string) (*bind.Table, error) {
	return e.tables[slices.IndexFunc(e.tables, func(t *bind.Table) bool { return t.Name == name })], nil
}

func (e *engine) Scan(_ context.Context, req source.Request) (source.Scan, error) {
	var kept scan
	for place, whole := range e.morsels[req.Table-1] {
		m := &morsel{rows: whole.rows, owner: whole.owner, place: place, reads: &e.reads}
		for _, id := range req.Columns {
			i := slices.IndexFunc(e.tables[req.Table-1].Schema.Columns, func(c types.Column) bool { return c.ID == id })
			m.columns, m.stats = append(m.columns, whole.columns[i]), append(m.stats, whole.stats[i])
		}
		if req.Keep == nil || req.Keep(m.stats) {
			kept = append(kept, m)
		}
	}
	return kept, nil
}

type scan []*morsel

func (s scan) Morsels() int                                         { return len(s) }
func (s scan) Open(_ context.Context, i int) (source.Morsel, error) { return s[i], nil }

func (m *morsel) Rows() int { return m.rows }

func (*morsel) Live() vector.Bitmap { return nil }
func (m *morsel) Column(_ context.Context, i int) (*vector.Vector, error) {
	m.reads.Add(1)
	return m.columns[i], nil
}
