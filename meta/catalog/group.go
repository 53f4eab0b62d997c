package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// ErrGroupChanged says that a group was altered after the change was worked out.
var ErrGroupChanged = errors.New("the compute group was altered meanwhile")

// Group is the settings of a compute group. Its nodes are listed outside the log, by package member.
type Group struct {
	Name string `json:"name"`
	// Revision counts the edits. It is 0 for a group that has no record, and so has the defaults.
	Revision uint64 `json:"revision"`
	// Created means that CREATE COMPUTE GROUP made it, so `cistern up` runs a node for it.
	Created bool `json:"created,omitempty"`

	// These hold for all of its nodes together. Zero is no limit.
	StoreBytesPerSecond    int64 `json:"store_bytes_per_second,omitempty"`
	StoreRequestsPerSecond int64 `json:"store_requests_per_second,omitempty"`
	CacheBytes             int64 `json:"cache_bytes,omitempty"`

	Restricted  bool          `json:"restricted,omitempty"` // only accounts with USAGE may use it
	AutoSuspend time.Duration `json:"auto_suspend,omitempty"`
	Suspended   bool          `json:"suspended,omitempty"`
	// Woken is when it was created or last resumed. WakeTimeout, if not zero, replaces DefaultWakeTimeout.
	Woken       time.Time     `json:"woken,omitzero"`
	WakeTimeout time.Duration `json:"wake_timeout,omitempty"`

	Standby string `json:"standby,omitempty"`
	// While it has a standby, Zone is where its nodes last were, and Seen says that it has had some since it was suspended.
	Zone string `json:"zone,omitempty"`
	Seen bool   `json:"seen,omitempty"`
	// Detour, if set, sends the group's work to another.
	Detour Detour `json:"detour,omitzero"`
}

// DefaultWakeTimeout is how long work waits for the first node of a group.
const DefaultWakeTimeout = time.Minute

// Patience returns how long work waits for the group's first node.
func (g Group) Patience() time.Duration { return cmp.Or(g.WakeTimeout, DefaultWakeTimeout) }

// Starting reports whether the group was woken so lately that its nodes may still be on their way.
func (g Group) Starting() bool { return time.Since(g.Woken) < g.Patience() }

// Resumed returns the group, not suspended.
func (g Group) Resumed() Group {
	if g.Suspended {
		g.Suspended, g.Woken = false, time.Now().UTC()
	}
	return g
}

// Due reports whether a group that has a standby should have nodes: it has had some since
// it was suspended, or had some in a zone before that and has been woken in vain.
func (g Group) Due() bool {
	return !g.Suspended && (g.Seen || g.Zone != "" && !g.Woken.IsZero() && !g.Starting())
}

// Limited reports whether the group has an IO limit.
func (g Group) Limited() bool { return g.StoreBytesPerSecond > 0 || g.StoreRequestsPerSecond > 0 }

// Detour is a failover or a switch-over.
type Detour struct {
	To string `json:"to"`
	// Failover tells the two apart, and Zone is then the one whose recovery ends it.
	Failover bool   `json:"failover,omitempty"`
	Zone     string `json:"zone,omitempty"`
	// LentStandby means that To has the group's standby only for as long as this lasts.
	LentStandby bool `json:"lent_standby,omitempty"`
}

// Group returns a group's settings, which are the defaults if it has no record.
func (s *State) Group(name string) Group {
	if g := s.groups.get(name); g != nil {
		return *g
	}
	return Group{Name: name}
}

// Groups returns the groups that have a record, sorted by name.
func (s *State) Groups() []*Group { return s.groups.values() }

// Waking returns the edit that resumes a group and its standby. It is empty if the group is awake.
func (s *State) Waking(name string) (edit EditGroups) {
	if g := s.Group(name); g.Suspended {
		edit.Put = []Group{g.Resumed()}
		if standby := s.Group(g.Standby); standby.Suspended {
			edit.Put = append(edit.Put, standby.Resumed())
		}
	}
	return edit
}

// Serving returns the group that does the work sent to name.
func (s *State) Serving(name string) string {
	for to := s.Group(name).Detour.To; to != ""; to = s.Group(name).Detour.To {
		name = to
	}
	return name
}

// EditGroups replaces and removes groups, all or none. Each names the Revision that it was read at.
type EditGroups struct {
	Put  []Group `json:"put,omitempty"`
	Drop []Group `json:"drop,omitempty"`
	// FailZone takes a zone out of service, and RecoverZone brings one back.
	FailZone    string `json:"fail_zone,omitempty"`
	RecoverZone string `json:"recover_zone,omitempty"`
}

func (*EditGroups) kind() Kind { return KindUpkeep }

func (a *EditGroups) text(visit func(...string)) {
	visit(a.FailZone, a.RecoverZone)
	for _, g := range a.Put {
		visit(g.Name, g.Standby, g.Zone, g.Detour.To, g.Detour.Zone)
	}
}

func (a *EditGroups) apply(s *State, _ *Commit) error {
	a.applyZones(s)
	for _, g := range a.Drop {
		if s.Group(g.Name).Revision != g.Revision {
			return fmt.Errorf("%w: %s", ErrGroupChanged, g.Name)
		}
		s.groups = s.groups.without(g.Name)
		s.forgetGroup(g.Name)
		s.cancelJobsOf(g.Name)
	}
	for _, g := range a.Put {
		if s.Group(g.Name).Revision != g.Revision {
			return fmt.Errorf("%w: %s", ErrGroupChanged, g.Name)
		}
		g.Revision++
		s.groups = s.groups.with(g.Name, &g)
	}
	for _, g := range a.Put {
		if s.circles(g.Name) {
			return fmt.Errorf("the work of compute group '%s' would be sent round in a circle", g.Name)
		}
	}
	return nil
}

func (s *State) circles(name string) bool {
	seen := map[string]bool{}
	for ; name != "" && !seen[name]; name = s.Group(name).Detour.To {
		seen[name] = true
	}
	return name != ""
}
