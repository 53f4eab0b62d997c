package ast

// CreateView is CREATE VIEW or ALTER VIEW.
type CreateView struct {
	View     TableName
	IfExists Conflict
	Columns  []ViewColumn // nil: the query's names
	Comment  string
	Text     string // the query, as it was written
}

// Conflict is what a CreateView does if its name is taken.
type Conflict uint8

// The ways.
const (
	Fail    Conflict = iota
	Keep             // IF NOT EXISTS
	Replace          // OR REPLACE
	Alter            // as Replace, but the name must be taken
)

// ViewColumn names a column of a view.
type ViewColumn struct {
	Name, Comment string
}

func (*CreateView) statement() {}
