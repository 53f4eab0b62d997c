package plan

import "slices"

// DrawFunc is a function whose value is not decided by its row.
type DrawFunc uint8

// The functions.
const (
	Rand  DrawFunc = iota // DOUBLE; Arg, if any, is a BIGINT seed that reads no column
	UUID                  // text
	Sleep                 // waits for Arg seconds, a DOUBLE, and is the INT 0
	Place                 // BIGINT: the place of the row's morsel in a divided table
)

func (f DrawFunc) String() string { return [...]string{"rand", "uuid", "sleep", "place"}[f] }

// Draw yields its input's columns, and Column from one call of Func for each row.
// Such calls are operators so that every expression stays free to be folded,
// copied or shared.
type Draw struct {
	Input  Node
	Column Column
	Func   DrawFunc
	Arg    *Expr
	When   *Expr // if set, other rows make no call, and Column means nothing in them
}

// Output implements Node.
func (n *Draw) Output() []Column { return append(slices.Clip(n.Input.Output()), n.Column) }

// Ordered reports whether a user can tell how many calls were made, and in what order.
func (n *Draw) Ordered() bool { return n.Arg != nil }
