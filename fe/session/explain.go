package session

import (
	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe/route"
	"github.com/cistern-db/cistern/fe/system"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/explain"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/vector"
)

func (st *statement) explain(e *ast.Explain) error {
	defer st.limitQuery()()
	query, ok := e.Statement.(*ast.Select)
	if !ok {
		return st.explainWrite(e.Statement)
	}
	root, err := st.bindQuery(query)
	if err != nil {
		return err
	}
	root = st.optimized(root)
	var profile []exec.OperatorProfile
	if e.Analyze {
		root, profile, err = st.profile(root)
	} else {
		root, err = st.foreseen(root)
	}
	if err != nil {
		return err
	}
	return st.listPlan(explain.Lines(root, statistics(st.state), profile))
}

func (st *statement) explainWrite(s ast.Statement) error {
	st.transactional = true
	table, w, err := st.bindWrite(st, s)
	if err != nil {
		return err
	}
	if w.Rows = st.optimized(w.Rows); readsTogether(w) && !st.inTransaction() {
		if w.Rows, err = st.foreseen(w.Rows); err != nil {
			return err
		}
	}
	return st.listPlan(explain.Write(table.Database+"."+table.Name, w, statistics(st.state)))
}

func (st *statement) listPlan(lines []string) error {
	return st.list(&ast.Show{}, system.Lines("Explain String", lines))
}

// profile runs a plan where stream would, and returns it as it ran.
func (st *statement) profile(root plan.Node) (ran plan.Node, operators []exec.OperatorProfile, err error) {
	table := st.largestTable(root)
	if table == 0 {
		var profile exec.Profile
		err := st.runHere(exec.Options{Profile: &profile}, root, func(*vector.Batch) error { return nil })
		return root, profile.Operators(), err
	}
	err = st.onNode(table, func(t route.Target, txn api.Txn) (err error) {
		req := st.request(root, t, txn)
		ran = req.Plan
		operators, err = t.Node.Profile(st.ctx, req)
		return err
	})
	return ran, operators, err
}
