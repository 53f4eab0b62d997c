package push

import (
	"slices"

	"github.com/cistern-db/cistern/sql/optimize/fact"
	"github.com/cistern-db/cistern/sql/optimize/scalar"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

func (p pusher) join(n *plan.Join, conditions []*plan.Expr) plan.Node {
	switch j := p.narrow(n, conditions); j.Kind {
	case plan.Inner:
		return p.inner(j, conditions)
	case plan.LeftOuter:
		return p.leftOuter(j, conditions)
	case plan.Mark:
		return p.mark(j, conditions)
	default:
		return p.sided(j, conditions)
	}
}

// narrow returns a copy of n that does not pad with NULLs the rows that would then be dropped.
func (p pusher) narrow(n *plan.Join, conditions []*plan.Expr) *plan.Join {
	rejected := func(side plan.Node) bool {
		columns := fact.Columns(side)
		for id := range columns {
			if p.required[id] {
				return true
			}
		}
		return slices.ContainsFunc(conditions, func(e *plan.Expr) bool { return scalar.RejectsNulls(e, columns.Has) })
	}
	j := *n
	j.Conditions = scalar.Conjuncts(n.Conditions...)
	if j.Kind == plan.FullOuter && rejected(j.Left) {
		j.Kind = plan.LeftOuter
	} else if j.Kind == plan.FullOuter && rejected(j.Right) {
		j.Kind = plan.RightOuter
	}
	if j.Kind == plan.LeftOuter && rejected(j.Right) || j.Kind == plan.RightOuter && rejected(j.Left) {
		j.Kind = plan.Inner
	}
	return &j
}

// leftOuter makes an Anti join of one whose matched rows are all dropped. It may change j.
func (p pusher) leftOuter(j *plan.Join, conditions []*plan.Expr) plan.Node {
	matched := scalar.Columns{}
	scalar.EachRequired(j.Conditions, matched.Add)
	right := fact.Output(j.Right)
	if !slices.ContainsFunc(conditions, func(e *plan.Expr) bool {
		return e.Op == plan.OpIsNull && e.Args[0].Op == plan.OpColumn &&
			matched[e.Args[0].Column] && plan.Position(right, e.Args[0].Column) >= 0
	}) {
		return p.sided(j, conditions)
	}
	nulls := make([]*plan.Expr, len(right))
	for i, c := range right {
		nulls[i] = plan.Const(c.Type, types.NullValue())
	}
	j.Kind = plan.Anti
	return p.withConstants(j, conditions, right, nulls)
}

// withConstants is sided for a join that no longer yields some columns, whose values are known.
func (p pusher) withConstants(j *plan.Join, conditions []*plan.Expr, columns []plan.Column, values []*plan.Expr) plan.Node {
	known := scalar.Bind(columns, values)
	var rest []*plan.Expr
	for _, e := range conditions {
		if simpler := known.Apply(e); simpler != e {
			rest = append(rest, scalar.Conjuncts(simpler)...)
		} else {
			rest = append(rest, e)
		}
	}
	n := p.sided(j, rest)
	kept := fact.Output(n)
	return &plan.Project{Input: n, Columns: slices.Concat(kept, columns), Exprs: append(scalar.Refs(kept), values...)}
}

// mark makes a Semi or Anti join of one whose mark is a condition. It may change j.
func (p pusher) mark(j *plan.Join, conditions []*plan.Expr) plan.Node {
	if j.Test != nil {
		j.Test = scalar.Fold(j.Test)
	}
	mark := j.Mark
	is := func(wanted *plan.Expr) bool { return slices.ContainsFunc(conditions, wanted.Equal) }
	switch {
	case is(mark.Ref()):
		j.Kind = plan.Semi
	case is(plan.Predicate(plan.OpNot, mark.Ref())) && (j.Test == nil || isTwoValued(j, j.Test, conditions)):
		j.Kind = plan.Anti
	default:
		return p.sided(j, conditions)
	}
	if j.Test != nil {
		j.Conditions = append(j.Conditions, scalar.Conjuncts(j.Test)...)
	}
	j.Mark, j.Test = plan.Column{}, nil
	return p.withConstants(j, conditions, []plan.Column{mark}, []*plan.Expr{scalar.Bool(j.Kind == plan.Semi)})
}

// isTwoValued reports whether a test is never NULL for rows of j that pass conditions.
func isTwoValued(j *plan.Join, test *plan.Expr, conditions []*plan.Expr) bool {
	switch {
	case test.Op == plan.OpAnd || test.Op == plan.OpOr || test.Op.IsComparison():
		return !slices.ContainsFunc(test.Args, func(arg *plan.Expr) bool { return !isTwoValued(j, arg, conditions) })
	default:
		pairs := &plan.Join{Kind: plan.Inner, Left: j.Left, Right: j.Right, Conditions: slices.Concat(j.Conditions, conditions)}
		return fact.NotNull(pairs, test)
	}
}

// sided handles the joins whose sides play different parts. It may change j.
func (p pusher) sided(j *plan.Join, conditions []*plan.Expr) plan.Node {
	if j.Kind == plan.FullOuter {
		j.Left, j.Right = p.fresh(j.Left, nil), p.fresh(j.Right, nil)
		return filter(j, conditions)
	}
	// Each row of the join comes from a row of main. Rows of other count only where they match.
	main, other := &j.Left, &j.Right
	if j.Kind == plan.RightOuter || j.Kind == plan.RightSemi || j.Kind == plan.RightAnti {
		main, other = other, main
	}
	others := fact.Columns(*other)
	if j.Kind == plan.Mark {
		others.Add(j.Mark.ID)
	}
	semi := j.Kind == plan.Semi || j.Kind == plan.RightSemi
	dropsRows := semi || j.Kind == plan.Anti || j.Kind == plan.RightAnti

	var toMain, toOther, above, on []*plan.Expr
	for _, e := range conditions {
		unguarded := len(above) == 0 && !dropsRows
		if !scalar.Reads(e, others.Has) && (unguarded || !scalar.CanFail(e) || scalar.MayLink(e) && isJoin(*main)) {
			toMain = append(toMain, e)
		} else {
			above, toMain = append(above, e), append(toMain, scalar.Implied(e, others.Has)...)
		}
	}
	for _, e := range j.Conditions {
		switch safe := !scalar.CanFail(e); {
		case safe && !scalar.Reads(e, others.Lacks):
			toOther = append(toOther, e)
		case safe && semi && !scalar.Reads(e, others.Has):
			toMain = append(toMain, e)
		default:
			on, toOther = append(on, e), append(toOther, scalar.Implied(e, others.Lacks)...)
		}
	}
	for _, e := range transitive(slices.Concat(filtersOf(*main), toMain, on, toOther)) {
		if !scalar.Reads(e, others.Lacks) {
			toOther = append(toOther, e)
		}
	}
	if semi {
		scalar.EachRequired(on, p.required.Add)
	}
	*main = p.node(*main, toMain)
	p.required = scalar.Columns{}
	scalar.EachRequired(on, p.required.Add)
	*other, j.Conditions = p.node(*other, toOther), on
	if exists := j.Kind == plan.Semi || j.Kind == plan.Anti || j.Kind == plan.Mark; exists && on == nil && j.Test == nil {
		j.Right = &plan.Limit{Input: j.Right, Count: 1} // any row matches every left row
	}
	return filter(j, above)
}

// filtersOf returns conditions that are known to hold of n, looking past a few joins.
func filtersOf(n plan.Node) (known []*plan.Expr) {
	for range 8 {
		if f, ok := n.(*plan.Filter); ok {
			n, known = f.Input, append(known, f.Conditions...)
		}
		j, ok := n.(*plan.Join)
		if !ok || j.Kind != plan.Mark && j.Kind != plan.Single && j.Kind != plan.LeftOuter {
			break
		}
		n = j.Left
	}
	return known
}

func isJoin(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Filter:
		return isJoin(n.Input)
	case *plan.Project:
		return isJoin(n.Input)
	case *plan.With:
		return isJoin(n.Input)
	default:
		_, ok := n.(*plan.Join)
		return ok
	}
}

// maxCopied is the largest condition that is copied to an equal column.
const maxCopied = 1024

// transitive returns, for the conditions that compare a column with constants,
// the same of every column that other conditions equate with it.
func transitive(conditions []*plan.Expr) (derived []*plan.Expr) {
	equals := map[plan.ColumnID][]*plan.Expr{}
	for _, e := range conditions {
		if (e.Op == plan.OpEq || e.Op == plan.OpSame) && e.Args[0].Op == plan.OpColumn && e.Args[1].Op == plan.OpColumn {
			a, b := e.Args[0], e.Args[1]
			equals[a.Column], equals[b.Column] = append(equals[a.Column], b), append(equals[b.Column], a)
		}
	}
	var known scalar.Set
	for _, e := range conditions {
		if c := scalar.Tested(e); c != nil && equals[c.Column] != nil && len(e.Args) <= maxCopied {
			known.Add(e)
		}
	}
	given := len(known.List)
	for i := 0; i < len(known.List) && len(known.List)-given < maxCopied; i++ {
		e := known.List[i]
		c := scalar.Tested(e).Column
		for _, equal := range equals[c] {
			known.Add(scalar.Bindings{c: equal}.Apply(e))
		}
	}
	return known.List[given:]
}
