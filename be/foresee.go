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
// all begin to fetch. end waits for that to stop, and on the first of a query's nodes counts it for the hot spots.
func (n *Node) reading(ctx context.Context, root plan.Node, tables source.Tables, first bool) (_ context.Context, end func()) {
	ctx, cancel := context.WithCancel(ctx)
	var ahead sync.WaitGroup
	var query *table.Query
	ctx, query = n.storage.Begin(ctx, &n.reads, func() {
		f := foresight{first: first}
		f.walk(root, first, true)
		requests := f.requests
		for i := 0; i < len(requests) && len(requests) > 1; i++ {
			requests[i].Foreseen = len(requests)
			ahead.Go(func() {
				var err error // left for the real scan to find
				defer table.Contain(&err)
				_, err = tables.Scan(ctx, requests[i])
			})
		}
	})
	return ctx, func() {
		cancel()
		if ahead.Wait(); first {
			query.Count()
		}
	}
}

// foresight gathers the scans that one node will make.
type foresight struct {
	first    bool // the node is the one that received the query
	requests []source.Request
}

// walk visits n, which runs on this node if here. whole says that all of its rows are wanted.
func (f *foresight) walk(n plan.Node, here, whole bool) {
	switch n := n.(type) {
	case *plan.Scan:
		if here && !n.Slice.Changes && len(n.Fields) > 0 {
			f.requests = append(f.requests, foreseen(n, whole))
		}
	case *plan.Join:
		f.walk(n.Right, here, true)
		f.walk(n.Left, here, whole)
		return
	case *plan.With:
		f.walk(n.Definition, here, true)
		f.walk(n.Input, here, whole)
		return
	case *plan.Exchange:
		here, whole = f.first || !n.FromFirst, whole && n.Limit == 0
	case *plan.Limit:
		whole = false
	case *plan.Aggregate, *plan.Sort, *plan.Window:
		whole = true
	}
	for _, input := range plan.Inputs(n) {
		f.walk(input, here, whole)
	}
}

func foreseen(n *plan.Scan, whole bool) source.Request {
	req := source.Request{Table: n.Table, Slice: n.Slice, Columns: n.Fields, Whole: whole, Divided: n.Divided}
	if len(n.Filters) > 0 {
		req.Keep = prune.Compile(n.Filters, n.Columns)
	}
	for _, use := range n.Dynamic {
		req.Dynamic = append(req.Dynamic, plan.Position(n.Columns, use.Column))
	}
	return req
}
