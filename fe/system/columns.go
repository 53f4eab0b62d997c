package system

import (
	"strings"

	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/collate"
	"github.com/cistern-db/cistern/sql/types"
)

// addColumns adds the rows of one table or view to information_schema.COLUMNS.
func (c Catalog) addColumns(t *bind.Table, e entry, schema *types.Schema) {
	privileges := c.columnPrivileges(e)
	for i, c := range schema.Visible() {
		r := e.names()
		r["COLUMN_NAME"], r["ORDINAL_POSITION"], r["COLUMN_COMMENT"] = text(c.Name), number(i+1), text(c.Comment)
		r["IS_NULLABLE"], r["COLUMN_KEY"] = either(c.Nullable, "YES", "NO"), text(columnKey(schema, c.ID))
		r["EXTRA"] = text(extra(c))
		r["PRIVILEGES"], r["GENERATION_EXPRESSION"] = privileges, text(c.Generated)
		if value, ok := DefaultText(c); ok {
			r["COLUMN_DEFAULT"] = text(value)
		}
		r.describe(c.Type)
		r.addTo(t)
	}
}

// extra is EXTRA: MySQL's words, after Doris's for a fold.
func extra(c types.Column) string {
	words := []string{c.Fold.String()}
	switch {
	case c.AutoIncrement > 0:
		words = append(words, "auto_increment")
	case c.Generated != "":
		words = append(words, "STORED GENERATED")
	case c.Default != nil && c.Default.Now:
		words = append(words, "DEFAULT_GENERATED")
	}
	if c.Touched {
		words = append(words, "on update "+bind.ClockText(c.Type))
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

// DefaultText spells a column's default, if it has one that is not NULL.
func DefaultText(c types.Column) (_ string, ok bool) {
	if c.Default == nil || c.Default.Value.Null {
		return "", false
	}
	return bind.DefaultText(c), true
}

var digits = map[types.Kind]int{
	types.Boolean: 3, types.Float: 12, types.Double: 22,
}

func integerDigits(t types.Type) int {
	if t.Kind == types.MediumInt {
		t.Unsigned = false // MySQL says 7 for both
	}
	return max(digits[t.Kind], t.Digits())
}

// describe fills in a column's type under MySQL's names, which are the ones that drivers know.
func (c cells) describe(t types.Type) {
	name, length := bind.TypeName(t), int64(t.Length)
	octets := 4 * length
	switch t.Kind {
	case types.Boolean:
		name = "tinyint(1)"
	case types.String:
		length, octets = types.MaxTextBytes, types.MaxTextBytes
	case types.Enum, types.Set:
		length = int64(t.LongestList())
		octets = 4 * length
	}
	kind, _, _ := strings.Cut(strings.TrimSuffix(name, " unsigned"), "(")
	c["COLUMN_TYPE"], c["DATA_TYPE"] = text(name), text(kind)
	switch {
	case t.Kind == types.JSON || t.Year:
	case t.Bits > 0:
		c["NUMERIC_PRECISION"] = number(t.Bits)
	case t.Binary:
		c["CHARACTER_MAXIMUM_LENGTH"], c["CHARACTER_OCTET_LENGTH"] = number(length), number(length)
	case t.Class() == types.Text:
		c["CHARACTER_MAXIMUM_LENGTH"], c["CHARACTER_OCTET_LENGTH"] = number(length), number(octets)
		c["CHARACTER_SET_NAME"], c["COLLATION_NAME"] = text(collate.Charset(t.Collation)), text(collate.Name(t.Collation))
	case t.Kind == types.DateTime || t.Kind == types.Time:
		c["DATETIME_PRECISION"] = number(t.Scale)
	case t.Kind == types.Decimal:
		c["NUMERIC_PRECISION"], c["NUMERIC_SCALE"] = number(t.Precision), number(t.Scale)
	case t.IsInteger():
		c["NUMERIC_PRECISION"], c["NUMERIC_SCALE"] = number(integerDigits(t)), number(0)
	case t.IsNumeric():
		c["NUMERIC_PRECISION"] = number(digits[t.Kind])
	}
}
