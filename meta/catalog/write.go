package catalog

import (
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/cistern-db/cistern/sql/types"
)

// ErrStale says that a write was worked out on a version that another commit
// has overtaken. Its writer may check it against the newer one and try again.
var ErrStale = errors.New("another commit has changed the table")

// maxWriters is how many groups a table remembers. The one that came first makes room.
const maxWriters = 64

// Writes changes the rows of any number of tables, each named once.
type Writes struct {
	Tables []*Write `json:"tables"`
	// Loads share the commit. Their labels are in the database of the first table.
	Loads []Load `json:"loads,omitempty"`
	// Compaction marks a commit that changes no row, only where rows are kept.
	Compaction bool `json:"compaction,omitempty"`
}

// Load is one of the loads and statements that a commit holds.
type Load struct {
	ID    int64  `json:"id"`
	Label string `json:"label,omitempty"` // commits at most once in a database
	User  string `json:"user,omitempty"`
	// Added and Deleted are its share of the rows, when it is not alone.
	Added   int64 `json:"added,omitempty"`
	Deleted int64 `json:"deleted,omitempty"`
	// Prepared says that it ends the prepared load with this ID, which holds the label.
	Prepared bool `json:"prepared,omitempty"`
}

// Write is what a commit does to one table.
type Write struct {
	Table uint64 `json:"table"`
	// Schema is the version of the schema that its segments were written or checked under.
	Schema uint32 `json:"schema,omitempty"`
	// Base is the version of the table that it was worked out on, or 0 if it only appends
	// to a table without keys. Later appends of that kind overtake it only if it is Whole.
	Base  uint64 `json:"base,omitempty"`
	Whole bool   `json:"whole,omitempty"`
	// Restores is the earlier version whose segments it adds again, which must still be retained.
	Restores uint64 `json:"restores,omitempty"`

	Delta *Delta `json:"delta,omitempty"`
	// Stored stands in for a Delta that is too long for the log.
	Stored *Object `json:"stored,omitempty"`

	// Added and Deleted count the rows that readers gain and lose, and Bytes the
	// segments' growth, so that a replay needs no Delta.
	Added   int64 `json:"added,omitempty"`
	Deleted int64 `json:"deleted,omitempty"`
	Bytes   int64 `json:"bytes,omitempty"`
	// Stats describes the new rows, but may leave out what the table knows already.
	// With Fresh it describes all rows.
	Stats Stats `json:"stats,omitempty"`
	Fresh bool  `json:"fresh,omitempty"`

	// Partitions are those of the new segments.
	Partitions []types.Partition `json:"partitions,omitempty"`
	// Numbered is the largest value that the rows brought for an AUTO_INCREMENT column.
	Numbered int64 `json:"numbered,omitempty"`
	// Alter, if set, gives the table another schema.
	Alter *Reshape `json:"alter,omitempty"`
	// Converts says that rows of the old schema may not fit Alter, so a prepared load overtakes it.
	Converts bool `json:"converts,omitempty"`
}

// Object names an immutable object of the store that is read whole.
type Object struct {
	Name     string `json:"name"`
	Size     int64  `json:"size"`
	Checksum uint32 `json:"crc"`
	// Start and End, if End is set, are the part of it that is meant.
	Start int64 `json:"start,omitempty"`
	End   int64 `json:"end,omitempty"`
}

// NewObject describes data.
func NewObject(name string, data []byte) Object {
	return Object{Name: name, Size: int64(len(data)), Checksum: crc32.ChecksumIEEE(data)}
}

func (a *Writes) kind() Kind {
	switch {
	case !a.Compaction:
		return KindData
	case len(a.Tables) > 0 && a.Tables[0].Alter != nil:
		return KindSchema
	}
	return KindCompaction
}

// A Delta keeps any bytes.
func (a *Writes) text(visit func(...string)) {
	for _, l := range a.Loads {
		visit(l.Label, l.User)
	}
	for _, w := range a.Tables {
		if w.Alter != nil {
			w.Alter.text(visit)
		}
	}
}

func (a *Writes) apply(s *State, c *Commit) error {
	for i, w := range a.Tables {
		t := s.TableByID(w.Table)
		switch {
		case t == nil:
			return fmt.Errorf("%w: the table has been dropped", ErrNoTable)
		case t.View != nil:
			return fmt.Errorf("%w: %s", ErrIsView, t.Name)
		}
		if i == 0 {
			if err := s.useLabels(t.DatabaseID, c, a.Loads); err != nil {
				return err
			}
		}
		if w.Schema != t.Schema.Version || w.Base != 0 && w.Base < t.edited || w.Whole && w.Base != t.Version {
			return fmt.Errorf("%w: %s", ErrStale, t.Name)
		}
		if w.Converts && slices.ContainsFunc(s.AllPrepared(), func(p *Prepared) bool { return p.Table == t.ID }) {
			return fmt.Errorf("%w: %s has a prepared load", ErrStale, t.Name)
		}
		if w.Restores != 0 && w.Restores < t.OldestVersion() {
			return fmt.Errorf("%w: version %d of %s", ErrExpired, w.Restores, t.Name)
		}
		if err := w.addTo(s, c, *t); err != nil {
			return err
		}
	}
	return nil
}

func (w *Write) addTo(s *State, c *Commit, t Table) (err error) {
	if t.Schema.Partitioning, err = t.Schema.Partitioning.Holding(w.Partitions); err != nil {
		return fmt.Errorf("%w: %w", ErrStale, err)
	}
	if w.Alter != nil {
		if t.Schema, err = w.Alter.of(&t.Schema); err != nil {
			return err
		}
	}
	if w.Base != 0 {
		t.edited = t.Version + 1
	}
	if c.Group != "" && c.Kind != KindCompaction && w.Alter == nil && !slices.Contains(t.Writers, c.Group) {
		t.Writers = slices.Concat(t.Writers[max(0, len(t.Writers)+1-maxWriters):], []string{c.Group})
	}
	if w.Fresh {
		t.stats = nil
	}
	t.stats = t.stats.shrunk(t.Rows, w.Deleted)
	t.Rows += w.Added - w.Deleted
	t.Bytes += w.Bytes
	t.Numbered = max(t.Numbered, w.Numbered)
	t.stats = t.stats.With(w.Stats)
	s.touch(c, t, w)
	return nil
}

// ReserveNumbers hands a node the AUTO_INCREMENT values after From, up to To.
type ReserveNumbers struct {
	Table uint64 `json:"table"`
	From  int64  `json:"from"`
	To    int64  `json:"to"`
}

func (*ReserveNumbers) kind() Kind           { return KindUpkeep }
func (*ReserveNumbers) text(func(...string)) {}

func (a *ReserveNumbers) apply(s *State, _ *Commit) error {
	old := s.TableByID(a.Table)
	if old == nil {
		return fmt.Errorf("%w: the table has been dropped", ErrNoTable)
	}
	if a.From < max(old.Reserved, old.Numbered) {
		return fmt.Errorf("%w: %s", ErrStale, old.Name)
	}
	t := *old
	t.Reserved = a.To
	s.put(&t)
	return nil
}

// Unborn returns a table with no rows and no id, for the rows that it is to be created with.
func Unborn(schema types.Schema) *Table { return &Table{Schema: schema, history: newHistory()} }
