package session

import (
	"slices"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/define"
	"github.com/cistern-db/cistern/sql/partition"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

func (st *statement) showPartitions(s *ast.ShowPartitions) error {
	c, database, err := st.in(s.Table.Database)
	if err != nil {
		return err
	}
	if _, err := st.baseTable(database, s.Table.Name); err != nil {
		return err
	}
	rows, err := c.Partitions(database, s.Table.Name)
	if err != nil {
		return err
	}
	root, err := bind.Query(listed{st, rows}, &ast.Select{
		Items: []ast.SelectItem{{Star: &ast.TableName{}}}, From: &ast.Table{TableName: ast.TableName{Database: database}},
		Where: s.Where, OrderBy: s.OrderBy, Limit: s.Limit,
	})
	if err != nil {
		return err
	}
	return st.stream(root)
}

// listed is a scope in which a listing is the table that has no name.
type listed struct {
	*statement
	rows *bind.Table
}

func (l listed) Table(database, name string) (*bind.Table, error) {
	if name == "" {
		return l.rows, nil
	}
	return l.statement.Table(database, name)
}

func (l listed) MayRead(table ast.TableName, through *bind.Table) (lent bool, _ error) {
	if table.Name == "" {
		return false, nil
	}
	return l.statement.MayRead(table, through)
}

func (st *statement) contents(t *catalog.Table) (catalog.Contents, error) {
	return st.host.warehouse.Contents(st.ctx, t)
}

func (st *statement) dropPartitions(s *ast.DropPartitions) error {
	return st.maintainIfNeeded(s.Table, func(t *bind.Table, r *api.MaintainRequest) error {
		if t.Schema.Partitioning == nil {
			return define.ErrNotPartitioned
		}
		r.Task = api.DropPartitions
		for i, name := range slices.Concat(s.Names, s.IfExists) {
			found, err := []string{name}, error(nil)
			if t.Schema.Partitioning.Find(name) < 0 {
				found, err = bind.Partitions(t, found)
			}
			if err == nil {
				r.Partitions = append(r.Partitions, found...)
			} else if i < len(s.Names) {
				return sqlerr.New(sqlerr.BadPartitionList, "Error in list of partitions to DROP: the table has no partition '%.400s'", name)
			}
		}
		if slices.Sort(r.Partitions); r.Partitions == nil {
			return errNoTask
		}
		r.Partitions = slices.Compact(r.Partitions)
		return nil
	})
}

// dropExpired applies new properties at once. Should it fail, the nodes' own rounds will do it.
func (st *statement) dropExpired(name ast.TableName) {
	st.state = nil
	err := st.maintainIfNeeded(name, func(t *bind.Table, r *api.MaintainRequest) error {
		r.Task = api.DropPartitions
		if _, r.Partitions = partition.Due(&t.Schema, st.now); r.Partitions == nil {
			return errNoTask
		}
		return nil
	})
	if err != nil {
		st.raise(warning, sqlerr.CodeOf(err), "The partitions that have expired will be dropped later: "+err.Error())
	}
}
