// Package drain lets a front end stop without cutting work short.
package drain

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

// ErrClosed refuses work that comes too late.
var ErrClosed = errors.New("this front end is shutting down, and nothing was done; send it to another")

// Gate counts the connections and requests of a front end. It is safe for concurrent use.
type Gate struct {
	leaving atomic.Bool

	mu     sync.Mutex // held to enter and to close, so that inside is not waited for while it grows
	closed context.Context
	close  context.CancelFunc
	inside sync.WaitGroup
}

// New returns an open gate.
func New() *Gate {
	g := &Gate{}
	g.closed, g.close = context.WithCancel(context.Background())
	return g
}

// Enter admits work, unless the gate has closed.
func (g *Gate) Enter() (leave func(), ok bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed.Err() != nil {
		return nil, false
	}
	g.inside.Add(1)
	return g.inside.Done, true
}

// Leaving reports whether Drain was called.
func (g *Gate) Leaving() bool { return g.leaving.Load() }

// Closed ends when no more is admitted. Idle connections should then leave.
func (g *Gate) Closed() context.Context { return g.closed }

// Drain stays open for notice, so that a balancer can turn away first. Then it closes,
// and reports whether all have left within timeout.
func (g *Gate) Drain(notice, timeout time.Duration) bool {
	g.leaving.Store(true)
	time.Sleep(notice)
	g.mu.Lock()
	g.close()
	g.mu.Unlock()
	empty := make(chan struct{})
	go func() {
		g.inside.Wait()
		close(empty)
	}()
	select {
	case <-empty:
		return true
	case <-time.After(timeout):
		return false
	}
}
