package meta

import (
	"context"
	"net/url"
	"strconv"
	"time"
)

const leadEvery = 500 * time.Millisecond

func tableTurn(table uint64) string { return strconv.FormatUint(table, 10) }
func jobTurn(job string) string     { return "job:" + url.PathEscape(job) }

// TakeTurn waits until the caller has a table's turn, or for 30 seconds. Nodes are served
// in order, and so are the callers of each. It is only advice to other writers, so that
// one that keeps losing can win.
func (w *Warehouse) TakeTurn(ctx context.Context, table uint64) (release func(), err error) {
	return w.turns.Take(ctx, tableTurn(table))
}

// AwaitTurn waits, for at most 30 seconds, for those who now have or want a table's
// turn. It does no I/O. The holder must not call it.
func (w *Warehouse) AwaitTurn(ctx context.Context, table uint64) error {
	return w.turns.Await(ctx, tableTurn(table))
}

// Claim makes the caller the only one that runs the named background job, until release or
// until its node's lease lapses. It does not wait. Safety never rests on it.
func (w *Warehouse) Claim(ctx context.Context, job string) (release func(), ok bool, err error) {
	release, holder, err := w.turns.Try(ctx, jobTurn(job))
	return release, holder != nil, err
}

// Lead calls run whenever this node can claim a job, until ctx ends. The context
// of run ends when the claim is known to be lost.
func (w *Warehouse) Lead(ctx context.Context, job string, run func(context.Context)) {
	for ctx.Err() == nil && w.ctx.Err() == nil {
		if !w.turns.Taken(jobTurn(job)) {
			// After an error, the next round tries again.
			if release, holder, _ := w.turns.Try(ctx, jobTurn(job)); holder != nil {
				term, cancel := holder.While(ctx)
				run(term)
				cancel()
				release()
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(leadEvery):
		}
	}
}
