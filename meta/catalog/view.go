package catalog

import "fmt"

// View is a named query. It is kept as text, and means what that text means when it is read.
type View struct {
	Database string       `json:"database,omitempty"` // of the tables that Text does not qualify
	Text     string       `json:"text"`
	Columns  []ViewColumn `json:"columns,omitempty"` // nil: the query's names
	Comment  string       `json:"comment,omitempty"`
	Definer  string       `json:"definer,omitempty"`
	// DefinerID is the Account.ID of Definer.
	DefinerID int64 `json:"definer_id,omitempty"`
}

// ViewColumn names a column of a view.
type ViewColumn struct {
	Name    string `json:"name"`
	Comment string `json:"comment,omitempty"`
}

// CreateView adds a view, or replaces one.
type CreateView struct {
	Name Name `json:"name"`
	View View `json:"view"`
	// Replace allows for a view of that name, and Existing requires one.
	Replace  bool `json:"replace,omitempty"`
	Existing bool `json:"existing,omitempty"`
}

func (*CreateView) kind() Kind { return KindSchema }

func (a *CreateView) text(visit func(...string)) {
	visit(a.Name.Database, a.Name.Name, a.View.Database, a.View.Text, a.View.Comment, a.View.Definer)
	for _, c := range a.View.Columns {
		visit(c.Name, c.Comment)
	}
}

func (a *CreateView) apply(s *State, c *Commit) error {
	db := s.Database(a.Name.Database)
	if db == nil {
		return fmt.Errorf("%w: %s", ErrNoDatabase, a.Name.Database)
	}
	var t Table
	switch old := db.Table(a.Name.Name); {
	case old == nil && a.Existing:
		return fmt.Errorf("%w: %s", ErrNoTable, a.Name)
	case old == nil:
		s.lastID++
		t = Table{ID: s.lastID, DatabaseID: db.ID, Name: a.Name.Name, Created: s.Time, history: newHistory()}
	case !a.Replace:
		return fmt.Errorf("%w: %s", ErrTableExists, a.Name)
	case old.View == nil:
		return fmt.Errorf("%w: %s", ErrNotView, a.Name)
	default:
		t = *old
	}
	t.View = &a.View
	s.touch(c, t, nil)
	return nil
}
