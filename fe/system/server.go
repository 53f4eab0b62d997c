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

func integers(name string) []types.Column {
	return []types.Column{column(name, types.Of(types.BigInt))}
}

func sorted(rows []row) []row {
	slices.SortFunc(rows, func(a, b row) int { return strings.Compare(a[0].Text, b[0].Text) })
	return rows
}

// Collations is SHOW COLLATION: MySQL's whole list, from which drivers map numbers to names.
func Collations() *bind.Table {
	var rows []row
	all := gms.NewCollationsIterator()
	for c, ok := all.Next(); ok; c, ok = all.Next() {
		rows = append(rows, row{
			text(c.Name), text(c.CharacterSet.Name()), number(uint16(c.ID)),
			either(c.Name == defaultCollation(c.CharacterSet), "Yes", ""), text(c.ID.IsCompiled()),
			number(c.SortLength), text(c.PadAttribute),
		})
	}
	return listing(slices.Concat(
		texts("Collation", "Charset"), integers("Id"), texts("Default", "Compiled"), integers("Sortlen"), texts("Pad_attribute"),
	), sorted(rows))
}

func defaultCollation(set gms.CharacterSetID) string {
	if set.Name() == variable.Charset {
		return variable.Collation
	}
	return set.DefaultCollation().Name()
}

// Charsets is SHOW CHARACTER SET.
func Charsets() *bind.Table {
	var rows []row
	all := gms.NewCharacterSetsIterator()
	for c, ok := all.Next(); ok; c, ok = all.Next() {
		rows = append(rows, row{text(c.Name), text(c.Description), text(defaultCollation(c.ID)), number(c.MaxLength)})
	}
	return listing(append(texts("Charset", "Description", "Default collation"), integers("Maxlen")...), sorted(rows))
}

// Engines is SHOW ENGINES.
func Engines() *bind.Table {
	return listing(texts("Engine", "Support", "Comment", "Transactions", "XA", "Savepoints"), []row{
		{text(variable.Engine), text("DEFAULT"), text("Parquet in object storage"), text("NO"), text("NO"), text("NO")},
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
