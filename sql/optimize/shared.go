package optimize

import "github.com/cistern-db/cistern/sql/plan"

// inlineShared puts the definition of rows that are read once in place of their
// Read, unless that is in a recursion's step, which runs many times.
func inlineShared(root plan.Node) plan.Node {
	reads, steps := map[plan.SharedID]int{}, map[plan.SharedID]int{}
	var count func(n plan.Node, depth int)
	count = func(n plan.Node, depth int) {
		switch n := n.(type) {
		case *plan.With:
			steps[n.ID] = depth
		case *plan.Read:
			if reads[n.ID]++; depth > steps[n.ID] {
				reads[n.ID]++
			}
		case *plan.Recursive:
			depth++
		}
		for _, input := range plan.Inputs(n) {
			count(input, depth)
		}
	}
	count(root, 0)

	definitions := map[plan.SharedID]plan.Node{}
	var inline func(n plan.Node) plan.Node
	inline = func(n plan.Node) plan.Node {
		switch n := n.(type) {
		case *plan.With:
			if reads[n.ID] <= 1 {
				definitions[n.ID] = n.Definition
				return inline(n.Input)
			}
		case *plan.Read:
			if definition := definitions[n.ID]; definition != nil {
				return renaming(inline(definition), n.Columns, n.From)
			}
		}
		return plan.MapInputs(n, inline)
	}
	return inline(root)
}

// renaming yields the columns from of input as columns.
func renaming(input plan.Node, columns []plan.Column, from []plan.ColumnID) *plan.Project {
	p := &plan.Project{Input: input, Columns: columns}
	for i, c := range columns {
		c.ID = from[i]
		p.Exprs = append(p.Exprs, c.Ref())
	}
	return p
}
