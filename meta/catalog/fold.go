package catalog

import (
	"cmp"
	"fmt"
	"slices"
)

// Fold moves history and labels from every node's memory to the store, and ends
// the retention of what has expired. It changes no row and makes no version.
type Fold struct {
	// After is the Folds of the state that it was worked out on.
	After  uint64   `json:"after"`
	Tables []Folded `json:"tables,omitempty"`
	Labels *Labels  `json:"labels,omitempty"`
	// Expired are dropped tables, each with the record that dropped it.
	Expired map[uint64]uint64 `json:"expired,omitempty"`
}

// Folded is what a Fold does to one table, dropped or not.
type Folded struct {
	Table uint64 `json:"table"`
	// Versions from Oldest to Version are in chapters from now on.
	Oldest  uint64 `json:"oldest"`
	Version uint64 `json:"version"`
	// Chapters take the place of those that they overlap.
	Chapters []Chapter `json:"chapters"`
	Contents *Object   `json:"contents,omitempty"` // of Version
}

// Folds counts the Fold commits.
func (s *State) Folds() uint64 { return s.folds }

// AllTables returns every table and view, and then the dropped tables that are kept.
func (s *State) AllTables() []*Table {
	all := s.tables.values()
	for _, d := range s.dropped.all {
		all = append(all, d.Table)
	}
	return all
}

func (*Fold) kind() Kind           { return KindUpkeep }
func (*Fold) text(func(...string)) {}

func (a *Fold) apply(s *State, _ *Commit) error {
	if a.After != s.folds {
		return fmt.Errorf("%w: another node has made a checkpoint", ErrStale)
	}
	s.folds++
	for _, f := range a.Tables {
		s.amend(f.Table, func(t *Table) { t.history = t.history.folded(f) })
	}
	if a.Labels != nil {
		s.moveLabels(*a.Labels)
	}
	for id, seq := range a.Expired {
		if d := s.dropped.get(id); d != nil && d.Seq == seq {
			s.dropped = s.dropped.without(id)
		}
	}
	return nil
}

// amend changes a table, dropped or not, within its version. It passes over one that is gone.
func (s *State) amend(id uint64, change func(*Table)) {
	if old := s.TableByID(id); old != nil {
		t := *old
		change(&t)
		s.put(&t)
	} else if old := s.dropped.get(id); old != nil {
		d := *old
		d.Table = new(*old.Table)
		change(d.Table)
		s.dropped = s.dropped.with(id, &d)
	}
}

// folded copies the links after f.Version onto a new root, so that the older ones
// can be collected. Contents that have been worked out stay so.
func (h history) folded(f Folded) history {
	var later []*link
	at := h.last
	for ; at.step.Version > f.Version; at = at.previous {
		later = append(later, at)
	}
	next := rooted(&link{step: Step{Edit: Edit{Version: f.Version}}, stored: f.Contents})
	next.root.contents.Store(at.contents.Load())
	for _, l := range slices.Backward(later) {
		next = next.with(l.step)
		if c := l.contents.Load(); c != nil {
			next.remember(c)
		}
	}

	next.forgotten = h.forgotten
	next.chapters = slices.Clone(f.Chapters)
	for _, old := range h.chapters {
		overlaps := func(c Chapter) bool { return c.First.Version <= old.Last && old.First.Version <= c.Last }
		if old.Last >= f.Oldest && !slices.ContainsFunc(f.Chapters, overlaps) {
			next.chapters = append(next.chapters, old)
		}
	}
	slices.SortFunc(next.chapters, func(a, b Chapter) int { return cmp.Compare(a.Last, b.Last) })
	return next
}
