package catalog

import (
	"fmt"
	"maps"
	"slices"
)

// RenameTables renames tables and views one after another, or none. Each pair is a name and its new name.
type RenameTables struct {
	Pairs [][2]Name `json:"pairs"`
}

// ReplaceTable gives the table With the name Name. The table that had it takes the other name, or is dropped.
type ReplaceTable struct {
	Name  Name `json:"name"`
	With  Name `json:"with"`
	Swap  bool `json:"swap,omitempty"`
	Force bool `json:"force,omitempty"` // as in DropTables
}

// NameError says which name made a renaming fail.
type NameError struct {
	Name Name
	Err  error // ErrNoTable, ErrNoDatabase, ErrTableExists or ErrIsView
}

func (e *NameError) Error() string { return fmt.Sprintf("%v: %s", e.Err, e.Name) }
func (e *NameError) Unwrap() error { return e.Err }

func (*RenameTables) kind() Kind { return KindSchema }
func (*ReplaceTable) kind() Kind { return KindSchema }

func (a *RenameTables) text(visit func(...string)) {
	for _, p := range a.Pairs {
		visit(p[0].Database, p[0].Name, p[1].Database, p[1].Name)
	}
}

func (a *ReplaceTable) text(visit func(...string)) {
	visit(a.Name.Database, a.Name.Name, a.With.Database, a.With.Name)
}

func (a *RenameTables) apply(s *State, c *Commit) error {
	moved := map[uint64]*Table{}
	for _, pair := range a.Pairs {
		t, err := s.move(pair[0], pair[1])
		if err != nil {
			return err
		}
		moved[t.ID] = t
	}
	for _, id := range slices.Sorted(maps.Keys(moved)) {
		s.touch(c, *moved[id], nil)
	}
	return nil
}

// move renames a table. The caller must touch it.
func (s *State) move(from, to Name) (*Table, error) {
	old, target := s.Table(from), s.Database(to.Database)
	switch {
	case old == nil:
		return nil, &NameError{from, ErrNoTable}
	case target == nil:
		return nil, &NameError{to, ErrNoDatabase}
	case target.Table(to.Name) != nil:
		return nil, &NameError{to, ErrTableExists}
	}
	source := *s.DatabaseByID(old.DatabaseID)
	source.tables = source.tables.without(old.Name)
	s.databases = s.databases.with(source.ID, &source)
	t := *old
	t.DatabaseID, t.Name = target.ID, to.Name
	s.put(&t)
	return &t, nil
}

func (a *ReplaceTable) apply(s *State, c *Commit) error {
	for _, name := range []Name{a.Name, a.With} {
		switch t := s.Table(name); {
		case t == nil:
			return &NameError{name, ErrNoTable}
		case t.View != nil:
			return &NameError{name, ErrIsView}
		}
	}
	if !a.Swap {
		s.drop(s.Table(a.Name), a.Force)
		return (&RenameTables{[][2]Name{{a.With, a.Name}}}).apply(s, c)
	}
	aside := Name{Database: a.Name.Database} // no table's name is empty
	return (&RenameTables{[][2]Name{{a.Name, aside}, {a.With, a.Name}, {aside, a.With}}}).apply(s, c)
}
