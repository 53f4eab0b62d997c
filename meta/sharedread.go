package meta

import (
	"context"
	"sync"
)

// sharedRead runs one read at a time for any number of callers. Unlike
// singleflight, it never hands a caller a read that began before it arrived,
// which could miss a commit that the caller knows of.
type sharedRead struct {
	read func() error

	mu      sync.Mutex
	running bool
	next    *flight // has callers, and has not begun
}

type flight struct {
	done chan struct{}
	err  error
}

func (s *sharedRead) wait(ctx context.Context) error {
	s.mu.Lock()
	if s.next == nil {
		s.next = &flight{done: make(chan struct{})}
	}
	f := s.next
	if !s.running {
		s.running = true
		go s.run()
	}
	s.mu.Unlock()
	select {
	case <-f.done:
		return f.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *sharedRead) run() {
	for {
		s.mu.Lock()
		f := s.next
		s.next, s.running = nil, f != nil
		s.mu.Unlock()
		if f == nil {
			return
		}
		f.err = s.read()
		close(f.done)
	}
}
