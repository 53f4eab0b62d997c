package bind

import (
	"slices"
	"time"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/function"
	"github.com/cistern-db/cistern/sql/parse"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// Generated returns what each column of a table is to hold, computed from a row of
// them all. That is the column itself unless it is generated. No expression reads a
// generated column, and one that comes to a value which its column cannot hold fails.
func Generated(schema *types.Schema) (row []plan.Column, values []*plan.Expr, err error) {
	g := newGenerator(schema, time.Unix(0, 0).UTC())
	for i, c := range schema.Columns {
		if g.values = append(g.values, g.row[i].Ref()); c.Generated != "" {
			g.values[i] = assign(g.expanded(g.formula(i)), &c)
		}
	}
	return g.row, g.values, g.err
}

// generator binds the formulas of a table. A column's ColumnID is its position plus one.
type generator struct {
	*binder
	schema *types.Schema
	row    []plan.Column
	from   *relation
	values []*plan.Expr
}

func newGenerator(schema *types.Schema, now time.Time) *generator {
	g := &generator{binder: &binder{scope: noSession{now}}, schema: schema}
	for _, c := range schema.Columns {
		g.row = append(g.row, g.newColumn(c.Name, c.Type))
	}
	g.from = g.relationOf(&plan.Values{Columns: g.row}, g.row, ast.TableName{})
	return g
}

func (g *generator) formula(column int) *plan.Expr {
	e, err := parse.Generated(g.schema.Columns[column].Generated)
	if err != nil {
		return g.fail(err)
	}
	q := g.blockOver(g.from)
	q.clause = "generated column function"
	bound := q.expr(e)
	if len(q.subqueries) > 0 { // RAND, UUID or SLEEP
		return g.fail(errSessionValue)
	}
	return bound
}

// expanded writes out the generated columns that e reads.
func (g *generator) expanded(e *plan.Expr) *plan.Expr {
	if at := int(e.Column) - 1; e.Op == plan.OpColumn && at < len(g.values) {
		return g.repeat(g.values[at])
	}
	args := slices.Clone(e.Args)
	for i := range args {
		args[i] = g.expanded(args[i])
	}
	return e.WithArgs(args)
}

// checkGenerated makes sure that every writer, at any time and in any zone, computes the same.
func checkGenerated(schema *types.Schema) error {
	here := newGenerator(schema, time.Unix(0, 0).UTC())
	there := newGenerator(schema, time.Unix(1e9, 0).In(time.FixedZone("+01:00", 3600)))
	for i, c := range schema.Columns {
		if c.Generated == "" {
			continue
		}
		e := here.formula(i)
		zoned := c.Type.Zoned
		e.EachColumn(func(id plan.ColumnID) {
			read := schema.Columns[id-1]
			switch zoned = zoned || read.Type.Zoned; {
			case read.Generated != "" && int(id) > i:
				here.failf(sqlerr.GeneratedOrder, "Generated column can refer only to generated columns defined prior to it.")
			case read.AutoIncrement > 0 || read.Touched:
				here.failf(sqlerr.GeneratedNumbered, "Generated column '%s' cannot refer to an AUTO_INCREMENT or ON UPDATE column.", c.Name)
			}
		})
		if zoned || !computeAlike(e, there.formula(i)) {
			here.failf(sqlerr.GeneratedFunction, "Expression of generated column '%s' depends on the clock or on the session's time zone", c.Name)
		}
	}
	if here.err != nil {
		return here.err
	}
	_, _, err := Generated(schema)
	return err
}

// generatedReads returns, by the id of each generated column, those of the columns that its text names.
func generatedReads(schema *types.Schema) map[int32][]int32 {
	g, reads := newGenerator(schema, time.Unix(0, 0).UTC()), map[int32][]int32{}
	for i, c := range schema.Columns {
		if c.Generated != "" {
			g.formula(i).EachColumn(func(id plan.ColumnID) { reads[c.ID] = append(reads[c.ID], schema.Columns[id-1].ID) })
		}
	}
	return reads
}

// computeAlike is Equal but for the zone of casts, which only text with an offset feels.
func computeAlike(e, f *plan.Expr) bool {
	return e.Op == f.Op && e.Name == f.Name && (e.Value == f.Value || e.Op == plan.OpCast) && slices.EqualFunc(e.Args, f.Args, computeAlike)
}

// noSession is the Scope of a generated column.
type noSession struct{ now time.Time }

var errSessionValue = sqlerr.New(sqlerr.GeneratedFunction, "The expression of a generated column may depend on nothing but its row")

func (noSession) Database() string                           { return "" }
func (s noSession) Now() time.Time                           { return s.now }
func (noSession) Table(_, _ string) (*Table, error)          { return nil, errSessionValue }
func (noSession) Variable(*ast.Variable) (*plan.Expr, error) { return nil, errSessionValue }

func (noSession) Function(name string) (*plan.Expr, bool, error) {
	if _, _, err := function.Resolve(name, nil); err != nil {
		return nil, false, errSessionValue
	}
	return nil, false, nil
}
