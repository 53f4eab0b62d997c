package session

import (
	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe/system"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/explain"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/vector"
)

func (st *statement) explain(e *ast.Explain) (err error) {
	defer st.limitQuery()()
	var root plan.Node
	switch s := e.Statement.(type) {
	case *ast.Select:
		root, err = st.bindQuery(s)
	case *ast.Insert:
		_, root, err = bind.Insert(st, s)
	}
	if err != nil {
		return err
	}
	root = st.optimized(root)
	var profile []exec.OperatorProfile
	if e.Analyze {
		if profile, err = st.profile(root); err != nil {
			return err
		}
	}
	return st.list(&ast.Show{}, system.Lines("Explain String", explain.Lines(root, statistics(st.state), profile)))
}

// profile runs a plan where stream would.
func (st *statement) profile(root plan.Node) (operators []exec.OperatorProfile, err error) {
	table := st.largestTable(root)
	if table == 0 {
		var profile exec.Profile
		err := st.runHere(exec.Options{Profile: &profile}, root, func(*vector.Batch) error { return nil })
		return profile.Operators(), err
	}
	err = st.onNode(table, func(node api.Node) (err error) {
		operators, err = node.Profile(st.ctx, &api.QueryRequest{Seq: st.state.Seq, Plan: root})
		return err
	})
	return operators, err
}
