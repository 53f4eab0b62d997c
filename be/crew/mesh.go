package crew

import (
	"context"
	"encoding/binary"
	"io"

	"github.com/cistern-db/cistern/sql/exec/mesh"
)

const (
	// streamBytes is how far the senders of a stream, together, may run ahead of one receiver,
	// unless they are so many that each would get less than leastWindow.
	streamBytes = 8 << 20
	leastWindow = 1 << 20
	// messageBytes is charged on top, so that empty messages are bounded too.
	messageBytes = 64
)

type laneKey struct {
	stream uint32
	peer   int
}

// lane is one stream between this node and another, in both directions. It needs part.mu.
type lane struct {
	inbox    [][]byte
	ended    bool // the peer has closed it
	used     bool // the peer has sent on it, and has not been told of a drop
	uncredit int  // taken from the inbox, which the peer has not been told
	arrived  signal

	inFlight int
	refused  bool // the peer has dropped it
	credited signal
}

func (p *part) lane(stream uint32, peer int) *lane {
	key := laneKey{stream, peer}
	if p.lanes[key] == nil {
		if p.lanes == nil {
			p.lanes = map[laneKey]*lane{}
		}
		p.lanes[key] = new(lane)
	}
	return p.lanes[key]
}

func (p *part) window() int { return max(streamBytes/max(len(p.nodes)-1, 1), leastWindow) }

func (p *part) Nodes() int { return len(p.nodes) }

func (p *part) Self() int { return p.self }

func (p *part) Send(ctx context.Context, stream uint32, to int, msg []byte) error {
	if err := p.reserve(ctx, stream, to, len(msg)+messageBytes); err != nil {
		return err
	}
	p.post(to, newFrame(data, stream, msg))
	return nil
}

// reserve lets the last message overshoot the window, so one of any size can pass.
func (p *part) reserve(ctx context.Context, stream uint32, to, size int) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := p.lane(stream, to)
	for !l.refused && l.inFlight >= p.window() {
		if err := l.credited.await(ctx, &p.mu); err != nil {
			return err
		}
	}
	if l.refused {
		return mesh.ErrDropped
	}
	l.inFlight += size
	return nil
}

func (p *part) CloseSend(stream uint32, to int) error {
	p.post(to, newFrame(end, stream, nil))
	return nil
}

func (p *part) Receive(ctx context.Context, stream uint32, from int) ([]byte, error) {
	msg, freed, err := p.take(ctx, stream, from)
	if freed > 0 {
		p.post(from, newFrame(credit, stream, binary.LittleEndian.AppendUint64(nil, uint64(freed))))
	}
	return msg, err
}

// take returns the next message, and the credit that is due.
func (p *part) take(ctx context.Context, stream uint32, from int) (msg []byte, freed int, _ error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := p.lane(stream, from)
	for len(l.inbox) == 0 {
		switch {
		case p.isDropped(stream):
			return nil, 0, mesh.ErrDropped
		case l.ended:
			return nil, 0, io.EOF
		}
		if err := l.arrived.await(ctx, &p.mu); err != nil {
			return nil, 0, err
		}
	}
	msg = shift(&l.inbox)
	if l.uncredit += len(msg) + messageBytes; l.uncredit >= p.window()/4 && !l.ended {
		freed, l.uncredit = l.uncredit, 0
	}
	return msg, freed, nil
}

func (p *part) isDropped(stream uint32) bool { return p.finished || p.dropped[stream] }

func (p *part) Drop(stream uint32) {
	p.refuse(func() {
		if p.dropped == nil {
			p.dropped = map[uint32]bool{}
		}
		p.dropped[stream] = true
	})
}

func (p *part) dropAll() { p.refuse(func() { p.finished = true }) }

// refuse empties the lanes that are dropped after mark. It tells only the senders that are
// under way; the others learn of it by their first message, so no link is opened for it.
func (p *part) refuse(mark func()) {
	var senders []laneKey
	p.mu.Lock()
	mark()
	for key, l := range p.lanes {
		if p.isDropped(key.stream) {
			if l.used && !l.ended {
				senders = append(senders, key)
			}
			l.inbox, l.used = nil, false
			l.arrived.raise()
		}
	}
	p.mu.Unlock()
	for _, key := range senders {
		p.post(key.peer, newFrame(drop, key.stream, nil))
	}
}

func (p *part) deliverToLane(from int, f frame) {
	unwanted := false
	p.mu.Lock()
	switch l := p.lane(f.stream(), from); f.kind() {
	case data:
		if unwanted = p.isDropped(f.stream()); !unwanted {
			l.inbox, l.used = append(l.inbox, f.body()), true
			l.arrived.raise()
		}
	case end:
		l.ended = true
		l.arrived.raise()
	case credit:
		l.inFlight -= int(binary.LittleEndian.Uint64(f.body()))
		l.credited.raise()
	case drop:
		l.refused = true
		l.credited.raise()
	}
	p.mu.Unlock()
	if unwanted {
		p.post(from, newFrame(drop, f.stream(), nil))
	}
}
