package bind

import (
	"slices"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// maxRounds bounds a recursive CTE. A scope without variables, such as the one
// that checks a view, gets MySQL's default.
func (b *binder) maxRounds() int64 {
	if depth, err := b.scope.Variable(&ast.Variable{Name: "cte_max_recursion_depth"}); err == nil {
		return depth.Value.Int.Int64()
	}
	return 1000
}

// A commonTable is a CTE that is in sight.
type commonTable struct {
	id      plan.SharedID
	name    string
	columns []plan.Column // nil while it may not be read yet
	reads   int
}

func (b *binder) declare(name string) *commonTable {
	b.lastShared++
	b.countTable()
	t := &commonTable{id: b.lastShared, name: name}
	b.ctes = append(b.ctes, t)
	return t
}

// with binds every CTE once. One that is read once then takes the place of that read.
func (b *binder) with(w *ast.With, body func() plan.Node) plan.Node {
	outer := len(b.ctes)
	definitions := make([]plan.Node, len(w.Tables))
	for i := range w.Tables {
		d := &w.Tables[i]
		if slices.ContainsFunc(b.ctes[outer:], func(t *commonTable) bool { return t.name == d.Alias }) {
			b.failf(sqlerr.DuplicateAlias, "Not unique table/alias: '%s'", d.Alias)
		}
		if w.Recursive {
			definitions[i] = b.recursive(d)
		} else {
			definitions[i] = b.query(d.Query)
		}
		columns := b.renamed(definitions[i], d)
		if b.declare(d.Alias).columns = columns; b.err != nil {
			return noTable().node
		}
	}
	node := body()
	for i, t := range slices.Backward(b.ctes[outer:]) {
		reads := 0
		if b.err == nil && t.reads > 0 { // but those in an unused CTE do not count
			plan.Walk(node, func(n plan.Node) {
				if r, ok := n.(*plan.Read); ok && r.ID == t.id {
					reads++
				}
			})
		}
		if reads == 1 {
			node = inline(node, t, definitions[i])
		} else if reads > 1 {
			node = &plan.With{ID: t.id, Name: t.name, Definition: definitions[i], Input: node}
		}
	}
	b.ctes = b.ctes[:outer]
	return node
}

func inline(n plan.Node, t *commonTable, definition plan.Node) plan.Node {
	if r, ok := n.(*plan.Read); ok && r.ID == t.id {
		return &plan.Project{Input: definition, Columns: r.Columns, Exprs: refs(t.columns)}
	}
	return plan.MapInputs(n, func(input plan.Node) plan.Node { return inline(input, t, definition) })
}

// readCommon returns nil if no CTE in sight has the table's name.
func (b *binder) readCommon(table *ast.Table) *relation {
	for _, t := range slices.Backward(b.ctes) {
		if t.name != table.Name || table.Database != "" {
			continue
		}
		if t.reads++; t.columns == nil {
			b.failf(sqlerr.WrongArguments, "Recursive CTE '%s' must be a UNION whose first query does not read it", t.name)
		}
		read := &plan.Read{ID: t.id, Name: t.name, Columns: b.renew(t.columns), From: idsOf(t.columns)}
		return b.relationOf(read, read.Columns, aliased(ast.TableName{Name: t.name}, table.Alias))
	}
	return nil
}

// recursive binds a CTE of WITH RECURSIVE, which need not read itself.
func (b *binder) recursive(d *ast.Derived) plan.Node {
	t, s := b.declare(d.Alias), d.Query
	defer func(outer int) { b.ctes = b.ctes[:outer] }(len(b.ctes) - 1)
	if s.Set == nil || s.Set.Op != ast.Union || s.With != nil {
		return b.query(s)
	}
	var anchors, steps []plan.Node
	var first []plan.Column // with the types that hold every anchor's values
	for _, operand := range s.Set.Operands {
		before := t.reads
		node := b.query(operand)
		if t.reads > before+1 {
			b.failf(sqlerr.WrongArguments, "Each query of recursive CTE '%s' may read it only once", t.name)
		}
		if t.reads > before {
			steps = append(steps, node)
			continue
		}
		if steps != nil {
			b.failf(sqlerr.WrongArguments, "The queries that read recursive CTE '%s' must come after those that do not", t.name)
		}
		if anchors = append(anchors, node); first == nil {
			first = b.renamed(node, d)
		}
		if columns := node.Output(); len(columns) == len(first) {
			for i, c := range columns {
				first[i].Type = commonType(first[i].Type, c.Type)
			}
		}
		t.columns = roomy(b.renew(first))
	}
	if b.err != nil {
		return noTable().node
	}
	if steps == nil {
		return b.ordered(b.combine(s.Set, anchors), s)
	}
	if !b.sameWidth(slices.Concat(anchors, steps)) {
		return anchors[0]
	}
	gather := func(operands []plan.Node) plan.Branch {
		node := b.combine(&ast.SetOperation{All: true}, operands)
		p := &plan.Project{Input: node}
		for i, c := range node.Output() { // a value that does not fit is an error, not cut
			b.addOutput(p, c.Name, assign(c.Ref(), &types.Column{Name: t.columns[i].Name, Type: t.columns[i].Type}))
		}
		return plan.Branch{Input: p, From: idsOf(p.Columns)}
	}
	return b.ordered(&plan.Recursive{
		ID: t.id, Name: t.name, Columns: t.columns, Anchor: gather(anchors), Step: gather(steps), Distinct: !s.Set.All, MaxRounds: b.maxRounds(),
	}, s)
}

// roomy gives the columns of the first queries, which set a recursion's types, room to grow.
func roomy(columns []plan.Column) []plan.Column {
	for i, c := range columns {
		switch t := c.Type; {
		case t.Kind == types.Null || t.IsInteger():
			columns[i].Type = commonType(t, bigIntType)
		case t.Kind == types.Decimal:
			columns[i].Type = types.DecimalOf(types.MaxPrecision, int(t.Scale))
		case t.Kind == types.Char || t.Kind == types.Varchar:
			columns[i].Type = types.Type{Kind: types.String, Binary: t.Binary, Collation: t.Collation}
		}
	}
	return columns
}
