package bind

import (
	"slices"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// keyCount returns how many leading columns form a table's key.
func (b *binder) keyCount(schema *types.Schema, s *ast.CreateTable) int {
	var marked []string
	for _, def := range s.Columns {
		if def.Key {
			marked = append(marked, def.Name)
		}
	}
	names := s.Keys
	if names == nil {
		names = marked
	}
	if names == nil {
		return inferredKeys(schema.Columns)
	}
	for at, i := range b.keyColumns(schema, names) {
		if c := schema.Columns[i]; i != at {
			b.failf(sqlerr.WrongArguments, "Key columns must be the first columns of the table, in order: key %d is '%s', but column %d is '%s'",
				at+1, c.Name, at+1, schema.Columns[at].Name)
		} else if !canBeKey(c.Type) {
			b.failf(sqlerr.WrongArguments, "Column '%s' is a %s, which cannot be a key", c.Name, c.Type)
		}
	}
	for _, i := range b.keyColumns(schema, marked) {
		if i >= len(names) {
			b.failf(sqlerr.WrongArguments, "Column '%s' is marked KEY, but is not in DUPLICATE KEY", schema.Columns[i].Name)
		}
	}
	return len(names)
}

// keyColumns returns the positions of the named columns, up to the first bad name.
func (b *binder) keyColumns(schema *types.Schema, names []string) []int {
	var positions []int
	for _, name := range names {
		i := schema.Find(name)
		if i < 0 {
			b.failf(sqlerr.NoKeyColumn, "Key column '%.400s' doesn't exist in table", name)
		} else if slices.Contains(positions, i) {
			b.fail(duplicateColumn(name))
		}
		if b.err != nil {
			break
		}
		positions = append(positions, i)
	}
	return positions
}

func canBeKey(t types.Type) bool {
	return t.Class() != types.Approximate && t.Kind != types.String && t.Kind != types.JSON
}

// inferredKeys follows Doris: up to three columns or 36 bytes, ending after a
// VARCHAR. Text may pass that size, since only its start is used.
func inferredKeys(columns []types.Column) int {
	const mostColumns, mostBytes = 3, 36
	size := 0
	for i, c := range columns {
		size += keyBytes(c.Type)
		switch {
		case i == mostColumns || !canBeKey(c.Type) || size > mostBytes && c.Type.Class() != types.Text:
			return i
		case c.Type.Kind == types.Varchar || size > mostBytes:
			return i + 1
		}
	}
	return len(columns)
}

func keyBytes(t types.Type) int {
	switch {
	case t.Class() == types.Text:
		return int(t.Length)
	case t.IsWide():
		return 16
	case t.Kind == types.Boolean || t.Kind == types.TinyInt:
		return 1
	case t.Kind == types.SmallInt:
		return 2
	case t.Kind == types.MediumInt || t.Kind == types.Int || t.Kind == types.Date || t.Kind == types.Decimal && t.Precision <= 9:
		return 4
	default:
		return 8
	}
}
