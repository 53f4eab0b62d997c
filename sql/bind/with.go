package bind

import (
	"slices"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// A commonTable is a CTE that is in sight.
type commonTable struct {
	id      plan.SharedID
	name    string
	columns []plan.Column // nil while it may not be read yet
	reads   int
	// While it is being defined, refusal is the error for a read before columns is
	// set, and depth that of the queries that may read it afterwards.
	refusal error
	depth   int
}

func (b *binder) declare(name string) *commonTable {
	b.lastShared++
	b.countTable()
	t := &commonTable{id: b.lastShared, name: name}
	b.ctes = append(b.ctes, t)
	return t
}

// with binds every CTE once.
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
		if t.reads > 0 {
			node = &plan.With{ID: t.id, Name: t.name, Definition: definitions[i], Input: node}
		}
	}
	b.ctes = b.ctes[:outer]
	return node
}

// readCommon returns nil if no CTE in sight has the table's name.
func (b *binder) readCommon(table *ast.Table) *relation {
	for _, t := range slices.Backward(b.ctes) {
		if t.name != table.Name || table.Database != "" {
			continue
		}
		if t.reads++; t.columns == nil {
			b.fail(t.refusal)
		} else if t.depth > 0 && t.depth != b.depth {
			b.misread(t)
		}
		read := &plan.Read{ID: t.id, Name: t.name, Columns: b.renew(t.columns), From: idsOf(t.columns)}
		return b.relationOf(read, read.Columns, aliased(ast.TableName{Name: t.name}, table.Alias))
	}
	return nil
}
