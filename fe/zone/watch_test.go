package zone

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cistern-db/cistern/fe/route"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/member"
)

// span is a time for which some groups have nodes, and who serves g at its end.
type span struct {
	live    string
	seconds int
	serving string
}

func TestWhatCountsAsALoss(t *testing.T) {
	g, h := catalog.Group{Name: "g", Standby: "h"}, catalog.Group{Name: "h", Standby: "g"}
	seen, suspended := g, g
	seen.Seen, suspended.Suspended = true, true
	starting, overdue, created := g, g, g
	starting.Zone, starting.Woken = "of g", time.Now()
	overdue.Zone, overdue.Woken = "of g", time.Now().Add(-catalog.DefaultWakeTimeout)
	created.Woken = overdue.Woken
	for name, c := range map[string]struct {
		groups []catalog.Group
		spans  []span
	}{
		"a loss":               {[]catalog.Group{g}, []span{{"g h", 1, "g"}, {"h", 1, "g"}, {"h", 2, "h"}, {"g h", 60, "h"}}},
		"a quick restart":      {[]catalog.Group{g}, []span{{"g h", 1, "g"}, {"h", 1, "g"}, {"g h", 1, "g"}, {"h", 1, "g"}}},
		"no nodes ever":        {[]catalog.Group{g}, []span{{"h", 100, "g"}}},
		"suspended":            {[]catalog.Group{suspended}, []span{{"g h", 1, "g"}, {"h", 100, "g"}}},
		"just woken":           {[]catalog.Group{starting}, []span{{"h", 100, "g"}}},
		"woken in vain":        {[]catalog.Group{overdue}, []span{{"h", 31, "h"}}},
		"created in vain":      {[]catalog.Group{created}, []span{{"h", 100, "g"}}},
		"no live standby":      {[]catalog.Group{g}, []span{{"g", 1, "g"}, {"", 100, "g"}}},
		"all restart":          {[]catalog.Group{g}, []span{{"g h", 1, "g"}, {"h", 1, "g"}, {"", 60, "g"}, {"h", 25, "g"}, {"g h", 60, "g"}}},
		"a late front end":     {[]catalog.Group{seen}, []span{{"h", 25, "g"}, {"h", 6, "h"}}},
		"the standby goes too": {[]catalog.Group{g}, []span{{"g h", 1, "g"}, {"h", 3, "h"}, {"g h", 1, "h"}, {"g", 3, "g"}}},
		"each other's standby": {[]catalog.Group{g, h}, []span{{"g h", 1, "g"}, {"h", 3, "h"}, {"g h", 1, "h"}, {"g", 3, "g"}, {"g h", 1, "g"}, {"h", 3, "h"}}},
	} {
		t.Run(name, func(t *testing.T) {
			m, now, state := New(nil, ""), time.Now(), new(catalog.State)
			put := func(groups []catalog.Group) {
				commit, err := catalog.NewCommit(1, catalog.Change{EditGroups: &catalog.EditGroups{Put: groups}})
				if err == nil {
					state, err = state.Next(now).Apply(commit)
				}
				if err != nil {
					t.Fatal(err)
				}
			}
			put(c.groups)
			for i, s := range c.spans {
				var nodes []member.Node
				for group := range strings.FieldsSeq(s.live) {
					nodes = append(nodes, member.Node{Group: group, Zone: "of " + group})
				}
				for end := now.Add(time.Duration(s.seconds) * time.Second); now.Before(end); now = now.Add(lookEvery) {
					d := &draft{View: route.View{State: state, Nodes: nodes}, changed: map[string]catalog.Group{}}
					m.observe(d.View, now)
					if m.plan(d, now); len(d.changed) > 0 {
						put(slices.Collect(maps.Values(d.changed)))
					}
				}
				if got := state.Serving("g"); got != s.serving {
					t.Fatalf("after span %d, g is served by %s", i, got)
				}
			}
		})
	}
}
