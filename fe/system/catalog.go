package system

import (
	"slices"
	"strings"
	"time"

	"github.com/cistern-db/cistern/fe/access"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/usage"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// Catalog is a snapshot as users see it, with information_schema among its databases.
type Catalog struct {
	State *catalog.State
	// Rights are the user's now, which may be later than State. Listings leave out what they do not reach.
	Rights access.Rights
	Zone   *time.Location // of the times in listings
	// ViewColumns binds a view as things now stand.
	ViewColumns func(catalog.Name) ([]types.Column, error)
	// Processes returns the connections that the user may see.
	Processes func() []Process
	Contents  func(*catalog.Table) (catalog.Contents, error)
	Usage     func() ([]usage.Row, error) // that the user may see
}

// entry is a stored table, a view, or a table of information_schema, which has no ID.
type entry struct {
	database string
	*catalog.Table
}

func (e entry) isStored() bool { return e.ID != 0 && e.View == nil }

// Database returns a database's name as the catalog spells it, and its properties.
func (c Catalog) Database(name string) (string, map[string]string, error) {
	if IsReserved(name) {
		return informationSchema, nil, nil
	}
	if d := c.State.Database(name); d != nil {
		return d.Name, d.Properties, nil
	}
	return "", nil, UnknownDatabase(name)
}

// UnknownDatabase is MySQL's error for a database that does not exist.
func UnknownDatabase(name string) error {
	return sqlerr.New(sqlerr.UnknownDatabase, "Unknown database '%s'", name)
}

// Table finds a table or a view, with its rows if it is one of information_schema.
func (c Catalog) Table(database, name string) (*bind.Table, error) {
	t, err := c.Definition(database, name)
	if err == nil && t.Database == informationSchema && t.Name == usageName {
		return t, c.addUsage(t)
	}
	if err == nil && t.Database == informationSchema {
		t.Rows = c.systemTable(t.Name).Rows
	}
	return t, err
}

// Definition is Table without the rows.
func (c Catalog) Definition(database, name string) (*bind.Table, error) {
	e, err := c.find(database, name)
	if err != nil {
		return nil, err
	}
	t := &bind.Table{ID: e.ID, Database: e.database, Name: e.Name, Schema: e.Schema}
	if e.View != nil {
		t.View = &bind.View{Database: e.View.Database, Text: e.View.Text}
		for _, column := range e.View.Columns {
			t.View.Columns = append(t.View.Columns, column.Name)
		}
	}
	return t, nil
}

func (c Catalog) find(database, name string) (entry, error) {
	if IsReserved(database) {
		for _, e := range systemTables() {
			if strings.EqualFold(e.Name, name) {
				return e, nil
			}
		}
	} else if d := c.State.Database(database); d == nil {
		return entry{}, UnknownDatabase(database)
	} else if t := d.Table(name); t != nil {
		return entry{database, t}, nil
	}
	return entry{}, sqlerr.New(sqlerr.UnknownTable, "Table '%s.%s' doesn't exist", database, name)
}

func (c Catalog) databases() []string {
	names := []string{informationSchema}
	for _, d := range c.State.Databases() {
		if c.Rights.SeesDatabase(d.Name) {
			names = append(names, d.Name)
		}
	}
	slices.Sort(names)
	return names
}

func (c Catalog) entries(databases ...string) []entry {
	var all []entry
	for _, name := range databases {
		if name == informationSchema {
			all = append(all, systemTables()...)
			continue
		}
		for _, t := range c.State.Database(name).Tables() {
			if c.Rights.SeesTable(name, t.Name) {
				all = append(all, entry{name, t})
			}
		}
	}
	return all
}

// Databases is SHOW DATABASES.
func (c Catalog) Databases() *bind.Table {
	return pick(c.systemTable(schemataName), [2]string{"SCHEMA_NAME", "Database"})
}

// Tables is SHOW TABLES.
func (c Catalog) Tables(database string, full bool) (*bind.Table, error) {
	database, _, err := c.Database(database)
	if err != nil {
		return nil, err
	}
	columns := [][2]string{{"TABLE_NAME", "Tables_in_" + database}}
	if full {
		columns = append(columns, [2]string{"TABLE_TYPE", "Table_type"})
	}
	return pick(c.about(tablesName, c.entries(database)), columns...), nil
}

// TableStatus is SHOW TABLE STATUS.
func (c Catalog) TableStatus(database string) (*bind.Table, error) {
	database, _, err := c.Database(database)
	if err != nil {
		return nil, err
	}
	return pick(c.about(tablesName, c.entries(database)), [][2]string{
		{"TABLE_NAME", "Name"}, {"ENGINE", "Engine"}, {"VERSION", "Version"}, {"ROW_FORMAT", "Row_format"},
		{"TABLE_ROWS", "Rows"}, {"AVG_ROW_LENGTH", "Avg_row_length"}, {"DATA_LENGTH", "Data_length"},
		{"MAX_DATA_LENGTH", "Max_data_length"}, {"INDEX_LENGTH", "Index_length"}, {"DATA_FREE", "Data_free"},
		{"AUTO_INCREMENT", "Auto_increment"}, {"CREATE_TIME", "Create_time"}, {"UPDATE_TIME", "Update_time"},
		{"CHECK_TIME", "Check_time"}, {"TABLE_COLLATION", "Collation"}, {"CHECKSUM", "Checksum"},
		{"CREATE_OPTIONS", "Create_options"}, {"TABLE_COMMENT", "Comment"},
	}...), nil
}

// Columns is SHOW COLUMNS and DESCRIBE.
func (c Catalog) Columns(database, table string, full bool) (*bind.Table, error) {
	e, err := c.find(database, table)
	if err != nil {
		return nil, err
	}
	schema, err := c.schemaOf(e)
	if err != nil {
		return nil, err
	}
	t := empty(columnsName)
	c.addColumns(t, e, schema)
	columns := [][2]string{
		{"COLUMN_NAME", "Field"}, {"COLUMN_TYPE", "Type"}, {"IS_NULLABLE", "Null"},
		{"COLUMN_KEY", "Key"}, {"COLUMN_DEFAULT", "Default"}, {"EXTRA", "Extra"},
	}
	if full {
		columns = append(slices.Insert(columns, 2, [2]string{"COLLATION_NAME", "Collation"}),
			[2]string{"PRIVILEGES", "Privileges"}, [2]string{"COLUMN_COMMENT", "Comment"})
	}
	return pick(t, columns...), nil
}

// Schema returns the columns of a table or a view.
func (c Catalog) Schema(database, table string) (*types.Schema, error) {
	e, err := c.find(database, table)
	if err != nil {
		return nil, err
	}
	return c.schemaOf(e)
}

func (c Catalog) schemaOf(e entry) (*types.Schema, error) {
	if e.View == nil {
		return &e.Schema, nil
	}
	columns, err := c.ViewColumns(catalog.Name{Database: e.database, Name: e.Name})
	if len(columns) == len(e.View.Columns) {
		for i := range columns {
			columns[i].Comment = e.View.Columns[i].Comment
		}
	}
	return &types.Schema{Columns: columns}, err
}
