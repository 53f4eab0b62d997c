package bind

import (
	"slices"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// chosen is the rows that an UPDATE or a DELETE changes.
type chosen struct {
	*block // whose FROM clause yields them
	table  *Table
	name   ast.TableName // as the statement calls it
	// stored is the table's columns as it holds them.
	stored  []plan.Column
	address plan.Column
}

func (b *binder) update(s *ast.Update, w *plan.Write) *Table {
	w.Kind = plan.Update
	return b.change(&s.Chosen, s.Set, w, func(c *chosen) plan.Node {
		schema := &c.table.Schema
		_, joined := s.From.(*ast.Join)
		r := c.revise(c.table, c.name, c.stored)
		for _, set := range s.Set {
			r.set(set, !joined)
		}
		computed := passThrough(c.from.node) // once, though each is both compared and written
		for i, e := range r.values {
			if r.differs(i) {
				r.values[i] = b.addOutput(computed, schema.Columns[i].Name, e).Ref()
			}
		}
		changed := r.finish()
		w.MovesKeys = slices.ContainsFunc(schema.Key, func(id int32) bool { return schema.Keyed() && r.differs(schema.Position(id)) })
		rows := b.tableRows(computed, schema, r.values)
		b.addOutput(rows, "address", c.address.Ref())
		b.addOutput(rows, "changed", changed)
		return rows
	})
}

func (b *binder) delete(s *ast.Delete, w *plan.Write) *Table {
	w.Kind = plan.Delete
	return b.change(&s.Chosen, nil, w, func(c *chosen) plan.Node {
		rows := &plan.Project{Input: c.from.node}
		b.addOutput(rows, "address", c.address.Ref())
		return rows
	})
}

// change binds what UPDATE and DELETE share, and leaves the rest of w.Rows to finish.
func (b *binder) change(s *ast.Chosen, set []ast.SetColumn, w *plan.Write, finish func(*chosen) plan.Node) (table *Table) {
	body := func() plan.Node {
		b.addressed = ast.Tables(s.From)
		from := b.from(s.From)
		name := b.changedTable(from, s.Target, set)
		if b.err != nil {
			return from.node
		}
		c := &chosen{block: b.blockOver(b.choose(from, s)), name: name}
		var origin *origin
		for _, f := range c.from.fields {
			if f.origin != nil && f.table == name {
				origin, c.stored = f.origin, append(c.stored, f.Column)
			}
		}
		if origin == nil {
			b.failf(sqlerr.NotUpdatable, "The target table %s is not updatable: only a stored table, as it is now, can be changed", name.Name)
		}
		if b.err != nil {
			return from.node
		}
		last := len(c.stored) - 1
		table, w.Partitions = origin.table, origin.partitions
		c.table, c.stored, c.address = table, c.stored[:last], c.stored[last]
		if hasOuterJoin(s.From) {
			c.from.node = filter(c.from.node, []*plan.Expr{plan.Predicate(plan.OpNot, isNull(c.address.Ref()))})
		}
		return finish(c)
	}
	if s.With != nil {
		w.Rows = b.with(s.With, body)
	} else {
		w.Rows = body()
	}
	return table
}

func hasOuterJoin(r ast.Relation) bool {
	j, ok := r.(*ast.Join)
	return ok && (j.Kind != ast.InnerJoin || hasOuterJoin(j.Left) || hasOuterJoin(j.Right))
}

// changedTable returns the table of from that a statement names or, if it names none, assigns to.
func (b *binder) changedTable(from *relation, named ast.TableName, set []ast.SetColumn) (name ast.TableName) {
	if named.Name != "" {
		at := slices.IndexFunc(from.tables, func(t ast.TableName) bool { return (&field{table: t}).belongsTo(named) })
		if at < 0 {
			b.failf(sqlerr.UnknownTarget, "Unknown table '%s' in MULTI DELETE", named.Name)
			return name
		}
		return from.tables[at]
	}
	if set == nil && b.err == nil {
		return from.tables[0]
	}
	for _, s := range set {
		column := b.find(from, s.Column, fieldList)
		if column == nil {
			b.fail(unknownAssigned(s.Column))
		}
		if b.err != nil {
			break
		}
		at := slices.IndexFunc(from.fields, func(f field) bool { return f.ID == column.Column && f.table.Name != "" })
		switch {
		case at < 0:
			b.failf(sqlerr.NotUpdatable, "Column '%s' is of no one table, and is not updatable", s.Column.Name)
		case name.Name != "" && name != from.fields[at].table:
			b.fail(sqlerr.Unsupported("UPDATE of several tables at once"))
		default:
			name = from.fields[at].table
		}
	}
	return name
}

// choose applies WHERE, ORDER BY and LIMIT, and keeps every name in sight.
func (b *binder) choose(from *relation, s *ast.Chosen) *relation {
	q := b.blockOver(from)
	if s.OrderBy == nil {
		from.node = limit(q.where(s.Where), s.Limit)
		return from
	}
	for _, f := range from.fields {
		q.items = append(q.items, item{name: f.Name, expr: f.Ref()})
	}
	node := q.selectFrom(&ast.Select{Where: s.Where, OrderBy: s.OrderBy, Limit: s.Limit})
	if q.aggregateUses > 0 {
		q.misplacedAggregate()
	}
	if b.err == nil {
		for i, c := range node.Output() {
			from.fields[i].ID = c.ID
		}
		from.node = node
	}
	return from
}

// origin is a table whose rows a statement may change.
type origin struct {
	table      *Table
	partitions []string
}

// addressable returns the rows of a scan with more fields, which no name reaches: each
// column as it is stored, and then the row's address. A TIMESTAMP could not be
// turned back from the session's clock, on which an hour may come twice.
func (b *binder) addressable(t *Table, scan *plan.Scan, name ast.TableName) *relation {
	address := b.newColumn("address", bigIntType)
	scan.Columns, scan.Fields = append(scan.Columns, address), append(scan.Fields, types.AddressField)
	scan.NotNull = append(scan.NotNull, address.ID)
	rows, seen := passThrough(scan), slices.Clone(scan.Columns[:len(t.Schema.Columns)])
	for i, c := range seen {
		if e := b.local(c.Ref()); e.Op != plan.OpColumn {
			seen[i] = b.addOutput(rows, c.Name, e)
		}
	}
	r, from := hiding(b.relationOf(rows, seen, name), t.Schema.Columns), &origin{t, scan.Slice.Partitions}
	if len(rows.Columns) == len(scan.Columns) {
		r.node = scan
	}
	for _, c := range scan.Columns {
		c.Name = ""
		r.fields = append(r.fields, field{Column: c, table: name, hidden: true, origin: from})
	}
	return r
}
