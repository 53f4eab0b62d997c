package define

import (
	"slices"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

func (d *definer) defineKey(s *ast.CreateTable) {
	var marked []string
	primary := s.Primary
	for _, def := range s.Columns {
		if def.Key {
			marked = append(marked, def.Name)
		}
		if def.Primary && primary != nil {
			d.failf(sqlerr.TwoPrimaryKeys, "Multiple primary key defined")
		} else if def.Primary {
			primary = []string{def.Name}
		}
	}
	folded := slices.IndexFunc(d.Columns, func(c types.Column) bool { return c.Fold != types.NoFold })
	if d.Model = s.Model; s.Keys == nil && folded >= 0 {
		d.Model = types.Aggregate
	}
	switch {
	case primary != nil && (s.Keys != nil || marked != nil):
		d.failf(sqlerr.TwoPrimaryKeys, "A table with a PRIMARY KEY cannot have another key clause, or columns marked KEY")
	case primary != nil:
		d.Model, d.Primary, d.Key = types.Unique, true, d.ids(primary)
		for _, i := range d.positions(primary) {
			if d.Columns[i].Nullable = false; s.Columns[i].Null {
				d.fail(errNullPrimary)
			}
		}
	case s.Keys != nil:
		d.Key = d.ids(s.Keys)
		for _, i := range d.positions(marked) {
			if c := &d.Columns[i]; !d.isKey(c) {
				d.refuse("Column '%s' is marked KEY, but is not in %s KEY", c.Name, d.Model)
			}
		}
	case marked != nil:
		d.Key = d.ids(marked)
	default:
		if folded < 0 {
			folded, d.Inferred = inferredKeys(d.Columns), true
		}
		d.Key = leadingIDs(d.Columns, folded)
	}
}

func leadingIDs(columns []types.Column, n int) (ids []int32) {
	for _, c := range columns[:min(n, len(columns))] {
		ids = append(ids, c.ID)
	}
	return ids
}

var errNullPrimary = sqlerr.New(sqlerr.NullInPrimaryKey, "All parts of a PRIMARY KEY must be NOT NULL; if you need NULL in a key, use UNIQUE KEY instead")

func (d *definer) checkKey() {
	d.positions(d.Names(d.Key)) // for their number
	if d.Keyed() && len(d.Key) == 0 {
		d.refuse("The first column of an %s KEY table must be a key", d.Model)
	}
	for at, id := range d.Key {
		switch c := d.Column(id); {
		case !d.Primary && d.Columns[at].ID != id:
			d.refuse("Key columns must be the first columns of the table, in order: key %d is '%s', but column %d is '%s'",
				at+1, c.Name, at+1, d.Columns[at].Name)
		case !canBeKey(c.Type) && (!d.Primary || c.Type.Kind != types.String):
			d.refuse("Column '%s' is a %s, which cannot be a key", c.Name, c.Type)
		case d.Keyed() && c.Touched:
			d.refuse("Column '%s' is a key, so it cannot have ON UPDATE", c.Name)
		}
	}
	for _, i := range d.positions(d.HashColumns) {
		if c := &d.Columns[i]; d.Keyed() && !d.isKey(c) {
			d.refuse("Column '%s' is in DISTRIBUTED BY HASH, so in this table it must be a key", c.Name)
		}
	}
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
