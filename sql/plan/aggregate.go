package plan

import (
	"slices"

	"github.com/cistern-db/cistern/sql/types"
)

// Aggregate yields a row for each distinct key: the keys, then the calls.
// With no keys it yields exactly one row.
type Aggregate struct {
	Input   Node
	Columns []Column
	Keys    []*Expr
	Calls   []Call
	Phase   Phase
	Results []types.Type // of the calls, if the Phase is Partial
}

// Phase is the part of its work that an Aggregate does.
type Phase uint8

// The phases.
const (
	Whole Phase = iota
	// Partial yields the keys and then each call's running value, in one or more
	// columns, and may yield a key many times. The arguments of a DISTINCT call
	// must not occur on another node with the same key.
	Partial
	// Final merges an input of such rows. It does not read its calls' arguments.
	Final
)

// Output implements Node.
func (n *Aggregate) Output() []Column { return n.Columns }

// AggregateFunc is an aggregate function. AVG is bound as SUM over COUNT.
type AggregateFunc uint8

// The aggregate functions. All skip rows where an operand is NULL, and only the counts
// have a value over no rows.
const (
	Count AggregateFunc = iota // BIGINT; with no Arg it counts rows
	Sum                        // DECIMAL(38, s) of an exact number, DOUBLE of an approximate one
	Min
	Max
	MinBy // Arg, in the row with the least More[0]
	MaxBy
	VarPop // DOUBLE of DOUBLE, as are those down to Percentile
	VarSamp
	StddevPop
	StddevSamp
	CovarPop // of Arg and More[0], as are the next two
	CovarSamp
	Corr
	Percentile // interpolated at Fraction
	BitAnd     // BIGINT UNSIGNED, of the low 64 bits of an exact number of scale 0
	BitOr
	BitXor
	ApproxDistinct // BIGINT
	Concat         // STRING: each row's operands, which are text, with Separator between rows
)

var aggregateNames = [...]string{
	"count", "sum", "min", "max", "min_by", "max_by", "var_pop", "var_samp", "stddev_pop", "stddev_samp",
	"covar_pop", "covar_samp", "corr", "percentile", "bit_and", "bit_or", "bit_xor", "approx_count_distinct", "group_concat",
}

func (f AggregateFunc) String() string { return aggregateNames[f] }

// Call is one use of an aggregate function.
type Call struct {
	Func     AggregateFunc
	Arg      *Expr
	More     []*Expr // further arguments, as each function defines them
	Distinct bool

	Fraction  float64
	Separator string
	// Order is the directions of the last of More, which Concat sorts by. Its Columns are not set.
	Order []SortKey
}

// Args returns Arg and More.
func (c Call) Args() []*Expr {
	if c.Arg == nil {
		return nil
	}
	return append([]*Expr{c.Arg}, c.More...)
}

// Operands returns how many leading Args are not sort keys.
func (c Call) Operands() int {
	if c.Arg == nil {
		return 0
	}
	return 1 + len(c.More) - len(c.Order)
}

// Equal reports whether c and d always have the same value.
func (c Call) Equal(d Call) bool {
	return c.Func == d.Func && c.Distinct == d.Distinct && c.Arg.Equal(d.Arg) && slices.EqualFunc(c.More, d.More, (*Expr).Equal) &&
		c.Fraction == d.Fraction && c.Separator == d.Separator && slices.Equal(c.Order, d.Order)
}

// IsCount reports whether c is 0 over no rows, rather than NULL.
func (c Call) IsCount() bool { return c.Func == Count || c.Func == ApproxDistinct }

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
