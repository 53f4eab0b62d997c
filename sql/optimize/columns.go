package optimize

import "github.com/cistern-db/cistern/sql/plan"

// columnSet holds the columns that are read. Ids are unique within a plan, so
// one set serves all its nodes, filled from the top down.
type columnSet map[plan.ColumnID]bool

func (s columnSet) add(exprs ...*plan.Expr) {
	for _, e := range exprs {
		if e != nil {
			e.EachColumn(func(id plan.ColumnID) { s[id] = true })
		}
	}
}

// dropColumns removes the columns, and the work for them, that nothing reads.
func dropColumns(n plan.Node, needed columnSet) plan.Node {
	switch n := n.(type) {
	case *plan.Scan:
		return dropFromScan(n, needed)
	case *plan.Project:
		kept := &plan.Project{}
		for i, c := range n.Columns {
			if needed[c.ID] {
				kept.Columns, kept.Exprs = append(kept.Columns, c), append(kept.Exprs, n.Exprs[i])
			}
		}
		needed.add(kept.Exprs...)
		kept.Input = dropColumns(n.Input, needed)
		return kept
	case *plan.Aggregate:
		keys := len(n.Keys)
		kept := &plan.Aggregate{Columns: n.Columns[:keys:keys], Keys: n.Keys}
		for i, call := range n.Calls {
			if c := n.Columns[keys+i]; needed[c.ID] {
				kept.Columns, kept.Calls = append(kept.Columns, c), append(kept.Calls, call)
				needed.add(call.Arg)
			}
		}
		needed.add(n.Keys...)
		kept.Input = dropColumns(n.Input, needed)
		return kept
	case *plan.Filter:
		needed.add(n.Conditions...)
	case *plan.Sort:
		for _, key := range n.Keys {
			needed[key.Column] = true
		}
	}
	return withInput(n, func(input plan.Node) plan.Node { return dropColumns(input, needed) })
}

func dropFromScan(n *plan.Scan, needed columnSet) *plan.Scan {
	filtered := columnSet{}
	filtered.add(n.Filters...)
	kept := &plan.Scan{Table: n.Table, Name: n.Name, Filters: n.Filters}
	keep := func(wanted func(plan.ColumnID) bool) {
		for i, c := range n.Columns {
			if wanted(c.ID) {
				kept.Columns, kept.Fields = append(kept.Columns, c), append(kept.Fields, n.Fields[i])
			}
		}
	}
	keep(func(id plan.ColumnID) bool { return needed[id] })
	shown := len(kept.Columns)
	keep(func(id plan.ColumnID) bool { return filtered[id] && !needed[id] })
	kept.Hidden = len(kept.Columns) - shown
	return kept
}
