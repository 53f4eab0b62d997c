package session

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe/label"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/optimize"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

var errTimeout = sqlerr.New(sqlerr.QueryTimeout, "Query execution was interrupted, maximum statement execution time exceeded")

func (st *statement) query(q *ast.Select) error {
	if rows, ok := st.variables.SelectLimit(); ok && q.Limit == nil {
		q.Limit = &ast.Limit{Count: rows}
	}
	if timeout := st.variables.SelectTimeout(); timeout > 0 {
		var cancel context.CancelFunc
		st.ctx, cancel = context.WithTimeout(st.ctx, timeout)
		defer cancel()
	}
	root, err := bind.Query(st, q)
	if err == nil {
		err = st.stream(root)
	}
	// A remote node may notice the deadline before the context here does.
	if deadline, ok := st.ctx.Deadline(); ok && err != nil && !time.Now().Before(deadline) {
		return errTimeout
	}
	return err
}

// stream runs a plan where its table is cached, or here if it reads none.
func (st *statement) stream(root plan.Node) error {
	st.rows.Describe(root.Output())
	root = optimize.Plan(root, statistics(st.state))
	tables := plan.Tables(root)
	if len(tables) == 0 {
		return exec.Run(st.ctx, root, nil, st.rows.Write)
	}
	return st.onNode(tables[0], func(node api.Node) error {
		return node.Query(st.ctx, &api.QueryRequest{Seq: st.state.Seq, Plan: root}, st.rows.Write)
	})
}

func (st *statement) onNode(table uint64, work func(api.Node) error) error {
	st.usedTable()
	group, err := st.chooseGroup(st.ctx)
	if err != nil {
		return err
	}
	return st.host.router.Do(group, table, work)
}

func (st *statement) insert(i *ast.Insert) error {
	if _, err := st.writable(i.Table.Database); err != nil {
		return err
	}
	if i.Label != "" {
		if err := label.Check(i.Label); err != nil {
			return err
		}
	}
	table, rows, err := bind.Insert(st, i)
	if err != nil {
		return err
	}
	request := &api.InsertRequest{Seq: st.state.Seq, Table: table.ID, Plan: optimize.Plan(rows, statistics(st.state)), Label: i.Label, User: st.user}
	var result api.LoadResult
	err = st.onNode(table.ID, func(node api.Node) (err error) {
		result, err = node.Insert(st.ctx, request)
		return err
	})
	switch {
	case errors.Is(err, api.ErrOutcomeUnknown):
		st.noteWrite()
		if i.Label == "" {
			return fmt.Errorf("%w; look for its rows before you repeat it, or use INSERT ... WITH LABEL, which is safe to repeat", err)
		}
		return fmt.Errorf("%w; repeat it with the same label, and it will be there exactly once", err)
	case err != nil:
		return err
	case result.Duplicate:
		return errors.New(label.Used(i.Label, result.TxnID))
	}
	st.noteWrite()
	st.affected = result.Loaded
	return nil
}
