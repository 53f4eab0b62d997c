// Package crew runs one query on several nodes. Node 0 has received the query, and leads it:
// it starts the others, hears of their failures, and ends them all by hanging up.
//
// Node 0 has a link to each of the others, with frames both ways. Any other node opens a link
// to a third when it first has a frame for it. No node closes a link before node 0 hangs up,
// so a link that ends means a lost node, and one node's error never looks like another's loss.
package crew

import (
	"cmp"
	"context"
	"crypto/rand"
	"sync"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/exec/mesh"
	"github.com/cistern-db/cistern/sql/vector"
)

// Work runs one node's part of a plan. It returns a profile if the query asks for one, also on error.
// Only node 0 has rows to emit.
type Work func(ctx context.Context, m mesh.Mesh, emit func(*vector.Batch) error) ([]exec.OperatorProfile, error)

// Member is a node, as the queries of its group see it. It is safe for concurrent use.
type Member struct {
	Dial func(addr string) (api.Node, error)

	mu    sync.Mutex
	parts map[partKey]*part // of the queries that others lead
}

type partKey struct {
	id   string
	self int
}

// Lead starts a query on its other nodes, and does this one's work. It returns the first error of any
// of them, or the sum of their profiles. Once work has succeeded, what the others still do is not needed.
func (m *Member) Lead(ctx context.Context, start *api.Start, work Work, emit func(*vector.Batch) error) ([]exec.OperatorProfile, error) {
	var links sync.WaitGroup
	defer links.Wait()
	ctx, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)
	p := &part{member: m, partKey: partKey{id: rand.Text()}}
	p.begin(ctx, start.Nodes, hangUp)
	p.greeted, p.profiles = make(chan struct{}), make(chan []exec.OperatorProfile, len(p.nodes))
	for to := 1; to < len(p.nodes); to++ {
		links.Go(func() { p.call(to, start) })
	}
	go p.watch(1, len(p.nodes), hangUp)
	rows := &gate{part: p, emit: emit}
	profile, err := work(ctx, p, rows.pass)
	if p.dropAll(); err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	if start.Profile {
		return p.addProfiles(profile)
	}
	hangUp(nil)
	return nil, rows.release()
}

func (p *part) addProfiles(sum []exec.OperatorProfile) ([]exec.OperatorProfile, error) {
	for to := 1; to < len(p.nodes); to++ {
		p.post(to, newFrame(stop, 0, nil))
	}
	for range len(p.nodes) - 1 {
		select {
		case theirs := <-p.profiles:
			sum = exec.SumProfiles(sum, theirs)
		case <-p.ctx.Done():
			return nil, context.Cause(p.ctx)
		}
	}
	return sum, nil
}

// Serve implements api.Node.Part. It calls work if the request starts the query.
func (m *Member) Serve(ctx context.Context, req *api.PartRequest, link api.Link, work Work) error {
	p := m.hold(partKey{req.ID, req.To})
	defer m.release(p)
	if req.Start == nil {
		return p.listen(ctx, req.From, link)
	}
	ctx, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)
	running, halt := context.WithCancel(ctx)
	defer halt()
	p.halt = halt
	p.begin(ctx, req.Start.Nodes, func(err error) {
		if ctx.Err() == nil {
			p.post(0, reportOf(err).frame())
		}
		halt()
	})
	go func() { hangUp(p.listen(ctx, 0, link)) }()
	go func() { hangUp(p.speak(0, link)) }()
	go p.watch(0, 1, hangUp)
	p.post(0, newFrame(hello, 0, nil))
	profile, err := work(running, p, nil)
	if err != nil && running.Err() == nil {
		p.fail(err)
	}
	if p.dropAll(); req.Start.Profile {
		p.post(0, report{Profile: profile}.frame())
	}
	<-ctx.Done()
	return context.Cause(ctx)
}

// hold returns a part, which a third node's frames may reach before it has started.
func (m *Member) hold(key partKey) *part {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.parts == nil {
		m.parts = map[partKey]*part{}
	}
	if m.parts[key] == nil {
		m.parts[key] = &part{member: m, partKey: key}
	}
	m.parts[key].holds++
	return m.parts[key]
}

func (m *Member) release(p *part) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if p.holds--; p.holds == 0 {
		delete(m.parts, p.partKey)
	}
}
