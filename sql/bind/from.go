package bind

import (
	"strings"
	"unicode"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// relation is a bound FROM clause: its plan, and the names that it brings into sight.
type relation struct {
	node   plan.Node
	fields []field
	byName map[string]int // into fields, by nameKey
}

// field is a column with the table that it may be qualified by.
type field struct {
	plan.Column
	table ast.TableName
}

// nameKey is the same for all spellings of a column's name: those that
// strings.EqualFold, and so Schema.Find, takes for equal.
func nameKey(name string) string {
	return strings.Map(func(r rune) rune {
		least := r
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			least = min(least, other)
		}
		return least
	}, name)
}

func (f *field) belongsTo(t ast.TableName) bool {
	return t.Name == "" || t.Name == f.table.Name && (t.Database == "" || t.Database == f.table.Database)
}

// find returns the column that c names, or nil.
func (r *relation) find(c *ast.Column) *plan.Expr {
	if i, ok := r.byName[nameKey(c.Name)]; ok && r.fields[i].belongsTo(c.Table) {
		return r.fields[i].Ref()
	}
	return nil
}

// noTable is what a query without FROM reads: one row of no columns.
func noTable() *relation { return &relation{node: &plan.Values{Rows: [][]*plan.Expr{{}}}} }

func (b *binder) relationOf(node plan.Node, columns []plan.Column, table ast.TableName) *relation {
	r := &relation{node: node, byName: make(map[string]int, len(columns))}
	for i, c := range columns {
		key := nameKey(c.Name)
		if _, twice := r.byName[key]; twice {
			b.fail(duplicateColumn(c.Name))
		}
		r.byName[key] = i
		r.fields = append(r.fields, field{c, table})
	}
	return r
}

func duplicateColumn(name string) error {
	return sqlerr.New(sqlerr.DuplicateColumn, "Duplicate column name '%s'", name)
}

func (b *binder) from(r ast.Relation) *relation {
	switch r := r.(type) {
	case *ast.Table:
		if t := b.table(r.TableName); t != nil {
			return b.read(t, r.Alias)
		}
	case *ast.Derived:
		return b.derived(r)
	}
	return noTable()
}

// table returns nil if it fails.
func (b *binder) table(name ast.TableName) *Table {
	if name.Database == "" {
		name.Database = b.scope.Database()
	}
	if name.Database == "" {
		b.failf(sqlerr.NoDatabase, "No database selected")
		return nil
	}
	t, err := b.scope.Table(name.Database, name.Name)
	if err != nil {
		b.fail(err)
		return nil
	}
	return t
}

func (b *binder) read(t *Table, alias string) *relation {
	name := ast.TableName{Database: t.Database, Name: t.Name}
	if alias != "" {
		name.Name = alias
	}
	columns := make([]plan.Column, len(t.Schema.Columns))
	ids := make([]int32, len(columns))
	for i, c := range t.Schema.Columns {
		columns[i], ids[i] = b.newColumn(c.Name, c.Type), c.ID
	}
	if t.ID != 0 {
		return b.relationOf(&plan.Scan{Table: t.ID, Name: t.Database + "." + t.Name, Columns: columns, Fields: ids}, columns, name)
	}
	values := &plan.Values{Columns: columns, Rows: make([][]*plan.Expr, len(t.Rows))}
	for i, row := range t.Rows {
		for j, v := range row {
			values.Rows[i] = append(values.Rows[i], plan.Const(columns[j].Type, v))
		}
	}
	return b.relationOf(values, columns, name)
}

func (b *binder) derived(d *ast.Derived) *relation {
	node := b.query(d.Query)
	columns := append([]plan.Column(nil), node.Output()...)
	if d.Columns != nil && len(d.Columns) != len(columns) {
		b.failf(sqlerr.ColumnListCount, "Derived table '%s' has %d columns, but %d names", d.Alias, len(columns), len(d.Columns))
		return noTable()
	}
	for i, name := range d.Columns {
		columns[i].Name = name
	}
	return b.relationOf(node, columns, ast.TableName{Name: d.Alias})
}
