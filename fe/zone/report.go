package zone

import (
	"context"
	"slices"
	"sync"

	"github.com/cistern-db/cistern/fe/route"
	"github.com/cistern-db/cistern/meta/catalog"
)

// Standing is where a group is, and who does its work.
type Standing struct {
	catalog.Group
	Zones    []string
	Failed   bool // one of them is
	Nodes    int
	ServedBy string
	// Running counts the statements, loads and open transactions on its own nodes, if Counted.
	Running int64
	Counted bool
}

// CanStop reports whether the group's nodes neither have work nor get any.
func (s Standing) CanStop() bool { return s.ServedBy != s.Name && s.Counted && s.Running == 0 }

// Standings describes some groups or, with nil, all.
func (m *Mover) Standings(ctx context.Context, groups []string) ([]Standing, error) {
	v, err := m.newest(ctx)
	if err != nil {
		return nil, err
	}
	if groups == nil {
		groups = v.Names()
	}
	all := make([]Standing, len(groups))
	var calls sync.WaitGroup
	for i, name := range groups {
		zones := m.zonesOf(v, name)
		all[i] = Standing{
			Group: v.Group(name), Zones: zones, Failed: slices.ContainsFunc(zones, v.ZoneFailed), Nodes: len(v.Listed(name)), ServedBy: v.Serving(name),
		}
		calls.Go(func() { all[i].Running, all[i].Counted = m.running(ctx, v, name) })
	}
	calls.Wait()
	return all, nil
}

func (m *Mover) running(ctx context.Context, v route.View, group string) (sum int64, counted bool) {
	ctx, cancel := context.WithTimeout(ctx, signOfLife)
	defer cancel()
	for _, n := range v.Listed(group) {
		status, err := m.router.Status(ctx, n)
		if err != nil {
			return 0, false
		}
		sum += status.Queries + status.Loads + status.Transactions
	}
	return sum, true
}
