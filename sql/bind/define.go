package bind

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/collate"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// Limits of a definition, in characters.
const (
	MaxName    = 64   // of a database or a table
	MaxComment = 2048 // of a comment or a property's value
)

// tuningProperties steer parts of Doris that Cistern does not have, and change no result.
var tuningProperties = strings.Fields(`bloom_filter_columns colocate_with compaction_policy compression
	disable_auto_compaction enable_single_replica_compaction enable_unique_key_merge_on_write in_memory
	inverted_index_storage_format is_being_synced light_schema_change min_load_replica_num
	replication_allocation replication_num storage_format storage_medium store_row_column`)

// unbuiltProperties start the names of properties whose meaning Cistern lacks.
var unbuiltProperties = strings.Fields(`binlog. dynamic_partition. file_cache_ function_column. group_commit_ history_ partition.`)

// CreateDatabase checks a database's name and properties.
func CreateDatabase(s *ast.CreateDatabase) error {
	b := &binder{}
	b.checkName(sqlerr.BadDatabaseName, "database", s.Name, MaxName)
	if strings.ContainsAny(s.Name, ".@") {
		b.failf(sqlerr.BadDatabaseName, "Incorrect database name '%s': USE reads '.' and '@' as separators", s.Name)
	}
	b.checkProperties(s.Properties)
	return b.err
}

// CreateTable checks a definition and returns its schema.
func CreateTable(s *ast.CreateTable) (types.Schema, error) {
	b := &binder{}
	b.checkName(sqlerr.BadTableName, "table", s.Table.Name, MaxName)
	b.checkComment("The table's comment", s.Comment)
	b.checkProperties(s.Properties)
	b.limitCount(len(s.Columns), "columns")
	schema := types.Schema{Comment: s.Comment, Collation: s.Collation, Buckets: s.Buckets, Properties: s.Properties}
	if s.Collation == collate.Bytes {
		schema.Collation = 0
	}
	for _, def := range s.Columns {
		if b.err != nil {
			break
		}
		if schema.Find(def.Name) >= 0 {
			b.fail(duplicateColumn(def.Name))
		}
		def.Type = b.collatedType(def, s.Collation)
		schema.Columns = append(schema.Columns, b.defineColumn(int32(len(schema.Columns)+1), def))
	}
	schema.Keys = b.keyCount(&schema, s)
	for _, i := range b.keyColumns(&schema, s.HashColumns) {
		schema.HashColumns = append(schema.HashColumns, schema.Columns[i].Name)
	}
	if b.err != nil {
		return types.Schema{}, b.err
	}
	return schema, nil
}

func (b *binder) checkName(code sqlerr.Code, what, name string, most int) {
	switch {
	case utf8.RuneCountInString(name) > most:
		b.failf(sqlerr.NameTooLong, "Identifier name %s is too long: the limit for a %s is %d characters", excerpt(name), what, most)
	case name == "":
		b.failf(code, "Incorrect %s name '': it is empty", what)
	case strings.HasSuffix(name, " ") || strings.ContainsFunc(name, unicode.IsControl):
		b.failf(code, "Incorrect %s name %q: it ends with a space or holds a control character", what, name)
	}
}

func (b *binder) checkComment(what, text string) {
	switch {
	case !utf8.ValidString(text):
		b.failf(sqlerr.BadValue, "%s is not valid UTF-8", what)
	case utf8.RuneCountInString(text) > MaxComment:
		b.failf(sqlerr.CommentTooLong, "%s is too long: the limit is %d characters", what, MaxComment)
	}
}

func (b *binder) checkProperties(properties map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		switch {
		case slices.Contains(tuningProperties, key):
			b.checkComment("The value of "+key, properties[key])
		case slices.ContainsFunc(unbuiltProperties, func(prefix string) bool { return strings.HasPrefix(key, prefix) }):
			b.fail(sqlerr.Unsupported("The property " + excerpt(key)))
		default:
			b.failf(sqlerr.WrongArguments, "Unknown property %s", excerpt(key))
		}
	}
}

func (b *binder) defineColumn(id int32, def ast.ColumnDef) types.Column {
	b.checkName(sqlerr.BadColumnName, "column", def.Name, ast.MaxColumnName)
	b.checkComment("The comment of column '"+def.Name+"'", def.Comment)
	c := types.Column{ID: id, Name: def.Name, Type: def.Type, Nullable: !def.NotNull, Comment: def.Comment}
	if def.Default != nil && b.err == nil {
		if c.Default = b.defineDefault(def.Default, &c); b.err != nil && sqlerr.CodeOf(b.err) != sqlerr.NotSupported {
			b.err = sqlerr.New(sqlerr.InvalidDefault, "Invalid default value for '%s': %v", c.Name, b.err)
		}
	}
	return c
}

func (b *binder) defineDefault(e ast.Expr, c *types.Column) *types.Default {
	switch e := e.(type) {
	case *ast.Literal:
		if v := b.blockOver(noTable()).stored(e, c).Value; !utf8.ValidString(v.Text) {
			b.fail(sqlerr.Unsupported("A DEFAULT whose bytes are not UTF-8"))
		} else if !v.Null {
			return &types.Default{Value: v}
		}
		return nil
	case *ast.Call:
		if t, ok := b.clockType(e); ok && !strings.HasPrefix(e.Name, "utc_") {
			// A clock with no precision has the column's.
			if t.Zoned = c.Type.Zoned && t.IsTemporal(); t.Kind == types.Time {
				break
			}
			if t != c.Type && (t.Kind != types.DateTime || len(e.Args) > 0 || !c.Type.IsTemporal()) {
				b.failf(sqlerr.InvalidDefault, "%s gives a %s, and the column is a %s", strings.ToUpper(e.Name), t, c.Type)
			}
			return &types.Default{Now: true}
		}
	}
	b.fail(sqlerr.Unsupported("A DEFAULT other than a literal, CURRENT_TIMESTAMP or CURRENT_DATE"))
	return nil
}
