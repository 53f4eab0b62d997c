package bind

import (
	"slices"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/function"
	"github.com/cistern-db/cistern/sql/optimize/scalar"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// revision works out the row that a list of assignments makes of an old one.
type revision struct {
	*block
	schema      *types.Schema
	name        ast.TableName
	old, values []*plan.Expr // as they are stored
	assigned    []bool
	// standIns are columns that names lead to, but that no operator yields yet.
	standIns []plan.Column
	meanings scalar.Bindings
}

func (q *block) revise(t *Table, name ast.TableName, old []plan.Column) *revision {
	q.clause = fieldList
	r := &revision{block: q, schema: &t.Schema, name: name, old: refs(old), assigned: make([]bool, len(old)), meanings: scalar.Bindings{}}
	r.values = slices.Clone(r.old)
	return r
}

func unknownAssigned(c *ast.Column) error {
	return sqlerr.New(sqlerr.UnknownColumn, "Unknown column '%.400s' in '%s'", qualified(c.Table.Database, c.Table.Name, c.Name), fieldList)
}

// standIn returns a column that means a stored value, as the session sees it.
func (r *revision) standIn(name string, stored *plan.Expr) plan.Column {
	c := r.newColumn(name, stored.Type)
	r.standIns, r.meanings[c.ID] = append(r.standIns, c), r.local(stored)
	return c
}

// set binds an assignment. If it is seen, those after it read the new value.
func (r *revision) set(s ast.SetColumn, seen bool) {
	i := r.schema.Find(s.Column.Name)
	if i < 0 || !(&field{table: r.name}).belongsTo(s.Column.Table) {
		r.fail(unknownAssigned(s.Column))
	}
	if r.err != nil {
		return
	}
	c := &r.schema.Columns[i]
	switch {
	case s.Value != nil:
		r.values[i] = r.given(r.value(s.Value, c), c)
	case c.Generated != "":
		return
	default:
		r.values[i] = r.defaultFor(*c)
	}
	if r.assigned[i] = true; seen {
		r.from.fields[i].ID = r.standIn(c.Name, r.values[i]).ID
	}
}

func (r *revision) value(e ast.Expr, c *types.Column) *plan.Expr {
	subqueries := len(r.subqueries)
	value := r.stored(e, c)
	switch {
	case r.aggregateUses > 0:
		return r.misplacedAggregate()
	case r.windowUses > 0:
		return r.badWindow("You cannot use a window function in an assignment")
	case len(r.subqueries) == subqueries:
		return r.substitute(value, r.meanings)
	case r.from.node == nil:
		return r.fail(sqlerr.Unsupported("A subquery, RAND, UUID or SLEEP in ON DUPLICATE KEY UPDATE"))
	}
	if r.standIns != nil { // a subquery can read only what its join's input yields
		p := passThrough(r.from.node)
		for _, c := range r.standIns {
			p.Columns, p.Exprs = append(p.Columns, c), append(p.Exprs, r.repeat(r.meanings[c.ID]))
		}
		r.from.node, r.standIns, r.meanings = p, nil, scalar.Bindings{}
	}
	r.from.node = r.attach(r.from.node, value)
	return value
}

func (r *revision) differs(column int) bool { return !r.values[column].Equal(r.old[column]) }

// finish fills the touched and the generated columns, and returns whether the row has changed.
func (r *revision) finish() (changed *plan.Expr) {
	var changes []*plan.Expr
	for i, e := range r.values {
		if r.err == nil && r.differs(i) { // by bytes, whatever the collation
			changes = append(changes, plan.Predicate(plan.OpNot, plan.Predicate(plan.OpSame, r.repeat(e), r.old[i])))
		}
	}
	if changes == nil {
		return plan.Const(booleanType, types.BoolValue(false))
	}
	changed = join(plan.OpOr, changes)
	for i, c := range r.schema.Columns {
		if c.Touched && !r.assigned[i] {
			c.Default = &types.Default{Now: true}
			r.values[i] = plan.Apply(plan.OpCase, c.Type, r.repeat(changed), r.defaultFor(c), r.old[i])
		}
	}
	r.generate(r.schema, r.values, r.differs)
	return changed
}

// upsert binds ON DUPLICATE KEY UPDATE. selected is the result of the statement's query, if it has one.
func (b *binder) upsert(t *Table, s *ast.Insert, selected []plan.Column, w *plan.Write) {
	w.Kind, w.Old, w.New = plan.InsertOrUpdate, b.renew(w.Rows.Output()), b.renew(w.Rows.Output())
	name := ast.TableName{Database: t.Database, Name: t.Name}
	r := b.blockOver(&relation{}).revise(t, name, w.Old)
	for i, c := range t.Schema.Columns {
		r.see(name, c.Name, r.old[i], false)
	}
	for i, c := range t.Schema.Columns {
		r.see(ast.TableName{Name: ast.Offered}, c.Name, w.New[i].Ref(), true)
	}
	var given []*plan.Expr
	for _, i := range offered(&t.Schema, s.Columns) {
		given = append(given, w.New[i].Ref())
	}
	if s.Query != nil {
		r.seeSelected(s.Query, selected, given)
	} else if s.Upsert.Alias != "" {
		r.seeAlias(s.Upsert, given)
	}
	for _, set := range s.Upsert.Set {
		r.set(set, true)
	}
	r.finish()
	for _, id := range t.Schema.Key { // the offered key is the same one, though a collation may spell it otherwise
		if i := t.Schema.Position(id); t.Schema.Keyed() && r.differs(i) && !r.values[i].Equal(w.New[i].Ref()) {
			b.fail(sqlerr.Unsupported("Changing the key in ON DUPLICATE KEY UPDATE"))
		}
	}
	w.Set = r.values
}

// see gives a stored value a name.
func (r *revision) see(table ast.TableName, name string, stored *plan.Expr, onlyQualified bool) {
	r.from.fields = append(r.from.fields, field{Column: r.standIn(name, stored), table: table, merged: onlyQualified})
}

func (r *revision) seeAlias(u *ast.Upsert, given []*plan.Expr) {
	alias := ast.TableName{Name: u.Alias}
	switch {
	case u.Alias == r.name.Name:
		r.failf(sqlerr.DuplicateAlias, "Not unique table/alias: '%s'", u.Alias)
	case u.Columns == nil:
		for _, e := range given {
			r.see(alias, e.Name, e, true)
		}
	case len(u.Columns) != len(given):
		r.failf(sqlerr.ColumnListCount, "The row '%s' has %d values, but %d names", u.Alias, len(given), len(u.Columns))
	default:
		for i, e := range given {
			r.see(alias, u.Columns[i], e, false)
		}
	}
}

// seeSelected names those columns of a query's tables that the new row holds unchanged.
func (r *revision) seeSelected(s *ast.Select, selected []plan.Column, given []*plan.Expr) {
	var only ast.TableName // the query's table, if it has just one
	switch from := s.From.(type) {
	case *ast.Table:
		only = aliased(from.TableName, from.Alias)
	case *ast.Derived:
		only.Name = from.Alias
	}
	seen := map[ast.Column]bool{}
	for i, c := range selected {
		source := ast.Column{Name: c.Name}
		switch {
		case s.GroupBy != nil:
			return
		case len(s.Items) == 1 && s.Items[0].Star != nil:
			source.Table = *s.Items[0].Star
		case len(s.Items) != len(selected):
			return
		default:
			column, ok := s.Items[i].Expr.(*ast.Column)
			if !ok {
				continue
			}
			source = *column
		}
		if source.Table.Name == "" {
			source.Table = only
		}
		to := given[i].Type
		intact := c.Type == to || c.Type.IsInteger() && to.IsInteger() && to.Kind != types.Boolean ||
			c.Type.IsPlainText() && to.IsPlainText() || function.KeepsValues(c.Type, to)
		if source.Name = nameKey(source.Name); intact && !seen[source] {
			seen[source] = true
			r.see(source.Table, source.Name, cast(given[i], c.Type), false)
		}
	}
}
