package system

import (
	"slices"

	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/types"
)

const primary = "PRIMARY"

// isPrimary reports whether clients may take a table's key for MySQL's PRIMARY KEY, which has no NULLs.
func isPrimary(s *types.Schema) bool {
	return s.Keyed() && !slices.ContainsFunc(s.Key, func(id int32) bool { return s.Column(id).Nullable })
}

// indexesOf returns a table's indexes. In a keyed table, the first is its key.
func indexesOf(s *types.Schema) []types.Index {
	if !s.Keyed() {
		return s.Indexes
	}
	return slices.Concat([]types.Index{{Name: either(isPrimary(s), primary, "UNIQUE").Text, Columns: s.Key}}, s.Indexes)
}

// columnKey is COLUMN_KEY.
func columnKey(s *types.Schema, id int32) string {
	switch isKey := slices.Contains(s.Key, id); {
	case isKey && isPrimary(s):
		return "PRI"
	case isKey && s.Keyed():
		return "UNI"
	case isKey || slices.ContainsFunc(s.Indexes, func(x types.Index) bool { return x.Columns[0] == id }):
		return "MUL"
	}
	return ""
}

// addKeys adds the rows of one table to STATISTICS, KEY_COLUMN_USAGE or TABLE_CONSTRAINTS.
func addKeys(t *bind.Table, name string, e entry) {
	for n, x := range indexesOf(&e.Schema) {
		unique := n == 0 && e.Schema.Keyed()
		if !unique && name != statisticsName {
			return
		}
		for i, id := range x.Columns {
			if i > 0 && name == constraintsName {
				return
			}
			r, c := e.names(), e.Schema.Column(id)
			r["CONSTRAINT_CATALOG"], r["CONSTRAINT_SCHEMA"], r["CONSTRAINT_NAME"] = text(catalogName), text(e.database), text(x.Name)
			r["CONSTRAINT_TYPE"], r["ENFORCED"] = either(x.Name == primary, "PRIMARY KEY", "UNIQUE"), text("YES")
			r["COLUMN_NAME"], r["ORDINAL_POSITION"], r["SEQ_IN_INDEX"] = text(c.Name), number(i+1), number(i+1)
			r["INDEX_SCHEMA"], r["INDEX_NAME"], r["NON_UNIQUE"] = text(e.database), text(x.Name), types.BoolValue(!unique)
			r["INDEX_TYPE"], r["NULLABLE"] = either(x.Using == "", "BTREE", x.Using), either(c.Nullable, "YES", "")
			r["COLLATION"], r["COMMENT"], r["INDEX_COMMENT"], r["IS_VISIBLE"] = text("A"), text(""), text(x.Comment), text("YES")
			r.addTo(t)
		}
	}
}

// Indexes is SHOW INDEX.
func (c Catalog) Indexes(database, table string) (*bind.Table, error) {
	e, err := c.find(database, table)
	if err != nil {
		return nil, err
	}
	return pick(c.about(statisticsName, []entry{e}), [][2]string{
		{"TABLE_NAME", "Table"}, {"NON_UNIQUE", "Non_unique"}, {"INDEX_NAME", "Key_name"}, {"SEQ_IN_INDEX", "Seq_in_index"},
		{"COLUMN_NAME", "Column_name"}, {"COLLATION", "Collation"}, {"CARDINALITY", "Cardinality"}, {"SUB_PART", "Sub_part"},
		{"PACKED", "Packed"}, {"NULLABLE", "Null"}, {"INDEX_TYPE", "Index_type"}, {"COMMENT", "Comment"},
		{"INDEX_COMMENT", "Index_comment"}, {"IS_VISIBLE", "Visible"}, {"EXPRESSION", "Expression"},
	}...), nil
}
