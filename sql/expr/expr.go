// Package expr evaluates a plan's expressions a batch at a time.
//
// Rows are never moved: an expression is computed for the rows that a mask
// selects. Cheap loops run over every slot, but only selected rows can raise an
// error, and what a result holds in other rows means nothing.
//
// A compiled expression owns the memory of its results, which last until its
// next use, so each worker compiles its own.
package expr

import (
	"fmt"

	"github.com/cistern-db/cistern/sql/function"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// A node computes a value for the given rows of a batch; nil rows means all.
type node interface {
	eval(b *vector.Batch, rows vector.Bitmap) (*vector.Vector, error)
}

// Program computes several expressions over the same rows.
type Program struct {
	nodes []node
	out   vector.Batch
}

// Compile prepares exprs for batches that have the given columns.
func Compile(exprs []*plan.Expr, input []plan.Column) *Program {
	c := compiler{input: input}
	return &Program{nodes: c.values(exprs), out: vector.Batch{Columns: make([]*vector.Vector, len(exprs))}}
}

// Run returns a column for each expression, with the live rows of b.
func (p *Program) Run(b *vector.Batch) (*vector.Batch, error) {
	p.out.Len, p.out.Live = b.Len, b.Live
	return &p.out, evalAll(p.out.Columns, p.nodes, b, b.Live)
}

func evalAll(results []*vector.Vector, nodes []node, b *vector.Batch, rows vector.Bitmap) (err error) {
	for i, n := range nodes {
		if results[i], err = n.eval(b, rows); err != nil {
			return err
		}
	}
	return nil
}

// Eval computes an expression that reads no column.
func Eval(e *plan.Expr) (types.Value, error) {
	if e.Op == plan.OpConst {
		return e.Value, nil
	}
	v, err := new(compiler).value(e).eval(&vector.Batch{Len: 1}, nil)
	if err != nil {
		return types.Value{}, err
	}
	return v.Value(0), nil
}

// maxShared bounds the search for an expression that is already computed.
const maxShared = 64

type compiler struct {
	input []plan.Column
	// Nodes run in the order that they are compiled, so one that always runs
	// can serve every later copy of itself.
	shared      []*sharedNode
	conditional int // depth of enclosing nodes that skip rows
}

func (c *compiler) values(exprs []*plan.Expr) []node {
	nodes := make([]node, len(exprs))
	for i, e := range exprs {
		nodes[i] = c.value(e)
	}
	return nodes
}

func (c *compiler) value(e *plan.Expr) node {
	switch e.Op {
	case plan.OpConst:
		return constant{vector.Constant(e.Type, e.Value, 0)}
	case plan.OpColumn:
		return column(plan.Position(c.input, e.Column))
	}
	for _, s := range c.shared {
		if s.expr.Equal(e) {
			return reuse{s}
		}
	}
	n := c.operation(e)
	if c.conditional > 0 || len(c.shared) == maxShared {
		return n
	}
	s := &sharedNode{expr: e, node: n}
	c.shared = append(c.shared, s)
	return s
}

func (c *compiler) operation(e *plan.Expr) node {
	switch e.Op {
	case plan.OpCast, plan.OpAssign:
		if function.KeepsValues(e.Args[0].Type, e.Type) {
			return &relabel{arg: c.value(e.Args[0]), to: e.Type}
		}
		return c.call(e, function.KernelOf(e), "a cast from "+e.Args[0].Type.String())
	case plan.OpCall:
		return c.call(e, function.KernelOf(e), e.Name+"()")
	case plan.OpAdd, plan.OpSub, plan.OpMul, plan.OpDiv, plan.OpIntDiv, plan.OpMod:
		return c.arithmetic(e)
	case plan.OpCase, plan.OpCoalesce:
		return c.choice(e)
	case plan.OpEq, plan.OpNe, plan.OpLt, plan.OpLe, plan.OpGt, plan.OpGe,
		plan.OpIn, plan.OpAnd, plan.OpOr, plan.OpNot, plan.OpIsNull, plan.OpLike, plan.OpSame:
		return &truth{test: c.predicate(e)}
	default:
		panic(fmt.Sprintf("expr: unknown operation %d", e.Op))
	}
}

type column int

func (c column) eval(b *vector.Batch, _ vector.Bitmap) (*vector.Vector, error) {
	return b.Columns[c], nil
}

type constant struct{ v *vector.Vector }

func (c constant) eval(b *vector.Batch, _ vector.Bitmap) (*vector.Vector, error) {
	c.v.Len = b.Len
	return c.v, nil
}

type sharedNode struct {
	expr *plan.Expr
	node node
	last *vector.Vector
}

func (s *sharedNode) eval(b *vector.Batch, rows vector.Bitmap) (_ *vector.Vector, err error) {
	s.last, err = s.node.eval(b, rows)
	return s.last, err
}

type reuse struct{ of *sharedNode }

func (r reuse) eval(*vector.Batch, vector.Bitmap) (*vector.Vector, error) { return r.of.last, nil }

type relabel struct {
	arg  node
	to   types.Type
	view vector.Vector
}

func (r *relabel) eval(b *vector.Batch, rows vector.Bitmap) (*vector.Vector, error) {
	v, err := r.arg.eval(b, rows)
	if err != nil {
		return nil, err
	}
	r.view = *v
	r.view.Type = r.to
	return &r.view, nil
}
