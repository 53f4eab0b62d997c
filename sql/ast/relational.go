package ast

// With is a WITH clause.
type With struct {
	Recursive bool
	Tables    []Derived
}

// SetOp is a set operation.
type SetOp uint8

// The set operations.
const (
	Union SetOp = iota
	Intersect
	Except
)

// SetOperation combines two queries, or for Union any number.
type SetOperation struct {
	Op       SetOp
	All      bool
	Operands []*Select
}

// JoinKind is how a Join treats rows with and without a match.
type JoinKind uint8

// The kinds of join. A comma and CROSS JOIN are InnerJoin.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
	LeftSemiJoin
	LeftAntiJoin
	RightSemiJoin
	RightAntiJoin
)

// Join has at most one of On, Using and Natural.
type Join struct {
	Kind        JoinKind
	Left, Right Relation
	On          Expr
	Using       []string
	Natural     bool
}

// Subquery is a query as a value.
type Subquery struct{ Query *Select }

// Exists is EXISTS (Query).
type Exists struct{ Query *Select }

// Quantified is Arg Op ANY (Query), or ALL. IN is = ANY.
type Quantified struct {
	Arg   Expr
	Op    Op
	All   bool
	Query *Select
}

// Row is (a, b, ...), of two or more values.
type Row struct{ Items []Expr }

// GroupingSets is an entry of GROUP BY. ROLLUP and CUBE are spelled out as one.
// Each set lists positions in Keys.
type GroupingSets struct {
	Keys []Expr
	Sets [][]int
}

// MaxGroupingSets bounds the sets of one GROUP BY.
const MaxGroupingSets = 4096

// Window is what follows OVER. It may add to the window named Base.
type Window struct {
	Base      string
	Partition []Expr
	Order     []OrderItem
	Frame     *Frame
}

// NamedWindow is an entry of the WINDOW clause.
type NamedWindow struct {
	Name string
	Window
}

// Frame is a window's frame. Unit is ROWS, RANGE or GROUPS.
type Frame struct {
	Unit       string
	Start, End FrameBound
}

// FrameBound is one end of a Frame. Direction is -1 for PRECEDING, 0 for
// CURRENT ROW and 1 for FOLLOWING. Offset is nil for UNBOUNDED.
type FrameBound struct {
	Direction int
	Offset    Expr
}

// Over is a call of a window function.
type Over struct {
	Call   *Call
	Window Window
}

func (*Join) relation()     {}
func (*Subquery) expr()     {}
func (*Exists) expr()       {}
func (*Quantified) expr()   {}
func (*Row) expr()          {}
func (*GroupingSets) expr() {}
func (*Over) expr()         {}
