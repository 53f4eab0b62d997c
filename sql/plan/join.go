package plan

import "slices"

// JoinKind says what a Join makes of the pairs of rows that match.
type JoinKind uint8

// The kinds. The first five yield the left columns, then the right ones.
const (
	Inner JoinKind = iota
	LeftOuter
	RightOuter
	FullOuter
	Single    // LeftOuter, but a left row with two matches is error 1242
	Semi      // the left rows that have a match
	Anti      // the left rows that have none
	RightSemi // the right rows that have a match
	RightAnti // the right rows that have none
	Mark      // every left row, and the column Mark
)

// Join pairs the rows for which all Keys are equal and all Conditions are true.
// Right is read first and held, and Left streams past it.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	Keys        []JoinKey // the optimiser takes them out of Conditions
	Conditions  []*Expr

	// Mark is a BOOLEAN: the three-valued OR of Test over a left row's matches,
	// and false if it has none. With no Test it is whether there is a match.
	Mark Column
	Test *Expr

	// Dependent means that Right reads columns of Left, and so has rows of its
	// own for each left row. Only the binder makes such joins: see package unnest.
	Dependent bool

	// Columns, if not nil, is the subset of the kind's columns that is yielded,
	// in any order. With NoColumns none is. The optimiser sets them last of all.
	Columns   []Column
	NoColumns bool
}

// JoinKey equates an expression of each side. They are comparable as for OpEq,
// and exact ones have the same scale, but their types may differ.
type JoinKey struct {
	Left, Right *Expr
	NullsEqual  bool
	// Dynamic, if set, is published as the values of Right before Left starts.
	Dynamic DynamicID
}

// Output implements Node.
func (n *Join) Output() []Column {
	if n.Columns != nil || n.NoColumns {
		return n.Columns
	}
	switch n.Kind {
	case Semi, Anti:
		return n.Left.Output()
	case RightSemi, RightAnti:
		return n.Right.Output()
	case Mark:
		return append(slices.Clip(n.Left.Output()), n.Mark)
	default:
		return slices.Concat(n.Left.Output(), n.Right.Output())
	}
}
