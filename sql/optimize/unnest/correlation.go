package unnest

import (
	"github.com/cistern-db/cistern/sql/optimize/scalar"
	"github.com/cistern-db/cistern/sql/plan"
)

// freeColumns returns the columns that root reads and does not define.
func freeColumns(root plan.Node) scalar.Columns {
	free := scalar.Columns{}
	plan.Walk(root, func(n plan.Node) {
		if _, shared := n.(*plan.Read); !shared {
			plan.EachUse(n, free.Add)
		}
	})
	plan.Walk(root, func(n plan.Node) {
		for _, c := range plan.Defined(n) {
			delete(free, c.ID)
		}
	})
	return free
}

// A correlation tells which parts of a subquery depend on outer columns.
type correlation struct {
	outer  scalar.Columns
	nodes  map[plan.Node]bool
	shared map[plan.SharedID]bool
}

func correlate(root plan.Node, outer scalar.Columns) correlation {
	c := correlation{outer, map[plan.Node]bool{}, map[plan.SharedID]bool{}}
	c.mark(root)
	return c
}

func (c correlation) mark(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.With:
		c.shared[n.ID] = c.mark(n.Definition)
		c.nodes[n] = c.mark(n.Input) || c.shared[n.ID]
		return c.nodes[n]
	case *plan.Recursive:
		plan.Walk(n, func(part plan.Node) { c.shared[n.ID] = c.shared[n.ID] || c.itself(part) })
	}
	depends := c.itself(n)
	for _, input := range plan.Inputs(n) {
		depends = c.mark(input) || depends
		// What is drawn for a correlated expression is drawn for each outer row.
		for d, ok := input.(*plan.Draw); ok && c.itself(n); d, ok = d.Input.(*plan.Draw) {
			c.nodes[d] = true
		}
	}
	c.nodes[n] = depends
	return depends
}

// itself reports whether n depends on outer columns other than through its inputs.
func (c correlation) itself(n plan.Node) (depends bool) {
	if read, ok := n.(*plan.Read); ok {
		return c.shared[read.ID]
	}
	plan.EachUse(n, func(id plan.ColumnID) { depends = depends || c.outer[id] })
	return depends
}

// draws reports whether a Draw depends on outer columns.
func (c correlation) draws() bool {
	for n, depends := range c.nodes {
		if _, ok := n.(*plan.Draw); ok && depends {
			return true
		}
	}
	return false
}
