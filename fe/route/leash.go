package route

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/vector"
)

const probeTimeout = time.Second

// Probe asks nodes for their status. It returns those that give none, and among
// them the silent ones, which do not even refuse the call.
func (r *Router) Probe(ctx context.Context, nodes []member.Node, timeout time.Duration) (failing, silent []member.Node) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var mu sync.Mutex
	var calls sync.WaitGroup
	for _, n := range nodes {
		calls.Go(func() {
			if _, err := r.Status(ctx, n); err != nil {
				mu.Lock()
				defer mu.Unlock()
				if failing = append(failing, n); ctx.Err() != nil {
					silent = append(silent, n)
				}
			}
		})
	}
	calls.Wait()
	return failing, silent
}

// Status asks one node.
func (r *Router) Status(ctx context.Context, n member.Node) (api.Status, error) {
	node, err := r.Dial(n)
	if err != nil {
		return api.Status{}, err
	}
	return node.Status(ctx)
}

// leash cuts calls loose from nodes that are gone. A frozen node keeps its connections
// open, so the network would tell only when its keepalives run out.
type leash struct {
	api.Node
	router *Router
	nodes  []member.Node // the first is Node
	// anyZone lets a call go on in a zone that is failed over.
	anyZone bool
	// sent has the ids under which one call of Do has sent its labelled write.
	sent *[]int64
}

// attempt names the next sending of a write, so that a node can tell its repeat from another's use of the label.
func (l *leash) attempt(ctx context.Context, label string) (a api.Attempt, err error) {
	if label == "" {
		return a, nil
	}
	if a.ID, err = l.router.Warehouse.NewID(ctx); err == nil {
		a.Earlier, *l.sent = *l.sent, append(*l.sent, a.ID)
	}
	return a, err
}

// hold makes a call that needs the node, and those of its group that are among peers.
func (l *leash) hold(ctx context.Context, peers []string, call func(context.Context) error) error {
	ctx, cut := context.WithCancelCause(ctx)
	defer cut(nil)
	defer time.AfterFunc(lookEvery, func() { l.watch(ctx, cut, peers) }).Stop()
	err := call(ctx)
	if err == nil || errors.Is(err, api.ErrNodeLost) || errors.Is(err, api.ErrUnreachable) {
		return err
	}
	lost := context.Cause(ctx)
	if lost == nil && l.router.Warehouse.Latest().ZoneFailed(l.nodes[0].Zone) { // the loss of its lease may show first
		if v, viewErr := l.router.View(ctx); viewErr == nil {
			lost = l.evicted(v, l.nodes[:1])
		}
	}
	switch {
	case !errors.Is(lost, api.ErrNodeLost):
		return err
	case errors.Is(err, api.ErrOutcomeUnknown):
		return fmt.Errorf("%w: %w", api.ErrOutcomeUnknown, lost)
	}
	return lost
}

// watch lets a node that has left the list finish for as long as it shows life: it may be stopping in good order.
func (l *leash) watch(ctx context.Context, cut context.CancelCauseFunc, peers []string) {
	needed := those(l.nodes, func(n member.Node) bool { return same(n, l.nodes[0]) || slices.Contains(peers, n.Addr) })
	var probing atomic.Bool
	for ticks := time.Tick(lookEvery); ctx.Err() == nil; <-ticks {
		v, err := l.router.View(ctx)
		if err != nil {
			continue
		}
		if err := l.evicted(v, needed); err != nil {
			cut(err)
		} else if gone := those(needed, func(n member.Node) bool { return !v.lists(n) }); len(gone) > 0 && !probing.Swap(true) {
			go func() {
				defer probing.Store(false)
				if _, silent := l.router.Probe(ctx, gone, probeTimeout); len(silent) > 0 {
					cut(&api.LostError{Addr: silent[0].Addr, Reason: "it has left its group, and does not answer"})
				}
			}()
		}
	}
}

func (l *leash) evicted(v View, nodes []member.Node) error {
	if at := slices.IndexFunc(nodes, v.evicted); at >= 0 && !l.anyZone {
		return &api.LostError{Addr: nodes[at].Addr, Reason: fmt.Sprintf("zone '%s' was failed over", nodes[at].Zone)}
	}
	return nil
}

func (l *leash) Query(ctx context.Context, req *api.QueryRequest, emit func(*vector.Batch) error) error {
	emitted := false
	err := l.hold(ctx, req.Nodes, func(ctx context.Context) error {
		return l.Node.Query(ctx, req, func(b *vector.Batch) error {
			emitted = true
			return emit(b)
		})
	})
	if emitted {
		return Final(err)
	}
	return err
}

func (l *leash) Profile(ctx context.Context, req *api.QueryRequest) (operators []exec.OperatorProfile, _ error) {
	err := l.hold(ctx, req.Nodes, func(ctx context.Context) (err error) {
		operators, err = l.Node.Profile(ctx, req)
		return err
	})
	return operators, err
}

func (l *leash) Write(ctx context.Context, req *api.WriteRequest) (result api.LoadResult, err error) {
	named := *req
	if named.Attempt, err = l.attempt(ctx, req.Label); err != nil {
		return result, err
	}
	// The node watches those that read for it. To cut the call for their sake would leave its outcome in doubt.
	err = l.hold(ctx, nil, func(ctx context.Context) (err error) {
		result, err = l.Node.Write(ctx, &named)
		return err
	})
	if req.Label != "" {
		err = Repeatable(err)
	}
	return result, err
}

// Load can be repeated if body is a Body that still has all that was read from it.
func (l *leash) Load(ctx context.Context, req *api.LoadRequest, body io.Reader) (result api.LoadResult, err error) {
	named := *req
	if named.Attempt, err = l.attempt(ctx, req.Label); err != nil {
		return result, err
	}
	kept, isKept := body.(*Body)
	if isKept {
		body = kept.fromStart()
	}
	err = l.hold(ctx, nil, func(ctx context.Context) (err error) {
		result, err = l.Node.Load(ctx, &named, body)
		return err
	})
	switch whole := isKept && !kept.spent.Load(); {
	case !whole && !errors.Is(err, api.ErrUnreachable):
		err = Final(err)
	case req.Label != "":
		err = Repeatable(err)
	}
	return result, err
}

func (l *leash) End(ctx context.Context, req *api.EndRequest) error {
	return l.hold(ctx, nil, func(ctx context.Context) error { return l.Node.End(ctx, req) })
}

func (l *leash) CommitPrepared(ctx context.Context, req *api.PreparedRequest) error {
	return Repeatable(l.hold(ctx, nil, func(ctx context.Context) error { return l.Node.CommitPrepared(ctx, req) }))
}

// Warm is what comes before a zone is recovered.
func (l *leash) Warm(ctx context.Context, req *api.WarmRequest) error {
	long := *l
	long.anyZone = true
	return long.hold(ctx, nil, func(ctx context.Context) error { return l.Node.Warm(ctx, req) })
}

func (l *leash) Maintain(ctx context.Context, req *api.MaintainRequest) error {
	err := l.hold(ctx, nil, func(ctx context.Context) error { return l.Node.Maintain(ctx, req) })
	if req.Task == api.Compact { // which changes no row
		return Repeatable(err)
	}
	return err
}
