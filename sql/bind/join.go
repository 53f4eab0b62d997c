package bind

import (
	"slices"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

var joinKinds = [...]plan.JoinKind{
	ast.InnerJoin: plan.Inner, ast.LeftJoin: plan.LeftOuter, ast.RightJoin: plan.RightOuter, ast.FullJoin: plan.FullOuter,
	ast.LeftSemiJoin: plan.Semi, ast.LeftAntiJoin: plan.Anti, ast.RightSemiJoin: plan.RightSemi, ast.RightAntiJoin: plan.RightAnti,
}

func (b *binder) join(j *ast.Join) *relation {
	left := b.from(j.Left)
	b.lateral = append(b.lateral, left)
	right := b.from(j.Right)
	b.lateral = b.lateral[:len(b.lateral)-1]
	if left.joins+right.joins+1 >= MaxJoins {
		b.failf(sqlerr.TooManyTables, "Too many tables in one FROM clause: the limit is %d", MaxJoins)
	}
	if b.err != nil {
		return noTable()
	}
	for _, name := range right.tables {
		if slices.Contains(left.tables, name) {
			b.failf(sqlerr.DuplicateAlias, "Not unique table/alias: '%s'", name.Name)
		}
	}
	n := &plan.Join{Kind: joinKinds[j.Kind], Left: left.node, Right: right.node}
	n.Dependent = b.lateralUses > 0 && readsAny(n.Right, n.Left.Output())
	if n.Dependent && !slices.Contains([]plan.JoinKind{plan.Inner, plan.LeftOuter, plan.Semi, plan.Anti}, n.Kind) {
		b.failf(sqlerr.WrongArguments, "A LATERAL table cannot read the left side of a RIGHT or FULL JOIN")
	}
	both := &relation{node: n, fields: slices.Concat(left.fields, right.fields), tables: slices.Concat(left.tables, right.tables)}
	both.joins = left.joins + right.joins + 1
	switch {
	case j.On != nil:
		b.on(both, n, j.On)
	case j.Natural:
		b.using(both, n, left, right, commonNames(left, right))
	case j.Using != nil:
		b.using(both, n, left, right, j.Using)
	}
	switch joinKinds[j.Kind] {
	case plan.Semi, plan.Anti:
		return &relation{node: n, fields: left.fields, tables: left.tables, joins: both.joins}
	case plan.RightSemi, plan.RightAnti:
		return &relation{node: n, fields: right.fields, tables: right.tables, joins: both.joins}
	default:
		return both
	}
}

// on joins each subquery of the condition to the side that it reads, or filters
// an inner join's pairs afterwards.
func (b *binder) on(both *relation, n *plan.Join, condition ast.Expr) {
	q := b.blockOver(both)
	q.clause = onClause
	conditions := conjuncts(q.wholeCondition(condition))
	if n.Kind == plan.Inner && len(q.subqueries) > 0 {
		both.node = q.filter(n, conditions)
		return
	}
	for _, s := range q.subqueries {
		switch {
		case s.attached:
		case s.draw == nil && !s.readsAny(n.Right.Output()):
			n.Left = q.attach(n.Left, s.result.Ref())
		case s.draw == nil && !s.readsAny(n.Left.Output()):
			n.Right = q.attach(n.Right, s.result.Ref())
		default:
			q.onPairs(n, conditions)
			return
		}
	}
	n.Conditions = conditions
}

// onPairs makes n find each row's matches with a query of its own, for conditions
// whose subqueries or draws belong to a pair of rows.
func (q *block) onPairs(n *plan.Join, conditions []*plan.Expr) {
	if kind, ok := map[plan.JoinKind]plan.JoinKind{plan.RightOuter: plan.LeftOuter, plan.RightSemi: plan.Semi, plan.RightAnti: plan.Anti}[n.Kind]; ok {
		n.Kind, n.Left, n.Right = kind, n.Right, n.Left
	}
	if n.Kind == plan.FullOuter {
		q.addUnmatched(n)
	}
	if left := n.Left.Output(); len(left) > 0 && !readsAny(filter(&plan.Values{}, conditions), left) { // so that each pair draws
		conditions = append(conditions, plan.Predicate(plan.OpSame, left[0].Ref(), left[0].Ref()))
	}
	n.Right = q.filter(n.Right, conditions)
	n.Dependent = readsAny(n.Right, n.Left.Output())
}

// addUnmatched makes a left join of the full join n, and adds the right rows that it misses.
func (q *block) addUnmatched(n *plan.Join) {
	rows := plan.Numbered(n.Right, q.newColumn("row_number", bigIntType))
	columns := rows.Output()
	q.lastShared++
	matched := &plan.Read{ID: q.lastShared, Name: "right side", Columns: columns, From: idsOf(columns)}
	all := *matched
	all.Columns = q.renew(columns)
	n.Kind, n.Right = plan.LeftOuter, matched
	sameRow := plan.Predicate(plan.OpEq, rows.Columns[0].Ref(), all.Columns[len(columns)-1].Ref())
	q.from.node = &plan.With{ID: all.ID, Name: all.Name, Definition: rows,
		Input: &plan.Join{Kind: plan.FullOuter, Left: n, Right: &all, Conditions: []*plan.Expr{sameRow}}}
	for i, f := range q.from.fields {
		if at := plan.Position(columns, f.ID); at >= 0 {
			q.from.fields[i].ID = all.Columns[at].ID
		}
	}
}

func commonNames(left, right *relation) (names []string) {
	for _, f := range left.fields {
		if !f.merged && !f.hidden && len(right.matches(&ast.Column{Name: f.Name})) > 0 {
			names = append(names, f.Name)
		}
	}
	return names
}

// using makes one column of each pair, and puts those first.
func (b *binder) using(both *relation, n *plan.Join, left, right *relation, names []string) {
	var common []field
	merged := passThrough(n)
	seen := map[string]bool{}
	for _, name := range names {
		if seen[nameKey(name)] {
			continue
		}
		seen[nameKey(name)] = true
		c := &ast.Column{Name: name}
		l, r := b.find(left, c, fromClause), b.find(right, c, fromClause)
		if l == nil || r == nil {
			b.failf(sqlerr.UnknownColumn, "Unknown column '%.400s' in '%s'", name, fromClause)
		}
		if b.err != nil {
			return
		}
		n.Conditions = append(n.Conditions, b.compare(plan.OpEq, l, r))
		for i, f := range both.fields {
			both.fields[i].merged = f.merged || f.ID == l.Column || f.ID == r.Column
		}
		column := plan.Column{ID: l.Column, Name: l.Name, Type: l.Type}
		switch n.Kind {
		case plan.RightOuter:
			column = plan.Column{ID: r.Column, Name: r.Name, Type: r.Type}
		case plan.FullOuter:
			column, both.node = b.addOutput(merged, l.Name, coalesce(b, []*plan.Expr{l, r})), merged
		}
		common = append(common, field{Column: column})
	}
	place := func(f field) int {
		return slices.IndexFunc(both.fields, func(g field) bool { return nameKey(g.Name) == nameKey(f.Name) })
	}
	if n.Kind == plan.RightOuter { // MySQL then lists the right table first
		both.fields = slices.Concat(both.fields[len(left.fields):], both.fields[:len(left.fields)])
	}
	slices.SortStableFunc(common, func(f, g field) int { return place(f) - place(g) })
	both.fields = append(common, both.fields...)
}

// passThrough returns a projection of all of input's columns, for more to be added.
func passThrough(input plan.Node) *plan.Project {
	p := &plan.Project{Input: input, Columns: slices.Clone(input.Output())}
	for _, c := range p.Columns {
		p.Exprs = append(p.Exprs, c.Ref())
	}
	return p
}

// readsAny reports whether any node within n reads one of columns.
func readsAny(n plan.Node, columns []plan.Column) (found bool) {
	ids := make(map[plan.ColumnID]bool, len(columns))
	for _, c := range columns {
		ids[c.ID] = true
	}
	plan.Walk(n, func(n plan.Node) { plan.EachUse(n, func(id plan.ColumnID) { found = found || ids[id] }) })
	return found
}
