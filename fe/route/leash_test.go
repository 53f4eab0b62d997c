package route

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/store/storetest"
)

// slowNode gives no status, and commits a write after longer than a probe takes.
type slowNode struct{ api.Node }

func (slowNode) Status(ctx context.Context) (api.Status, error) {
	<-ctx.Done()
	return api.Status{}, ctx.Err()
}

func (slowNode) Write(ctx context.Context, _ *api.WriteRequest) (api.LoadResult, error) {
	select {
	case <-ctx.Done():
		return api.LoadResult{}, errors.Join(api.ErrOutcomeUnknown, context.Cause(ctx))
	case <-time.After(2 * probeTimeout):
		return api.LoadResult{}, nil
	}
}

func TestAWriteOutlivesANodeThatHasReadForIt(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	conn, err := etcd.Embed(t.TempDir())
	check(err)
	defer conn.Close()
	w, err := meta.Open(t.Context(), conn, storetest.NewMemory())
	check(err)
	defer w.Close()
	writer, frozen := member.Node{Group: "g", Addr: "writer:1"}, member.Node{Group: "g", Addr: "frozen:1"}
	check(w.Join(t.Context(), writer))
	_, err = w.Snapshot(t.Context())
	check(err)

	r := &Router{Warehouse: w, Dial: func(member.Node) (api.Node, error) { return slowNode{}, nil }}
	target, err := r.Reach([]member.Node{writer, frozen})
	check(err)
	_, err = target.Node.Write(t.Context(), &api.WriteRequest{Nodes: target.Addrs})
	check(err)
}
