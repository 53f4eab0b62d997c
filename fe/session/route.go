package session

import (
	"context"
	"errors"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe/route"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// errMoved says that a statement has done nothing, and must be bound again.
var errMoved = errors.New("the statement was moved to another compute group")

// choose checks that the user may use a group or, with "", picks one.
func (st *statement) choose(asked string) (string, error) {
	rights, err := st.rights()
	if err != nil {
		return "", err
	}
	return st.host.router.Choose(st.ctx, rights.State(), st.User, asked)
}

// chooseGroup settles the session's group. The first choice sticks, so a session
// never moves on its own to a group that someone else is paying for.
func (st *statement) chooseGroup() error {
	name, err := st.choose(st.group)
	if err == nil {
		st.group = name
	}
	return err
}

// currentGroup returns the name that the session's work is sent to, or "" if there is none to choose.
func (st *statement) currentGroup() (string, error) {
	if st.group == "" {
		err := st.chooseGroup()
		closed := errors.Is(err, route.ErrNotGranted) || sqlerr.CodeOf(err) == sqlerr.PrivilegeNeeded // all groups, or the default
		if err != nil && !closed && !errors.Is(err, route.ErrNoNodes) {
			return "", err
		}
	}
	return st.group, nil
}

// runningGroup returns the group that runs the statement, and holds the statement to it.
func (st *statement) runningGroup() (string, error) {
	if d := st.transaction.draft; d != nil && st.transactional {
		return d.Group, nil
	}
	if st.boundTo == "" {
		rights, err := st.rights()
		if err != nil {
			return "", err
		}
		name, err := st.currentGroup()
		if err != nil {
			return "", err
		}
		st.boundTo = rights.State().Serving(name)
	}
	return st.boundTo, nil
}

// following repeats work for as long as it turns out to have named the wrong group.
func (st *statement) following(work func(*statement) error) error {
	for {
		if err := work(st); !errors.Is(err, errMoved) || errors.Is(err, api.ErrOutcomeUnknown) {
			return err
		}
		st.state, st.raised = nil, nil
	}
}

// onNode gives work to the transaction's node or, if there is none, to the one that ranks first for a key.
func (st *statement) onNode(key uint64, work func(route.Target, api.Txn) error) error {
	if err := st.chooseGroup(); err != nil {
		return err
	}
	switch {
	case !st.inTransaction():
		st.transaction = transaction{} // the statement is a transaction by itself
	case st.transactional:
		if st.keepSnapshot(); st.transaction.draft != nil {
			return st.survive(work(st.transaction.draft.Target, api.Txn{ID: st.transaction.draft.id}))
		}
	}
	return st.host.router.Do(st.ctx, st.group, key, func(_ context.Context, t route.Target) error {
		if st.boundTo != "" && st.boundTo != t.Group {
			st.boundTo = t.Group
			return errMoved
		}
		return work(t, api.Txn{})
	})
}
