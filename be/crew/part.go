package crew

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/sql/exec"
)

const (
	beatEvery = 250 * time.Millisecond
	// A node is lost after so many beats in a row without a frame from it.
	// They are counted, not timed, so a node that was halted itself does not blame the others.
	missedBeats = 12
)

// part is one node's end of a query.
type part struct {
	member *Member
	partKey
	holds int // Member.mu

	// These are set once the query starts here. Until then frames only gather in lanes.
	ctx   context.Context // ends when node 0 hangs up
	nodes []string
	peers []peer
	fail  func(error) // ends the query on all nodes
	halt  func()      // ends this node's work, except on node 0

	// Only node 0 has these.
	hellos   atomic.Int32
	greeted  chan struct{} // closed once all the others have started
	profiles chan []exec.OperatorProfile

	mu       sync.Mutex
	lanes    map[laneKey]*lane
	dropped  map[uint32]bool
	finished bool // every stream is dropped
}

// peer is the way to another node.
type peer struct {
	called sync.Once
	heard  atomic.Bool // since the last beat

	mu     sync.Mutex
	outbox [][]byte // which the windows of the streams bound
	filled signal
}

func (p *part) begin(ctx context.Context, nodes []string, fail func(error)) {
	p.ctx, p.nodes, p.peers, p.fail = ctx, nodes, make([]peer, len(nodes)), fail
}

// post never waits.
func (p *part) post(to int, f frame) {
	peer := &p.peers[to]
	if to != 0 && p.self != 0 {
		peer.called.Do(func() { go p.call(to, nil) })
	}
	peer.mu.Lock()
	defer peer.mu.Unlock()
	peer.outbox = append(peer.outbox, f)
	peer.filled.raise()
}

// call keeps a link to a node until the query is over.
func (p *part) call(to int, start *api.Start) {
	node, err := p.member.Dial(p.nodes[to])
	if err == nil {
		err = node.Part(p.ctx, &api.PartRequest{ID: p.id, From: p.self, To: to, Start: start}, link{p, to})
	}
	if p.ctx.Err() != nil {
		return
	}
	lost, named := errors.AsType[*api.LostError](err)
	if !named || lost.Addr != p.nodes[to] {
		lost = &api.LostError{Addr: p.nodes[to], Reason: err.Error()}
	}
	p.fail(lost)
}

// link is a part as the node that it has called sees it.
type link struct {
	*part
	peer int
}

func (l link) Receive(ctx context.Context) ([]byte, error) {
	peer := &l.peers[l.peer]
	peer.mu.Lock()
	defer peer.mu.Unlock()
	for len(peer.outbox) == 0 {
		if err := peer.filled.await(ctx, &peer.mu); err != nil {
			return nil, err
		}
	}
	return shift(&peer.outbox), nil
}

func (l link) Send(f []byte) error {
	l.deliver(l.peer, f)
	return nil
}

func (p *part) listen(ctx context.Context, from int, caller api.Link) error {
	for {
		f, err := caller.Receive(ctx)
		if err != nil {
			return err
		}
		p.deliver(from, f)
	}
}

func (p *part) speak(to int, caller api.Link) error {
	for {
		f, err := link{p, to}.Receive(p.ctx)
		if err == nil {
			err = caller.Send(f)
		}
		if err != nil {
			return err
		}
	}
}

// deliver never waits, so a stream whose reader is behind holds up no other.
func (p *part) deliver(from int, f frame) {
	if from == 0 || p.self == 0 {
		p.peers[from].heard.Store(true)
	}
	switch f.kind() {
	case beat:
	case hello:
		if int(p.hellos.Add(1)) == len(p.nodes)-1 {
			close(p.greeted)
		}
	case stop:
		p.halt()
	case outcome:
		if profile, err := readReport(f); err != nil {
			p.fail(err)
		} else {
			p.profiles <- profile
		}
	default:
		p.deliverToLane(from, f)
	}
}

// watch exchanges beats with the nodes from first up to end, until the query is over.
func (p *part) watch(first, end int, lose context.CancelCauseFunc) {
	ticker := time.NewTicker(beatEvery)
	defer ticker.Stop()
	for missed := make([]int, end); ; {
		select {
		case <-ticker.C:
		case <-p.ctx.Done():
			return
		}
		for i := first; i < end; i++ {
			p.post(i, newFrame(beat, 0, nil))
			if p.peers[i].heard.Swap(false) {
				missed[i] = 0
			} else if missed[i]++; missed[i] == missedBeats {
				lose(&api.LostError{Addr: p.nodes[i], Reason: "it has gone silent"})
			}
		}
	}
}

// signal is a sync.Cond that a context can end. It needs its owner's lock.
type signal struct{ waiters chan struct{} }

func (s *signal) raise() {
	if s.waiters != nil {
		close(s.waiters)
		s.waiters = nil
	}
}

func (s *signal) await(ctx context.Context, mu *sync.Mutex) error {
	if s.waiters == nil {
		s.waiters = make(chan struct{})
	}
	raised := s.waiters
	mu.Unlock()
	defer mu.Lock()
	select {
	case <-raised:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func shift(queue *[][]byte) []byte {
	first := (*queue)[0]
	(*queue)[0], *queue = nil, (*queue)[1:]
	return first
}
