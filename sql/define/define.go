// Package define makes a table's schema from the clauses of CREATE TABLE and
// ALTER TABLE, and holds the rules that every schema obeys. Expressions are
// package bind's.
package define

import (
	"maps"
	"slices"
	"strings"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// MaxKeyColumns bounds the columns of a key or an index.
const MaxKeyColumns = 256

// definer works on a schema of its own. The first error sticks.
type definer struct {
	*types.Schema
	err error
}

func (d *definer) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *definer) failf(code sqlerr.Code, format string, args ...any) {
	d.fail(sqlerr.New(code, format, args...))
}

func (d *definer) refuse(format string, args ...any) { d.failf(sqlerr.WrongArguments, format, args...) }

// Table completes a schema that has the columns of s.
func Table(schema *types.Schema, s *ast.CreateTable) error {
	d := &definer{Schema: schema}
	d.defineKey(s)
	for _, i := range d.positions(s.HashColumns) {
		d.HashColumns = append(d.HashColumns, d.Columns[i].Name)
	}
	for _, x := range s.Indexes {
		d.addIndex(x)
	}
	if c := d.numbered(); c != nil {
		c.AutoIncrement = max(c.AutoIncrement, s.AutoIncrement)
	}
	d.Properties = maps.Clone(d.Properties)
	d.defineSequence()
	d.definePartitions(s.Partitioning)
	d.check()
	return d.err
}

// positions finds the named columns, up to the first bad name.
func (d *definer) positions(names []string) []int {
	if len(names) > MaxKeyColumns {
		d.failf(sqlerr.TooManyKeyParts, "Too many key parts specified; max %d parts allowed", MaxKeyColumns)
	}
	var positions []int
	for _, name := range names {
		i := d.Find(name)
		if i < 0 {
			d.failf(sqlerr.NoKeyColumn, "Key column '%.400s' doesn't exist in table", name)
		} else if slices.Contains(positions, i) {
			d.fail(duplicateColumn(name))
		}
		if d.err != nil {
			break
		}
		positions = append(positions, i)
	}
	return positions
}

func (d *definer) ids(names []string) (ids []int32) {
	for _, i := range d.positions(names) {
		ids = append(ids, d.Columns[i].ID)
	}
	return ids
}

func (d *definer) newID() int32 {
	last := d.LastID
	for _, c := range d.Columns {
		last = max(last, c.ID)
	}
	return last + 1
}

func (d *definer) isKey(c *types.Column) bool { return slices.Contains(d.Key, c.ID) }

// numbered returns the AUTO_INCREMENT column, or nil.
func (d *definer) numbered() *types.Column {
	if i := slices.IndexFunc(d.Columns, func(c types.Column) bool { return c.AutoIncrement > 0 }); i >= 0 {
		return &d.Columns[i]
	}
	return nil
}

// check enforces the rules that hold after CREATE and after every ALTER.
func (d *definer) check() {
	if d.err != nil {
		return
	}
	d.checkKey()
	d.checkSequence()
	numbered := d.numbered()
	for i := range d.Columns {
		c := &d.Columns[i]
		if !c.Hidden && strings.HasPrefix(strings.ToUpper(c.Name), hiddenPrefix) {
			d.failf(sqlerr.BadColumnName, "Incorrect column name '%s': names that start with %s are for hidden columns", c.Name, hiddenPrefix)
		}
		d.checkFold(c)
		if c.AutoIncrement > 0 {
			d.checkNumbered(c, c == numbered)
		}
	}
	d.checkPartitioning()
	d.checkProperties()
}

func (d *definer) checkFold(c *types.Column) {
	switch folded := d.Model == types.Aggregate && !d.isKey(c); {
	case folded && c.Fold == types.NoFold:
		d.refuse("Column '%s' of an AGGREGATE KEY table must be a key, or have SUM, MIN, MAX, REPLACE or REPLACE_IF_NOT_NULL", c.Name)
	case !folded && c.Fold != types.NoFold:
		d.refuse("Column '%s' cannot have %s: that is for the columns of an AGGREGATE KEY table that are not keys", c.Name, c.Fold)
	case c.Fold == types.Sum && !counts(c.Type),
		(c.Fold == types.Min || c.Fold == types.Max) && c.Type.Kind == types.JSON:
		d.refuse("Column '%s' is a %s, which has no %s", c.Name, c.Type, c.Fold)
	case folded && c.Fold < types.Replace && (c.Generated != "" || c.Touched):
		d.refuse("Column '%s' fills itself, so it takes REPLACE or REPLACE_IF_NOT_NULL and not %s", c.Name, c.Fold)
	}
}

// counts reports whether values of t are numbers that can be added to.
func counts(t types.Type) bool {
	return t.IsNumeric() && t.Kind != types.Boolean && !t.Year && t.Bits == 0
}

func (d *definer) checkNumbered(c *types.Column, first bool) {
	switch _, most := c.Type.Range(); {
	case !first:
		d.failf(sqlerr.BadAutoIncrement, "Incorrect table definition; there can be only one auto column")
	case !c.Type.IsInteger() || !counts(c.Type):
		d.failf(sqlerr.BadColumnSpecifier, "Incorrect column specifier for column '%s': AUTO_INCREMENT needs an integer", c.Name)
	case c.Default != nil:
		d.failf(sqlerr.InvalidDefault, "Invalid default value for '%s': it is AUTO_INCREMENT", c.Name)
	case d.Model == types.Aggregate:
		d.refuse("An AGGREGATE KEY table cannot have an AUTO_INCREMENT column")
	case most.Less(types.Wide(c.AutoIncrement)):
		d.refuse("AUTO_INCREMENT starts at %d, which column '%s' cannot hold", c.AutoIncrement, c.Name)
	}
}
