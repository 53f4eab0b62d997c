package meta

import (
	"testing"

	"github.com/cistern-db/cistern/meta/member"
)

func TestTheLastJoinOutlastsTheLease(t *testing.T) {
	t.Parallel()
	c := embedded(t)
	w, other := c.open(), c.open()
	table := c.table(w)
	node := member.Node{Group: "g", Addr: "127.0.0.1:1", Phase: member.Warming}
	ok(t, w.Join(t.Context(), node))
	id := w.Self().ID
	node.Phase = member.Leaving
	ok(t, w.Join(t.Context(), node))
	c.revoke(w)
	eventually(t, "the node is listed again", func() bool { return groups(t, other) == "g" })
	if nodes, err := other.Nodes(t.Context()); err != nil || nodes[0].ID != id || nodes[0].Phase != member.Leaving {
		t.Errorf("got %+v, want node %d as leaving; %v", nodes, id, err)
	}

	running := begin(t, w, "")
	ok(t, w.Leave(t.Context()))
	ok(t, running.Commit(t.Context(), oneSegment(table, "running")))
	if got := groups(t, other); got != "" {
		t.Errorf("after Leave the groups are %q", got)
	}

	ok(t, w.Join(t.Context(), node))
	ok(t, c.open().Join(t.Context(), member.Node{Group: "successor", Addr: node.Addr}))
	ok(t, w.Leave(t.Context()))
	if got := groups(t, other); got != "successor" {
		t.Errorf("after its predecessor left the groups are %q", got)
	}
}
