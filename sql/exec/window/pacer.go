package window

import (
	"context"

	"github.com/cistern-db/cistern/sql/exec/fair"
)

// A pacer lets loops over a whole partition give way and notice cancellation.
type pacer struct {
	left    int // steps until the next look at the context
	stopped bool
}

// cancelled counts a step. Once it is true it stays so.
func (p *pacer) cancelled(ctx context.Context) bool {
	p.left--
	return p.left < 0 && p.look(ctx)
}

//go:noinline
func (p *pacer) look(ctx context.Context) bool {
	if p.stopped = fair.Pause(ctx) != nil; !p.stopped {
		p.left = 1 << 13
	}
	return p.stopped
}
