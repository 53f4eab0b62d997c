package bind

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cistern-db/cistern/sql/collate"
	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/define"
	"github.com/cistern-db/cistern/sql/types"
)

// ShowCreate returns a CREATE TABLE statement that gives the same schema.
func ShowCreate(name string, s *types.Schema) string {
	var columns []string
	for _, c := range s.Visible() {
		columns = append(columns, spellColumn(c, s.Collation))
	}
	columns = append(columns, spellIndexes(s)...)
	lines := []string{"CREATE TABLE " + quoteName(name) + " " + indented(columns) + " ENGINE=OLAP"}
	if s.Collation != 0 {
		lines[0] += " DEFAULT CHARSET=" + collate.Charset(s.Collation) + " COLLATE=" + collate.Name(s.Collation)
	}
	if len(s.Key) > 0 && !s.Primary {
		lines = append(lines, s.Model.String()+" KEY"+quoteNames(s.Names(s.Key)))
	}
	if s.Comment != "" {
		lines = append(lines, "COMMENT "+quoteText(s.Comment))
	}
	if s.Partitioning != nil {
		lines = append(lines, define.SpellPartitioning(s))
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

// TypeName spells a type as MySQL does, where MySQL has it. Some tools know no other spelling.
func TypeName(t types.Type) string {
	if t.Kind == types.String && !t.Binary {
		return "text"
	}
	return t.Lower()
}

// spellColumn keeps to MySQL's spelling, because SQLAlchemy reflects a table by parsing it.
func spellColumn(c types.Column, table types.Collation) string {
	s := quoteName(c.Name) + " " + TypeName(c.Type)
	if takesCollation(c.Type) && c.Type.Collation != table {
		s += " " + spellCollation(c.Type.Collation)
	}
	if c.Fold != types.NoFold {
		s += " " + c.Fold.String()
	}
	if c.Generated != "" {
		s += " GENERATED ALWAYS AS (" + c.Generated + ")"
	}
	if !c.Nullable {
		s += " NOT"
	}
	s += " NULL"
	if c.AutoIncrement > 0 {
		s += fmt.Sprintf(" AUTO_INCREMENT(%d)", c.AutoIncrement)
	}
	if c.Default != nil {
		text := DefaultText(c)
		if !c.Default.Now && c.Type.Bits == 0 {
			text = define.QuoteAsMySQL(text)
		}
		s += " DEFAULT " + text
	}
	if c.Touched {
		s += " ON UPDATE " + ClockText(c.Type)
	}
	return s + spellComment(c.Comment)
}

func spellComment(comment string) string {
	if comment == "" {
		return ""
	}
	return " COMMENT " + define.QuoteAsMySQL(comment)
}

func spellIndexes(s *types.Schema) (all []string) {
	if s.Primary {
		all = append(all, "PRIMARY KEY "+quoteNames(s.Names(s.Key)))
	}
	for _, x := range s.Indexes {
		spelled := "INDEX " + quoteName(x.Name) + " " + quoteNames(s.Names(x.Columns))
		if x.Using != "" {
			spelled += " USING " + x.Using
		}
		if len(x.Properties) > 0 {
			spelled += " PROPERTIES(" + strings.Join(pairsOf(x.Properties), ", ") + ")"
		}
		all = append(all, spelled+spellComment(x.Comment))
	}
	return all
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
	default:
		return ClockText(c.Type)
	}
}

// ClockText spells the function that gives the present as a value of t.
func ClockText(t types.Type) string {
	switch {
	case t.Kind == types.Date:
		return "CURRENT_DATE"
	case t.Scale == 0:
		return "CURRENT_TIMESTAMP"
	default:
		return fmt.Sprintf("CURRENT_TIMESTAMP(%d)", t.Scale)
	}
}

func spellProperties(properties map[string]string) string {
	if len(properties) == 0 {
		return ""
	}
	return "\nPROPERTIES " + indented(pairsOf(properties))
}

func pairsOf(properties map[string]string) (pairs []string) {
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		pairs = append(pairs, quoteText(key)+" = "+quoteText(properties[key]))
	}
	return pairs
}

func indented(items []string) string { return "(\n  " + strings.Join(items, ",\n  ") + "\n)" }

var quoteName, quoteText = define.QuoteName, define.QuoteText

func quoteNames(names []string) string { return "(" + define.QuoteNames(names) + ")" }
