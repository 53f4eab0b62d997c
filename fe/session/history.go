package session

import (
	"errors"
	"slices"
	"time"

	"github.com/cistern-db/cistern/fe/system"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// historyPage is how many versions SHOW HISTORY holds at a time.
const historyPage = 1024

// history is a table's past, as of a statement's snapshot.
type history struct {
	st    *statement
	table *catalog.Table
}

// withHistory completes a table that was looked up in the snapshot.
func (st *statement) withHistory(t *bind.Table, err error) (*bind.Table, error) {
	if err == nil && t.ID != 0 && t.View == nil {
		t.History = history{st, st.state.TableByID(t.ID)}
	}
	return t, err
}

func (h history) Newest() uint64 { return h.table.Version }

func (h history) oldest() uint64 { return h.table.OldestVersion() }

func (h history) lacks(version uint64, why string) error {
	return sqlerr.New(sqlerr.WrongArguments, "Version %d of table '%s' %s: its versions are %d to %d", version, h.table.Name, why, h.oldest(), h.Newest())
}

func (h history) check(version uint64) error {
	switch {
	case version == 0 || version > h.Newest():
		return h.lacks(version, "does not exist")
	case version < h.oldest():
		return h.lacks(version, "has expired")
	}
	return nil
}

func (h history) Since(version uint64) error { return h.check(max(version, 1)) }

func (h history) Schema(version uint64) (types.Schema, error) {
	if err := h.check(version); err != nil || version == h.Newest() {
		return h.table.Schema, err
	}
	past, err := h.st.host.warehouse.TableAt(h.st.ctx, h.table, version)
	switch {
	case errors.Is(err, meta.ErrExpired):
		return types.Schema{}, h.lacks(version, "has expired")
	case err != nil:
		return types.Schema{}, err
	}
	return past.Schema, nil
}

func (h history) VersionAt(at time.Time) (uint64, error) {
	spelled := at.Format("2006-01-02 15:04:05.999999")
	if at.After(h.st.now) && at.After(h.st.state.Time) { // another node's clock may be ahead of ours
		return 0, sqlerr.New(sqlerr.WrongArguments, "The time %s is in the future", spelled)
	}
	// SHOW HISTORY cuts a version's time to microseconds, and that time must find it.
	version, err := h.st.host.warehouse.VersionAt(h.st.ctx, h.table, at.Add(time.Microsecond-1))
	switch {
	case errors.Is(err, meta.ErrExpired):
		return 0, sqlerr.New(sqlerr.WrongArguments, "The history of table '%s' at %s has expired: its versions are %d to %d",
			h.table.Name, spelled, h.oldest(), h.Newest())
	case err == nil && version == 0:
		return 0, sqlerr.New(sqlerr.WrongArguments, "Table '%s' did not exist at %s", h.table.Name, spelled)
	}
	return version, err
}

// edits returns those of the versions after one up to another, newest first.
func (h history) edits(after, last uint64) (edits []*catalog.Edit, _ error) {
	for e, err := range h.st.host.warehouse.Edits(h.st.ctx, h.table, after) {
		if err != nil {
			return nil, err
		}
		if edits = append(edits, e); e.Version >= last {
			break
		}
	}
	slices.Reverse(edits)
	return edits, nil
}

// showHistory goes back a page at a time, so it reads little more than it shows.
func (st *statement) showHistory(s *ast.ShowHistory) error {
	defer st.limitQuery()()
	database, err := st.qualify(s.Table.Database)
	if err != nil {
		return err
	}
	table, err := st.baseTable(database, s.Table.Name)
	if err != nil {
		return err
	}
	h, wanted := table.History.(history), s.Limit
	for last, floor := h.Newest(), h.oldest()-1; last > floor; {
		page := min(last-floor, historyPage)
		if s.Where == nil {
			page = min(page, uint64(max(wanted, 1)))
		}
		edits, err := h.edits(last-page, last)
		if err != nil {
			return err
		}
		root, err := bind.Show(st, &ast.Show{Where: s.Where, Limit: &ast.Limit{Count: wanted}}, system.History(edits, st.variables.Zone()))
		if err != nil {
			return err
		}
		if st.largestTable(root) != 0 {
			return sqlerr.Unsupported("Reading a table in SHOW HISTORY ... WHERE")
		}
		if !st.described {
			st.describe(root)
		}
		err = st.runHere(exec.Options{}, st.optimized(root), func(b *vector.Batch) error {
			wanted -= int64(b.Len)
			return st.rows.Write(st.ctx, b)
		})
		if last -= page; err != nil || wanted == 0 {
			return err
		}
	}
	return nil
}
