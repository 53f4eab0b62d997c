package session

import (
	"cmp"
	"slices"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe/route"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/optimize"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/vector"
)

func (st *statement) query(q *ast.Select) error {
	defer st.limitQuery()()
	root, err := st.bindQuery(q)
	if err != nil {
		return err
	}
	return st.stream(root)
}

func (st *statement) limitQuery() (done func()) {
	most, other := st.variables.QueryTimeout(), st.variables.SelectTimeout()
	if other > 0 && (other < most || most == 0) {
		return st.limit(other, "max_execution_time")
	}
	return st.limit(most, "query_timeout")
}

func (st *statement) bindQuery(q *ast.Select) (plan.Node, error) {
	st.transactional = true
	if rows, ok := st.variables.SelectLimit(); ok && q.Limit == nil {
		q.Limit = &ast.Limit{Count: rows}
	}
	return bind.Query(st, q)
}

func (st *statement) optimized(root plan.Node) plan.Node {
	if other := st.host.Variant.Optimize; other != nil {
		return other(root, statistics(st.state))
	}
	return optimize.Plan(root, statistics(st.state))
}

func (st *statement) describe(root plan.Node) {
	st.described = true
	st.rows.Describe(root.Output())
}

// stream runs a plan on the group, or here if it reads no stored table.
func (st *statement) stream(root plan.Node) error {
	st.describe(root)
	root = st.optimized(root)
	emit := func(b *vector.Batch) error { return st.rows.Write(st.ctx, b) }
	table := st.largestTable(root)
	if table == 0 {
		return st.runHere(exec.Options{}, root, emit)
	}
	return st.onNode(table, func(t route.Target, txn api.Txn) error {
		return t.Node.Query(st.ctx, st.request(root, t, txn), emit)
	})
}

func (st *statement) request(root plan.Node, t route.Target, txn api.Txn) *api.QueryRequest {
	req := &api.QueryRequest{Seq: st.state.Seq, Txn: txn}
	req.Plan, req.Nodes = st.divided(root, t.Addrs, txn)
	return req
}

func (st *statement) runHere(options exec.Options, root plan.Node, emit func(*vector.Batch) error) error {
	options.Memory = st.host.pool.Open()
	defer options.Memory.Close()
	if tune := st.host.Variant.Tune; tune != nil {
		tune(&options)
	}
	return options.Run(st.ctx, root, nil, emit)
}

// largestTable returns the table of a plan whose cache matters most, or 0 if it reads none.
func (st *statement) largestTable(root plan.Node) uint64 {
	tables := plan.Tables(root)
	if len(tables) == 0 {
		return 0
	}
	return slices.MaxFunc(tables, func(a, b uint64) int {
		return cmp.Or(cmp.Compare(st.state.TableByID(a).Bytes, st.state.TableByID(b).Bytes), cmp.Compare(a, b))
	})
}
