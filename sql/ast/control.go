package ast

// Explain is EXPLAIN, or DESCRIBE of a statement.
type Explain struct {
	Analyze   bool
	Statement Statement // a *Select, an *Insert, an *Update or a *Delete
}

// Kill is KILL.
type Kill struct {
	ID    Expr
	Query bool // the connection stays
}

// Prepare is PREPARE. Here and below, Name is in lower case.
type Prepare struct {
	Name string
	Text Expr // a string or a user variable
}

// Execute is EXECUTE.
type Execute struct {
	Name  string
	Using []*Variable
}

// Deallocate is DEALLOCATE PREPARE or DROP PREPARE.
type Deallocate struct {
	Name string
}

func (*Explain) statement()    {}
func (*Kill) statement()       {}
func (*Prepare) statement()    {}
func (*Execute) statement()    {}
func (*Deallocate) statement() {}
