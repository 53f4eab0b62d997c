package define

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/collate"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// find prefers the names from before the statement, so that two columns can trade theirs.
func (a *alterer) find(name string) int {
	i := -1
	if was := a.old.Schema.Find(name); was >= 0 {
		i = a.Position(a.old.Schema.Columns[was].ID)
	}
	if i < 0 {
		i = a.Find(name)
	}
	if i >= len(a.Visible()) {
		return -1
	}
	return i
}

// named returns a column of no table if it fails.
func (a *alterer) named(name string) *types.Column {
	if i := a.find(name); i >= 0 {
		return &a.Columns[i]
	}
	a.fail(unknownColumn(name))
	return new(types.Column)
}

func unknownColumn(name string) error {
	return sqlerr.New(sqlerr.UnknownColumn, "Unknown column '%.400s' in the table", name)
}

func duplicateColumn(name string) error {
	return sqlerr.New(sqlerr.DuplicateColumn, "Duplicate column name '%s'", name)
}

// insert puts c at its place or, if that is not stated, at a position.
func (a *alterer) insert(c types.Column, place ast.Place, at int) {
	switch {
	case place.First:
		at = 0
	case place.After != "":
		if at = a.Find(place.After) + 1; at == 0 || at > len(a.Visible()) {
			a.fail(unknownColumn(place.After))
		}
	}
	a.Columns = slices.Insert(a.Columns, at, c)
}

func (a *alterer) bound(def ast.ColumnDef) types.Column {
	c, err := a.old.Column(def)
	a.fail(err)
	return c
}

func (a *alterer) addColumn(x ast.AddColumn) {
	if x.IfNotExists && a.Find(x.Column.Name) >= 0 {
		a.unless(true, duplicateColumn(x.Column.Name))
		return
	}
	c := a.bound(x.Column)
	switch {
	case x.Column.Key || x.Column.Primary:
		a.fail(sqlerr.Unsupported("Adding a key column"))
	case c.AutoIncrement > 0 || c.Generated != "":
		a.fail(sqlerr.Unsupported("Adding an AUTO_INCREMENT or generated column"))
	}
	a.LastID++
	c.ID = a.LastID
	a.insert(c, x.Place, len(a.Visible()))
}

func (a *alterer) dropColumn(x ast.DropColumn) {
	i := a.find(x.Name)
	if i < 0 {
		a.unless(x.IfExists, cannotDrop(x.Name))
		return
	}
	id := a.Columns[i].ID
	if role, code := a.role(id); role != "" {
		a.failf(code, "Column '%s' cannot be dropped: it is %s", x.Name, role)
	} else if slices.ContainsFunc(a.old.Schema.HashColumns, func(name string) bool { return a.find(name) == i }) {
		a.refuse("Column '%s' cannot be dropped: it is in DISTRIBUTED BY HASH", x.Name)
	}
	a.Columns = slices.Delete(a.Columns, i, i+1)
}

// role says why rows depend on a column's values staying as they are, if they do.
func (a *alterer) role(id int32) (string, sqlerr.Code) {
	switch {
	case a.Partitioning != nil && slices.Contains(a.Partitioning.Columns, id):
		return "in PARTITION BY", sqlerr.PartitionReads
	case slices.Contains(a.Key, id) && !a.Inferred:
		return "a key", sqlerr.WrongArguments
	case id == a.Sequence:
		return "the sequence column", sqlerr.WrongArguments
	}
	return "", 0
}

// changeColumn replaces the whole definition, but for what the table's model implies.
func (a *alterer) changeColumn(x ast.ChangeColumn) {
	was, c := *a.named(x.Name), a.bound(x.Column)
	c.ID, c.Initial, c.Former, c.Fold = was.ID, was.Initial, was.Former, cmp.Or(c.Fold, was.Fold)
	if c.AutoIncrement == 1 && was.AutoIncrement > 0 {
		c.AutoIncrement = was.AutoIncrement
	}
	if a.Primary && a.isKey(&c) {
		if c.Nullable = false; x.Column.Null {
			a.fail(errNullPrimary)
		}
	}
	switch {
	case x.Column.Key && !a.isKey(&c), x.Column.Primary && (!a.Primary || !slices.Equal(a.Key, []int32{c.ID})):
		a.fail(sqlerr.Unsupported("Changing a table's key"))
	case c.AutoIncrement > 0 && c.AutoIncrement != was.AutoIncrement:
		a.fail(sqlerr.Unsupported("Giving a column AUTO_INCREMENT, or another start,"))
	case c.Generated != "" && c.Generated != was.Generated:
		a.failf(sqlerr.GeneratedChange, "'Changing the expression of column %s' is not supported for generated columns.", c.Name)
	case c.Fold != was.Fold && was.Fold != types.NoFold:
		a.refuse("Column '%s' has been folded by %s, which cannot be changed", c.Name, was.Fold)
	}
	if a.err == nil {
		at := a.Position(c.ID)
		a.Columns = slices.Delete(a.Columns, at, at+1)
		a.insert(c, x.Place, at)
	}
}

func (a *alterer) setDefault(x ast.SetDefault) {
	if c := a.named(x.Column); a.err == nil {
		def := ast.ColumnDef{Name: c.Name, Type: c.Type, NotNull: !c.Nullable, Default: x.Default}
		if def.Generated = c.Generated; c.Type.IsPlainText() || c.Type.IsList() {
			def.Type.Collation = collate.Of(c.Type) // and not the table's
		}
		c.Default = a.bound(def).Default
	}
}

func (a *alterer) checkNames() {
	if len(a.Visible()) == 0 {
		a.failf(sqlerr.DropAllColumns, "You can't delete all columns with ALTER TABLE; use DROP TABLE instead")
	}
	for i, c := range a.Columns {
		if a.Find(c.Name) != i {
			a.fail(duplicateColumn(c.Name))
		}
	}
}

// checkReaders keeps the text of each generated column true, and its stored values too.
func (a *alterer) checkReaders() {
	for _, c := range a.Columns {
		if c.Generated == "" {
			continue
		}
		for _, id := range a.old.Reads[c.ID] {
			was := a.old.Schema.Column(id)
			if a.Position(id) < 0 || !strings.EqualFold(a.Column(id).Name, was.Name) || !Widens(was.Type, a.Column(id).Type) {
				a.failf(sqlerr.GeneratedReads, "Column '%s' has a generated column dependency: '%s' reads it", was.Name, c.Name)
			}
		}
	}
}

// followColumns updates what names columns, after they were renamed, moved or dropped.
func (a *alterer) followColumns() {
	old := a.old.Schema
	a.HashColumns = nil
	for _, name := range old.HashColumns {
		a.HashColumns = append(a.HashColumns, a.Column(old.Columns[old.Find(name)].ID).Name)
	}
	if _, named := a.Properties[sequenceColumn]; named && a.Sequence != 0 {
		a.Properties[sequenceColumn] = a.Column(a.Sequence).Name
	}
	for i, x := range a.Indexes {
		a.Indexes[i].Columns = slices.DeleteFunc(slices.Clone(x.Columns), func(id int32) bool { return a.Position(id) < 0 })
	}
	a.Indexes = slices.DeleteFunc(a.Indexes, func(x types.Index) bool { return len(x.Columns) == 0 })
	if a.Inferred {
		a.Key = leadingIDs(a.Columns, inferredKeys(a.Columns))
	}
}
