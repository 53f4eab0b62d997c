// Package exchange moves batches between the nodes that run one plan.
//
// An exchange has two streams. On the first, each receiver tells all nodes
// whether it wants rows, and with which dynamic filters. On the second come the
// rows. A stream is closed only after success, so that no failure looks like an end.
package exchange

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cistern-db/cistern/sql/exec/fair"
	"github.com/cistern-db/cistern/sql/exec/mesh"
	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// Options are what an Exchange has of its query.
type Options struct {
	Mesh      mesh.Mesh
	BatchRows int
	Memory    *memory.Account
	// Guard calls work, and turns its panic into an error.
	Guard func(work func() error) error
}

// Exchange is one node's end of one run of a plan.Exchange.
type Exchange struct {
	Options
	node        *plan.Exchange
	columns     []types.Type
	terms, rows uint32 // streams
	self        int

	wanted  []atomic.Bool // by each node, so far
	own     chan []byte   // an ordered exchange's messages to this node
	dropped chan struct{}
	drop    sync.Once
	sent    atomic.Int64
	holds   []*memory.Hold
}

// New returns the Exchange that has the given number within its plan. Close it.
func New(n *plan.Exchange, number int, o Options) *Exchange {
	x := &Exchange{
		Options: o, node: n, terms: uint32(2 * number), rows: uint32(2*number + 1), self: o.Mesh.Self(),
		wanted: make([]atomic.Bool, o.Mesh.Nodes()), own: make(chan []byte, 4), dropped: make(chan struct{}),
	}
	for _, c := range n.Output() {
		x.columns = append(x.columns, c.Type)
	}
	return x
}

// Close frees x's memory.
func (x *Exchange) Close() {
	for _, h := range x.holds {
		h.Release()
	}
}

// hold returns a Hold that lasts until Close. Calls must not overlap.
func (x *Exchange) hold() *memory.Hold {
	x.holds = append(x.holds, new(x.Memory.Hold()))
	return x.holds[len(x.holds)-1]
}

// Sent returns the bytes that went to other nodes.
func (x *Exchange) Sent() int64 { return x.sent.Load() }

// Sends reports whether this node runs the input.
func (x *Exchange) Sends() bool { return x.sends(x.self) }

// Receives reports whether rows can come to this node.
func (x *Exchange) Receives() bool { return x.receives(x.self) }

func (x *Exchange) sends(node int) bool    { return node == 0 || !x.node.FromFirst }
func (x *Exchange) receives(node int) bool { return node == 0 || x.node.Kind != plan.Gather }

// nodes lists those for which keep is true.
func (x *Exchange) nodes(keep func(node int) bool) (list []int) {
	for node := range x.wanted {
		if keep(node) {
			list = append(list, node)
		}
	}
	return list
}

func (x *Exchange) others(keep func(node int) bool) []int {
	return slices.DeleteFunc(x.nodes(keep), func(node int) bool { return node == x.self })
}

func (x *Exchange) wants(node int) bool { return x.wanted[node].Load() }

// Wanted reports whether some node still wants rows.
func (x *Exchange) Wanted() bool {
	for node := range x.wanted {
		if x.wants(node) {
			return true
		}
	}
	return false
}

// Drop says that this node wants no more rows.
func (x *Exchange) Drop() {
	x.drop.Do(func() {
		x.wanted[x.self].Store(false)
		close(x.dropped)
		x.Mesh.Drop(x.rows)
	})
}

// send passes a message of rows on, unless its receiver has dropped them.
func (x *Exchange) send(ctx context.Context, to int, message []byte) error {
	if !x.wants(to) {
		return nil
	}
	defer fair.Wait(ctx)()
	if to == x.self {
		select {
		case x.own <- slices.Clone(message):
		case <-x.dropped:
		case <-ctx.Done():
		}
		return context.Cause(ctx)
	}
	x.sent.Add(int64(len(message)))
	err := x.Mesh.Send(ctx, x.rows, to, message)
	if errors.Is(err, mesh.ErrDropped) {
		x.wanted[to].Store(false)
		return nil
	}
	return err
}

// End follows this node's last rows.
func (x *Exchange) End() error {
	close(x.own)
	for _, to := range x.others(x.wants) {
		if err := x.Mesh.CloseSend(x.rows, to); err != nil && !errors.Is(err, mesh.ErrDropped) {
			return err
		}
	}
	return nil
}

func (x *Exchange) receive(ctx context.Context, from int) ([]byte, error) {
	if from != x.self {
		return x.Mesh.Receive(ctx, x.rows, from)
	}
	select {
	case message, ok := <-x.own:
		if !ok {
			return nil, io.EOF
		}
		return message, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
