package bind

import (
	"strings"
	"unicode/utf8"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/collate"
	"github.com/cistern-db/cistern/sql/define"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// MaxName bounds the characters in the name of a database or a table.
const MaxName = define.MaxName

// CreateDatabase checks a database's name and properties.
func CreateDatabase(s *ast.CreateDatabase) error {
	b := &binder{}
	b.checkName(sqlerr.BadDatabaseName, "database", s.Name, MaxName)
	if strings.ContainsAny(s.Name, ".@") {
		b.failf(sqlerr.BadDatabaseName, "Incorrect database name '%s': USE reads '.' and '@' as separators", s.Name)
	}
	b.fail(define.DatabaseProperties(s.Properties))
	return b.err
}

// CreateTable checks a definition and returns its schema.
func CreateTable(s *ast.CreateTable) (types.Schema, error) {
	b := &binder{}
	b.checkName(sqlerr.BadTableName, "table", s.Table.Name, MaxName)
	b.checkComment("The table's comment", s.Comment)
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
	if b.err == nil {
		b.fail(define.Table(&schema, s))
	}
	if b.err == nil {
		b.fail(checkGenerated(&schema))
	}
	if b.err != nil {
		return types.Schema{}, b.err
	}
	return schema, nil
}

// AlterTable returns a table's schema after some actions. empty says that it has no rows.
func AlterTable(scope Scope, schema *types.Schema, empty bool, actions []ast.Alteration) (*define.Altered, error) {
	b := &binder{}
	if b.limitCount(len(actions), "changes in one ALTER TABLE"); b.err != nil {
		return nil, b.err
	}
	altered, err := define.Alter(define.Subject{
		Schema: schema, Empty: empty, Now: scope.Now(), Reads: generatedReads(schema),
		Column: func(def ast.ColumnDef) (types.Column, error) {
			def.Type = b.collatedType(def, schema.Collation)
			c := b.defineColumn(0, def)
			return c, b.err
		},
	}, actions)
	if err != nil {
		return nil, err
	}
	b.limitCount(len(altered.Schema.Visible()), "columns")
	b.fail(checkGenerated(&altered.Schema))
	return altered, b.err
}

func (b *binder) checkName(code sqlerr.Code, what, name string, most int) {
	b.fail(define.CheckName(code, what, name, most))
}

func (b *binder) checkComment(what, text string) { b.fail(define.CheckComment(what, text)) }

func (b *binder) defineColumn(id int32, def ast.ColumnDef) types.Column {
	b.checkName(sqlerr.BadColumnName, "column", def.Name, ast.MaxColumnName)
	b.checkComment("The comment of column '"+def.Name+"'", def.Comment)
	c := types.Column{ID: id, Name: def.Name, Type: def.Type, Nullable: !def.NotNull, Comment: def.Comment}
	if def.Default != nil && b.err == nil {
		if c.Default = b.defineDefault(def.Default, &c); b.err != nil && sqlerr.CodeOf(b.err) != sqlerr.NotSupported {
			b.err = sqlerr.New(sqlerr.InvalidDefault, "Invalid default value for '%s': %v", c.Name, b.err)
		}
	}
	c.Fold, c.AutoIncrement, c.Generated, c.Touched = def.Fold, def.AutoIncrement, def.Generated, def.OnUpdate != nil
	c.Nullable = c.Nullable && c.AutoIncrement == 0
	if c.Generated != "" && (def.Default != nil || c.Touched || c.AutoIncrement > 0) {
		b.failf(sqlerr.WrongUsage, "Incorrect usage of DEFAULT, ON UPDATE or AUTO_INCREMENT and generated column '%s'", c.Name)
	}
	if c.Touched && b.err == nil {
		if _, isCall := def.OnUpdate.(*ast.Call); !isCall || c.Type.Kind != types.DateTime || b.defineDefault(def.OnUpdate, &c) == nil || b.err != nil {
			b.err = sqlerr.New(sqlerr.BadOnUpdate, "Invalid ON UPDATE clause for '%s' column: it takes CURRENT_TIMESTAMP, on a DATETIME or TIMESTAMP of that precision", c.Name)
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
