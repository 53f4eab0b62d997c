package be

import (
	"context"
	"sync"

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/prune"
	"github.com/cistern-db/cistern/sql/source"
	"github.com/cistern-db/cistern/table"
)

// reading returns the context for the scans of a plan. When the first of them has to wait for the store,
// all begin to fetch. end waits for that to stop, and adds the query to the hot spots if it is to count.
func (n *Node) reading(ctx context.Context, root plan.Node, tables source.Tables) (_ context.Context, end func(count bool)) {
	ctx, cancel := context.WithCancel(ctx)
	var ahead sync.WaitGroup
	var query *table.Query
	ctx, query = n.storage.Begin(ctx, &n.reads, func() {
		requests := foreseeable(nil, root, true)
		for i := 0; i < len(requests) && len(requests) > 1; i++ {
			requests[i].Foreseen = len(requests)
			ahead.Go(func() {
				var err error // left for the real scan to find
				defer table.Contain(&err)
				_, err = tables.Scan(ctx, requests[i])
			})
		}
	})
	return ctx, func(count bool) {
		cancel()
		if ahead.Wait(); count {
			query.Count()
		}
	}
}

// foreseeable appends the scans at and below n. whole says that all of n's rows are wanted.
func foreseeable(requests []source.Request, n plan.Node, whole bool) []source.Request {
	switch n := n.(type) {
	case *plan.Scan:
		if n.Slice.Changes || len(n.Fields) == 0 {
			return requests
		}
		req := source.Request{Table: n.Table, Slice: n.Slice, Columns: n.Fields, Whole: whole, Divided: n.Divided}
		if len(n.Filters) > 0 {
			req.Keep = prune.Compile(n.Filters, n.Columns)
		}
		for _, use := range n.Dynamic {
			req.Dynamic = append(req.Dynamic, plan.Position(n.Columns, use.Column))
		}
		return append(requests, req)
	case *plan.Join:
		return foreseeable(foreseeable(requests, n.Right, true), n.Left, whole)
	case *plan.With:
		return foreseeable(foreseeable(requests, n.Definition, true), n.Input, whole)
	case *plan.Limit:
		whole = false
	case *plan.Aggregate, *plan.Sort, *plan.Window:
		whole = true
	}
	for _, input := range plan.Inputs(n) {
		requests = foreseeable(requests, input, whole)
	}
	return requests
}
