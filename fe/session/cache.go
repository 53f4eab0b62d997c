package session

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe/system"
	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

const cacheTimeout = 5 * time.Second

// cacheListing asks the nodes of one group, or of all that the user may see. One that does not answer gives a warning.
func (st *statement) cacheListing(s *ast.Show) (*bind.Table, error) {
	c, err := st.catalog()
	if err != nil {
		return nil, err
	}
	view, err := st.host.router.View(st.ctx)
	if err != nil {
		return nil, err
	}
	if s.Group != "" && !view.Exists(s.Group) {
		return nil, sqlerr.New(sqlerr.Unknown, "compute group '%.64s' is unknown", s.Group)
	}
	if s.Table != "" {
		if _, err := st.baseTable(s.Database, s.Table); err != nil {
			return nil, err
		}
	}
	nodes := slices.DeleteFunc(slices.Clone(view.Nodes), func(n member.Node) bool {
		return s.Group != "" && n.Group != s.Group || !c.Rights.SeesGroup(n.Group)
	})
	caches := st.askCaches(nodes, &api.CacheRequest{Seq: c.Rights.State().Seq, Spots: s.Listing == ast.ShowHotspots})
	if s.Listing == ast.ShowCache {
		return system.Caches(caches), nil
	}
	return c.Hotspots(caches, s.Database, s.Table), nil
}

func (st *statement) askCaches(nodes []member.Node, req *api.CacheRequest) (answered []system.NodeCache) {
	ctx, cancel := context.WithTimeout(st.ctx, cacheTimeout)
	defer cancel()
	reports, errs := make([]api.CacheReport, len(nodes)), make([]error, len(nodes))
	var calls sync.WaitGroup
	for i, n := range nodes {
		calls.Go(func() {
			var node api.Node
			if node, errs[i] = st.host.router.Dial(n); errs[i] == nil {
				reports[i], errs[i] = node.Cache(ctx, req)
			}
		})
	}
	calls.Wait()
	for i, n := range nodes {
		if errs[i] != nil {
			st.raise(warning, sqlerr.Unknown, fmt.Sprintf("node %d of compute group '%s' is left out: %v", n.ID, n.Group, errs[i]))
		} else {
			answered = append(answered, system.NodeCache{Node: n, CacheReport: reports[i]})
		}
	}
	return answered
}
