package api

import (
	"context"
	"fmt"

	"github.com/cistern-db/cistern/sql/plan"
)

// PartRequest opens a link between two of the nodes that run a query.
type PartRequest struct {
	ID       string // of this run of the query
	From, To int    // positions among its nodes
	// The link from node 0, which has received the query, also starts it.
	Start *Start
}

// Start is what a node needs to run its part of a query.
type Start struct {
	Seq     uint64
	Plan    plan.Node
	Nodes   []string
	Profile bool
}

// Link is the caller of Node.Part, as the called node sees it. Frames keep their order, and
// belong to whoever gets them. One goroutine may receive while another sends, and Part may
// leave a call of each behind.
type Link interface {
	Receive(ctx context.Context) ([]byte, error)
	Send(frame []byte) error
}

// LostError is an ErrNodeLost that names the node.
type LostError struct{ Addr, Reason string }

func (e *LostError) Error() string {
	return fmt.Sprintf("lost the compute node at %s: %s", e.Addr, e.Reason)
}

func (e *LostError) Unwrap() error { return ErrNodeLost }
