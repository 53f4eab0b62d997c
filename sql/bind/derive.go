package bind

import (
	"strings"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/collate"
	"github.com/cistern-db/cistern/sql/define"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// CreateTableAs binds CREATE TABLE ... AS SELECT. The rows are as Insert's.
func CreateTableAs(scope Scope, s *ast.CreateTable) (types.Schema, plan.Node, error) {
	b := &binder{scope: scope}
	source := b.query(s.Query)
	if b.err != nil {
		return types.Schema{}, nil, b.err
	}
	given := source.Output()
	if s.Columns != nil && len(s.Columns) != len(given) {
		return types.Schema{}, nil, sqlerr.New(sqlerr.ValueCount, "The table has %d names of columns, but its query has %d columns", len(s.Columns), len(given))
	}
	definition := *s
	definition.Columns = make([]ast.ColumnDef, len(given))
	for i, c := range given {
		if s.Columns != nil {
			c.Name = s.Columns[i].Name
		}
		definition.Columns[i] = ast.ColumnDef{Name: c.Name, Type: ColumnType(c.Type)}
		if takesCollation(c.Type) { // and not the table's default
			definition.Columns[i].Type.Collation = collate.Of(c.Type)
		}
	}
	schema, err := CreateTable(&definition)
	if err == nil {
		err = define.AddDue(&schema, scope.Now())
	}
	if err != nil {
		return types.Schema{}, nil, err
	}
	rows, err := b.result(b.targetOf(&schema, nil).selected(source))
	return schema, rows, err
}

// ColumnType returns the type of a table's column that holds values of t.
func ColumnType(t types.Type) types.Type {
	if t.Kind == types.Null {
		return types.Of(types.TinyInt)
	}
	return t
}

// TableName checks the name of a new table.
func TableName(name string) error {
	b := &binder{}
	b.checkName(sqlerr.BadTableName, "table", name, MaxName)
	return b.err
}

// CreateView checks a view, given the query that its text spells.
func CreateView(scope Scope, s *ast.CreateView, query *ast.Select) error {
	b := &binder{scope: scope}
	b.checkName(sqlerr.BadTableName, "view", s.View.Name, MaxName)
	b.checkComment("The view's comment", s.Comment)
	source := b.query(query)
	if b.err != nil {
		return b.err
	}
	given := source.Output()
	if s.Columns != nil && len(s.Columns) != len(given) {
		return sqlerr.New(sqlerr.ColumnListCount, "View '%s' has %d columns, but %d names", s.View.Name, len(given), len(s.Columns))
	}
	taken := map[string]bool{}
	for i, c := range given {
		if s.Columns != nil {
			c.Name = s.Columns[i].Name
			b.checkName(sqlerr.BadColumnName, "column", c.Name, ast.MaxColumnName)
			b.checkComment("The comment of column '"+c.Name+"'", s.Columns[i].Comment)
		}
		if taken[nameKey(c.Name)] {
			b.fail(duplicateColumn(c.Name))
		}
		taken[nameKey(c.Name)] = true
	}
	return b.err
}

// ShowCreateView returns the statement that s was parsed from.
func ShowCreateView(s *ast.CreateView) string {
	commented := func(name, comment string) string {
		if comment == "" {
			return name
		}
		return name + " COMMENT " + quoteText(comment)
	}
	head := "CREATE VIEW " + quoteName(s.View.Name)
	if s.Columns != nil {
		columns := make([]string, len(s.Columns))
		for i, c := range s.Columns {
			columns[i] = commented(quoteName(c.Name), c.Comment)
		}
		head += " (" + strings.Join(columns, ", ") + ")"
	}
	return commented(head, s.Comment) + " AS " + s.Text
}
