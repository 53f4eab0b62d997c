package plan

import "fmt"

// MapInputs returns a copy of n over f of each input. A Definition comes before
// its With's Input, and Left before Right.
func MapInputs(n Node, f func(Node) Node) Node {
	branch := func(b Branch) Branch { return Branch{f(b.Input), b.From} }
	switch n := n.(type) {
	case *Scan, *Values, *Read:
		return n
	case *Filter:
		return edit(n, func(c *Filter) { c.Input = f(c.Input) })
	case *Project:
		return edit(n, func(c *Project) { c.Input = f(c.Input) })
	case *Aggregate:
		return edit(n, func(c *Aggregate) { c.Input = f(c.Input) })
	case *Expand:
		return edit(n, func(c *Expand) { c.Input = f(c.Input) })
	case *Window:
		return edit(n, func(c *Window) { c.Input = f(c.Input) })
	case *Draw:
		return edit(n, func(c *Draw) { c.Input = f(c.Input) })
	case *Sort:
		return edit(n, func(c *Sort) { c.Input = f(c.Input) })
	case *Limit:
		return edit(n, func(c *Limit) { c.Input = f(c.Input) })
	case *Exchange:
		return edit(n, func(c *Exchange) { c.Input = f(c.Input) })
	case *Join:
		return edit(n, func(c *Join) { c.Left, c.Right = f(c.Left), f(c.Right) })
	case *Union:
		return edit(n, func(c *Union) { c.Branches = mapped(c.Branches, branch) })
	case *With:
		return edit(n, func(c *With) { c.Definition, c.Input = f(c.Definition), f(c.Input) })
	case *Recursive:
		return edit(n, func(c *Recursive) { c.Anchor, c.Step = branch(c.Anchor), branch(c.Step) })
	default:
		panic(fmt.Sprintf("plan: unknown node %T", n))
	}
}

// MapExprs returns a copy of n with f of each of its own expressions. It leaves
// alone the columns that n names by id, such as a sort's keys.
func MapExprs(n Node, f func(*Expr) *Expr) Node {
	one := func(e *Expr) *Expr {
		if e == nil {
			return nil
		}
		return f(e)
	}
	all := func(exprs []*Expr) []*Expr { return mapped(exprs, one) }
	call := func(c Call) Call { c.Arg, c.More = one(c.Arg), all(c.More); return c }
	switch n := n.(type) {
	case *Scan:
		return edit(n, func(c *Scan) { c.Filters = all(c.Filters) })
	case *Values:
		return edit(n, func(c *Values) { c.Rows = mapped(c.Rows, all) })
	case *Filter:
		return edit(n, func(c *Filter) { c.Conditions = all(c.Conditions) })
	case *Project:
		return edit(n, func(c *Project) { c.Exprs = all(c.Exprs) })
	case *Aggregate:
		return edit(n, func(c *Aggregate) { c.Keys, c.Calls = all(c.Keys), mapped(c.Calls, call) })
	case *Exchange:
		return edit(n, func(c *Exchange) { c.Keys = all(c.Keys) })
	case *Draw:
		return edit(n, func(c *Draw) { c.Arg, c.When = one(c.Arg), one(c.When) })
	case *Expand:
		return edit(n, func(c *Expand) { c.Sets = mapped(c.Sets, all) })
	case *Window:
		return edit(n, func(c *Window) {
			c.Calls = mapped(c.Calls, func(w WindowCall) WindowCall {
				w.Call, w.Frame.Start.Edge, w.Frame.End.Edge = call(w.Call), one(w.Frame.Start.Edge), one(w.Frame.End.Edge)
				return w
			})
		})
	case *Join:
		return edit(n, func(c *Join) {
			c.Keys = mapped(c.Keys, func(k JoinKey) JoinKey { k.Left, k.Right = f(k.Left), f(k.Right); return k })
			c.Conditions, c.Test = all(c.Conditions), one(c.Test)
		})
	default:
		return n
	}
}

func edit[N any](n *N, change func(*N)) *N {
	c := *n
	change(&c)
	return &c
}

func mapped[T any](s []T, f func(T) T) []T {
	if len(s) == 0 {
		return nil
	}
	out := make([]T, len(s))
	for i, x := range s {
		out[i] = f(x)
	}
	return out
}

// Inputs returns the nodes that n reads, in the order of MapInputs.
func Inputs(n Node) (inputs []Node) {
	MapInputs(n, func(input Node) Node {
		inputs = append(inputs, input)
		return input
	})
	return inputs
}

// Walk calls visit for n and then for every node below it. A node's place in
// this order identifies it between processes.
func Walk(n Node, visit func(Node)) {
	visit(n)
	for _, input := range Inputs(n) {
		Walk(input, visit)
	}
}

// EachUse calls visit for each column that n itself reads, at least once.
func EachUse(n Node, visit func(ColumnID)) {
	MapExprs(n, func(e *Expr) *Expr {
		e.EachColumn(visit)
		return e
	})
	ids := func(ids []ColumnID) {
		for _, id := range ids {
			visit(id)
		}
	}
	keys := func(keys []SortKey) {
		for _, key := range keys {
			visit(key.Column)
		}
	}
	switch n := n.(type) {
	case *Sort:
		keys(n.Keys)
	case *Window:
		ids(n.Partition)
		keys(n.Order)
	case *Union:
		for _, b := range n.Branches {
			ids(b.From)
		}
	case *Recursive:
		ids(n.Anchor.From)
		ids(n.Step.From)
	case *Read:
		ids(n.From)
	}
}

// Tables returns the ids of the tables that n reads.
func Tables(n Node) (ids []uint64) {
	Walk(n, func(n Node) {
		if scan, ok := n.(*Scan); ok {
			ids = append(ids, scan.Table)
		}
	})
	return ids
}
