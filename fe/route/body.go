package route

import (
	"errors"
	"io"
	"sync"
	"sync/atomic"
)

// keptBytes is how much of a body may have been sent for its load to go on with another node.
const keptBytes = 4 << 20

var errSpent = errors.New("the start of the body is gone, so it cannot be sent again")

// Body is the body of a load. It keeps its start, which each Load of a Target reads anew.
type Body struct {
	spent atomic.Bool // more than keptBytes were read

	mu     sync.Mutex // a node may leave a Read behind
	source io.Reader
	kept   []byte
	read   int64
	err    error
}

// Keep returns source as a Body.
func Keep(source io.Reader) *Body { return &Body{source: source} }

// Read goes on from the furthest point that was read.
func (b *Body) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.advance(p)
}

func (b *Body) advance(p []byte) (n int, _ error) {
	if b.err != nil {
		return 0, b.err
	}
	n, b.err = b.source.Read(p)
	if b.read += int64(n); b.read <= keptBytes {
		b.kept = append(b.kept, p[:n]...)
	} else {
		b.kept = nil
		b.spent.Store(true)
	}
	return n, b.err
}

func (b *Body) fromStart() io.Reader { return &replay{body: b} }

type replay struct {
	body *Body
	at   int64
}

func (r *replay) Read(p []byte) (n int, err error) {
	b := r.body
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case r.at == b.read:
		n, err = b.advance(p)
	case b.spent.Load():
		err = errSpent
	default:
		n = copy(p, b.kept[r.at:])
	}
	r.at += int64(n)
	return n, err
}
