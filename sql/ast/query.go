package ast

// Select is a query. With Set, it has no other clause but With, OrderBy and Limit.
type Select struct {
	With     *With
	Set      *SetOperation
	Distinct bool
	Items    []SelectItem
	From     Relation // nil without FROM, and for DUAL
	Where    Expr
	GroupBy  []Expr
	Having   Expr
	Windows  []NamedWindow
	Qualify  Expr
	OrderBy  []OrderItem
	Limit    *Limit
}

// SelectItem is an entry of the select list: an Expr, or a star.
type SelectItem struct {
	Expr Expr       // nil for a star
	Star *TableName // the star's table, with no Name for all of them
	Name string     // of the result column
}

// OrderItem is an entry of ORDER BY.
type OrderItem struct {
	Expr       Expr
	Descending bool
	NullsFirst bool
}

// Limit is LIMIT and OFFSET.
type Limit struct {
	Offset, Count int64
}

// Relation is what FROM reads: a *Table, a *Derived, a *Changes or a *Join.
type Relation interface{ relation() }

// Table is a table in FROM.
type Table struct {
	TableName
	Alias      string
	Partitions []string
	AsOf       *AsOf
}

// Derived is a query in FROM.
type Derived struct {
	Query   *Select
	Alias   string
	Columns []string // nil: the query's names
	Lateral bool
}

func (*Table) relation()   {}
func (*Derived) relation() {}
