package bind

import (
	"slices"

	"github.com/cistern-db/cistern/sql/plan"
)

// collateRows rewrites the operators that tell values apart by their bytes, so that they go by collation.
// Comparisons and sort keys already do. No later step needs to know of collations.
func (b *binder) collateRows(n plan.Node) plan.Node {
	var rewritten plan.Node
	switch n = plan.MapInputs(n, b.collateRows); n := n.(type) {
	case *plan.Aggregate:
		rewritten = b.collateGroups(*n)
	case *plan.Window:
		rewritten = b.collateWindow(*n)
	case *plan.Recursive:
		rewritten = b.collateRecursion(*n)
	default:
		return n
	}
	if columns := n.Output(); !slices.Equal(columns, rewritten.Output()) {
		return &plan.Project{Input: rewritten, Columns: columns, Exprs: refs(columns)}
	}
	return rewritten
}

// hasSpellings reports whether equal values of e may differ in their bytes. No two members of a list are equal.
func hasSpellings(e *plan.Expr) bool { return isCollated(e) && !e.Type.IsList() }

// identity returns what has the same bytes for equal values of e.
func identity(e *plan.Expr) *plan.Expr {
	if hasSpellings(e) {
		return collationKey(e)
	}
	return e
}

// collateGroups groups by collation keys. A group shows the spelling whose bytes are least.
func (b *binder) collateGroups(n plan.Aggregate) plan.Node {
	keys := n.Keys
	n.Keys, n.Calls, n.Columns = mapExprs(keys, identity), slices.Clone(n.Calls), slices.Clone(n.Columns)
	for i, call := range n.Calls {
		n.Input, n.Calls[i] = b.collateCall(n.Input, n.Keys, call)
	}
	for i, key := range keys {
		if shown := n.Columns[i]; hasSpellings(key) {
			n.Columns[i] = b.newColumn(shown.Name, blobType)
			n.Columns, n.Calls = append(n.Columns, shown), append(n.Calls, plan.Call{Func: plan.Min, Arg: key})
		}
	}
	return &n
}

func (b *binder) collateWindow(n plan.Window) plan.Node {
	columns := n.Input.Output()
	var keys []*plan.Expr
	for _, id := range n.Partition {
		keys = append(keys, columns[plan.Position(columns, id)].Ref())
	}
	if slices.ContainsFunc(keys, hasSpellings) {
		keys = mapExprs(keys, identity)
		n.Input, n.Partition = b.extended(n.Input, keys)
	}
	n.Calls = slices.Clone(n.Calls)
	for i, call := range n.Calls {
		if call.Func == plan.OverFrame {
			n.Input, n.Calls[i].Call = b.collateCall(n.Input, keys, call.Call)
		}
	}
	return &n
}

// collateCall rewrites a call over the groups of input that have the given keys.
func (b *binder) collateCall(input plan.Node, keys []*plan.Expr, call plan.Call) (plan.Node, plan.Call) {
	args := call.Args()
	if !slices.ContainsFunc(args, isCollated) {
		return input, call
	}
	switch {
	case call.Func == plan.Min:
		call.Func, args = plan.MinBy, append(args, collationKey(call.Arg))
	case call.Func == plan.Max:
		call.Func, args = plan.MaxBy, append(args, collationKey(call.Arg))
	case call.Func == plan.Count && call.Distinct || call.Func == plan.ApproxDistinct:
		args = mapExprs(args, identity)
	case call.Func == plan.Concat && call.Distinct:
		for i, arg := range args[:call.Operands()] {
			if hasSpellings(arg) && readsColumn(arg) {
				input, args[i] = b.oneSpelling(input, keys, arg)
			}
		}
	}
	call.Arg, call.More = args[0], args[1:]
	return input, call
}

// oneSpelling returns e spelled alike wherever it is equal within a group.
func (b *binder) oneSpelling(input plan.Node, keys []*plan.Expr, e *plan.Expr) (plan.Node, *plan.Expr) {
	w := &plan.Window{Columns: []plan.Column{b.newColumn(describe(e), e.Type)}, Calls: []plan.WindowCall{{
		Call: plan.Call{Func: plan.Min, Arg: e}, Frame: plan.Frame{Unit: plan.Rows, End: plan.Bound{Kind: plan.UnboundedFollowing}},
	}}}
	w.Input, w.Partition = b.extended(input, append(slices.Clip(keys), collationKey(e)))
	return w, w.Columns[0].Ref()
}

// extended returns input with a further column for each of exprs, and those columns.
func (b *binder) extended(input plan.Node, exprs []*plan.Expr) (plan.Node, []plan.ColumnID) {
	p := &plan.Project{Input: input, Columns: slices.Clone(input.Output()), Exprs: refs(input.Output())}
	var ids []plan.ColumnID
	for _, e := range exprs {
		ids = append(ids, b.addOutput(p, describe(e), e).ID)
	}
	return p, ids
}

// collateRecursion carries each collated column along, and tells rows apart by a further one with its key.
func (b *binder) collateRecursion(n plan.Recursive) plan.Node {
	if !n.Distinct || !slices.ContainsFunc(refs(n.Columns), hasSpellings) {
		return &n
	}
	var carried, compared []plan.Column
	for _, c := range n.Columns {
		if hasSpellings(c.Ref()) {
			carried, c = append(carried, c), b.newColumn(c.Name, blobType)
		}
		compared = append(compared, c)
	}
	keyed := func(branch plan.Branch) plan.Branch {
		var values, keys []*plan.Expr
		for i, id := range branch.From {
			e := plan.Column{ID: id, Name: n.Columns[i].Name, Type: n.Columns[i].Type}.Ref()
			if keys = append(keys, identity(e)); hasSpellings(e) {
				values = append(values, e)
			}
		}
		branch.Input, branch.From = b.extended(branch.Input, slices.Concat(values, keys))
		return branch
	}
	n.Anchor, n.Step = keyed(n.Anchor), keyed(n.Step)
	n.Columns, n.Carried = slices.Concat(carried, compared), len(carried)
	return &n
}
