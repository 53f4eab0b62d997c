package ast

// LoadData is LOAD DATA LOCAL INFILE. Its expressions stay text, because they are bound where the rows are read.
type LoadData struct {
	File       string
	Table      TableName
	Ignore     bool
	Partitions []string
	// The punctuation, with MySQL's defaults for what is not stated.
	Separator, Enclose, Escape, Delimiter string
	SkipLines                             int64
	// Fields names a column or, after an @, a variable for each field.
	Fields []string
	Set    []LoadAssignment
	// Variables are those that Set reads.
	Variables  []*Variable
	Properties map[string]string
}

// LoadAssignment is an entry of LOAD DATA's SET. An empty Expr is DEFAULT.
type LoadAssignment struct{ Column, Expr string }

func (*LoadData) statement() {}
