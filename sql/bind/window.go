package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// A window is the calls that share a partitioning and an order.
type window struct {
	node    plan.Window
	keys    []*plan.Expr // of the partition, then of the order
	columns []plan.Column
}

// framed is where the aggregate being bound goes, if it has an OVER.
type framed struct {
	*window
	frame plan.Frame
}

var windowFunctions = map[string]struct {
	function    plan.WindowFunc
	least, most int // arguments
	result      types.Type
}{
	"row_number": {plan.RowNumber, 0, 0, bigIntType}, "rank": {plan.Rank, 0, 0, bigIntType}, "dense_rank": {plan.DenseRank, 0, 0, bigIntType},
	"percent_rank": {plan.PercentRank, 0, 0, doubleType}, "cume_dist": {plan.CumeDist, 0, 0, doubleType}, "ntile": {plan.Ntile, 1, 1, bigIntType},
	"lag": {plan.Lag, 1, 3, nullType}, "lead": {plan.Lead, 1, 3, nullType},
	"first_value": {plan.FirstValue, 1, 1, nullType}, "last_value": {plan.LastValue, 1, 1, nullType}, "nth_value": {plan.NthValue, 2, 2, nullType},
}

func (b *binder) badWindow(format string, args ...any) *plan.Expr {
	return b.failf(sqlerr.BadWindowUse, format, args...)
}

func (q *block) overCall(e *ast.Over) *plan.Expr {
	c := e.Call
	if q.inAggregate || q.inWindow || !q.clause.takesWindows() {
		return q.badWindow("You cannot use the window function '%s' in this context", c.Name)
	}
	q.inWindow = true
	defer func() { q.inWindow, q.over = false, nil }()
	spec := q.resolveWindow(e.Window)
	w := q.windowOf(spec)
	over := &framed{w, q.frame(spec, w)}
	f, ok := windowFunctions[c.Name]
	switch {
	case q.err != nil:
		return null(nullType)
	case !ok && isAggregate(c.Name):
		q.over = over
		return q.aggregate(c)
	case !ok:
		return q.badWindow("%s is not a window function", strings.ToUpper(c.Name))
	case len(c.Args) < f.least || len(c.Args) > f.most || c.Distinct:
		return q.wrongArgumentCount(c)
	}
	call, args := plan.WindowCall{Func: f.function, Frame: over.frame}, q.exprs(c.Args)
	switch f.function {
	case plan.Ntile:
		call.N = q.wholeNumber(args[0], 1, c.Name)
	case plan.Lag, plan.Lead:
		args = append(args, []*plan.Expr{nil, integer(1), null(nullType)}[len(args):]...)
		values := []*plan.Expr{args[0], args[2]}
		q.agree(c.Name, values)
		f.result = unify(values)
		call.N, call.Call = q.wholeNumber(args[1], 0, c.Name), plan.Call{Arg: values[0], More: values[1:]}
	case plan.NthValue:
		call.N = q.wholeNumber(args[1], 1, c.Name)
		fallthrough
	case plan.FirstValue, plan.LastValue:
		call.Call.Arg, f.result = args[0], args[0].Type
	}
	return q.windowColumn(w, call, c.Name, f.result)
}

func (b *binder) wholeNumber(e *plan.Expr, least int64, what string) int64 {
	if !readsColumn(e) && e.Type.IsInteger() {
		if v := b.fold(e).Value; !v.Null && !v.Int.Less(types.Wide(least)) {
			if !v.Int.Less(types.Wide(1 << 60)) { // no partition has rows enough to tell
				return 1 << 60
			}
			return v.Int.Int64()
		}
	}
	b.failf(sqlerr.WrongArguments, "%s takes a constant whole number of at least %d", what, least)
	return least
}

func (q *block) windowColumn(w *window, call plan.WindowCall, name string, t types.Type) *plan.Expr {
	if arg := call.Call.Arg; call.Func == plan.OverFrame && (call.Call.Func == plan.Min || call.Call.Func == plan.Max) && isCollated(arg) {
		call.Call.Arg = under(t.Collation, "$with_key", blobType, arg) // MIN_BY cannot slide
		return held(cast(apply("$without_key", stringType, q.windowColumn(w, call, name, blobType)), t), coercibility(arg))
	}
	q.windowUses++
	sameBound := func(a, b plan.Bound) bool { return a.Kind == b.Kind && a.Offset == b.Offset && a.Edge.Equal(b.Edge) }
	at := slices.IndexFunc(w.node.Calls, func(other plan.WindowCall) bool {
		return other.Func == call.Func && other.N == call.N && other.Call.Equal(call.Call) && other.Frame.Unit == call.Frame.Unit &&
			sameBound(other.Frame.Start, call.Frame.Start) && sameBound(other.Frame.End, call.Frame.End)
	})
	if at < 0 {
		at, w.node.Calls, w.node.Columns = len(w.node.Calls), append(w.node.Calls, call), append(w.node.Columns, q.newColumn(name, t))
		q.limitCount(len(w.node.Calls), "window function calls")
	}
	return held(w.node.Columns[at].Ref(), firmest(call.Call.Args()))
}

// resolveWindow adds to w what its bases say.
func (q *block) resolveWindow(w ast.Window) ast.Window {
	for steps := 0; w.Base != "" && q.err == nil; steps++ {
		at := slices.IndexFunc(q.namedWindows, func(n ast.NamedWindow) bool { return strings.EqualFold(n.Name, w.Base) })
		if at < 0 || steps > len(q.namedWindows) {
			q.badWindow("Window name '%s' is not defined, or is defined by itself", w.Base)
			break
		}
		base := q.namedWindows[at].Window
		if w.Partition != nil || w.Order != nil && base.Order != nil || base.Frame != nil && (w.Frame != nil || w.Order != nil) {
			q.badWindow("A window may only add to '%s' an ORDER BY or a frame that it lacks", w.Base)
		}
		w = ast.Window{Base: base.Base, Partition: base.Partition, Order: slices.Concat(base.Order, w.Order), Frame: cmp.Or(w.Frame, base.Frame)}
	}
	return w
}

func (q *block) windowOf(spec ast.Window) *window {
	w := &window{keys: q.exprs(spec.Partition)}
	for _, o := range spec.Order {
		w.keys, w.node.Order = append(w.keys, sortKey(q.expr(o.Expr))), append(w.node.Order, plan.SortKey{Descending: o.Descending, NullsFirst: o.NullsFirst})
	}
	q.limitCount(len(w.keys), "keys of a window")
	for _, other := range q.windows {
		if slices.EqualFunc(other.keys, w.keys, (*plan.Expr).Equal) && slices.EqualFunc(other.node.Order, w.node.Order, func(a, b plan.SortKey) bool {
			return a.Descending == b.Descending && a.NullsFirst == b.NullsFirst
		}) {
			return other
		}
	}
	for _, key := range w.keys {
		w.columns = append(w.columns, q.newColumn(describe(key), key.Type))
	}
	w.node.Partition = idsOf(w.columns[:len(spec.Partition)])
	for i := range w.node.Order {
		w.node.Order[i].Column = w.columns[len(spec.Partition)+i].ID
	}
	if q.windows = append(q.windows, w); len(q.windows) > ast.MaxDepth/2 {
		q.fail(ast.ErrTooDeep) // each is two more operators
	}
	return w
}

func (q *block) frame(spec ast.Window, w *window) plan.Frame {
	switch f := spec.Frame; {
	case f == nil && len(spec.Order) == 0:
		return plan.Frame{Unit: plan.Rows, End: plan.Bound{Kind: plan.UnboundedFollowing}}
	case f == nil:
		return plan.Frame{Unit: plan.Range, End: plan.Bound{Kind: plan.CurrentRow}}
	default:
		frame := plan.Frame{Unit: plan.FrameUnit(slices.Index([]string{"ROWS", "RANGE", "GROUPS"}, f.Unit))}
		frame.Start, frame.End = q.frameBound(f.Start, frame.Unit, w), q.frameBound(f.End, frame.Unit, w)
		if frame.Start.Kind > frame.End.Kind || frame.Start.Kind == plan.UnboundedFollowing || frame.End.Kind == plan.UnboundedPreceding {
			q.badWindow("A frame cannot start after it ends")
		}
		return frame
	}
}

func (q *block) frameBound(b ast.FrameBound, unit plan.FrameUnit, w *window) plan.Bound {
	if b.Offset == nil {
		return plan.Bound{Kind: plan.BoundKind(int(plan.CurrentRow) + 2*b.Direction)}
	}
	bound := plan.Bound{Kind: plan.BoundKind(int(plan.CurrentRow) + b.Direction)}
	if unit != plan.Range {
		bound.Offset = q.wholeNumber(q.expr(b.Offset), 0, "A frame")
		return bound
	}
	if len(w.node.Order) != 1 {
		q.badWindow("A RANGE frame with an offset needs exactly one ORDER BY key")
		return bound
	}
	amount := b.Offset
	if interval, ok := amount.(*ast.Interval); ok {
		amount = interval.Count
	}
	if n := q.expr(amount); readsColumn(n) || q.fold(q.compare(plan.OpGe, n, integer(0))).Value != types.BoolValue(true) {
		q.badWindow("The offset of a frame must be a constant, and not negative")
	}
	key, op := w.columns[len(w.columns)-1], ast.Add
	if (b.Direction < 0) != w.node.Order[0].Descending {
		op = ast.Sub
	}
	key.Name = "key"
	var start ast.Expr = &ast.Column{Name: key.Name}
	if key.Type.IsInteger() { // the edge may lie outside the key's type, as below 0 for an unsigned one
		start = &ast.Cast{Arg: start, Type: types.DecimalOf(types.MaxPrecision, 0)}
	}
	bound.Edge = q.blockOver(q.relationOf(nil, []plan.Column{key}, ast.TableName{})).expr(&ast.Binary{Op: op, Left: start, Right: b.Offset})
	if t := bound.Edge.Type; t.Class() != key.Type.Class() || t.IsTemporal() && t.Kind != key.Type.Kind {
		q.badWindow("This offset does not suit a RANGE frame that is ordered by a %s", key.Type)
	}
	return bound
}

// overWindows computes the windows, given how to read their expressions from node.
func (q *block) overWindows(node plan.Node, lift func(*plan.Expr) *plan.Expr) plan.Node {
	for _, w := range q.windows {
		read := func(e *plan.Expr) *plan.Expr {
			e = lift(e)
			node = q.attach(node, e)
			return e
		}
		n := plan.MapExprs(&w.node, read).(*plan.Window)
		var keys []*plan.Expr
		for _, key := range w.keys {
			keys = append(keys, read(key))
		}
		input := passThrough(node)
		input.Columns, input.Exprs = append(input.Columns, w.columns...), append(input.Exprs, keys...)
		n.Input, node = input, n
	}
	return node
}
