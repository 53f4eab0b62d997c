package define

import (
	"strings"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/types"
)

// QuoteName spells a name.
func QuoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// QuoteNames spells a list of names, without its parentheses.
func QuoteNames(names []string) string {
	return joined(names, ", ", QuoteName)
}

var textEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\x00", `\0`, "\x1a", `\Z`)

// QuoteText spells a string.
func QuoteText(text string) string { return `"` + textEscaper.Replace(text) + `"` }

var singleEscaper = strings.NewReplacer(`\`, `\\`, `'`, `''`, "\n", `\n`, "\r", `\r`, "\x00", `\0`, "\x1a", `\Z`)

// QuoteAsMySQL spells a string in single quotes.
func QuoteAsMySQL(text string) string { return "'" + singleEscaper.Replace(text) + "'" }

func joined[T any](items []T, separator string, spell func(T) string) string {
	spelled := make([]string, len(items))
	for i, item := range items {
		spelled[i] = spell(item)
	}
	return strings.Join(spelled, separator)
}

// SpellPartitioning returns the PARTITION BY clause of a table that has one.
func SpellPartitioning(s *types.Schema) string {
	p, head := s.Partitioning, "PARTITION BY RANGE"
	if p.List {
		head = "PARTITION BY LIST"
	}
	if p.Auto {
		head = "AUTO " + head
	}
	return head + " (" + SpellPartitionKey(s) + ")\n(" + joined(p.Partitions, ",\n", func(one types.Partition) string {
		return "PARTITION " + QuoteName(one.Name) + " VALUES " + SpellValues(s, one)
	}) + ")"
}

// SpellPartitionKey returns what a table is partitioned by.
func SpellPartitionKey(s *types.Schema) string {
	columns := QuoteNames(s.Names(s.Partitioning.Columns))
	if unit := s.Partitioning.Unit; unit != "" {
		return "date_trunc(" + columns + ", '" + unit + "')"
	}
	return columns
}

// SpellValues returns what follows VALUES in a partition's definition.
func SpellValues(s *types.Schema, p types.Partition) string {
	switch {
	case p.In != nil:
		return "IN (" + SpellLimit(s, p) + ")"
	case p.From == nil:
		return "LESS THAN (" + SpellLimit(s, p) + ")"
	}
	return "[(" + spellRow(s, p.From, "MAXVALUE") + "), (" + SpellLimit(s, p) + "))"
}

// SpellLimit returns a partition's list, or the end of its range.
func SpellLimit(s *types.Schema, p types.Partition) string {
	if p.In == nil {
		return spellRow(s, p.End(), "MAXVALUE")
	}
	return joined(p.In, ", ", func(row []types.Value) string {
		if len(row) > 1 {
			return "(" + spellRow(s, row, "NULL") + ")"
		}
		return spellRow(s, row, "NULL")
	})
}

func spellRow(s *types.Schema, row []types.Value, null string) string {
	spelled := make([]string, len(row))
	for i, v := range row {
		if spelled[i] = null; !v.Null {
			spelled[i] = QuoteText(convert.Format(s.Column(s.Partitioning.Columns[i]).Type, v))
		}
	}
	return strings.Join(spelled, ", ")
}
