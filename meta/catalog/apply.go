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
		s.tables = s.tables.without(t.ID)
	}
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
	s.touch(*db, t)
	return nil
}

func (a *CreateAccount) apply(s *State, _ *Commit) error {
	if s.Account(a.Account.Name) != nil {
		return fmt.Errorf("%w: %s", ErrAccountExists, a.Account.Name)
	}
	s.accounts = s.accounts.with(a.Account.Name, &a.Account)
	return nil
}

// A table keeps its schema for as long as it has its id, so finding the id
// also checks the schema.
func (a *Append) apply(s *State, c *Commit) error {
	old := s.TableByID(a.Table)
	if old == nil {
		return fmt.Errorf("%w: the table has been dropped", ErrNoTable)
	}
	if old.View != nil {
		return fmt.Errorf("%w: %s", ErrIsView, old.Name)
	}
	return a.addTo(s, c, *old)
}

func (a *Append) addTo(s *State, c *Commit, t Table) error {
	db := *s.DatabaseByID(t.DatabaseID)
	if c.Label != "" {
		if err := db.CheckLabel(c.Label); err != nil {
			return err
		}
		db.labels = db.labels.with(c.Label, c.ID)
	}
	rows, bytes := a.Segments.Totals()
	if a.List != nil {
		rows, bytes = a.List.Rows, a.List.Bytes
	}
	t.Rows += rows
	t.Bytes += bytes
	t.history = t.history.with(&Append{Table: a.Table, Segments: a.Segments, List: a.List}) // which keeps no sketches alive
	t.stats = t.stats.with(a.Stats)
	s.touch(db, t)
	return nil
}

// touch stores t as the table's next version.
func (s *State) touch(db Database, t Table) {
	t.Version++
	t.Updated = s.Time
	db.tables = db.tables.with(t.Name, &t)
	s.databases = s.databases.with(db.ID, &db)
	s.tables = s.tables.with(t.ID, &t)
}
