package meta

import (
	"context"

	"github.com/cistern-db/cistern/meta/member"
)

const nodeEntry = "node"

// Join lists n as a live compute node until Leave or Close, in place of any node with the same
// Addr. Call it again to change the entry, such as its Phase. A node whose ID is zero is given
// one, and keeps it. Calls must not overlap.
func (w *Warehouse) Join(ctx context.Context, n member.Node) error {
	if n.ID == 0 {
		n.ID = w.Self().ID
	}
	if n.ID == 0 {
		id, err := w.ids.next(ctx)
		if err != nil {
			return err
		}
		n.ID = uint64(id)
	}
	entry, err := member.Entry(n)
	if err != nil {
		return err
	}
	if err := w.keeper.Attach(ctx, nodeEntry, entry); err != nil {
		return err
	}
	w.self.Store(&n)
	return w.refresh.wait(ctx)
}

// Self returns the entry of the last Join, whose ID is zero if there was none. It does no I/O.
func (w *Warehouse) Self() member.Node {
	if n := w.self.Load(); n != nil {
		return *n
	}
	return member.Node{}
}

// Leave takes the node off the list. It keeps its lease, so the work that it has begun can still commit.
func (w *Warehouse) Leave(ctx context.Context) error {
	return w.keeper.Attach(ctx, nodeEntry, member.Exit(w.Self()))
}
