// Package script reads and writes the text files of SQL tests. Package tests/sql describes their format.
package script

import (
	"slices"
	"strings"
)

// Kind is the first word of a record.
type Kind string

// The kinds of record. A paragraph of nothing but comments has none.
const (
	Statement Kind = "statement"
	Query     Kind = "query"
	Values    Kind = "values"
)

// Option is a word after the kind.
type Option string

// The options.
const (
	Ordered  Option = "ordered"
	Exact    Option = "exact"
	Names    Option = "names"
	Types    Option = "types"
	Affected Option = "affected"
	Derived  Option = "derived"
	OwnCode  Option = "owncode"
)

var options = []Option{Ordered, Exact, Names, Types, Affected, Derived, OwnCode}

// Null is the cell that stands for NULL.
const Null = `\N`

// Result is rows, or the code of an error.
type Result struct {
	Rows [][]string
	Code uint16
}

// Record is one paragraph of a file.
type Record struct {
	Line     int
	Comments []string
	Kind     Kind
	Options  []Option
	SQL      []string // lines; for Values, an expression in each
	MySQL    []string // what MySQL runs instead, if anything
	Want     *Result  // nil until it is recorded
}

// Has reports whether the record has an option.
func (r *Record) Has(o Option) bool { return slices.Contains(r.Options, o) }

// Statements returns what Cistern runs.
func (r *Record) Statements() []string { return r.statements(r.SQL) }

// MySQLStatements returns what MySQL runs.
func (r *Record) MySQLStatements() []string {
	if r.MySQL != nil {
		return r.statements(r.MySQL)
	}
	return r.Statements()
}

func (r *Record) statements(lines []string) []string {
	switch {
	case len(lines) == 0:
		return nil
	case r.Kind == Values:
		return []string{"SELECT " + strings.Join(lines, ", ")}
	case r.Kind == Query:
		return []string{strings.Join(lines, "\n")}
	default:
		return strings.Split(strings.TrimSuffix(strings.Join(lines, "\n"), ";"), ";\n")
	}
}
