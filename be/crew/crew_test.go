package crew_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/be/crew"
	"github.com/cistern-db/cistern/be/rpc"
	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/exec/mesh"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

type emitter = func(*vector.Batch) error

// group is three members on real connections, which all run one function.
type group struct {
	nodes   []*node
	addrs   []string
	work    crew.Work
	serving atomic.Int32
	rows    int
}

type node struct {
	api.Node
	crew.Member
	group  *group
	server *rpc.Server
	frozen bool
}

func (n *node) Part(ctx context.Context, req *api.PartRequest, link api.Link) error {
	n.group.serving.Add(1)
	defer n.group.serving.Add(-1)
	if n.frozen {
		<-ctx.Done()
		return ctx.Err()
	}
	return n.Serve(ctx, req, link, n.group.work)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newGroup(t testing.TB, work func(context.Context, mesh.Mesh, emitter) error) *group {
	secret := bytes.Repeat([]byte{1}, 32)
	g := &group{work: func(ctx context.Context, m mesh.Mesh, emit emitter) ([]exec.OperatorProfile, error) {
		return []exec.OperatorProfile{{Rows: 1 << m.Self()}}, work(ctx, m, emit)
	}}
	for range 3 {
		n, pool, listener := &node{group: g}, must(rpc.NewPool(secret)), must(net.Listen("tcp", "127.0.0.1:0"))
		n.Dial = func(addr string) (api.Node, error) { return pool.Dial(member.Node{Group: "g", Addr: addr}) }
		n.server = must(rpc.NewServer(n, "g", secret))
		go func() { _ = n.server.Serve(listener) }()
		t.Cleanup(func() {
			pool.Close()
			n.server.Close(0)
		})
		g.nodes, g.addrs = append(g.nodes, n), append(g.addrs, listener.Addr().String())
	}
	t.Cleanup(func() {
		stacks := make([]byte, 1<<20)
		for deadline := time.Now().Add(time.Second); g.serving.Load() > 0; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%d calls outlive their query:\n%s", g.serving.Load(), stacks[:runtime.Stack(stacks, true)])
			}
		}
	})
	return g
}

func (g *group) run(ctx context.Context, profile bool) ([]exec.OperatorProfile, error) {
	return g.nodes[0].Lead(ctx, &api.Start{Nodes: g.addrs, Profile: profile}, g.work, func(b *vector.Batch) error {
		g.rows += b.Len
		return nil
	})
}

func others(m mesh.Mesh) []int {
	return slices.DeleteFunc([]int{0, 1, 2}, func(i int) bool { return i == m.Self() })
}

func drain(ctx context.Context, m mesh.Mesh, stream uint32, from int) (messages [][]byte, _ error) {
	for {
		msg, err := m.Receive(ctx, stream, from)
		if errors.Is(err, io.EOF) {
			return messages, nil
		} else if err != nil {
			return nil, err
		}
		messages = append(messages, msg)
	}
}

// finish makes node 0 wait for the others, as the last exchange of a plan does.
func finish(ctx context.Context, m mesh.Mesh) error {
	const last = 99
	if m.Self() != 0 {
		return m.CloseSend(last, 0)
	}
	_, err1 := drain(ctx, m, last, 1)
	_, err2 := drain(ctx, m, last, 2)
	return errors.Join(err1, err2)
}

func wait(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestMessagesOfAnySizeArriveInOrder(t *testing.T) {
	messages := func(from, to int) (all [][]byte) {
		for i, size := range []int{0, 1, 9 << 20, 100, 0, 3 << 20, 3 << 20, 7} {
			all = append(all, bytes.Repeat([]byte{byte(i<<4 | from<<2 | to)}, size))
		}
		return all
	}
	g := newGroup(t, func(ctx context.Context, m mesh.Mesh, _ emitter) error {
		var senders sync.WaitGroup
		defer senders.Wait()
		for _, to := range others(m) {
			senders.Go(func() {
				for _, msg := range messages(m.Self(), to) {
					_ = m.Send(ctx, 1, to, msg) // the receiver checks
					clear(msg)
				}
				_ = m.CloseSend(1, to)
			})
		}
		for _, from := range others(m) {
			if got, err := drain(ctx, m, 1, from); err != nil || !slices.EqualFunc(got, messages(from, m.Self()), bytes.Equal) {
				t.Errorf("node %d got other messages from %d: %v", m.Self(), from, err)
			}
		}
		return finish(ctx, m)
	})
	if _, err := g.run(t.Context(), false); err != nil {
		t.Fatal(err)
	}
}

func TestAStalledStreamIsBoundedAndHoldsUpNoOther(t *testing.T) {
	const size, count = 64 << 10, 500
	var stalled atomic.Int64
	g := newGroup(t, func(ctx context.Context, m mesh.Mesh, _ emitter) error {
		switch msg := make([]byte, size); m.Self() {
		case 1:
			ended := make(chan error)
			go func() {
				var err error
				for ; err == nil; stalled.Add(size) {
					err = m.Send(ctx, 1, 2, msg)
				}
				ended <- err
			}()
			for range count {
				if err := m.Send(ctx, 2, 2, msg); err != nil {
					return err
				}
			}
			if err := errors.Join(m.CloseSend(2, 2), <-ended); !errors.Is(err, mesh.ErrDropped) {
				return fmt.Errorf("the stalled sender got %w", err)
			}
		case 2:
			if got, err := drain(ctx, m, 2, 1); len(got) != count {
				return fmt.Errorf("got %d messages: %w", len(got), err)
			}
			m.Drop(1)
		}
		return finish(ctx, m)
	})
	if _, err := g.run(t.Context(), false); err != nil || stalled.Load() > 5<<20 {
		t.Fatalf("%d bytes were sent that nobody read: %v", stalled.Load(), err)
	}
}

func TestAStreamDroppedBeforeItsFirstMessageStopsItsSender(t *testing.T) {
	g := newGroup(t, func(ctx context.Context, m mesh.Mesh, _ emitter) error {
		var err error
		for m.Drop(1); m.Self() == 1 && err == nil; {
			err = m.Send(ctx, 1, 2, make([]byte, 1000))
		}
		if err != nil && !errors.Is(err, mesh.ErrDropped) {
			return err
		}
		return finish(ctx, m)
	})
	if _, err := g.run(t.Context(), false); err != nil {
		t.Fatal(err)
	}
}

func TestAnyNodesErrorEndsAllAndKeepsItsCode(t *testing.T) {
	for failing := range 3 {
		g := newGroup(t, func(ctx context.Context, m mesh.Mesh, _ emitter) error {
			if m.Self() == failing {
				_, _ = m.Receive(ctx, 1, (failing+1)%3)
				return fmt.Errorf("adding: %w", sqlerr.New(sqlerr.Overflow, "too large"))
			}
			for m.Send(ctx, 1, failing, make([]byte, 1000)) == nil {
				continue
			}
			return wait(ctx)
		})
		if _, err := g.run(t.Context(), false); sqlerr.CodeOf(err) != sqlerr.Overflow || err.Error() != "adding: too large" {
			t.Errorf("node %d failed, and the query gave %v", failing, err)
		}
	}
}

func TestProfilesAreSummedAlsoOfNodesThatStillWork(t *testing.T) {
	g := newGroup(t, func(ctx context.Context, m mesh.Mesh, _ emitter) error {
		if m.Self() == 2 {
			return wait(ctx)
		}
		return nil
	})
	if sum, err := g.run(t.Context(), true); err != nil || len(sum) != 1 || sum[0].Rows != 7 {
		t.Fatal(sum, err)
	}
}

func rows(emit emitter, n int) error {
	return emit(&vector.Batch{Columns: []*vector.Vector{vector.Constant(types.Of(types.BigInt), types.IntValue(1), n)}, Len: n})
}

func (g *group) wantLost(t *testing.T, node int, err error) {
	t.Helper()
	lost, ok := errors.AsType[*api.LostError](err)
	if !ok || !errors.Is(err, api.ErrNodeLost) || lost.Addr != g.addrs[node] || !strings.Contains(err.Error(), lost.Addr) || g.rows > 0 {
		t.Fatalf("node %d at %s is lost; got %d rows and %v", node, g.addrs[node], g.rows, err)
	}
}

func TestANodeThatDiesIsNamedAndASmallResultIsNotBegun(t *testing.T) {
	var g *group
	g = newGroup(t, func(ctx context.Context, m mesh.Mesh, emit emitter) error {
		if m.Self() == 2 {
			_ = m.Send(ctx, 1, 0, nil)
		} else if m.Self() == 0 {
			_, _ = m.Receive(ctx, 1, 2)
			_ = rows(emit, 1000)
			g.nodes[2].server.Close(0)
		}
		return wait(ctx)
	})
	_, err := g.run(t.Context(), false)
	g.wantLost(t, 2, err)
}

func TestANodeThatOnlyAThirdCannotReachIsNamed(t *testing.T) {
	g := newGroup(t, func(ctx context.Context, m mesh.Mesh, _ emitter) error {
		if m.Self() == 1 {
			_ = m.CloseSend(1, 2)
		}
		return wait(ctx)
	})
	g.nodes[1].Dial = func(string) (api.Node, error) { return nil, api.ErrUnreachable }
	_, err := g.run(t.Context(), false)
	g.wantLost(t, 2, err)
}

func TestAFrozenNodeIsNamedAndNoResultIsBegun(t *testing.T) {
	t.Parallel()
	g := newGroup(t, func(ctx context.Context, m mesh.Mesh, emit emitter) error {
		for m.Self() == 0 && rows(emit, 2000) == nil {
			continue
		}
		return wait(ctx)
	})
	g.nodes[1].frozen = true
	_, err := g.run(t.Context(), false)
	g.wantLost(t, 1, err)
}

func TestNodesThatHaveNothingToSayAreNotLost(t *testing.T) {
	t.Parallel()
	g := newGroup(t, func(ctx context.Context, _ mesh.Mesh, _ emitter) error { return wait(ctx) })
	ctx, cancel := context.WithTimeout(t.Context(), 3500*time.Millisecond)
	defer cancel()
	if _, err := g.run(ctx, false); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatal(err)
	}
}

type silentLeader struct{}

func (silentLeader) Receive(ctx context.Context) ([]byte, error) { return nil, wait(ctx) }
func (silentLeader) Send([]byte) error                           { return nil }

func TestAPartEndsWhenItsLeaderIsSilent(t *testing.T) {
	t.Parallel()
	g := newGroup(t, func(ctx context.Context, _ mesh.Mesh, _ emitter) error { return wait(ctx) })
	g.wantLost(t, 0, g.nodes[1].Part(t.Context(), &api.PartRequest{To: 1, Start: &api.Start{Nodes: g.addrs}}, silentLeader{}))
}

func BenchmarkStream(b *testing.B) {
	msg := make([]byte, 128<<10)
	g := newGroup(b, func(ctx context.Context, m mesh.Mesh, _ emitter) (err error) {
		for i := 0; i < b.N && err == nil; i++ {
			if m.Self() == 0 {
				_, err = m.Receive(ctx, 1, 1)
			} else if m.Self() == 1 {
				err = m.Send(ctx, 1, 0, msg)
			}
		}
		return err
	})
	b.SetBytes(int64(len(msg)))
	must(g.run(b.Context(), false))
}

func BenchmarkEmptyQuery(b *testing.B) {
	g := newGroup(b, func(ctx context.Context, m mesh.Mesh, _ emitter) error { return finish(ctx, m) })
	for b.Loop() {
		must(g.run(b.Context(), false))
	}
}
