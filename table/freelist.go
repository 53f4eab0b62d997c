package table

import "sync"

// freeList reuses large values. It never has more than were once in use together,
// whereas a sync.Pool strands one on each core, and so grows with the machine.
type freeList[T any] struct {
	mu   sync.Mutex
	free []*T
}

func (l *freeList[T]) get() *T {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.free) == 0 {
		return new(T)
	}
	v := l.free[len(l.free)-1]
	l.free = l.free[:len(l.free)-1]
	return v
}

func (l *freeList[T]) put(v *T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.free = append(l.free, v)
}
