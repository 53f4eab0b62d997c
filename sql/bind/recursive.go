package bind

import (
	"slices"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// maxRounds bounds a recursive CTE. A scope without variables, such as the one
// that checks a view, gets MySQL's default.
func (b *binder) maxRounds() int64 {
	if depth, err := b.scope.Variable(&ast.Variable{Name: "cte_max_recursion_depth"}); err == nil {
		return depth.Value.Int.Int64()
	}
	return 1000
}

// recursive binds a CTE of WITH RECURSIVE, which need not read itself.
func (b *binder) recursive(d *ast.Derived) plan.Node {
	t, s := b.declare(d.Alias), d.Query
	defer func(outer int) { b.ctes = b.ctes[:outer] }(len(b.ctes) - 1)
	if s.Set == nil || s.Set.Op != ast.Union {
		t.refusal = sqlerr.New(sqlerr.RecursionNeedsUnion, "Recursive CTE '%s' must be a UNION", t.name)
		return b.query(s)
	}
	t.refusal = sqlerr.New(sqlerr.RecursionOrder, "The queries that read recursive CTE '%s' must come last, after one that does not", t.name)
	body := func() plan.Node { return b.rounds(t, d) }
	if s.With != nil {
		return b.with(s.With, body)
	}
	return body()
}

func (b *binder) misread(t *commonTable) {
	b.failf(sqlerr.RecursionRead, "Each query of recursive CTE '%s' may read it only once, and not in a subquery", t.name)
}

// unionOperands returns the queries of a UNION. One that drops repeats does so for the unions within it too.
func unionOperands(s *ast.SetOperation, all bool) (operands []*ast.Select) {
	for _, o := range s.Operands {
		if !all && o.Set != nil && o.Set.Op == ast.Union && o.With == nil && o.OrderBy == nil && o.Limit == nil {
			operands = append(operands, unionOperands(o.Set, all)...)
		} else {
			operands = append(operands, o)
		}
	}
	return operands
}

// summarises reports whether n reads t, and whether through an aggregate or a window function.
func summarises(n plan.Node, t *commonTable) (reads, through bool) {
	for _, input := range plan.Inputs(n) {
		r, s := summarises(input, t)
		reads, through = reads || r, through || s
	}
	switch n := n.(type) {
	case *plan.Read:
		reads = n.ID == t.id
	case *plan.Aggregate:
		through = through || reads && len(n.Calls) > 0
	case *plan.Window:
		through = through || reads
	}
	return reads, through
}

// rounds binds the UNION that defines t.
func (b *binder) rounds(t *commonTable, d *ast.Derived) plan.Node {
	s := d.Query
	t.depth = b.depth + 1
	var anchors, steps []plan.Node
	var first []plan.Column // with the types that hold every anchor's values
	for _, operand := range unionOperands(s.Set, s.Set.All) {
		before := t.reads
		node := b.query(operand)
		if t.reads > before+1 {
			b.misread(t)
		}
		if t.reads > before {
			if _, through := summarises(node, t); through || operand.GroupBy != nil {
				b.failf(sqlerr.RecursionAggregates, "A query that reads recursive CTE '%s' within it can have no aggregate or window function", t.name)
			}
			steps = append(steps, node)
			continue
		}
		if steps != nil {
			b.fail(t.refusal)
		}
		if anchors = append(anchors, node); first == nil {
			first = b.renamed(node, d)
		}
		if columns := node.Output(); len(columns) == len(first) {
			for i, c := range columns {
				first[i].Type = commonType(first[i].Type, c.Type)
			}
		}
		t.columns = roomy(b.renew(first))
	}
	if b.err != nil {
		return noTable().node
	}
	if steps == nil {
		return b.ordered(b.combine(s.Set, anchors), s)
	}
	if !b.sameWidth(slices.Concat(anchors, steps)) {
		return anchors[0]
	}
	gather := func(operands []plan.Node) plan.Branch {
		node := b.combine(&ast.SetOperation{All: true}, operands)
		p := &plan.Project{Input: node}
		for i, c := range node.Output() { // a value that does not fit is an error, not cut
			b.addOutput(p, c.Name, assign(c.Ref(), &types.Column{Name: t.columns[i].Name, Type: t.columns[i].Type}))
		}
		return plan.Branch{Input: p, From: idsOf(p.Columns)}
	}
	return b.ordered(&plan.Recursive{
		ID: t.id, Name: t.name, Columns: t.columns, Anchor: gather(anchors), Step: gather(steps), Distinct: !s.Set.All, MaxRounds: b.maxRounds(),
	}, s)
}

// roomy gives the columns of the first queries, which set a recursion's types, room to grow.
func roomy(columns []plan.Column) []plan.Column {
	for i, c := range columns {
		switch t := c.Type; {
		case t.Kind == types.Null || t.IsInteger():
			columns[i].Type = commonType(t, bigIntType)
		case t.Kind == types.Decimal:
			columns[i].Type = types.DecimalOf(types.MaxPrecision, int(t.Scale))
		case t.Kind == types.Char || t.Kind == types.Varchar:
			columns[i].Type = types.Type{Kind: types.String, Binary: t.Binary, Collation: t.Collation}
		}
	}
	return columns
}
