package be

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/store"
)

var errStopped = errors.New("the compute node was stopped")

// activity follows the calls that do work, so that a node can tell how long it has been idle, and can stop.
type activity struct {
	calls sync.WaitGroup

	mu      sync.Mutex
	running map[*context.CancelCauseFunc]struct{}
	ended   time.Time // when the last call did, or the node started
	stopped bool
}

func newActivity() *activity {
	return &activity{running: map[*context.CancelCauseFunc]struct{}{}, ended: time.Now()}
}

// enter begins a call that does work. Unless it fails, done must follow.
func (n *Node) enter(ctx context.Context) (_ context.Context, done func(), _ error) {
	a := n.activity
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.stopped {
		return ctx, nil, fmt.Errorf("%w: %w", api.ErrUnreachable, errStopped)
	}
	ctx, cancel := context.WithCancelCause(store.Errand(ctx))
	a.running[&cancel] = struct{}{}
	a.calls.Add(1)
	idle := n.meter.Begin()
	return ctx, func() {
		idle()
		cancel(nil)
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.running, &cancel)
		a.ended = time.Now()
		a.calls.Done()
	}, nil
}

// idleSince returns when the node last had work, or false if it has some now.
func (n *Node) idleSince() (time.Time, bool) {
	open := n.writes.Transactions()
	a := n.activity
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.ended, len(a.running)+open == 0
}

// Drain refuses new calls, gives the running ones grace to end, cancels the rest and waits for them.
func (n *Node) Drain(grace time.Duration) {
	a := n.activity
	a.mu.Lock()
	a.stopped = true
	a.mu.Unlock()
	defer time.AfterFunc(grace, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		for cancel := range a.running {
			(*cancel)(errStopped)
		}
	}).Stop()
	a.calls.Wait()
}
