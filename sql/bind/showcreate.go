package bind

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cistern-db/cistern/sql/collate"
	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/types"
)

// ShowCreate returns a CREATE TABLE statement that gives the same schema.
func ShowCreate(name string, s *types.Schema) string {
	var columns, keys []string
	for i, c := range s.Columns {
		if columns = append(columns, spellColumn(c, s.Collation)); i < s.Keys {
			keys = append(keys, c.Name)
		}
	}
	lines := []string{"CREATE TABLE " + quoteName(name) + " " + indented(columns) + " ENGINE=OLAP"}
	if s.Collation != 0 {
		lines[0] += " DEFAULT CHARSET=" + collate.Charset(s.Collation) + " COLLATE=" + collate.Name(s.Collation)
	}
	if keys != nil {
		lines = append(lines, "DUPLICATE KEY"+quoteNames(keys))
	}
	if s.Comment != "" {
		lines = append(lines, "COMMENT "+quoteText(s.Comment))
	}
	spread, buckets := "RANDOM", "AUTO"
	if len(s.HashColumns) > 0 {
		spread = "HASH" + quoteNames(s.HashColumns)
	}
	if s.Buckets > 0 {
		buckets = strconv.Itoa(s.Buckets)
	}
	lines = append(lines, "DISTRIBUTED BY "+spread+" BUCKETS "+buckets)
	return strings.Join(lines, "\n") + spellProperties(s.Properties)
}

// ShowCreateDatabase returns a CREATE DATABASE statement.
func ShowCreateDatabase(name string, properties map[string]string) string {
	head := "CREATE DATABASE " + quoteName(name)
	if c := DatabaseCollation(properties); c != 0 {
		head, properties = head+" DEFAULT "+spellCollation(c), maps.Clone(properties)
		delete(properties, collationProperty)
	}
	return head + spellProperties(properties)
}

func spellColumn(c types.Column, table types.Collation) string {
	s := quoteName(c.Name) + " " + c.Type.String()
	if takesCollation(c.Type) && c.Type.Collation != table {
		s += " " + spellCollation(c.Type.Collation)
	}
	if !c.Nullable {
		s += " NOT"
	}
	s += " NULL"
	if c.Default != nil {
		text := DefaultText(c)
		if !c.Default.Now && c.Type.Bits == 0 {
			text = quoteText(text)
		}
		s += " DEFAULT " + text
	}
	if c.Comment != "" {
		s += " COMMENT " + quoteText(c.Comment)
	}
	return s
}

// DefaultText spells the default of a column that has one, without quotes.
func DefaultText(c types.Column) string {
	switch {
	case !c.Default.Now && c.Type.Kind == types.Float: // results show fewer digits than identify it
		return strconv.FormatFloat(c.Default.Value.Float, 'g', -1, 32)
	case c.Type.Bits > 0:
		return fmt.Sprintf("b'%b'", c.Default.Value.Int.Lo)
	case !c.Default.Now:
		return convert.Format(c.Type, c.Default.Value)
	case c.Type.Kind == types.Date:
		return "CURRENT_DATE"
	case c.Type.Scale == 0:
		return "CURRENT_TIMESTAMP"
	default:
		return fmt.Sprintf("CURRENT_TIMESTAMP(%d)", c.Type.Scale)
	}
}

func spellProperties(properties map[string]string) string {
	if len(properties) == 0 {
		return ""
	}
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		pairs = append(pairs, quoteText(key)+" = "+quoteText(properties[key]))
	}
	return "\nPROPERTIES " + indented(pairs)
}

func indented(items []string) string { return "(\n  " + strings.Join(items, ",\n  ") + "\n)" }

func quoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func quoteNames(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = quoteName(name)
	}
	return "(" + strings.Join(quoted, ", ") + ")"
}

var textEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\x00", `\0`, "\x1a", `\Z`)

func quoteText(text string) string { return `"` + textEscaper.Replace(text) + `"` }
