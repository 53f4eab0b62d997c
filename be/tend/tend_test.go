package tend

import (
	"testing"

	"github.com/cistern-db/cistern/meta/member"
)

func TestWhoSharesAGroupsSize(t *testing.T) {
	nodes := []member.Node{
		{ID: 1, Group: "g", Addr: "a"}, {ID: 2, Group: "g", Addr: "b"}, {ID: 3, Group: "h", Addr: "c"},
		{ID: 4, Group: "g", Addr: "d", Phase: member.Warming}, {ID: 5, Group: "g", Addr: "e", Phase: member.Leaving},
	}
	for name, c := range map[string]struct {
		self member.Node
		want int64
	}{
		"serving": {nodes[0], 2}, "alone": {nodes[2], 1}, "warming": {nodes[3], 3}, "leaving": {nodes[4], 3},
		"restarted": {member.Node{ID: 9, Group: "g", Addr: "a"}, 2}, "yet to join": {member.Node{Group: "g"}, 1},
	} {
		if got := sharers(c.self, nodes); got != c.want {
			t.Errorf("%s: %d nodes, want %d", name, got, c.want)
		}
	}
}
