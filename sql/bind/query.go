package bind

import (
	"slices"

	"github.com/cistern-db/cistern/sql/ast"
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
}

// item is a column of the result.
type item struct {
	name       string
	expr       *plan.Expr
	aggregated bool // expr holds an aggregate call
}

func (b *binder) blockOver(from *relation) *block {
	return &block{binder: b, from: from, clause: valueList, itemByName: map[string]int{}}
}

func (b *binder) query(s *ast.Select) plan.Node {
	q := b.blockOver(b.from(s.From))
	node := q.where(s.Where)

	q.clause = fieldList
	for _, it := range s.Items {
		q.selectItem(it)
	}
	q.clause = groupClause
	q.limitCount(len(s.GroupBy), "keys in GROUP BY")
	for _, e := range s.GroupBy {
		q.addKey(&q.groups, q.key(e))
	}
	var having []*plan.Expr
	if q.clause = havingClause; s.Having != nil {
		having = []*plan.Expr{q.condition(s.Having)}
	}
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
	if b.err != nil {
		return node
	}

	if len(q.groups.keys)+len(q.groups.calls) > 0 {
		node = q.groups.over(node)
		exprs, having = q.groups.lift(exprs, q.notGrouped), q.groups.lift(having, q.notGrouped)
	}
	if having != nil { // split only now: the whole of an AND may be a key
		node = filter(node, conjuncts(having[0]))
	}
	if s.Distinct {
		var distinct grouping
		for _, e := range exprs[:len(q.items)] {
			q.addKey(&distinct, e)
		}
		node, exprs = distinct.over(node), distinct.lift(exprs, q.notSelected)
	}
	return q.finish(node, exprs, s)
}

// where returns the rows of the FROM clause that pass a condition, which may be nil.
func (q *block) where(condition ast.Expr) plan.Node {
	if q.clause = whereClause; condition == nil {
		return q.from.node
	}
	return filter(q.from.node, conjuncts(q.condition(condition)))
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
		uses := q.aggregateUses
		e := q.expr(it.Expr)
		q.addItem(item{name: it.Name, expr: e, aggregated: q.aggregateUses > uses})
		return
	}
	before := len(q.items)
	for _, f := range q.from.fields {
		if f.belongsTo(*it.Star) {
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
	project := &plan.Project{Input: input}
	for i, it := range q.items {
		q.addOutput(project, it.name, exprs[i])
	}
	var keys []plan.SortKey
	for i, e := range exprs[visible:] {
		if e.Op == plan.OpConst {
			continue
		}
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
	if node = limit(node, s.Limit); len(project.Columns) == visible {
		return node
	}
	trimmed := &plan.Project{Input: node}
	for _, c := range project.Columns[:visible] {
		q.addOutput(trimmed, c.Name, c.Ref())
	}
	return trimmed
}

func (b *binder) addOutput(p *plan.Project, name string, e *plan.Expr) {
	p.Columns, p.Exprs = append(p.Columns, b.newColumn(name, e.Type)), append(p.Exprs, e)
}

// describe names a column that the statement gave no name.
func describe(e *plan.Expr) string {
	if e.Op == plan.OpColumn {
		return e.Name
	}
	return "expression"
}
