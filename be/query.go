package be

import (
	"context"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/be/write"
	"github.com/cistern-db/cistern/cache/place"
	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/exec/mesh"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/table"
)

// Query implements api.Node.
func (n *Node) Query(ctx context.Context, req *api.QueryRequest, emit func(*vector.Batch) error) error {
	_, err := n.query(ctx, req, false, emit)
	return err
}

// Profile implements api.Node.
func (n *Node) Profile(ctx context.Context, req *api.QueryRequest) ([]exec.OperatorProfile, error) {
	return n.query(ctx, req, true, func(*vector.Batch) error { return nil })
}

func (n *Node) query(ctx context.Context, req *api.QueryRequest, profiled bool, emit func(*vector.Batch) error) (profile []exec.OperatorProfile, _ error) {
	ctx, done, err := n.enter(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	err = n.read(ctx, req, 0, func(tables *write.Tables) (err error) {
		profile, err = n.lead(ctx, req.Plan, tables, profiled, emit)
		return err
	})
	return profile, err
}

// read calls run with what a query sees, as the one of its nodes at a position.
func (n *Node) read(ctx context.Context, req *api.QueryRequest, self int, run func(*write.Tables) error) (err error) {
	defer table.Contain(&err)
	n.queries.Add(1)
	defer n.queries.Add(-1)
	return n.writes.Read(ctx, req, func(tables *write.Tables) error {
		n.tender.Load().Notice(req.Seq)
		tables.Share = place.Share{Nodes: req.Nodes, Self: self}
		return run(tables)
	})
}

// lead runs a plan on all the nodes among which the tables are divided, or else alone.
func (n *Node) lead(ctx context.Context, root plan.Node, tables *write.Tables, profiled bool, emit func(*vector.Batch) error) ([]exec.OperatorProfile, error) {
	start := &api.Start{Seq: tables.Seq(), Plan: root, Nodes: tables.Share.Nodes, Profile: profiled}
	if len(start.Nodes) < 2 {
		return n.runPart(ctx, start, nil, tables, emit)
	}
	return n.crew.Lead(ctx, start, func(ctx context.Context, m mesh.Mesh, emit func(*vector.Batch) error) ([]exec.OperatorProfile, error) {
		return n.runPart(ctx, start, m, tables, emit)
	}, emit)
}

// Part implements api.Node.
func (n *Node) Part(ctx context.Context, req *api.PartRequest, link api.Link) error {
	start := req.Start
	if start == nil { // it serves a part that has entered, or never will
		return n.crew.Serve(ctx, req, link, nil)
	}
	ctx, done, err := n.enter(ctx)
	if err != nil {
		return err
	}
	defer done()
	return n.crew.Serve(ctx, req, link, func(ctx context.Context, m mesh.Mesh, emit func(*vector.Batch) error) (profile []exec.OperatorProfile, _ error) {
		began := false
		err := n.read(ctx, &api.QueryRequest{Seq: start.Seq, Plan: start.Plan, Nodes: start.Nodes}, req.To, func(tables *write.Tables) (err error) {
			began = true
			profile, err = n.runPart(ctx, start, m, tables, emit)
			return err
		})
		if !began { // the leader has the snapshot, so this node is cut off
			err = &api.LostError{Addr: start.Nodes[req.To], Reason: err.Error()}
		}
		return profile, err
	})
}

func (n *Node) runPart(ctx context.Context, start *api.Start, m mesh.Mesh, tables *write.Tables, emit func(*vector.Batch) error) ([]exec.OperatorProfile, error) {
	options := exec.Options{Mesh: m}
	if !start.Profile {
		return nil, n.run(ctx, options, start.Plan, tables, emit)
	}
	options.Profile = new(exec.Profile)
	err := n.run(ctx, options, start.Plan, tables, emit)
	return options.Profile.Operators(), err
}
