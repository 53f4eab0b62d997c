package mesh

import (
	"context"
	"io"
	"slices"
	"sync"
)

// InMemory returns the ends of a mesh within one process, for tests. A sender
// may be window messages ahead of its receiver.
func InMemory(nodes, window int) []Mesh {
	net, ends := &network{nodes: nodes, window: window, inlets: map[address]*inlet{}}, make([]Mesh, nodes)
	for i := range ends {
		ends[i] = end{net, i}
	}
	return ends
}

type network struct {
	nodes, window int
	mu            sync.Mutex
	inlets        map[address]*inlet
}

type address struct {
	stream uint32
	node   int
}

// An inlet is what one node receives of one stream.
type inlet struct {
	from    []chan []byte
	dropped chan struct{}
	drop    sync.Once
}

func (n *network) inlet(stream uint32, node int) *inlet {
	n.mu.Lock()
	defer n.mu.Unlock()
	in := n.inlets[address{stream, node}]
	if in == nil {
		in = &inlet{dropped: make(chan struct{})}
		for range n.nodes {
			in.from = append(in.from, make(chan []byte, n.window))
		}
		n.inlets[address{stream, node}] = in
	}
	return in
}

type end struct {
	*network
	self int
}

func (e end) Nodes() int { return e.nodes }
func (e end) Self() int  { return e.self }

func (e end) Send(ctx context.Context, stream uint32, to int, msg []byte) error {
	in := e.inlet(stream, to)
	select {
	case in.from[e.self] <- slices.Clone(msg):
		return nil
	case <-in.dropped:
		return ErrDropped
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (e end) CloseSend(stream uint32, to int) error {
	close(e.inlet(stream, to).from[e.self])
	return nil
}

func (e end) Receive(ctx context.Context, stream uint32, from int) ([]byte, error) {
	select {
	case msg, ok := <-e.inlet(stream, e.self).from[from]:
		if !ok {
			return nil, io.EOF
		}
		return msg, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (e end) Drop(stream uint32) {
	in := e.inlet(stream, e.self)
	in.drop.Do(func() { close(in.dropped) })
}
