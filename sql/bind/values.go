package bind

import "github.com/cistern-db/cistern/sql/plan"

// computedRow returns a query for a row of VALUES that has subqueries.
func (q *block) computedRow(row []*plan.Expr) plan.Node {
	q.countTable()
	p := &plan.Project{Input: q.attach(q.from.node, row...)}
	for _, e := range row {
		q.addOutput(p, describe(e), e)
	}
	return p
}

// withComputed returns the rows of values in order, with queries in place of some.
func (b *binder) withComputed(values *plan.Values, computed map[int]plan.Node) plan.Node {
	if len(computed) == 0 {
		return values
	}
	var parts []plan.Node
	var constants *plan.Values
	for n, row := range values.Rows {
		if query := computed[n]; query != nil {
			parts, constants = append(parts, query), nil
			continue
		}
		if constants == nil {
			constants = &plan.Values{Columns: b.renew(values.Columns)}
			parts = append(parts, constants)
		}
		constants.Rows = append(constants.Rows, row)
	}
	return b.union(values.Columns, parts)
}
