package catalog

import (
	"cmp"
	"slices"
)

// Privileges is a set of privileges. Its values are stored.
type Privileges uint16

// Doris's privileges.
const (
	MayNode Privileges = 1 << iota
	MayAdmin
	MayGrant
	MaySelect
	MayLoad
	MayAlter
	MayCreate
	MayDrop
	MayUse
	MayShowView
)

// Target is what privileges are held on, by name: a compute group, a table,
// a database or, as the zero value, the whole warehouse.
type Target struct {
	Group    string `json:"group,omitempty"`
	Database string `json:"database,omitempty"`
	Table    string `json:"table,omitempty"`
}

// AllGroups is the Target.Group that stands for each of them.
const AllGroups = "%"

// Grant is the privileges held on one target.
type Grant struct {
	On         Target     `json:"on,omitzero"`
	Privileges Privileges `json:"privileges"`
}

// Grants is sorted by target, and none of them is empty.
type Grants []Grant

func (g Grants) find(on Target) (at int, found bool) {
	return slices.BinarySearchFunc(g, on, func(a Grant, b Target) int {
		return cmp.Or(cmp.Compare(a.On.Group, b.Group), cmp.Compare(a.On.Database, b.Database), cmp.Compare(a.On.Table, b.Table))
	})
}

// On returns what is held on exactly this target.
func (g Grants) On(on Target) Privileges {
	if at, found := g.find(on); found {
		return g[at].Privileges
	}
	return 0
}

// Within returns all that is held on a database or on any of its tables.
func (g Grants) Within(database string) (all Privileges) {
	at, _ := g.find(Target{Database: database})
	for ; at < len(g) && g[at].On.Group == "" && g[at].On.Database == database; at++ {
		all |= g[at].Privileges
	}
	return all
}

// With returns a copy in which exactly p is held on a target.
func (g Grants) With(on Target, p Privileges) Grants {
	at, found := g.find(on)
	after := g[at:]
	if found {
		after = after[1:]
	}
	if p == 0 {
		return slices.Concat(g[:at], after)
	}
	return slices.Concat(g[:at], Grants{{on, p}}, after)
}

func (g Grants) text(visit func(...string)) {
	for _, grant := range g {
		visit(grant.On.Group, grant.On.Database, grant.On.Table)
	}
}
