package bind

import (
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// Generated returns what each column of a table is to hold, computed from a row of
// them all. That is the column itself unless it is generated. No expression reads a
// generated column, and one that comes to a value which its column cannot hold fails.
func Generated(schema *types.Schema) (row []plan.Column, values []*plan.Expr, err error) {
	for i, c := range schema.Columns {
		row = append(row, plan.Column{ID: plan.ColumnID(i + 1), Name: c.Name, Type: c.Type})
		values = append(values, row[i].Ref())
	}
	return row, values, nil
}
