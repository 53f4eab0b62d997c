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
	"github.com/cistern-db/cistern/sql/collate"
	"github.com/cistern-db/cistern/sql/types"
)

const (
	informationSchema = "information_schema"
	catalogName       = "def"
)

// The tables of information_schema that can have rows.
const (
	charsetsName      = "CHARACTER_SETS"
	collationsName    = "COLLATIONS"
	applicabilityName = "COLLATION_CHARACTER_SET_APPLICABILITY"
	columnsName       = "COLUMNS"
	constraintsName   = "TABLE_CONSTRAINTS"
	keyUsageName      = "KEY_COLUMN_USAGE"
	statisticsName    = "STATISTICS"
	enginesName       = "ENGINES"
	partitionsName    = "PARTITIONS"
	processListName   = "PROCESSLIST"
	schemataName      = "SCHEMATA"
	tablesName        = "TABLES"
	viewsName         = "VIEWS"
)

// systemNames are those, and the ones that list what Cistern has none of.
var systemNames = []string{
	charsetsName, "CHECK_CONSTRAINTS", collationsName, applicabilityName, columnsName, "COLUMN_PRIVILEGES",
	"COLUMN_STATISTICS", enginesName, "EVENTS", "FILES", keyUsageName, "PARAMETERS", partitionsName, processListName,
	"REFERENTIAL_CONSTRAINTS", "ROUTINES", schemataName, schemaPrivilegesName, statisticsName, tablesName, constraintsName, tablePrivilegesName,
	"TRIGGERS", userPrivilegesName, viewsName,
}

// IsReserved reports whether a database is information_schema, whose name has no case.
func IsReserved(database string) bool { return strings.EqualFold(database, informationSchema) }

// isCaseless reports whether drivers may ask for a column's values in either case, as they can in MySQL.
func isCaseless(column string) bool {
	return strings.HasPrefix(column, "IS_") ||
		slices.Contains([]string{"COLUMN_NAME", "EXTRA", "ENGINE", "SUPPORT", "CHARACTER_SET_NAME", "COLLATION_NAME"}, column)
}

// systemTables has the tables of information_schema, as go-mysql-server defines them.
var systemTables = sync.OnceValue(func() []entry {
	defined := information_schema.GetInformationSchemaTables()
	defined[information_schema.StatisticsTableName] = information_schema.NewDefaultStats()
	var all []entry
	for _, name := range systemNames {
		var columns []types.Column
		for _, c := range defined[strings.ToLower(name)].Schema(gms.NewEmptyContext()) {
			t := textType
			switch {
			case gmstypes.IsInteger(c.Type):
				t = types.Of(types.BigInt)
			case gmstypes.IsTime(c.Type):
				t = types.DateTimeOf(0)
			case isCaseless(c.Name):
				t.Collation = collate.General3
			case c.Name == "VIEW_DEFINITION" || c.Name == "GENERATION_EXPRESSION" || c.Name == "PARTITION_DESCRIPTION":
				t = types.Of(types.String)
			}
			columns = append(columns, column(c.Name, t))
		}
		all = append(all, entry{informationSchema, &catalog.Table{Name: name, Schema: listing(columns, nil).Schema}})
	}
	return append(all, usageEntry())
})

// empty returns a table of information_schema without its rows.
func empty(name string) *bind.Table {
	return &bind.Table{Schema: systemTables()[slices.Index(systemNames, name)].Schema}
}

// cells is a row by column name. What it leaves out is NULL, and what the table lacks is dropped.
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

func (c cells) addTo(t *bind.Table) { t.Rows = append(t.Rows, c.of(t)) }

// systemTable returns a table of information_schema with its rows.
func (c Catalog) systemTable(name string) *bind.Table {
	t := empty(name)
	switch name {
	case charsetsName:
		return charsets()
	case collationsName, applicabilityName:
		return collations(name)
	case enginesName:
		t.Rows = Engines().Rows
	case userPrivilegesName, schemaPrivilegesName, tablePrivilegesName:
		return c.privileges(name)
	case processListName:
		return processTable(c.Processes(), fullText)
	case schemataName:
		for _, database := range c.databases() {
			_, properties, _ := c.Database(database)
			collation := bind.DatabaseCollation(properties)
			cells{
				"CATALOG_NAME": text(catalogName), "SCHEMA_NAME": text(database), "DEFAULT_ENCRYPTION": text("NO"),
				"DEFAULT_CHARACTER_SET_NAME": text(collate.Charset(collation)), "DEFAULT_COLLATION_NAME": text(collate.Name(collation)),
			}.addTo(t)
		}
	case tablesName, partitionsName, viewsName, columnsName, statisticsName, keyUsageName, constraintsName:
		return c.about(name, c.entries(c.databases()...))
	}
	return t
}

// about returns what a table of information_schema says about some entries.
func (c Catalog) about(name string, entries []entry) *bind.Table {
	t := empty(name)
	for _, e := range entries {
		switch {
		case name == columnsName:
			// As in MySQL, a view that no longer binds has no columns.
			if schema, err := c.schemaOf(e); err == nil {
				c.addColumns(t, e, schema)
			}
		case name == viewsName && e.View != nil:
			c.viewCells(e).addTo(t)
		case name == partitionsName && e.isStored():
			c.addPartitions(t, e)
		case name == statisticsName || name == keyUsageName || name == constraintsName:
			addKeys(t, name, e)
		case name == tablesName:
			c.tableCells(e).addTo(t)
		}
	}
	return t
}

func (e entry) names() cells {
	return cells{"TABLE_CATALOG": text(catalogName), "TABLE_SCHEMA": text(e.database), "TABLE_NAME": text(e.Name)}
}

func (c Catalog) tableCells(e entry) cells {
	r := e.names()
	if e.View != nil {
		r["TABLE_TYPE"], r["CREATE_TIME"] = text("VIEW"), moment(e.Created, c.Zone)
		r["TABLE_COMMENT"] = either(e.View.Comment == "", "VIEW", e.View.Comment)
		return r
	}
	r["TABLE_TYPE"], r["TABLE_COLLATION"] = either(e.isStored(), "BASE TABLE", "SYSTEM VIEW"), text(collate.Name(e.Schema.Collation))
	r["CREATE_OPTIONS"], r["TABLE_COMMENT"] = either(e.Schema.Partitioning == nil, "", "partitioned"), text(e.Schema.Comment)
	if e.isStored() {
		r["ENGINE"], r["TABLE_ROWS"], r["DATA_LENGTH"] = text(variable.Engine), number(e.Rows), number(e.Bytes)
		r["AVG_ROW_LENGTH"], r["INDEX_LENGTH"] = number(e.Bytes/max(e.Rows, 1)), number(0)
		r["CREATE_TIME"], r["UPDATE_TIME"] = moment(e.Created, c.Zone), moment(e.Updated, c.Zone)
		r["PARTITION_COMMENT"], r["NODEGROUP"] = text(""), text("")
	}
	return r
}

func (c Catalog) viewCells(e entry) cells {
	r := e.names()
	r["VIEW_DEFINITION"], r["DEFINER"] = either(c.Rights.SeesQuery(e.database, e.Name), e.View.Text, ""), text(e.View.Definer+"@%")
	r["CHECK_OPTION"], r["IS_UPDATABLE"], r["SECURITY_TYPE"] = text("NONE"), text("NO"), text("DEFINER")
	r["CHARACTER_SET_CLIENT"], r["COLLATION_CONNECTION"] = text(variable.Charset), text(variable.Collation)
	return r
}
