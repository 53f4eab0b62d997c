package expr

import (
	"math"

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// choiceNode is CASE and COALESCE: each branch takes some of the rows that
// the branches before it left.
type choiceNode struct {
	branches []branch
	coalesce bool
	rest     vector.Bitmap
	source   []*vector.Vector // for each row, where its text comes from
	ints     []int64
	typ      types.Type
	out      vector.Builder
	valid    vector.Bitmap
}

type branch struct {
	when   predicate // nil takes every row that is left
	then   node
	rows   vector.Bitmap
	result *vector.Vector
}

func (c *compiler) choice(e *plan.Expr) node {
	c.conditional++
	defer func() { c.conditional-- }()
	n := &choiceNode{typ: e.Type, coalesce: e.Op == plan.OpCoalesce}
	for args := e.Args; len(args) > 0; args = args[1:] {
		var b branch
		if !n.coalesce && len(args) > 1 {
			b.when, args = c.predicate(args[0]), args[1:]
		}
		b.then = c.value(args[0])
		n.branches = append(n.branches, b)
	}
	return n
}

func (n *choiceNode) eval(b *vector.Batch, rows vector.Bitmap) (_ *vector.Vector, err error) {
	n.rest, n.valid = n.rest.Assign(rows, b.Len), n.valid.Assign(nil, b.Len)
	clear(n.valid)
	var taken []*branch
	for i := 0; i < len(n.branches) && n.rest.Any(); i++ {
		br := &n.branches[i]
		br.rows = br.rows.Assign(n.rest, b.Len)
		if br.when != nil {
			if err := br.when.test(b, br.rows, nil); err != nil {
				return nil, err
			}
			if !br.rows.Any() {
				continue
			}
		}
		if br.result, err = br.then.eval(b, br.rows); err != nil {
			return nil, err
		}
		if n.coalesce {
			br.result.DropNulls(br.rows)
		}
		if n.rest.AndNot(br.rows); len(taken) == 0 && !n.rest.Any() {
			return br.result, nil
		}
		br.result.DropNulls(br.rows)
		n.valid.Or(br.rows)
		taken = append(taken, br)
	}
	n.merge(taken, b.Len)
	if n.valid.Count(b.Len) < b.Len {
		n.out.KeepValid(n.valid)
	}
	return n.out.Vector(), nil
}

func (n *choiceNode) merge(taken []*branch, length int) {
	lo, hi, narrow := int64(math.MaxInt64), int64(math.MinInt64), true
	for _, br := range taken {
		lo, hi, narrow = min(lo, br.result.Lo), max(hi, br.result.Hi), narrow && br.result.Layout.IsNarrow()
	}
	switch {
	case n.typ.Class() == types.Text:
		n.mergeText(taken, length)
	case n.typ.Class() == types.Approximate:
		scatter(n.out.Floats(n.typ, length), taken, (*vector.Vector).Float)
	case !narrow:
		scatter(n.out.Wides(n.typ, length), taken, (*vector.Vector).Wide)
	default:
		out := n.out.Ints(n.typ, length)
		n.out.SetBounds(lo, hi)
		for _, br := range taken {
			values := br.result.Ints(&n.ints)
			for row := range br.rows.Rows() {
				out[row] = values[row]
			}
		}
	}
}

func scatter[T any](out []T, taken []*branch, get func(*vector.Vector, int) T) {
	for _, br := range taken {
		for row := range br.rows.Rows() {
			out[row] = get(br.result, row)
		}
	}
}

func (n *choiceNode) mergeText(taken []*branch, length int) {
	n.source = vector.Resize(n.source, length)
	scatter(n.source, taken, func(v *vector.Vector, _ int) *vector.Vector { return v })
	n.out.Reset(n.typ)
	for row, v := range n.source {
		var text []byte
		if n.valid.Has(row) {
			text = v.Text(row)
		}
		n.out.AppendText(text)
	}
}
