package catalog

import (
	"fmt"
	"time"
)

// Next returns the state at the start of the next record. Its time is at, or
// s's if a clock has gone back.
func (s *State) Next(at time.Time) *State {
	next := *s
	next.Seq++
	if at.After(s.Time) {
		next.Time = at
	}
	return &next
}

// Apply returns the state after c, within the same record, or why c does not
// apply. Writers check a commit and readers replay it with this one function.
// The new state keeps parts of c.
func (s *State) Apply(c *Commit) (*State, error) {
	a, err := c.action()
	if err != nil {
		return nil, err
	}
	next := *s
	if err := a.apply(&next, c); err != nil {
		return nil, err
	}
	return &next, nil
}

func (a *CreateDatabase) apply(s *State, _ *Commit) error {
	if s.Database(a.Name) != nil {
		return fmt.Errorf("%w: %s", ErrDatabaseExists, a.Name)
	}
	s.lastID++
	s.databaseIDs = s.databaseIDs.with(a.Name, s.lastID)
	s.databases = s.databases.with(s.lastID, &Database{ID: s.lastID, Name: a.Name, Properties: a.Properties})
	return nil
}

func (a *DropDatabase) apply(s *State, _ *Commit) error {
	db := s.Database(a.Name)
	if db == nil {
		return fmt.Errorf("%w: %s", ErrNoDatabase, a.Name)
	}
	for _, t := range db.Tables() {
		s.drop(t, a.Force)
	}
	s.bequeath(db)
	s.databaseIDs = s.databaseIDs.without(db.Name)
	s.databases = s.databases.without(db.ID)
	return nil
}

func (a *CreateTable) apply(s *State, c *Commit) error {
	db := s.Database(a.Database)
	if db == nil {
		return fmt.Errorf("%w: %s", ErrNoDatabase, a.Database)
	}
	if db.Table(a.Name) != nil {
		return fmt.Errorf("%w: %s.%s", ErrTableExists, a.Database, a.Name)
	}
	s.lastID++
	t := Table{ID: s.lastID, DatabaseID: db.ID, Name: a.Name, Schema: a.Schema, Created: s.Time, history: newHistory()}
	if a.Rows != nil {
		return a.Rows.addTo(s, c, t)
	}
	s.touch(c, t, nil)
	return nil
}

// touch stores t as the table's next version, which c makes with w, if that is not nil.
func (s *State) touch(c *Commit, t Table, w *Write) {
	t.Version++
	t.Updated = s.Time
	e := Edit{Version: t.Version, Seq: s.Seq, Time: s.Time, ID: c.ID, Kind: c.Kind, User: c.User, Group: c.Group}
	if w != nil {
		e.Added, e.Deleted, e.Delta, e.Stored = w.Added, w.Deleted, w.Delta, w.Stored
	}
	if c.Writes != nil {
		e.Loads = c.Writes.Loads
	}
	t.history = t.history.after(e, &t)
	s.put(&t)
}

// put stores t under its id and its name.
func (s *State) put(t *Table) {
	db := *s.DatabaseByID(t.DatabaseID)
	db.tables = db.tables.with(t.Name, t)
	s.databases = s.databases.with(db.ID, &db)
	s.tables = s.tables.with(t.ID, t)
}
