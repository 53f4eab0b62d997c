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
}

// Default is what a column takes when a write leaves it out.
type Default struct {
	Now   bool  `json:"now,omitempty"` // the time of the write, cut to the column's type
	Value Value `json:"value,omitzero"`
}

// Schema is what CREATE TABLE says about a table, apart from its name.
type Schema struct {
	Columns []Column `json:"columns"`
	// Keys is how many leading columns form the DUPLICATE KEY.
	Keys    int    `json:"keys,omitempty"`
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
