package session

import (
	"context"
	"errors"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// evaluate returns the value of an expression that may have subqueries, as a constant.
func (st *statement) evaluate(e ast.Expr) (*plan.Expr, error) {
	if constant, err := bind.Constant(st, e); !errors.Is(err, bind.ErrNeedsQuery) {
		return constant, err
	}
	root, err := bind.Query(st, &ast.Select{Items: []ast.SelectItem{{Expr: e}}})
	if err != nil {
		return nil, err
	}
	var value onlyValue
	defer func(client Rows) { st.rows = client }(st.rows)
	st.rows = &value
	err = st.stream(root)
	return value.Expr, err
}

// onlyValue takes a result of one row and one column.
type onlyValue struct{ *plan.Expr }

func (v *onlyValue) Describe(columns []plan.Column) {
	v.Expr = plan.Const(columns[0].Type, types.NullValue())
}

func (v *onlyValue) Write(_ context.Context, b *vector.Batch) error {
	v.Value = b.Columns[0].Value(0)
	return nil
}
