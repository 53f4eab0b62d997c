package catalog

import (
	"slices"
	"time"

	"github.com/cistern-db/cistern/sql/types"
)

// Step is an Edit, and what it left of its table apart from the rows.
type Step struct {
	Edit
	Schema      *types.Schema `json:",omitempty"` // steps share it while it is unchanged
	Rows, Bytes int64
}

// Mark says when a version was made.
type Mark struct {
	Version, Seq uint64
	Time         time.Time
}

// Mark returns the edit's.
func (e *Edit) Mark() Mark { return Mark{e.Version, e.Seq, e.Time} }

// Chapter is an object with the contents of one version of a table, and the steps from
// that version's to Last's.
//
// Invariant: a table's chapters, and then its steps in memory, hold each retained version once, in order.
type Chapter struct {
	Name   string
	First  Mark
	Second Mark `json:",omitzero"` // if it has one
	Last   uint64
	Full   bool `json:",omitempty"` // later steps begin another chapter
}

// Chapters returns the table's history in the store, which the caller must not change.
func (t *Table) Chapters() []Chapter { return t.history.chapters }

// OldestVersion returns the first version that can be read.
func (t *Table) OldestVersion() uint64 { return max(t.FirstKept(), t.history.forgotten) }

// Forgotten returns the version that the table had at its last Forget, or 0.
func (t *Table) Forgotten() uint64 { return t.history.forgotten }

// FirstKept returns the first version whose edit is kept. It is below OldestVersion
// from a Forget until upkeep has caught up with it.
func (t *Table) FirstKept() uint64 {
	if len(t.history.chapters) == 0 {
		return 1
	}
	return t.history.chapters[0].First.Version
}

// Folded returns the last version whose step has left memory, or 0, and its contents
// as a Delta in the store, or nil if it has no segments.
func (t *Table) Folded() (version uint64, contents *Object) {
	return t.history.root.step.Version, t.history.root.stored
}

// RecentSteps returns the steps after a version that are in memory, oldest first.
func (t *Table) RecentSteps(after uint64) []*Step {
	var steps []*Step
	for l := t.history.last; l.previous != nil && l.step.Version > after; l = l.previous {
		steps = append(steps, &l.step)
	}
	slices.Reverse(steps)
	return steps
}

// Superseded returns the version that replaced FirstKept, if one has.
func (t *Table) Superseded() (Mark, bool) {
	h := t.history
	switch {
	case t.Version == t.FirstKept():
		return Mark{}, false
	case len(h.chapters) > 0 && h.chapters[0].Second.Version != 0:
		return h.chapters[0].Second, true
	case len(h.chapters) > 1:
		return h.chapters[1].First, true
	}
	return t.RecentSteps(t.FirstKept())[0].Mark(), true
}

// Timeline is some consecutive versions of a table, in memory.
type Timeline struct{ history history }

// NewTimeline begins with the version of the first step, which has the given contents.
func NewTimeline(base Contents, steps []*Step) Timeline {
	h := rooted(&link{step: *steps[0]})
	h.root.contents.Store(&base)
	for _, s := range steps[1:] {
		h = h.with(*s)
	}
	return Timeline{h}
}

// Timeline returns the versions after Folded.
func (t *Table) Timeline() Timeline { return Timeline{t.history} }

// At returns an earlier version of t, which the timeline must have. Its statistics are t's.
func (l Timeline) At(t *Table, version uint64) *Table {
	at := l.history.last
	for at.step.Version > version {
		at = at.previous
	}
	past := *t
	past.history.root, past.history.last, past.history.memo = l.history.root, at, l.history.memo
	past.Version, past.Updated, past.Schema, past.Rows, past.Bytes = version, at.step.Time, *at.step.Schema, at.step.Rows, at.step.Bytes
	return &past
}

// Delta returns what makes c out of no rows.
func (c Contents) Delta() *Delta {
	d := &Delta{Add: make([]Segment, len(c)), Delete: Rows{}}
	for i, f := range c {
		if d.Add[i] = *f.Segment; f.Deleted != nil {
			d.Delete[f.Name] = f.Deleted
		}
	}
	return d
}

// PackSteps returns steps as they are stored: with no Schema where it is the one before.
func PackSteps(steps []*Step) []Step {
	packed := make([]Step, len(steps))
	for i, s := range steps {
		if packed[i] = *s; i > 0 && s.Schema == steps[i-1].Schema {
			packed[i].Schema = nil
		}
	}
	return packed
}

// UnpackSteps is the inverse of PackSteps. It keeps its argument.
func UnpackSteps(packed []Step) []*Step {
	steps := make([]*Step, len(packed))
	for i := range packed {
		if steps[i] = &packed[i]; i > 0 && steps[i].Schema == nil {
			steps[i].Schema = steps[i-1].Schema
		}
	}
	return steps
}
