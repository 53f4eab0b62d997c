package bind_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/parse"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// FuzzStatement checks that any text gives a user's error or a sound plan.
func FuzzStatement(f *testing.F) {
	for _, c := range recordedQueries(f) {
		f.Add(c.query)
	}
	for _, text := range append([]string{
		"insert into stored values " + rowsOfT, "insert into w with label l (k, c) select a, s from t",
		"show full columns from t in db like 'a%' limit 1", "set names utf8mb4, @@global.x = on, @y := 1", "use internal.`db`@g-1",
	}, definitions...) {
		f.Add(text)
	}
	s := newSession(f)
	f.Fuzz(func(t *testing.T, text string) {
		node, err := s.bind(text)
		if _, ok := errors.AsType[*sqlerr.Error](err); err != nil && !ok {
			t.Fatalf("an error with no code: %v", err)
		}
		if node != nil {
			checkNode(t, node)
		}
		if stmt, _, _ := parse.Statement(text); err == nil {
			if _, ok := stmt.(*ast.CreateTable); ok {
				checkRoundTrip(t, text)
			}
		}
	})
}

func checkNode(t *testing.T, node plan.Node) {
	var visible []plan.Column
	for _, input := range plan.Inputs(node) {
		checkNode(t, input)
		visible = append(visible, input.Output()...)
	}
	var exprs []*plan.Expr
	switch n := node.(type) {
	case *plan.Values:
		exprs = slices.Concat(n.Rows...)
	case *plan.Filter:
		exprs = n.Conditions
	case *plan.Project:
		exprs = n.Exprs
	case *plan.Aggregate:
		exprs = slices.Clone(n.Keys)
		for _, call := range n.Calls {
			if call.Arg != nil {
				exprs = append(exprs, call.Arg)
			}
		}
	}
	for _, e := range exprs {
		checkExpr(t, e, visible)
	}
}

// checkExpr checks what the comments on plan.Op promise the engine.
func checkExpr(t *testing.T, e *plan.Expr, visible []plan.Column) {
	if e.Op == plan.OpColumn {
		if i := plan.Position(visible, e.Column); i < 0 || visible[i].Type != e.Type {
			t.Fatalf("column %s is not in the input with type %s", e.Name, e.Type)
		}
	}
	for i, arg := range e.Args {
		checkExpr(t, arg, visible)
		first, this, ok := e.Args[0].Type, arg.Type, true
		switch {
		case e.Op >= plan.OpAdd && e.Op <= plan.OpMod:
			ok = this.IsNumeric() && this.Kind != types.Float && this.Class() == first.Class()
		case e.Op.IsComparison() || e.Op == plan.OpIn:
			ok = this.Class() == first.Class() && (this.Kind == first.Kind || !this.IsTemporal() && !first.IsTemporal()) &&
				(e.Op != plan.OpIn || i == 0 || arg.Op == plan.OpConst)
		case e.Op == plan.OpAnd || e.Op == plan.OpOr || e.Op == plan.OpNot || e.Op == plan.OpCase && i%2 == 0 && i < len(e.Args)-1:
			ok = this.Kind == types.Boolean
		case e.Op == plan.OpCase || e.Op == plan.OpCoalesce:
			ok = this == e.Type
		case e.Op == plan.OpLike:
			ok = this.Class() == types.Text
		}
		if !ok {
			t.Fatalf("operation %d has a bad operand %d: %s", e.Op, i, spell(e))
		}
	}
}
