package system

import (
	"slices"
	"strings"
	"sync"

	gms "github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/information_schema"
	gmstypes "github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cistern-db/cistern/fe/variable"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/types"
)

const (
	informationSchema = "information_schema"
	catalogName       = "def"

	columnsView  = "COLUMNS"
	schemataView = "SCHEMATA"
	tablesView   = "TABLES"
)

// IsReserved reports whether a database is information_schema, whose name has no case.
func IsReserved(database string) bool { return strings.EqualFold(database, informationSchema) }

// views has the tables of information_schema, as go-mysql-server defines them.
var views = sync.OnceValue(func() []entry {
	defined := information_schema.GetInformationSchemaTables()
	var all []entry
	for _, name := range []string{columnsView, schemataView, tablesView} {
		var columns []types.Column
		for _, c := range defined[strings.ToLower(name)].Schema(gms.NewEmptyContext()) {
			t := textType
			if gmstypes.IsInteger(c.Type) {
				t = types.Of(types.BigInt)
			} else if gmstypes.IsTime(c.Type) {
				t = types.DateTimeOf(0)
			}
			columns = append(columns, column(c.Name, t))
		}
		all = append(all, entry{informationSchema, &catalog.Table{Name: name, Schema: listing(columns, nil).Schema}})
	}
	return all
})

func view(name string, rows []row) *bind.Table {
	i := slices.IndexFunc(views(), func(e entry) bool { return e.Name == name })
	return &bind.Table{Schema: views()[i].Schema, Rows: rows}
}

// cells is a row by column name. What it leaves out is NULL.
type cells map[string]types.Value

func (c cells) of(t *bind.Table) row {
	r := make(row, len(t.Schema.Columns))
	for i, column := range t.Schema.Columns {
		value, ok := c[column.Name]
		if !ok {
			value = null
		}
		r[i] = value
	}
	return r
}

func (c Catalog) viewRows(name string) []row {
	switch name {
	case schemataView:
		return schemaRows(c.databases())
	case tablesView:
		return c.tableRows(c.entries(c.databases()...))
	default:
		return columnRows(c.entries(c.databases()...))
	}
}

func schemaRows(databases []string) []row {
	t := view(schemataView, nil)
	for _, name := range databases {
		t.Rows = append(t.Rows, cells{
			"CATALOG_NAME": text(catalogName), "SCHEMA_NAME": text(name), "DEFAULT_ENCRYPTION": text("NO"),
			"DEFAULT_CHARACTER_SET_NAME": text(variable.Charset), "DEFAULT_COLLATION_NAME": text(variable.Collation),
		}.of(t))
	}
	return t.Rows
}

func (c Catalog) tableRows(entries []entry) []row {
	t := view(tablesView, nil)
	for _, e := range entries {
		r := cells{
			"TABLE_CATALOG": text(catalogName), "TABLE_SCHEMA": text(e.database), "TABLE_NAME": text(e.Name),
			"TABLE_TYPE": either(e.ID == 0, "SYSTEM VIEW", "BASE TABLE"), "TABLE_COLLATION": text(variable.Collation),
			"CREATE_OPTIONS": text(""), "TABLE_COMMENT": text(e.Schema.Comment),
		}
		if e.ID != 0 {
			r["ENGINE"], r["TABLE_ROWS"], r["DATA_LENGTH"] = text(variable.Engine), number(e.Rows), number(e.Bytes)
			r["AVG_ROW_LENGTH"], r["INDEX_LENGTH"] = number(e.Bytes/max(e.Rows, 1)), number(0)
			r["CREATE_TIME"], r["UPDATE_TIME"] = moment(e.Created, c.Zone), moment(e.Updated, c.Zone)
		}
		t.Rows = append(t.Rows, r.of(t))
	}
	return t.Rows
}

func columnRows(entries []entry) []row {
	t := view(columnsView, nil)
	for _, e := range entries {
		for i, c := range e.Schema.Columns {
			r := cells{
				"TABLE_CATALOG": text(catalogName), "TABLE_SCHEMA": text(e.database), "TABLE_NAME": text(e.Name),
				"COLUMN_NAME": text(c.Name), "ORDINAL_POSITION": number(i + 1), "COLUMN_COMMENT": text(c.Comment),
				"IS_NULLABLE": either(c.Nullable, "YES", "NO"), "COLUMN_KEY": either(i < e.Schema.Keys, "MUL", ""),
				"EXTRA":      either(c.Default != nil && c.Default.Now, "DEFAULT_GENERATED", ""),
				"PRIVILEGES": either(e.ID == 0, "select", "select,insert"), "GENERATION_EXPRESSION": text(""),
			}
			if value, ok := DefaultText(c); ok {
				r["COLUMN_DEFAULT"] = text(value)
			}
			r.describe(c.Type)
			t.Rows = append(t.Rows, r.of(t))
		}
	}
	return t.Rows
}

// DefaultText spells a column's default, if it has one that is not NULL.
func DefaultText(c types.Column) (_ string, ok bool) {
	if c.Default == nil || c.Default.Value.Null {
		return "", false
	}
	return bind.DefaultText(c), true
}

var digits = map[types.Kind]int{
	types.Boolean: 3, types.TinyInt: 3, types.SmallInt: 5, types.Int: 10, types.BigInt: 19, types.Float: 12, types.Double: 22,
}

// describe fills in a column's type under MySQL's names, which are the ones that drivers know.
func (c cells) describe(t types.Type) {
	name, length := strings.ToLower(t.String()), int64(t.Length)
	octets := 4 * length
	switch t.Kind {
	case types.Boolean:
		name = "tinyint(1)"
	case types.String:
		name, length, octets = "text", types.MaxTextBytes, types.MaxTextBytes
	}
	kind, _, _ := strings.Cut(name, "(")
	c["COLUMN_TYPE"], c["DATA_TYPE"] = text(name), text(kind)
	switch {
	case t.Class() == types.Text:
		c["CHARACTER_MAXIMUM_LENGTH"], c["CHARACTER_OCTET_LENGTH"] = number(length), number(octets)
		c["CHARACTER_SET_NAME"], c["COLLATION_NAME"] = text(variable.Charset), text(variable.Collation)
	case t.Kind == types.DateTime:
		c["DATETIME_PRECISION"] = number(t.Scale)
	case t.Kind == types.Decimal:
		c["NUMERIC_PRECISION"], c["NUMERIC_SCALE"] = number(t.Precision), number(t.Scale)
	case t.IsInteger():
		c["NUMERIC_PRECISION"], c["NUMERIC_SCALE"] = number(digits[t.Kind]), number(0)
	case t.IsNumeric():
		c["NUMERIC_PRECISION"] = number(digits[t.Kind])
	}
}
