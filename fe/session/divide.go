package session

import (
	"slices"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/cache/place"
	"github.com/cistern-db/cistern/sql/optimize"
	"github.com/cistern-db/cistern/sql/plan"
)

// isDivided reports whether the nodes of a group share a table's scans.
func (st *statement) isDivided(table uint64) bool {
	return st.host.Variant.DivideAll || st.state.TableByID(table).Bytes > place.SharedBytes
}

func (st *statement) readsDivided(root plan.Node) bool {
	return slices.ContainsFunc(plan.Tables(root), st.isDivided)
}

// divided returns an optimised plan as some nodes run it, and those that it needs: none if the
// first runs it alone. Only the node of a transaction has its writes.
func (st *statement) divided(root plan.Node, nodes []string, txn api.Txn) (plan.Node, []string) {
	if len(nodes) < 2 || txn.ID != 0 || !st.readsDivided(root) {
		return root, nil
	}
	together := optimize.Distribute(root, len(nodes), statistics(st.state), st.isDivided)
	if together == root {
		return root, nil
	}
	return together, nodes
}

// foreseen is divided for a plan that will not run, so it wakes no group and needs no node.
func (st *statement) foreseen(root plan.Node) (plan.Node, error) {
	if st.transaction.draft != nil || !st.readsDivided(root) {
		return root, nil
	}
	group, err := st.currentGroup()
	if err != nil {
		return nil, err
	}
	view, err := st.host.router.View(st.ctx)
	if err != nil {
		return nil, err
	}
	root, _ = st.divided(root, make([]string, len(view.Takers(view.Serving(group)))), api.Txn{})
	return root, nil
}

// readsTogether reports whether all nodes may read for a write. The rows that an
// UPDATE or a DELETE finds are addresses in a draft, which only its node has.
func readsTogether(w plan.Write) bool { return w.Kind < plan.Update }
