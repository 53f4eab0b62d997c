package bind

import (
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

func (b *binder) setOperation(s *ast.SetOperation) plan.Node {
	var operands []plan.Node
	for _, operand := range s.Operands {
		operands = append(operands, b.query(operand))
	}
	return b.combine(s, operands)
}

func (b *binder) combine(s *ast.SetOperation, operands []plan.Node) plan.Node {
	if len(operands) == 1 || !b.sameWidth(operands) {
		return operands[0]
	}
	columns := b.renew(operands[0].Output())
	alternatives := make([][]*plan.Expr, len(columns))
	for _, operand := range operands {
		for i, c := range operand.Output() {
			alternatives[i] = append(alternatives[i], c.Ref())
		}
	}
	for i, exprs := range alternatives {
		b.agreeToCompare("UNION", exprs)
		columns[i].Coercibility = firmest(exprs)
		columns[i].Type = unify(exprs)
	}
	if s.Op == ast.Union {
		union := b.union(columns, operands)
		if s.All {
			return union
		}
		return b.distinct(union)
	}
	left, right := b.branch(operands[0], columns).Input, b.branch(operands[1], columns).Input
	if s.All { // the nth copy of a row matches the nth
		left, right = b.numberCopies(left), b.numberCopies(right)
	}
	j := &plan.Join{Kind: plan.Semi, Left: left, Right: right}
	if s.Op == ast.Except {
		j.Kind = plan.Anti
	}
	others := right.Output()
	for i, c := range left.Output() {
		j.Conditions = append(j.Conditions, plan.Predicate(plan.OpSame, identity(c.Ref()), identity(others[i].Ref())))
	}
	if s.All {
		return b.project(j, left.Output()[:len(columns)])
	}
	return b.distinct(j)
}

func (b *binder) sameWidth(operands []plan.Node) bool {
	for _, operand := range operands {
		if len(operand.Output()) != len(operands[0].Output()) {
			b.failf(sqlerr.UnionColumns, "The used SELECT statements have a different number of columns")
		}
	}
	return b.err == nil
}

// renew returns columns like the given ones, with ids of their own.
func (b *binder) renew(columns []plan.Column) (fresh []plan.Column) {
	for _, c := range columns {
		fresh = append(fresh, b.columnOf(c.Name, c.Ref()))
	}
	return fresh
}

func idsOf(columns []plan.Column) (ids []plan.ColumnID) {
	for _, c := range columns {
		ids = append(ids, c.ID)
	}
	return ids
}

// project yields just the given columns of input, in order.
func (b *binder) project(input plan.Node, columns []plan.Column) *plan.Project {
	return &plan.Project{Input: input, Columns: b.renew(columns), Exprs: refs(columns)}
}

// branch casts input's columns to the types of others.
func (b *binder) branch(input plan.Node, others []plan.Column) plan.Branch {
	p := &plan.Project{Input: input}
	for i, c := range input.Output() {
		b.addOutput(p, others[i].Name, cast(c.Ref(), others[i].Type))
	}
	return plan.Branch{Input: p, From: idsOf(p.Columns)}
}

func (b *binder) union(columns []plan.Column, operands []plan.Node) *plan.Union {
	union := &plan.Union{Columns: columns}
	for _, operand := range operands {
		union.Branches = append(union.Branches, b.branch(operand, columns))
	}
	return union
}

func (b *binder) distinct(input plan.Node) plan.Node {
	return &plan.Aggregate{Input: input, Columns: b.renew(input.Output()), Keys: refs(input.Output())}
}

func (b *binder) numberCopies(input plan.Node) plan.Node {
	return &plan.Window{
		Input: input, Partition: idsOf(input.Output()),
		Calls: []plan.WindowCall{{Func: plan.RowNumber}}, Columns: []plan.Column{b.newColumn("copy", bigIntType)},
	}
}
