package bind

import (
	"math"
	"strings"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/function"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// form is a function that binds to operations of the plan, because it does not
// simply give NULL for a NULL argument or has no one type.
type form struct {
	least, most int // arguments
	bind        func(b *binder, args []*plan.Expr) *plan.Expr
}

var forms = map[string]form{
	"if": {3, 3, func(_ *binder, args []*plan.Expr) *plan.Expr {
		return choose([]*plan.Expr{truth(args[0])}, args[1:])
	}},
	"ifnull":   {2, 2, coalesce},
	"coalesce": {1, math.MaxInt, coalesce},
	"nullif":   {2, 2, func(b *binder, args []*plan.Expr) *plan.Expr { return b.nullIf(args[0], args[1]) }},
	"isnull":   {1, 1, func(_ *binder, args []*plan.Expr) *plan.Expr { return isNull(args[0]) }},
	"mod":      {2, 2, func(b *binder, args []*plan.Expr) *plan.Expr { return b.arithmetic(plan.OpMod, args[0], args[1]) }},
	"greatest": {2, math.MaxInt, func(b *binder, args []*plan.Expr) *plan.Expr { return b.extreme(plan.OpGe, args) }},
	"least":    {2, math.MaxInt, func(b *binder, args []*plan.Expr) *plan.Expr { return b.extreme(plan.OpLe, args) }},
}

func (q *block) call(c *ast.Call) *plan.Expr {
	switch c.Name {
	case "grouping", "grouping_id":
		return q.groupingCall(c)
	case "json_table", "json_schema_valid", "json_storage_size":
		return q.fail(sqlerr.Unsupported(strings.ToUpper(c.Name)))
	case "array_agg", "collect_list", "collect_set":
		return q.fail(sqlerr.Unsupported("The aggregate function " + strings.ToUpper(c.Name)))
	}
	if isAggregate(c.Name) {
		return q.aggregate(c)
	}
	if _, ok := windowFunctions[c.Name]; ok {
		return q.badWindow("The window function %s needs OVER", strings.ToUpper(c.Name))
	}
	if c.Distinct {
		return q.failf(sqlerr.Syntax, "DISTINCT belongs only in an aggregate function, not in %s", c.Name)
	}
	if strings.HasPrefix(c.Name, "$") { // the binder's own
		return q.failf(sqlerr.UnknownFunction, "FUNCTION %s does not exist", c.Name)
	}
	if e := q.timeCall(c); e != nil {
		return e
	}
	if e := q.drawCall(c); e != nil {
		return e
	}
	if f, ok := forms[c.Name]; ok {
		if len(c.Args) < f.least || len(c.Args) > f.most {
			return q.wrongArgumentCount(c)
		}
		bind := func() *plan.Expr { return f.bind(q.binder, q.agreeInCall(c.Name, q.exprs(c.Args))) }
		if len(c.Args) > 1 && (c.Name == "if" || c.Name == "ifnull" || c.Name == "coalesce") {
			return q.guarded(bind)
		}
		return bind()
	}
	if len(c.Args) == 0 {
		if e, ok, err := q.scope.Function(c.Name); ok || err != nil {
			return q.checked(e, err)
		}
	}
	return q.scalar(c.Name, q.exprs(c.Args)...)
}

// scalar calls a function of package function.
func (b *binder) scalar(name string, args ...*plan.Expr) *plan.Expr {
	if e := b.overload(name, b.agreeInCall(name, args)); e != nil {
		return e
	}
	params, result, err := function.Resolve(name, args)
	if err != nil {
		return b.fail(err)
	}
	for i, arg := range args {
		args[i] = b.inZone(cast(arg, params[i]))
	}
	return b.collatedCall(apply(name, result, args...))
}

func (b *binder) wrongArgumentCount(c *ast.Call) *plan.Expr {
	return b.failf(sqlerr.ArgumentCount, "Incorrect parameter count in the call to native function '%s'", c.Name)
}
