// Package mapping makes the rows of a table from the fields of any format.
//
// A format hands over its fields as text. They are converted, expressions and
// generated columns are computed, and each row is then kept, unselected or filtered.
package mapping

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// The names of Doris's hidden columns. The delete sign is no column of a table here.
const (
	DeleteSign     = "__DORIS_DELETE_SIGN__"
	SequenceColumn = "__DORIS_SEQUENCE_COL__"
)

// Update says which columns a row writes.
type Update uint8

// The kinds of update.
const (
	Whole    Update = iota
	Fixed           // those that the load names
	Flexible        // those that the row has
)

// Derived is a name whose value is an expression of the fields and of earlier Derived.
type Derived struct{ Name, Expr string }

// Spec is what a load says of its fields. The zero value takes the table's columns in order.
type Spec struct {
	// Fields names the fields in order. A name that is no column is scratch.
	Fields  []string
	Derived []Derived
	// Hidden names the fields that follow the table's columns, if there are no Fields.
	Hidden []string
	// Where selects rows. Those that meet Delete, or all with DeleteAll, delete their key.
	Where, Delete string
	DeleteAll     bool
	// Sequence names the source of the table's sequence column.
	Sequence   string
	Update     Update
	Partitions []string
	// Lenient stores NULL for a value that does not fit, and cuts long text.
	Lenient bool
	// NumberZeros takes an AUTO_INCREMENT value of 0 for NULL, as MySQL does.
	NumberZeros bool
	// Variables are the session's, for a load that has one.
	Variables map[ast.Variable]*plan.Expr
}

// Expected returns the columns that fields stand for when there are no Fields.
func (s *Spec) Expected(schema *types.Schema) []types.Column {
	columns := schema.Columns
	unexpected := func(c types.Column) bool { return c.Hidden || c.Generated != "" }
	if slices.ContainsFunc(columns, unexpected) {
		columns = slices.DeleteFunc(slices.Clone(columns), unexpected)
	}
	hidden := s.Hidden
	if s.Update == Flexible {
		hidden = []string{DeleteSign, SequenceColumn}
	}
	for _, name := range hidden {
		columns = append(slices.Clip(columns), types.Column{Name: name, Type: types.Of(types.String), Nullable: true})
	}
	return columns
}

// Names returns Fields, or else the names of the Expected columns.
func (s *Spec) Names(schema *types.Schema) []string {
	if len(s.Fields) > 0 {
		return s.Fields
	}
	columns := s.Expected(schema)
	names := make([]string, len(columns))
	for i := range columns {
		names[i] = columns[i].Name
	}
	return names
}

// NameDeleteSign adds a Hidden delete sign to Fields that lack it, for a format that finds
// fields by name. Otherwise a row that is meant to delete would be written.
func (s *Spec) NameDeleteSign() {
	isSign := func(name string) bool { return strings.EqualFold(name, DeleteSign) }
	if len(s.Fields) > 0 && slices.ContainsFunc(s.Hidden, isSign) && !slices.ContainsFunc(s.Fields, isSign) && !s.derives(DeleteSign) {
		s.Fields = append(s.Fields, DeleteSign)
	}
}

// fits reports what the spec asks that the table cannot do.
func (s *Spec) fits(schema *types.Schema) error {
	switch unique := schema.Model == types.Unique; {
	case !unique && (s.DeleteAll || s.Delete != ""):
		return invalid("header merge_type: only a load into a UNIQUE KEY table can delete rows")
	case !unique && s.Update != Whole:
		return invalid("only a UNIQUE KEY table takes a partial update")
	case s.Sequence != "" && schema.Sequence == 0:
		return invalid("header function_column.sequence_col: the table has no sequence column")
	case len(s.Partitions) > 0 && schema.Partitioning == nil:
		return invalid("the load names partitions, but the table is not partitioned")
	}
	return nil
}

func invalid(format string, args ...any) error {
	return sqlerr.New(sqlerr.WrongArguments, format, args...)
}

const shownChars = 80

// Excerpt quotes the start of a text from the user, with nothing unprintable.
func Excerpt[T string | []byte](text T) string {
	shown := convert.Cut([]byte(text), shownChars)
	if len(shown) < len(text) {
		return strconv.Quote(string(shown)) + "..."
	}
	return strconv.Quote(string(shown))
}
