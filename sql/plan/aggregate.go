package plan

// Aggregate yields a row for each distinct key: the keys, then the calls.
// With no keys it yields exactly one row.
type Aggregate struct {
	Input   Node
	Columns []Column
	Keys    []*Expr
	Calls   []Call
}

// Output implements Node.
func (n *Aggregate) Output() []Column { return n.Columns }

// AggregateFunc is an aggregate function. AVG is bound as SUM over COUNT.
type AggregateFunc uint8

// The aggregate functions. All skip rows where Arg is NULL, and only the counts
// have a value over no rows.
const (
	Count AggregateFunc = iota // BIGINT; with no Arg it counts rows
	Sum                        // DECIMAL(38, s) of an exact number, DOUBLE of an approximate one
	Min
	Max
)

// Call is one use of an aggregate function.
type Call struct {
	Func     AggregateFunc
	Arg      *Expr
	More     []*Expr // further arguments, as each function defines them
	Distinct bool
}

// IsCount reports whether c is 0 over no rows, rather than NULL.
func (c Call) IsCount() bool { return c.Func == Count }

// Expand yields each input row once for each list of expressions, which match
// Columns in type. GROUPING SETS is an Aggregate over it, whose keys include a
// column that numbers the sets.
type Expand struct {
	Input   Node
	Columns []Column
	Sets    [][]*Expr
}

// Output implements Node.
func (n *Expand) Output() []Column { return n.Columns }
