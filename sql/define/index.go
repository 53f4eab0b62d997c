package define

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// MaxIndexes bounds the indexes of a table, as in MySQL.
const MaxIndexes = 64

func (d *definer) findIndex(name string) int {
	return slices.IndexFunc(d.Indexes, func(x types.Index) bool { return strings.EqualFold(x.Name, name) })
}

// addIndex names an index as MySQL does, if it has no name.
func (d *definer) addIndex(def ast.IndexDef) {
	x := def.Index
	if x.Columns = d.ids(def.Names); d.err != nil {
		return
	}
	if x.Name == "" {
		first := d.Column(x.Columns[0]).Name
		x.Name = first
		for n := 2; d.findIndex(x.Name) >= 0 || strings.EqualFold(x.Name, "PRIMARY"); n++ {
			x.Name = fmt.Sprintf("%s_%d", first, n)
		}
	}
	d.fail(CheckName(sqlerr.BadIndexName, "index", x.Name, ast.MaxColumnName))
	d.fail(CheckComment("The comment of index '"+x.Name+"'", x.Comment))
	for key, value := range x.Properties {
		d.fail(CheckComment("A property of index '"+x.Name+"'", key+value))
	}
	switch {
	case strings.EqualFold(x.Name, "PRIMARY"):
		d.failf(sqlerr.BadIndexName, "Incorrect index name '%s'", x.Name)
	case d.findIndex(x.Name) >= 0:
		d.failf(sqlerr.DuplicateIndex, "Duplicate key name '%s'", x.Name)
	case len(d.Indexes) == MaxIndexes:
		d.failf(sqlerr.TooManyIndexes, "Too many keys specified; max %d keys allowed", MaxIndexes)
	}
	d.Indexes = append(d.Indexes, x)
}
