package catalog

import (
	"fmt"
	"strings"
)

// Name names a table or a view.
type Name struct {
	Database string `json:"database"`
	Name     string `json:"name"`
}

func (n Name) String() string { return n.Database + "." + n.Name }

// DropTables removes all of some tables, or none. Their labels stay used.
type DropTables struct {
	Names []Name `json:"names"`
	Views bool   `json:"views,omitempty"` // they are views instead
	Force bool   `json:"force,omitempty"` // Undrop cannot bring them back
}

// NoTablesError lists the names of a DropTables that are absent, or of the other kind.
type NoTablesError struct {
	Names []Name
}

// List spells the names, with commas between them.
func (e *NoTablesError) List() string {
	names := make([]string, len(e.Names))
	for i, n := range e.Names {
		names[i] = n.String()
	}
	return strings.Join(names, ",")
}

func (e *NoTablesError) Error() string { return fmt.Sprintf("%v: %s", ErrNoTable, e.List()) }

func (*NoTablesError) Unwrap() error { return ErrNoTable }

func (*DropTables) kind() Kind { return KindSchema }

func (a *DropTables) text(visit func(...string)) {
	for _, n := range a.Names {
		visit(n.Database, n.Name)
	}
}

func (a *DropTables) apply(s *State, _ *Commit) error {
	var missing []Name
	for _, n := range a.Names {
		t := s.Table(n)
		if t == nil || (t.View != nil) != a.Views {
			missing = append(missing, n)
			continue
		}
		s.drop(t, a.Force)
	}
	if missing != nil {
		return &NoTablesError{missing}
	}
	return nil
}
