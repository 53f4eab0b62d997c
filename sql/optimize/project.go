package optimize

import (
	"slices"

	"github.com/cistern-db/cistern/sql/optimize/fact"
	"github.com/cistern-db/cistern/sql/optimize/scalar"
	"github.com/cistern-db/cistern/sql/plan"
)

// mergeProjects folds each Project into the operator above it, where that
// computes nothing twice, and lifts it out from between joins so that they can
// be ordered together.
func mergeProjects(root plan.Node) plan.Node {
	return bottomUp(root, func(n plan.Node) plan.Node {
		switch n := n.(type) {
		case *plan.Project:
			return absorb(n, n.Input)
		case *plan.Aggregate:
			return absorb(n, n.Input)
		case *plan.Expand:
			if p, ok := n.Input.(*plan.Project); ok && !slices.ContainsFunc(p.Exprs, isComputed) {
				return absorb(n, p)
			}
		case *plan.Join:
			return hoist(n)
		case *plan.Union:
			if len(n.Branches) == 1 {
				p := renaming(n.Branches[0].Input, n.Columns, n.Branches[0].From)
				return absorb(p, p.Input)
			}
		}
		return n
	})
}

func isComputed(e *plan.Expr) bool { return len(e.Args) > 0 }

// maxMerged is the largest expression that is merged into another. It keeps a
// long chain of projections from becoming one deep expression.
const maxMerged = 256

// absorb returns n reading from beneath its input, if that is a Project and nothing is computed twice.
func absorb(n, input plan.Node) plan.Node {
	p, ok := input.(*plan.Project)
	if !ok {
		return n
	}
	uses := map[plan.ColumnID]int{}
	plan.EachUse(n, func(id plan.ColumnID) { uses[id]++ })
	for i, e := range p.Exprs {
		if isComputed(e) && (uses[p.Columns[i].ID] > 1 || scalar.Size(e) > maxMerged) {
			return n
		}
	}
	return plan.MapInputs(plan.MapExprs(n, scalar.Bind(p.Columns, p.Exprs).Apply), func(plan.Node) plan.Node { return p.Input })
}

// hoist lifts above j the projections that stand between it and the joins below.
// It may change j.
func hoist(j *plan.Join) plan.Node {
	var sides []*plan.Node
	switch j.Kind {
	case plan.Inner:
		sides = []*plan.Node{&j.Left, &j.Right}
	case plan.LeftOuter, plan.Single, plan.Semi, plan.Anti, plan.Mark:
		sides = []*plan.Node{&j.Left}
	}
	var output []plan.Column
	values := scalar.Bindings{}
	for _, side := range sides {
		p, ok := (*side).(*plan.Project)
		if !ok || !canHoist(p, j) {
			continue
		}
		if output == nil {
			output = fact.Output(j)
		}
		for i, c := range p.Columns {
			values[c.ID] = p.Exprs[i]
		}
		*side = p.Input
	}
	if output == nil {
		return j
	}
	p := &plan.Project{Input: plan.MapExprs(j, values.Apply), Columns: output}
	for _, c := range output {
		p.Exprs = append(p.Exprs, values.Apply(c.Ref()))
	}
	return p
}

func canHoist(p *plan.Project, j *plan.Join) bool {
	if _, ok := p.Input.(*plan.Join); !ok {
		return false
	}
	read := scalar.Columns{}
	plan.EachUse(j, read.Add)
	for i, e := range p.Exprs {
		if read[p.Columns[i].ID] && e.Op != plan.OpColumn {
			return false
		}
	}
	return true
}
