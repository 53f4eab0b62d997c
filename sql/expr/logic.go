package expr

import (
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// A predicate narrows mask to the rows where it is true. If unknown is not nil,
// it is set to those rows of the original mask where the predicate is NULL.
type predicate interface {
	test(b *vector.Batch, mask, unknown vector.Bitmap) error
}

// Condition is a compiled BOOLEAN expression.
type Condition struct{ predicate }

// CompileCondition prepares e for batches that have the given columns.
func CompileCondition(e *plan.Expr, input []plan.Column) Condition {
	return Condition{(&compiler{input: input}).predicate(e)}
}

// Keep narrows mask, which is not nil, to the rows of b where c is true.
func (c Condition) Keep(b *vector.Batch, mask vector.Bitmap) error { return c.test(b, mask, nil) }

func (c *compiler) predicate(e *plan.Expr) predicate {
	switch {
	case e.Op == plan.OpAnd || e.Op == plan.OpOr:
		return c.connective(e)
	case e.Op == plan.OpNot:
		return &not{arg: c.predicate(e.Args[0])}
	case e.Op == plan.OpIsNull:
		return &isNull{arg: c.value(e.Args[0])}
	case e.Op == plan.OpSame:
		return &same{args: c.values(e.Args), pairwise: pairwise{op: plan.OpEq}}
	case e.Op == plan.OpIn:
		return c.in(e)
	case e.Op == plan.OpLike:
		return c.like(e)
	case e.Op.IsComparison():
		return c.comparison(e)
	default:
		return c.leaf(exactRange{negate: true}.keep, e)
	}
}

func (c *compiler) connective(e *plan.Expr) predicate {
	c.conditional++
	defer func() { c.conditional-- }()
	var args []predicate
	for _, arg := range e.Args {
		args = append(args, c.predicate(arg))
	}
	if e.Op == plan.OpAnd {
		return &and{args: args}
	}
	return &or{args: args}
}

// A leaf is a predicate that is NULL exactly where an argument is.
type leaf struct {
	args   []node
	values []*vector.Vector
	keep   keepFunc
}

// A keepFunc narrows mask, which has no row with a NULL argument.
type keepFunc func(mask vector.Bitmap, args []*vector.Vector)

func (c *compiler) leaf(keep keepFunc, args ...*plan.Expr) predicate {
	return &leaf{args: c.values(args), values: make([]*vector.Vector, len(args)), keep: keep}
}

func (l *leaf) test(b *vector.Batch, mask, unknown vector.Bitmap) error {
	if err := evalAll(l.values, l.args, b, mask); err != nil {
		return err
	}
	copy(unknown, mask)
	for _, v := range l.values {
		v.DropNulls(mask)
	}
	if unknown != nil {
		unknown.AndNot(mask)
	}
	l.keep(mask, l.values)
	return nil
}

type isNull struct {
	arg   node
	valid vector.Bitmap
}

func (p *isNull) test(b *vector.Batch, mask, unknown vector.Bitmap) error {
	v, err := p.arg.eval(b, mask)
	if err != nil {
		return err
	}
	p.valid = p.valid.Assign(mask, b.Len)
	v.DropNulls(p.valid)
	mask.AndNot(p.valid)
	clear(unknown)
	return nil
}

type same struct {
	args []node
	pairwise
	values          [2]*vector.Vector
	bothNull, valid vector.Bitmap
}

func (p *same) test(b *vector.Batch, mask, unknown vector.Bitmap) error {
	if err := evalAll(p.values[:], p.args, b, mask); err != nil {
		return err
	}
	p.bothNull = p.bothNull.Assign(mask, b.Len)
	for _, v := range p.values {
		p.valid = p.valid.Assign(nil, b.Len)
		v.DropNulls(p.valid)
		p.bothNull.AndNot(p.valid)
		mask.And(p.valid)
	}
	p.keep(mask, p.values[:])
	mask.Or(p.bothNull)
	clear(unknown)
	return nil
}

type not struct {
	arg           predicate
	yes, whenNull vector.Bitmap
}

func (p *not) test(b *vector.Batch, mask, unknown vector.Bitmap) error {
	p.yes, p.whenNull = p.yes.Assign(mask, b.Len), p.whenNull.Assign(mask, b.Len)
	err := p.arg.test(b, p.yes, p.whenNull)
	mask.AndNot(p.yes)
	mask.AndNot(p.whenNull)
	copy(unknown, p.whenNull)
	return err
}

// and drops a row at its first false argument. A NULL one keeps the row in
// play only if the caller tells NULL from false.
type and struct {
	args     []predicate
	whenNull vector.Bitmap
}

func (p *and) test(b *vector.Batch, mask, unknown vector.Bitmap) error {
	var whenNull vector.Bitmap
	if unknown != nil {
		clear(unknown)
		p.whenNull = p.whenNull.Assign(mask, b.Len)
		whenNull = p.whenNull
	}
	for i := 0; i < len(p.args) && mask.Any(); i++ {
		if err := p.args[i].test(b, mask, whenNull); err != nil {
			return err
		}
		mask.Or(whenNull)
		unknown.Or(whenNull)
	}
	if unknown != nil {
		unknown.And(mask)
		mask.AndNot(unknown)
	}
	return nil
}

// or stops testing a row at its first true argument.
type or struct {
	args                []predicate
	rest, yes, whenNull vector.Bitmap
}

func (p *or) test(b *vector.Batch, mask, unknown vector.Bitmap) error {
	p.rest = p.rest.Assign(mask, b.Len)
	var whenNull vector.Bitmap
	if unknown != nil {
		clear(unknown)
		p.whenNull = p.whenNull.Assign(mask, b.Len)
		whenNull = p.whenNull
	}
	for i := 0; i < len(p.args) && p.rest.Any(); i++ {
		p.yes = p.yes.Assign(p.rest, b.Len)
		if err := p.args[i].test(b, p.yes, whenNull); err != nil {
			return err
		}
		p.rest.AndNot(p.yes)
		unknown.Or(whenNull)
	}
	mask.AndNot(p.rest)
	if unknown != nil {
		unknown.And(p.rest)
	}
	return nil
}

// truth is a predicate as a value.
type truth struct {
	test         predicate
	yes, unknown vector.Bitmap
	out          vector.Builder
}

func (t *truth) eval(b *vector.Batch, rows vector.Bitmap) (*vector.Vector, error) {
	t.yes, t.unknown = t.yes.Assign(rows, b.Len), t.unknown.Assign(rows, b.Len)
	if err := t.test.test(b, t.yes, t.unknown); err != nil {
		return nil, err
	}
	out := t.out.Ints(types.Of(types.Boolean), b.Len)
	for i := range out {
		out[i] = int64(t.yes[i>>6] >> (i & 63) & 1)
	}
	for row := range t.unknown.Rows() {
		t.out.SetNull(row)
	}
	return t.out.Vector(), nil
}
