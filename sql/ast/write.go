package ast

// InsertMode is the verb of an Insert.
type InsertMode uint8

// The modes.
const (
	InsertInto InsertMode = iota
	InsertIgnore
	ReplaceInto
	InsertOverwrite
)

// Upsert is ON DUPLICATE KEY UPDATE. VALUES(c) is the column c of the table Offered.
type Upsert struct {
	Alias   string   // of the offered row
	Columns []string // the alias's names for the values of that row
	Set     []SetColumn
}

// Offered qualifies the columns of the row that an Upsert was given.
const Offered = "VALUES()"

// SetColumn gives a column a value.
type SetColumn struct {
	Column *Column
	Value  Expr // nil: DEFAULT
}

// Chosen is the rows that an Update or a Delete changes.
type Chosen struct {
	With *With
	From Relation
	// Target is the table of From that changes, by its alias if it has one.
	// It is empty if From is one table, and in MySQL's UPDATE, whose assignments tell.
	Target  TableName
	Where   Expr
	OrderBy []OrderItem
	Limit   *Limit
}

// Update is UPDATE.
type Update struct {
	Chosen
	Set []SetColumn
}

// Delete is DELETE.
type Delete struct{ Chosen }

// Truncate is TRUNCATE.
type Truncate struct {
	Table      TableName
	Partitions []string
}

// Tables returns the tables that r joins, but not those of its subqueries.
func Tables(r Relation) []*Table {
	switch r := r.(type) {
	case *Table:
		return []*Table{r}
	case *Join:
		return append(Tables(r.Left), Tables(r.Right)...)
	default:
		return nil
	}
}

func (*Update) statement()   {}
func (*Delete) statement()   {}
func (*Truncate) statement() {}
