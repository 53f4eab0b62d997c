package plan

import (
	"encoding/gob"
	"slices"

	"github.com/cistern-db/cistern/sql/types"
)

// Op is what an expression does. The comments are the binder's obligations:
// it inserts every cast, so the engine never converts on its own. Unless said
// otherwise, a NULL argument gives NULL, and a result outside Type is an error.
type Op uint8

// The operations.
const (
	OpConst  Op = iota // Value
	OpColumn           // Column

	// OpCast converts its argument to Type. Text that is no value of Type
	// gives NULL, and text longer than Type is cut. A number cast to BOOLEAN
	// is whether it is not zero. For text read as a time, Value.Text names the
	// zone that an offset is converted to; empty is UTC.
	OpCast
	// OpAssign is OpCast for a value stored in the column Name: whatever does
	// not fit is an error.
	OpAssign

	// Arithmetic takes two DOUBLEs, or two exact numbers. Exact arguments need
	// no cast: the engine aligns scales, and rounds the true result half away
	// from zero to Type's scale. Division by zero gives NULL.
	OpAdd
	OpSub
	OpMul
	OpDiv
	OpIntDiv // truncates; Type is BIGINT
	OpMod

	// Comparisons take two texts, two approximate numbers, two exact numbers
	// of any scales, two DATEs or two DATETIMEs.
	OpEq
	OpNe
	OpLt
	OpLe
	OpGt
	OpGe
	OpIn // Args[0] against the rest, which are constants comparable with it

	OpAnd    // two or more BOOLEANs, in three-valued logic
	OpOr     // likewise
	OpNot    // one BOOLEAN
	OpIsNull // never NULL
	// OpCase has pairs of a BOOLEAN and a result, then the result for no match.
	// All results have Type. A result is computed only for rows that choose it.
	OpCase
	// OpCoalesce is the first argument that is not NULL; all have Type. Each is
	// computed only for rows that reach it.
	OpCoalesce
	// OpLike matches text against a text pattern. Value.Text is the escape
	// character, or empty for none.
	OpLike
	OpCall // the scalar function Name
	// OpSame is <=>: OpEq, except that NULL equals NULL and nothing else.
	OpSame
)

// IsComparison reports whether op is one of the six comparisons.
func (op Op) IsComparison() bool { return op >= OpEq && op <= OpGe }

// Mirror returns the comparison that holds with the arguments swapped.
func (op Op) Mirror() Op { return [...]Op{OpEq, OpNe, OpGt, OpGe, OpLt, OpLe}[op-OpEq] }

// Negate returns the comparison that is true where op is false.
func (op Op) Negate() Op { return [...]Op{OpNe, OpEq, OpGe, OpGt, OpLe, OpLt}[op-OpEq] }

// Holds reports whether a comparison is true of arguments whose order is -1, 0 or 1.
func (op Op) Holds(order int) bool {
	return [...]uint8{0b010, 0b101, 0b001, 0b011, 0b100, 0b110}[op-OpEq]>>(order+1)&1 != 0
}

// Expr is a typed scalar expression. It is a pure function of its row: the
// binder turns NOW() and session values into constants, and RAND() into a Draw.
type Expr struct {
	Op     Op
	Type   types.Type
	Args   []*Expr
	Value  types.Value
	Column ColumnID
	Name   string
	// Coercibility matters only to the binder.
	Coercibility types.Coercibility
}

// Const returns a constant.
func Const(t types.Type, v types.Value) *Expr { return &Expr{Op: OpConst, Type: t, Value: v} }

// Apply returns op over args.
func Apply(op Op, t types.Type, args ...*Expr) *Expr { return &Expr{Op: op, Type: t, Args: args} }

// Predicate returns a BOOLEAN op over args.
func Predicate(op Op, args ...*Expr) *Expr { return Apply(op, types.Of(types.Boolean), args...) }

// Equal reports whether e and f compute the same thing in the same way.
func (e *Expr) Equal(f *Expr) bool {
	if e == f || e == nil || f == nil {
		return e == f
	}
	return e.Op == f.Op && e.Type == f.Type && e.Value == f.Value && e.Column == f.Column &&
		(e.Name == f.Name || e.Op == OpColumn) && slices.EqualFunc(e.Args, f.Args, (*Expr).Equal)
}

// EachColumn calls visit for each column that e reads, at least once.
func (e *Expr) EachColumn(visit func(ColumnID)) {
	if e.Op == OpColumn {
		visit(e.Column)
	}
	for _, arg := range e.Args {
		arg.EachColumn(visit)
	}
}

// WithArgs returns a copy of e over other arguments.
func (e *Expr) WithArgs(args []*Expr) *Expr {
	c := *e
	c.Args = args
	return &c
}

// Kinds returns an empty node of each type.
func Kinds() []Node {
	return []Node{
		&Scan{}, &Values{}, &Filter{}, &Project{}, &Aggregate{}, &Sort{}, &Limit{}, &Exchange{},
		&Join{}, &Union{}, &Expand{}, &Window{}, &With{}, &Recursive{}, &Read{}, &Draw{},
	}
}

// Plans travel between nodes as gob.
func init() {
	for _, n := range Kinds() {
		gob.Register(n)
	}
}
