package bind

import (
	"cmp"
	"maps"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/collate"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// collationProperty is where a database keeps its default collation. Users cannot name it.
const collationProperty = "collation"

// DatabaseProperties returns what a new database stores.
func DatabaseProperties(s *ast.CreateDatabase) map[string]string {
	if cmp.Or(s.Collation, collate.Bytes) == collate.Bytes {
		return s.Properties
	}
	properties := map[string]string{collationProperty: collate.Name(s.Collation)}
	maps.Copy(properties, s.Properties)
	return properties
}

// DatabaseCollation returns the default collation of a database's tables, or zero.
func DatabaseCollation(properties map[string]string) types.Collation {
	name, ok := properties[collationProperty]
	if !ok {
		return 0
	}
	c, _ := collate.Lookup(name) // DatabaseProperties wrote it
	return c
}

// InDatabase returns a definition with the defaults of its database.
func InDatabase(s ast.CreateTable, properties map[string]string) *ast.CreateTable {
	s.Collation = cmp.Or(s.Collation, DatabaseCollation(properties))
	return &s
}

func takesCollation(t types.Type) bool { return t.IsPlainText() || t.IsList() }

// collatedType returns a column's type under its own collation, or else its table's.
func (b *binder) collatedType(def ast.ColumnDef, table types.Collation) types.Type {
	t := def.Type
	if !takesCollation(t) {
		if def.BinOrder || t.Collation != 0 && (!t.Binary || t.Collation != collate.Binary) {
			b.failf(sqlerr.CollationCharset, "Column '%s' is a %s, which takes no character set or collation", def.Name, t)
		}
		t.Collation = 0
		return t
	}
	c := cmp.Or(t.Collation, table)
	if def.BinOrder {
		c = collate.Bin(c)
	}
	if t = collate.Apply(t, c); t.IsList() && t.Collation != 0 {
		seen := map[string]bool{}
		for _, member := range t.Members() {
			key := string(collate.AppendKey(nil, []byte(member), c))
			if seen[key] {
				b.failf(sqlerr.DuplicateMember, "Column '%s' has the member %s twice under %s", def.Name, excerpt(member), collate.Name(c))
			}
			seen[key] = true
		}
	}
	return t
}

func spellCollation(c types.Collation) string {
	return "CHARACTER SET " + collate.Charset(c) + " COLLATE " + collate.Name(c)
}
