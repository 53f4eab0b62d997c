package session

import (
	"github.com/cistern-db/cistern/fe/system"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

func (st *statement) failoverZone(s *ast.FailoverZone) error {
	move := st.host.Mover.FailOver
	if s.Recover {
		move = st.host.Mover.Recover
	}
	groups, stranded, err := move(st.ctx, st.User, s.Zone)
	if err != nil {
		return err
	}
	for _, why := range stranded {
		st.raise(warning, sqlerr.Unknown, why)
	}
	return st.listMoved(groups...)
}

func (st *statement) switchGroup(s *ast.SwitchGroup) (err error) {
	if s.To == "" {
		err = st.host.Mover.SwitchBack(st.ctx, st.User, s.Name)
	} else {
		err = st.host.Mover.SwitchTo(st.ctx, st.User, s.Name, s.To)
	}
	if err != nil {
		return err
	}
	return st.listMoved(s.Name)
}

func (st *statement) listMoved(groups ...string) error {
	if len(groups) == 0 {
		return nil
	}
	table, err := st.zoneListing(groups)
	if err != nil {
		return err
	}
	return st.list(&ast.Show{}, table)
}

func (st *statement) zoneListing(groups []string) (*bind.Table, error) {
	standings, err := st.host.Mover.Standings(st.ctx, groups)
	return system.Zones(standings), err
}
