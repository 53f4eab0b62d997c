package bind

import (
	"slices"
	"strings"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/optimize/scalar"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

var insertKinds = [...]plan.WriteKind{
	ast.InsertInto: plan.Insert, ast.InsertIgnore: plan.InsertIgnore, ast.ReplaceInto: plan.Replace, ast.InsertOverwrite: plan.Overwrite,
}

// Write binds an *ast.Insert, an *ast.Update or an *ast.Delete, and returns the table that it changes.
func Write(scope Scope, statement ast.Statement) (table *Table, w plan.Write, err error) {
	b := &binder{scope: scope}
	switch s := statement.(type) {
	case *ast.Insert:
		table = b.insert(s, &w)
	case *ast.Update:
		table = b.update(s, &w)
	case *ast.Delete:
		table = b.delete(s, &w)
	}
	if w.Rows, err = b.result(w.Rows); err != nil {
		return nil, plan.Write{}, err
	}
	return table, w, nil
}

func (b *binder) insert(s *ast.Insert, w *plan.Write) *Table {
	table := b.table(s.Table)
	switch {
	case table == nil:
		return nil
	case table.View != nil:
		b.failf(sqlerr.NotInsertable, "'%s.%s' is a view, and only a table takes an INSERT", table.Database, table.Name)
		return nil
	case table.ID == 0:
		b.failf(sqlerr.DatabaseDenied, "Table '%s.%s' is read-only", table.Database, table.Name)
		return nil
	}
	w.Kind, w.Partitions = insertKinds[s.Mode], b.partitions(table, s.Partitions)
	if w.Kind == plan.Insert && table.Schema.Primary {
		w.Kind = plan.InsertNew
	}
	to := b.targetOf(&table.Schema, s.Columns)
	var selected []plan.Column
	if s.Query != nil {
		source := b.query(s.Query)
		selected, w.Rows = source.Output(), to.selected(source)
	} else {
		w.Rows = to.values(s.Rows, s.Columns == nil)
	}
	if b.err == nil {
		b.requireSequence(&table.Schema, s.Columns)
		w.Rows = b.computed(&table.Schema, w.Rows)
	}
	if b.err == nil && s.Upsert != nil {
		b.upsert(table, s, selected, w)
	}
	return table
}

// offered returns the columns that an INSERT fills, in the order of its values.
func offered(schema *types.Schema, names []string) (positions []int) {
	for _, name := range names {
		positions = append(positions, schema.Find(name))
	}
	for i, c := range schema.Columns {
		if names == nil && !c.Hidden {
			positions = append(positions, i)
		}
	}
	return positions
}

// requireSequence refuses rows that would lose to any other of their key, unnoticed.
func (b *binder) requireSequence(schema *types.Schema, names []string) {
	if schema.Sequence == 0 || slices.Contains(offered(schema, names), schema.Position(schema.Sequence)) {
		return
	}
	if c := schema.Column(schema.Sequence); c.Default == nil && c.Generated == "" && c.AutoIncrement == 0 {
		b.failf(sqlerr.NoDefault, "Field '%s' doesn't have a default value: it is the sequence column, so name it among the columns", c.Name)
	}
}

// leftToFill returns columns in which those that are filled in later are NULL by default.
func leftToFill(columns []types.Column) []types.Column {
	columns = slices.Clone(columns)
	for i := range columns {
		if c := &columns[i]; c.AutoIncrement > 0 || c.Generated != "" {
			c.Nullable, c.Default = true, nil
		}
	}
	return columns
}

// given returns e, which a statement gives to c.
func (b *binder) given(e *plan.Expr, c *types.Column) *plan.Expr {
	if c.Generated != "" {
		return b.failf(sqlerr.GeneratedValue, "The value specified for generated column '%s' is not allowed: give DEFAULT, or leave it out", c.Name)
	}
	return e
}

// computed returns new rows with their generated columns, and with NULL for an AUTO_INCREMENT of 0.
func (b *binder) computed(schema *types.Schema, rows plan.Node) plan.Node {
	given := refs(rows.Output())
	values := slices.Clone(given)
	for i, c := range schema.Columns {
		if c.AutoIncrement > 0 && !KeepsZero(b.scope) {
			zero := plan.Predicate(plan.OpEq, given[i], plan.Const(c.Type, types.IntValue(0)))
			values[i] = plan.Apply(plan.OpCase, c.Type, zero, null(c.Type), given[i])
		}
	}
	if b.generate(schema, values, func(int) bool { return true }); slices.Equal(values, given) {
		return rows
	}
	return b.tableRows(rows, schema, values)
}

// KeepsZero reports whether a session stores an AUTO_INCREMENT value of 0 as it is.
func KeepsZero(scope Scope) bool {
	modes, err := scope.Variable(&ast.Variable{Name: "sql_mode"})
	return err == nil && strings.Contains(modes.Value.Text, "NO_AUTO_VALUE_ON_ZERO")
}

func (b *binder) tableRows(input plan.Node, schema *types.Schema, values []*plan.Expr) *plan.Project {
	p := &plan.Project{Input: input}
	for i, e := range values {
		b.addOutput(p, schema.Columns[i].Name, e)
	}
	return p
}

// generate computes, in place, each generated column of a row that is stale or reads one that is.
func (b *binder) generate(schema *types.Schema, values []*plan.Expr, stale func(column int) bool) {
	if !slices.ContainsFunc(schema.Columns, func(c types.Column) bool { return c.Generated != "" }) {
		return
	}
	row, formulas, err := Generated(schema)
	if err != nil {
		b.fail(err)
		return
	}
	inputs := scalar.Bind(row, values)
	for i, c := range schema.Columns {
		if c.Generated == "" {
			continue
		}
		affected := stale(i)
		formulas[i].EachColumn(func(id plan.ColumnID) { affected = affected || stale(plan.Position(row, id)) })
		if affected {
			values[i] = b.substitute(formulas[i], inputs)
		}
	}
}

// substitute returns e with values in place of columns.
func (b *binder) substitute(e *plan.Expr, values scalar.Bindings) *plan.Expr {
	e.EachColumn(func(id plan.ColumnID) {
		if value := values[id]; value != nil {
			b.repeat(value)
		}
	})
	if b.err != nil {
		return null(e.Type)
	}
	return values.Apply(e)
}

func (b *binder) defaultFor(c types.Column) *plan.Expr {
	if v, ok := convert.DefaultOf(c, b.scope.Now()); ok {
		return plan.Const(c.Type, v)
	}
	return b.failf(sqlerr.NoDefault, "Field '%s' doesn't have a default value", c.Name)
}
