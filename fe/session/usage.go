package session

import (
	"slices"

	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/meta/usage"
)

// usage returns the hours of the groups that the user may use. A group that is gone may
// have been restricted, so only operators see it.
func (st *statement) usage() ([]usage.Row, error) {
	rights, err := st.rights()
	if err != nil {
		return nil, err
	}
	nodes, err := st.host.warehouse.Nodes(st.ctx)
	if err != nil {
		return nil, err
	}
	rows, err := st.host.warehouse.Usage().Rows(st.ctx)
	shown := map[string]bool{}
	return slices.DeleteFunc(rows, func(r usage.Row) bool {
		if _, known := shown[r.Group]; !known {
			exists := rights.State().Group(r.Group).Revision > 0 || slices.ContainsFunc(nodes, func(n member.Node) bool { return n.Group == r.Group })
			shown[r.Group] = rights.IsOperator() || exists && rights.SeesGroup(r.Group)
		}
		return !shown[r.Group]
	}), err
}
