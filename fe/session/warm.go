package session

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/cistern-db/cistern/be/warm"
	"github.com/cistern-db/cistern/fe/route"
	"github.com/cistern-db/cistern/fe/system"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

func (st *statement) warmUp(s *ast.WarmUp) error {
	j, err := st.warmUpJob(s)
	if err != nil {
		return err
	}
	// Do wakes the group, or says that it has no node.
	if err := st.host.router.Do(st.ctx, s.Group, 0, func(ctx context.Context, _ route.Target) error {
		if s.Force {
			return nil
		}
		return route.Final(warm.Peers{Warehouse: st.host.warehouse, Dial: st.host.router.Dial}.Check(ctx, st.state, j))
	}); err != nil {
		return err
	}
	made, err := st.host.warehouse.EditJob(st.ctx, func(state *catalog.State) (*catalog.Job, error) {
		for _, other := range state.Jobs() {
			if other.Active() && other.Group == j.Group && !j.WarmUp.Once() && reflect.DeepEqual(other.WarmUp, j.WarmUp) {
				return nil, sqlerr.New(sqlerr.WrongArguments, "Warm-up job %d does the same already", other.ID)
			}
		}
		j.ID = state.NextJobID()
		return j, nil
	})
	switch {
	case errors.Is(err, meta.ErrUnknown):
		return fmt.Errorf("the job may or may not have been made; SHOW WARM UP JOB tells which: %w", err)
	case err != nil:
		return err
	}
	for _, pattern := range slices.Concat(s.Include, s.Exclude) {
		if strings.Contains(pattern, "%") {
			st.raise(warning, sqlerr.Unknown, fmt.Sprintf("In the pattern '%.200s', %% matches only itself; * matches any text", pattern))
		}
	}
	return st.list(&ast.Show{}, system.JobID(made.ID))
}

// warmUpJob looks up the names in s.
func (st *statement) warmUpJob(s *ast.WarmUp) (*catalog.Job, error) {
	c, err := st.catalog()
	if err != nil {
		return nil, err
	}
	if s.From == s.Group {
		return nil, sqlerr.New(sqlerr.WrongArguments, "Compute group '%.200s' cannot be warmed up with itself", s.Group)
	}
	for _, group := range []string{s.Group, s.From} {
		if group == "" {
			continue
		}
		if _, err := st.host.router.Choose(st.ctx, c.State, st.User, group); err != nil {
			return nil, err
		}
	}
	spec := &catalog.WarmUp{From: s.From, Every: s.Every, OnCommit: s.OnCommit, Include: s.Include, Exclude: s.Exclude}
	for _, named := range s.Tables {
		t, err := st.warmTable(named)
		if err != nil {
			return nil, err
		}
		spec.Tables = append(spec.Tables, t)
	}
	return &catalog.Job{Group: s.Group, User: st.User, Status: catalog.JobPending, WarmUp: spec}, nil
}

func (st *statement) warmTable(named ast.WarmTable) (found catalog.WarmTable, _ error) {
	database, err := st.qualify(named.Table.Database)
	if err != nil {
		return found, err
	}
	t, err := st.baseTable(database, named.Table.Name)
	if err != nil {
		return found, err
	}
	found = catalog.WarmTable{ID: t.ID, Name: catalog.Name{Database: t.Database, Name: t.Name}}
	if named.Partition != "" {
		spelled, err := bind.Partitions(t, []string{named.Partition})
		if err != nil {
			return found, err
		}
		found.Partition = spelled[0]
	}
	return found, nil
}

func (st *statement) cancelWarmUp(s *ast.CancelWarmUp) error {
	rights, err := st.rights()
	if err != nil {
		return err
	}
	progress, err := st.host.warehouse.Progress(st.ctx)
	if err != nil {
		return err
	}
	_, err = st.host.warehouse.EditJob(st.ctx, func(state *catalog.State) (*catalog.Job, error) {
		j := state.Job(uint64(s.ID))
		if j == nil || j.WarmUp == nil || !rights.SeesWarmUp(j) {
			return nil, sqlerr.New(sqlerr.WrongArguments, "Unknown warm-up job %d", s.ID)
		}
		if err := rights.MayCancel(j); err != nil {
			return nil, err
		}
		if !j.Active() {
			return nil, sqlerr.New(sqlerr.WrongArguments, "Warm-up job %d has ended already: it is %s", s.ID, strings.ToUpper(string(j.Status)))
		}
		cancelled := *j
		cancelled.Status, cancelled.Progress = catalog.JobCancelled, progress[j.ID]
		cancelled.Progress.Error = "cancelled by " + st.User
		return &cancelled, nil
	})
	return err
}

func (st *statement) warmUpJobs() (*bind.Table, error) {
	progress, err := st.host.warehouse.Progress(st.ctx)
	if err != nil {
		return nil, err
	}
	c, err := st.catalog()
	if err != nil {
		return nil, err
	}
	return c.WarmUpJobs(progress), nil
}
