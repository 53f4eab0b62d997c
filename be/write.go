package be

import (
	"context"
	"io"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/ingest"
	"github.com/cistern-db/cistern/sql/types"
)

// Write implements api.Node.
func (n *Node) Write(ctx context.Context, req *api.WriteRequest) (api.LoadResult, error) {
	ctx, done, err := n.enter(ctx)
	if err != nil {
		return api.LoadResult{}, err
	}
	defer done()
	n.loads.Add(1)
	defer n.loads.Add(-1)
	return n.writes.Write(ctx, req)
}

// Load implements api.Node.
func (n *Node) Load(ctx context.Context, req *api.LoadRequest, source io.Reader) (api.LoadResult, error) {
	ctx, done, err := n.enter(ctx)
	if err != nil {
		return api.LoadResult{}, err
	}
	defer done()
	n.loads.Add(1)
	defer n.loads.Add(-1)
	return n.writes.Load(ctx, req, func(ctx context.Context, schema *types.Schema, w ingest.Writer) (ingest.Counts, error) {
		body := newLoadBody(ctx, source, n.bigLoads)
		counts, err := ingest.Run(ctx, body, req.Options, schema, w)
		if err != nil {
			return counts, err
		}
		return counts, body.finish()
	})
}

// End implements api.Node.
func (n *Node) End(ctx context.Context, req *api.EndRequest) error {
	ctx, done, err := n.enter(ctx)
	if err != nil {
		return err
	}
	defer done()
	return n.writes.End(ctx, req)
}

// CommitPrepared implements api.Node.
func (n *Node) CommitPrepared(ctx context.Context, req *api.PreparedRequest) error {
	ctx, done, err := n.enter(ctx)
	if err != nil {
		return err
	}
	defer done()
	return n.writes.CommitPrepared(ctx, req)
}

// Maintain implements api.Node.
func (n *Node) Maintain(ctx context.Context, req *api.MaintainRequest) error {
	ctx, done, err := n.enter(ctx)
	if err != nil {
		return err
	}
	defer done()
	return n.maintainer.Maintain(ctx, req)
}
