package catalog

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
)

// ErrExpired says that a version or a snapshot is no longer retained.
var ErrExpired = errors.New("that part of the history is no longer kept")

// RetentionProperty is the property of a database that says, in seconds, how long
// a version stays readable after it has been replaced or dropped.
const RetentionProperty = "history_retention_seconds"

const defaultRetention = 7 * 24 * time.Hour

// Retention returns the value of RetentionProperty. One that is no count of seconds means the default.
func (d *Database) Retention() time.Duration {
	seconds, err := strconv.ParseUint(d.Properties[RetentionProperty], 10, 64)
	if err != nil {
		return defaultRetention
	}
	const longest = math.MaxInt64 / 2 / uint64(time.Second) // leaves room for sums
	return time.Duration(min(seconds, longest)) * time.Second
}

// Dropped is a table that Undrop can bring back.
type Dropped struct {
	Table    *Table `json:"-"`
	Database string
	At       time.Time
	Seq      uint64
	// Retention is set once the database has gone too.
	Retention time.Duration
	// Forced says that it cannot be brought back, and is kept only until upkeep comes by.
	Forced bool `json:",omitempty"`
}

// AllDropped returns the dropped tables that are still kept.
func (s *State) AllDropped() []*Dropped { return s.dropped.values() }

// Retention returns how long the history of a table is kept, dropped or not.
func (s *State) Retention(t *Table) time.Duration {
	if d := s.dropped.get(t.ID); d != nil && d.Forced {
		return 0
	}
	if db := s.DatabaseByID(t.DatabaseID); db != nil {
		return db.Retention()
	}
	return s.dropped.get(t.ID).Retention
}

// drop is the one way by which a table or a view leaves its database.
func (s *State) drop(t *Table, forced bool) {
	for _, p := range s.prepared.all {
		if p.Table == t.ID {
			s.end(p, LoadStatus{State: LoadAborted, ID: p.ID, Reason: "the table was dropped"})
		}
	}
	db := *s.DatabaseByID(t.DatabaseID)
	db.tables = db.tables.without(t.Name)
	s.databases = s.databases.with(db.ID, &db)
	s.tables = s.tables.without(t.ID)
	if t.View == nil {
		s.dropped = s.dropped.with(t.ID, &Dropped{Table: t, Database: db.Name, At: s.Time, Seq: s.Seq, Forced: forced})
	}
}

// bequeath gives the dropped tables of a database that is going the retention that it has now.
func (s *State) bequeath(db *Database) {
	for id, old := range s.dropped.all {
		if old.Table.DatabaseID == db.ID {
			d := *old
			d.Retention = db.Retention()
			s.dropped = s.dropped.with(id, &d)
		}
	}
}

// Undrop brings back the table that was last dropped under Name, into the
// database that has that name now.
type Undrop struct {
	Name   Name   `json:"name"`
	Rename string `json:"rename,omitempty"`
}

func (*Undrop) kind() Kind { return KindSchema }

func (a *Undrop) text(visit func(...string)) { visit(a.Name.Database, a.Name.Name, a.Rename) }

func (a *Undrop) apply(s *State, c *Commit) error {
	var last *Dropped
	for _, d := range s.dropped.all {
		if (Name{d.Database, d.Table.Name}) == a.Name && (last == nil || d.Seq >= last.Seq) {
			last = d
		}
	}
	db := s.Database(a.Name.Database)
	switch {
	case db == nil:
		return fmt.Errorf("%w: %s", ErrNoDatabase, a.Name.Database)
	case last == nil || last.Forced:
		return fmt.Errorf("%w: there is no dropped table %s", ErrExpired, a.Name)
	}
	t := *last.Table
	if t.DatabaseID = db.ID; a.Rename != "" {
		t.Name = a.Rename
	}
	if db.Table(t.Name) != nil {
		return fmt.Errorf("%w: %s.%s", ErrTableExists, db.Name, t.Name)
	}
	s.dropped = s.dropped.without(t.ID)
	s.touch(c, t, nil)
	return nil
}

// Forget ends the retention of every version of a table but the newest.
type Forget struct {
	Table uint64 `json:"table"`
}

func (*Forget) kind() Kind           { return KindUpkeep }
func (*Forget) text(func(...string)) {}

func (a *Forget) apply(s *State, _ *Commit) error {
	if s.TableByID(a.Table) == nil {
		return fmt.Errorf("%w: the table has been dropped", ErrNoTable)
	}
	s.amend(a.Table, func(t *Table) { t.history.forgotten = t.Version })
	return nil
}
