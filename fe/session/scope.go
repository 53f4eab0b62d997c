package session

import (
	"time"

	"github.com/cistern-db/cistern/fe/access"
	"github.com/cistern-db/cistern/fe/variable"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

var _ bind.Scope = (*statement)(nil)

func (st *statement) Now() time.Time { return st.now }

func (st *statement) Variable(v *ast.Variable) (*plan.Expr, error) { return st.variables.Get(v) }

func (st *statement) Table(database, name string) (*bind.Table, error) {
	c, err := st.catalog()
	if err != nil {
		return nil, err
	}
	return st.withHistory(c.Table(database, name))
}

// definitions is the scope for binding what will not run. System tables have no
// rows in it, which also lets a view read the table that lists its own columns.
type definitions struct{ *statement }

func (d definitions) Table(database, name string) (*bind.Table, error) {
	c, err := d.catalog()
	if err != nil {
		return nil, err
	}
	return d.withHistory(c.Definition(database, name))
}

func (st *statement) Function(name string) (_ *plan.Expr, ok bool, _ error) {
	switch name {
	case "database", "schema":
		return textOrNull(st.database), true, nil
	case "user", "session_user", "system_user":
		return variable.Text(st.User + "@" + st.hostName()), true, nil
	case "current_user":
		rights, err := st.rightsIn(st.host.warehouse.Latest())
		if err != nil {
			return nil, true, err
		}
		return variable.Text(st.User + "@" + access.Host(rights.Account())), true, nil
	case "version":
		return variable.Text(st.host.version), true, nil
	case "connection_id":
		return variable.Int(int64(st.ID)), true, nil
	case "row_count":
		return variable.Int(st.rowCount), true, nil
	case "last_insert_id":
		return plan.Const(types.UnsignedOf(types.BigInt), types.IntValue(st.lastInsertID)), true, nil
	case "current_catalog":
		return variable.Text("internal"), true, nil
	case "current_compute_group", "current_cluster":
		group, err := st.runningGroup()
		return textOrNull(group), true, err
	default:
		return nil, false, nil
	}
}

func textOrNull(s string) *plan.Expr {
	if s == "" {
		return variable.NullText()
	}
	return variable.Text(s)
}
