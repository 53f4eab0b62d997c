package plan

import "slices"

// Window yields its input's columns, then one of Columns for each call.
// The order of its rows is not defined.
type Window struct {
	Input     Node
	Partition []ColumnID
	Order     []SortKey
	Calls     []WindowCall
	Columns   []Column
}

// Output implements Node.
func (n *Window) Output() []Column { return slices.Concat(n.Input.Output(), n.Columns) }

// WindowFunc is a window function.
type WindowFunc uint8

// The window functions. N is WindowCall.N, and Arg is its Call's.
const (
	OverFrame   WindowFunc = iota // Call over the frame
	RowNumber                     // BIGINT
	Rank                          // BIGINT
	DenseRank                     // BIGINT
	PercentRank                   // DOUBLE
	CumeDist                      // DOUBLE
	Ntile                         // BIGINT, of N buckets
	Lag                           // Arg N rows back, or else More[0], which has Arg's type
	Lead                          // likewise, forwards
	FirstValue                    // Arg in the frame's first row
	LastValue                     // in its last
	NthValue                      // in its Nth, from 1
)

// WindowCall is one use of a window function.
type WindowCall struct {
	Func  WindowFunc
	Call  Call
	N     int64
	Frame Frame // always set by the binder, for the functions that have one
}

// FrameUnit is what a frame's offsets count.
type FrameUnit uint8

// The units.
const (
	Rows FrameUnit = iota
	Range
	Groups
)

// BoundKind is where one end of a frame lies.
type BoundKind uint8

// The kinds of bound.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// Frame is the rows of a partition that a function sees from the current row.
type Frame struct {
	Unit       FrameUnit
	Start, End Bound
}

// Bound is one end of a Frame. For Preceding and Following, Rows and Groups use
// Offset. Range has one sort key, and uses Edge: the current row's key moved by
// the offset in the sort's direction, which is comparable with the key as for OpEq.
type Bound struct {
	Kind   BoundKind
	Offset int64
	Edge   *Expr
}

// Numbered returns input with a further BIGINT column that differs in every row.
func Numbered(input Node, number Column) *Window {
	return &Window{Input: input, Calls: []WindowCall{{Func: RowNumber}}, Columns: []Column{number}}
}
