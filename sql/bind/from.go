package bind

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/parse"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// relation is a bound FROM clause: its plan, and the names that it brings into sight.
type relation struct {
	node   plan.Node
	fields []field
	tables []ast.TableName
	joins  int
	owner  *block           // set while one of its subqueries is being bound
	byName map[string][]int // into fields, by nameKey; made when first needed
}

// field is a column with the table that it may be qualified by.
type field struct {
	plan.Column
	table ast.TableName
	// merged means that USING has made one column of this and another, so only its table can name it.
	merged bool
	hidden bool    // from * and NATURAL JOIN
	origin *origin // set in the fields that addressable adds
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
	if t.Name == "" {
		return !f.merged
	}
	return t.Name == f.table.Name && (t.Database == "" || t.Database == f.table.Database)
}

func (r *relation) matches(c *ast.Column) (columns []plan.Column) {
	if r.byName == nil {
		r.byName = make(map[string][]int, len(r.fields))
		for i, f := range r.fields {
			key := nameKey(f.Name)
			r.byName[key] = append(r.byName[key], i)
		}
	}
	for _, i := range r.byName[nameKey(c.Name)] {
		if r.fields[i].belongsTo(c.Table) {
			columns = append(columns, r.fields[i].Column)
		}
	}
	return columns
}

// find returns the column of r that c names, or nil.
func (b *binder) find(r *relation, c *ast.Column, in clause) *plan.Expr {
	switch columns := r.matches(c); len(columns) {
	case 0:
		return nil
	case 1:
		return columns[0].Ref()
	default:
		return b.failf(sqlerr.AmbiguousColumn, "Column '%s' in %s is ambiguous", c.Name, in)
	}
}

// noTable is what a query without FROM reads: one row of no columns.
func noTable() *relation { return &relation{node: &plan.Values{Rows: [][]*plan.Expr{{}}}} }

func (b *binder) relationOf(node plan.Node, columns []plan.Column, table ast.TableName) *relation {
	r, taken := &relation{node: node}, make(map[string]bool, len(columns))
	if table.Name != "" {
		r.tables = []ast.TableName{table}
	}
	for _, c := range columns {
		key := nameKey(c.Name)
		if taken[key] && table.Name != "" {
			b.fail(duplicateColumn(c.Name))
		}
		taken[key], r.fields = true, append(r.fields, field{Column: c, table: table})
	}
	return r
}

func aliased(name ast.TableName, alias string) ast.TableName {
	name.Name = cmp.Or(alias, name.Name)
	return name
}

func (b *binder) countTable() {
	if b.tables++; b.tables > MaxTables {
		b.failf(sqlerr.TooManyTables, "Too many tables: the limit is %d", MaxTables)
	}
}

func duplicateColumn(name string) error {
	return sqlerr.New(sqlerr.DuplicateColumn, "Duplicate column name '%s'", name)
}

func (b *binder) from(r ast.Relation) *relation {
	switch r := r.(type) {
	case *ast.Table:
		if b.countTable(); b.err != nil {
			break
		}
		if common := b.readCommon(r); common != nil {
			if r.AsOf != nil || r.Partitions != nil {
				b.failf(sqlerr.WrongObject, "'%s' is a CTE, which has neither versions nor partitions", r.Name)
			}
			return common
		}
		if t := b.readable(r.TableName); t != nil {
			return b.sliced(t, r)
		}
	case *ast.Changes:
		return b.changes(r)
	case *ast.Derived:
		return b.derived(r)
	case *ast.Join:
		return b.join(r)
	}
	return noTable()
}

// table returns nil if it fails.
func (b *binder) table(name ast.TableName) *Table {
	if name.Database == "" {
		name.Database = cmp.Or(b.database, b.scope.Database())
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

// read reads a view or a system table.
func (b *binder) read(t *Table, alias string) *relation {
	name := aliased(ast.TableName{Database: t.Database, Name: t.Name}, alias)
	if t.View != nil {
		return b.view(t, name)
	}
	columns := make([]plan.Column, len(t.Schema.Columns))
	for i, c := range t.Schema.Columns {
		columns[i] = b.newColumn(c.Name, c.Type)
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
	outer := b.outer
	if d.Lateral {
		b.outer, b.lateralUses = slices.Concat(outer, b.lateral), b.lateralUses+1
	}
	node := b.query(d.Query)
	b.outer = outer
	return b.relationOf(node, b.renamed(node, d), ast.TableName{Name: d.Alias})
}

// renamed returns node's columns under the names that d gives them.
func (b *binder) renamed(node plan.Node, d *ast.Derived) []plan.Column {
	columns := slices.Clone(node.Output())
	if d.Columns != nil && len(d.Columns) != len(columns) {
		b.failf(sqlerr.ColumnListCount, "Derived table '%s' has %d columns, but %d names", d.Alias, len(columns), len(d.Columns))
		return columns
	}
	for i, name := range d.Columns {
		columns[i].Name = name
	}
	return columns
}

// view binds a view's query where it sees nothing of the statement.
func (b *binder) view(t *Table, name ast.TableName) *relation {
	statement, _, err := parse.Statement(t.View.Text)
	query, ok := statement.(*ast.Select)
	switch {
	case b.views == MaxViewDepth:
		b.failf(sqlerr.TooDeep, "View '%s.%s' reads itself, or lies more than %d views deep", t.Database, t.Name, MaxViewDepth)
		return noTable()
	case !ok:
		b.failf(sqlerr.InvalidView, "View '%s.%s' is not a query: %v", t.Database, t.Name, err)
		return noTable()
	}
	outside := b.sight
	b.sight = sight{database: t.View.Database, through: t, views: b.views + 1}
	node := b.viewQuery(query)
	b.sight = outside
	columns := b.renamed(node, &ast.Derived{Alias: t.Name, Columns: t.View.Columns})
	if slices.Contains([]sqlerr.Code{sqlerr.UnknownTable, sqlerr.UnknownDatabase, sqlerr.UnknownColumn, sqlerr.ColumnListCount}, sqlerr.CodeOf(b.err)) {
		b.err = sqlerr.New(sqlerr.InvalidView, "View '%s.%s' no longer fits what it reads: %v", t.Database, t.Name, b.err)
	}
	return b.relationOf(node, columns, name)
}
