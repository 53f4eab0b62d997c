package system

import (
	"slices"
	"strings"

	gms "github.com/dolthub/go-mysql-server/sql"

	"github.com/cistern-db/cistern/fe/variable"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

func integers(names ...string) (columns []types.Column) {
	for _, name := range names {
		columns = append(columns, column(name, types.Of(types.BigInt)))
	}
	return columns
}

func sorted(t *bind.Table) *bind.Table {
	slices.SortFunc(t.Rows, func(a, b row) int { return strings.Compare(a[0].Text, b[0].Text) })
	return t
}

// Collations is SHOW COLLATION: MySQL's whole list, from which drivers map numbers to names.
func Collations() *bind.Table {
	return pick(collations(collationsName), [][2]string{
		{"COLLATION_NAME", "Collation"}, {"CHARACTER_SET_NAME", "Charset"}, {"ID", "Id"}, {"IS_DEFAULT", "Default"},
		{"IS_COMPILED", "Compiled"}, {"SORTLEN", "Sortlen"}, {"PAD_ATTRIBUTE", "Pad_attribute"},
	}...)
}

func collations(name string) *bind.Table {
	t, all := empty(name), gms.NewCollationsIterator()
	for c, ok := all.Next(); ok; c, ok = all.Next() {
		cells{
			"COLLATION_NAME": text(c.Name), "CHARACTER_SET_NAME": text(c.CharacterSet.Name()), "ID": number(uint16(c.ID)),
			"IS_DEFAULT": either(c.Name == defaultCollation(c.CharacterSet), "Yes", ""), "IS_COMPILED": text(c.ID.IsCompiled()),
			"SORTLEN": number(c.SortLength), "PAD_ATTRIBUTE": text(c.PadAttribute),
		}.addTo(t)
	}
	return sorted(t)
}

func defaultCollation(set gms.CharacterSetID) string {
	if set.Name() == variable.Charset {
		return variable.Collation
	}
	return set.DefaultCollation().Name()
}

// Charsets is SHOW CHARACTER SET.
func Charsets() *bind.Table {
	return pick(charsets(), [][2]string{
		{"CHARACTER_SET_NAME", "Charset"}, {"DESCRIPTION", "Description"}, {"DEFAULT_COLLATE_NAME", "Default collation"}, {"MAXLEN", "Maxlen"},
	}...)
}

func charsets() *bind.Table {
	t, all := empty(charsetsName), gms.NewCharacterSetsIterator()
	for c, ok := all.Next(); ok; c, ok = all.Next() {
		cells{
			"CHARACTER_SET_NAME": text(c.Name), "DESCRIPTION": text(c.Description),
			"DEFAULT_COLLATE_NAME": text(defaultCollation(c.ID)), "MAXLEN": number(c.MaxLength),
		}.addTo(t)
	}
	return sorted(t)
}

// Triggers is SHOW TRIGGERS, of which there are none.
func Triggers() *bind.Table {
	return listing(texts("Trigger", "Event", "Table", "Statement", "Timing", "Created", "sql_mode", "Definer",
		"character_set_client", "collation_connection", "Database Collation"), nil)
}

// Routines is SHOW PROCEDURE STATUS and SHOW FUNCTION STATUS, of which there are none.
func Routines() *bind.Table {
	return listing(texts("Db", "Name", "Type", "Definer", "Modified", "Created", "Security_type", "Comment",
		"character_set_client", "collation_connection", "Database Collation"), nil)
}

// Engines is SHOW ENGINES.
func Engines() *bind.Table {
	return listing(texts("Engine", "Support", "Comment", "Transactions", "XA", "Savepoints"), []row{
		{text(variable.Engine), text("DEFAULT"), text("Parquet in object storage"), text("YES"), text("NO"), text("NO")},
	})
}

// Condition is a note, warning or error that a statement raised.
type Condition struct {
	Level   string
	Code    sqlerr.Code
	Message string
}

// Conditions is SHOW WARNINGS and SHOW ERRORS.
func Conditions(conditions []Condition) *bind.Table {
	rows := make([]row, len(conditions))
	for i, c := range conditions {
		rows[i] = row{text(c.Level), number(uint16(c.Code)), text(c.Message)}
	}
	return listing(slices.Concat(texts("Level"), integers("Code"), texts("Message")), rows)
}
