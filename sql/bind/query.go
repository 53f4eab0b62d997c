package bind

import (
	"slices"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/optimize/scalar"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// block is the state of one query block. Every clause is first bound over the
// FROM clause, with a column in place of each aggregate call. Only then is it
// known whether the block aggregates, and they are moved above the grouping.
type block struct {
	*binder
	from       *relation
	clause     clause
	items      []item
	itemByName map[string]int // by nameKey

	groups        grouping
	inAggregate   bool
	aggregateUses int

	subqueries []*subquery

	namedWindows []ast.NamedWindow
	windows      []*window
	over         *framed
	inWindow     bool
	windowUses   int
}

// item is a column of the result.
type item struct {
	name       string
	expr       *plan.Expr
	aggregated bool // expr holds an aggregate call
	windowed   bool // or a window function
	// source is set if the item has a subquery or a draw, and so would not be Equal if bound again.
	source ast.Expr
}

func (b *binder) blockOver(from *relation) *block {
	return &block{binder: b, from: from, clause: valueList, itemByName: map[string]int{}}
}

// query returns a plan whose output is the query's columns, in order.
func (b *binder) query(s *ast.Select) plan.Node {
	if b.err != nil || b.depth >= ast.MaxDepth {
		b.fail(ast.ErrTooDeep)
		return noTable().node
	}
	lateral, storing := b.lateral, b.storing
	b.depth, b.lateral, b.storing = b.depth+1, nil, nil
	defer func() { b.depth, b.lateral, b.storing = b.depth-1, lateral, storing }()
	body := func() plan.Node {
		if s.Set != nil {
			return b.ordered(b.setOperation(s.Set), s)
		}
		return b.blockOver(b.from(s.From)).selectFrom(s)
	}
	if s.With != nil {
		return b.with(s.With, body)
	}
	return body()
}

// ordered applies the ORDER BY and LIMIT of a set operation.
func (b *binder) ordered(node plan.Node, s *ast.Select) plan.Node {
	q := b.blockOver(b.relationOf(node, node.Output(), ast.TableName{}))
	return q.selectFrom(&ast.Select{Items: []ast.SelectItem{{Star: &ast.TableName{}}}, OrderBy: s.OrderBy, Limit: s.Limit})
}

func (q *block) selectFrom(s *ast.Select) plan.Node {
	node := q.where(s.Where)
	q.clause, q.namedWindows = fieldList, s.Windows
	for _, it := range s.Items {
		q.selectItem(it)
	}
	q.clause = groupClause
	q.groupBy(s.GroupBy)
	having, qualify := q.optional(havingClause, s.Having), q.optional(qualifyClause, s.Qualify)
	// exprs is the select list, then the sort keys.
	var exprs []*plan.Expr
	for _, it := range q.items {
		exprs = append(exprs, it.expr)
	}
	q.clause = orderClause
	q.limitCount(len(s.OrderBy), "keys in ORDER BY")
	for _, o := range s.OrderBy {
		exprs = append(exprs, q.key(o.Expr))
	}
	if q.err != nil {
		return node
	}

	lift := func(e *plan.Expr) *plan.Expr { return e }
	if g := &q.groups; len(g.keys)+len(g.calls)+len(g.sets)+len(g.groupings) > 0 {
		grouped := q.group(g, node)
		node, lift = grouped, q.lifter(g, node, q.notGrouped)
	}
	if having != nil { // split only now: the whole of an AND may be a key
		node = q.filter(node, conjuncts(lift(having)))
	}
	if node, exprs = q.overWindows(node, lift), mapExprs(exprs, lift); qualify != nil {
		node = q.filter(node, conjuncts(lift(qualify)))
	}
	if s.Distinct {
		var distinct grouping
		for _, e := range exprs[:len(q.items)] {
			q.addKey(&distinct, e)
		}
		grouped := q.group(&distinct, node)
		node, exprs = grouped, mapExprs(exprs, q.lifter(&distinct, node, q.notSelected))
	}
	return q.finish(node, exprs, s)
}

func (q *block) optional(c clause, condition ast.Expr) *plan.Expr {
	if q.clause = c; condition == nil {
		return nil
	}
	return q.wholeCondition(condition)
}

// where returns the rows of the FROM clause that pass a condition, which may be nil.
func (q *block) where(condition ast.Expr) plan.Node {
	if q.clause = whereClause; condition == nil {
		return q.from.node
	}
	return q.filter(q.from.node, conjuncts(q.wholeCondition(condition)))
}

func conjuncts(e *plan.Expr) []*plan.Expr {
	if e.Op == plan.OpAnd {
		return e.Args
	}
	return []*plan.Expr{e}
}

func filter(input plan.Node, conditions []*plan.Expr) plan.Node {
	if len(conditions) == 0 {
		return input
	}
	return &plan.Filter{Input: input, Conditions: conditions}
}

func limit(input plan.Node, l *ast.Limit) plan.Node {
	if l == nil {
		return input
	}
	// The sum must not wrap, and no table has rows enough to tell.
	const most = 1 << 61
	return &plan.Limit{Input: input, Offset: min(l.Offset, most), Count: min(l.Count, most)}
}

func (q *block) selectItem(it ast.SelectItem) {
	if q.err != nil {
		return
	}
	if it.Star == nil {
		uses, windows, subqueries := q.aggregateUses, q.windowUses, len(q.subqueries)
		e := q.expr(it.Expr)
		bound := item{name: it.Name, expr: e, aggregated: q.aggregateUses > uses, windowed: q.windowUses > windows}
		if len(q.subqueries) > subqueries {
			bound.source = it.Expr
		}
		q.addItem(bound)
		return
	}
	before := len(q.items)
	for _, f := range q.from.fields {
		if f.belongsTo(*it.Star) && !f.hidden {
			q.addItem(item{name: f.Name, expr: f.Ref()})
		}
	}
	switch {
	case len(q.items) > before:
	case it.Star.Name == "":
		q.failf(sqlerr.NoTables, "No tables used")
	default:
		q.failf(sqlerr.BadTable, "Unknown table '%s'", qualified(it.Star.Database, it.Star.Name))
	}
}

// finish computes the select list, which exprs starts with, and sorts by the rest.
func (q *block) finish(input plan.Node, exprs []*plan.Expr, s *ast.Select) plan.Node {
	visible := len(q.items)
	project := &plan.Project{Input: q.attach(input, exprs...)}
	result := &plan.Project{}
	for i, it := range q.items {
		e := exprs[i]
		if s.Limit != nil && scalar.CanFail(e) && !slices.ContainsFunc(exprs[visible:], e.Equal) {
			q.addOutput(result, it.name, e) // only the rows within the limit may raise its error
		} else {
			q.addOutput(result, it.name, q.addOutput(project, it.name, e).Ref())
		}
	}
	deferred := len(project.Columns) < visible
	if deferred {
		read := scalar.Columns{}
		plan.EachUse(result, read.Add)
		for _, c := range project.Input.Output() {
			if read[c.ID] {
				project.Columns, project.Exprs = append(project.Columns, c), append(project.Exprs, c.Ref())
			}
		}
	}
	var keys []plan.SortKey
	for i, e := range exprs[visible:] {
		if e.Op == plan.OpConst {
			continue
		}
		e = sortKey(e)
		at := slices.IndexFunc(project.Exprs, e.Equal)
		if at < 0 {
			at = len(project.Exprs)
			q.addOutput(project, describe(e), e)
		}
		o := s.OrderBy[i]
		keys = append(keys, plan.SortKey{Column: project.Columns[at].ID, Descending: o.Descending, NullsFirst: o.NullsFirst})
	}
	var node plan.Node = project
	if keys != nil {
		node = &plan.Sort{Input: node, Keys: keys}
	}
	if result.Input = limit(node, s.Limit); len(project.Columns) == visible && !deferred {
		return result.Input
	}
	return result
}

func (b *binder) addOutput(p *plan.Project, name string, e *plan.Expr) plan.Column {
	c := b.columnOf(name, e)
	p.Columns, p.Exprs = append(p.Columns, c), append(p.Exprs, e)
	return c
}

// describe names a column that the statement gave no name.
func describe(e *plan.Expr) string {
	if e.Op == plan.OpColumn {
		return e.Name
	}
	return "expression"
}
