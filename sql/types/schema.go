package types

import (
	"slices"
	"strings"
)

// Column is a column of a table.
type Column struct {
	// ID is the Parquet field id: positive, and never reused within a table.
	ID       int32    `json:"id"`
	Name     string   `json:"name"`
	Type     Type     `json:"type"`
	Nullable bool     `json:"nullable,omitempty"`
	Default  *Default `json:"default,omitempty"` // nil: NULL if nullable, otherwise none
	Comment  string   `json:"comment,omitempty"`

	Fold Fold `json:"fold,omitempty"`
	// AutoIncrement, if positive, is the first value that the column is given in place of a NULL.
	AutoIncrement int64 `json:"auto_increment,omitempty"`
	// Generated is the SQL that computes the column from others of its row.
	Generated string `json:"generated,omitempty"`
	// Touched columns take the time of each write that changes their row and does not set them.
	Touched bool `json:"touched,omitempty"`
	// Hidden columns come last, and only those who name them see them.
	Hidden bool `json:"hidden,omitempty"`

	// Initial is the value in segments that were written before the column was added. nil is NULL.
	Initial *Value `json:"initial,omitempty"`
	// Former holds the ids that the column had before its type was changed by a rewrite.
	Former []int32 `json:"former,omitempty"`
	// Zone is the time zone in which the last such rewrite converted it.
	Zone string `json:"zone,omitempty"`
}

// Default is what a column takes when a write leaves it out.
type Default struct {
	Now   bool  `json:"now,omitempty"` // the time of the write, cut to the column's type
	Value Value `json:"value,omitzero"`
}

// Model says what becomes of a row whose key is there already. Its numbers are stored.
type Model uint8

// The models.
const (
	Duplicate Model = iota // both rows stay
	Unique                 // it replaces the other
	Aggregate              // they are folded, column by column
)

func (m Model) String() string { return [...]string{"DUPLICATE", "UNIQUE", "AGGREGATE"}[m] }

// Fold is how a column of an AGGREGATE table takes a new value. Its numbers are stored.
type Fold uint8

// The folds. All but Replace pass over a NULL.
const (
	NoFold Fold = iota // a key, or a column of another model
	Sum
	Min
	Max
	Replace
	ReplaceIfNotNull
)

func (f Fold) String() string {
	return [...]string{"", "SUM", "MIN", "MAX", "REPLACE", "REPLACE_IF_NOT_NULL"}[f]
}

// Index is kept and shown, but neither built nor enforced.
type Index struct {
	Name       string            `json:"name"`
	Columns    []int32           `json:"columns"` // ids
	Using      string            `json:"using,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`
	Comment    string            `json:"comment,omitempty"`
}

// Schema is what CREATE TABLE says about a table, apart from its name.
type Schema struct {
	// Version counts the table's ALTERs. The catalog sets it.
	Version uint32   `json:"version,omitempty"`
	Columns []Column `json:"columns"`
	// LastID is at least the id of any column that has been dropped.
	LastID int32 `json:"last_id,omitempty"`

	Model Model   `json:"model,omitempty"`
	Key   []int32 `json:"key,omitempty"` // column ids
	// Inferred says that no clause gave the DUPLICATE key, which therefore gives way to any ALTER.
	Inferred bool `json:"inferred,omitempty"`
	// Primary marks MySQL's PRIMARY KEY: the model is Unique, but a plain INSERT never replaces a row.
	Primary bool `json:"primary,omitempty"`
	// Sequence, if set, is the id of the column whose larger value wins among rows of one key.
	Sequence int32 `json:"sequence,omitempty"`

	Partitioning *Partitioning `json:"partitioning,omitempty"`
	Indexes      []Index       `json:"indexes,omitempty"`

	Comment string `json:"comment,omitempty"`
	// Collation is the default of new columns. Each column's type has its own.
	Collation Collation `json:"collation,omitempty"`
	// HashColumns and Buckets are kept and shown, but place no rows.
	// No columns means RANDOM, and no buckets AUTO.
	HashColumns []string          `json:"hash_columns,omitempty"`
	Buckets     int               `json:"buckets,omitempty"`
	Properties  map[string]string `json:"properties,omitempty"`
}

// Find returns the position of the named column, ignoring case, or -1.
func (s *Schema) Find(name string) int {
	return slices.IndexFunc(s.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

// Position returns the position of the column with an id, or -1.
func (s *Schema) Position(id int32) int {
	return slices.IndexFunc(s.Columns, func(c Column) bool { return c.ID == id })
}

// Column returns the column with an id, which must exist.
func (s *Schema) Column(id int32) *Column { return &s.Columns[s.Position(id)] }

// Names returns the names of the columns with some ids.
func (s *Schema) Names(ids []int32) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = s.Column(id).Name
	}
	return names
}

// Visible returns the columns that are not hidden.
func (s *Schema) Visible() []Column {
	n := len(s.Columns)
	for n > 0 && s.Columns[n-1].Hidden {
		n--
	}
	return s.Columns[:n:n]
}

// Keyed reports whether the table has at most one row for each key.
func (s *Schema) Keyed() bool { return s.Model != Duplicate }

// Ids of the fields that a scan yields though no table stores them.
const (
	// AddressField is a BIGINT that names a row to the statement that scanned it.
	AddressField int32 = -1 - iota
	// The others are there only when changes are read: VARCHAR, BIGINT and DATETIME(6) in UTC.
	OpField
	VersionField
	TimeField
)
