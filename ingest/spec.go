package ingest

import (
	"cmp"
	"strings"

	"github.com/cistern-db/cistern/ingest/mapping"
	"github.com/cistern-db/cistern/sql/parse"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// spec reads the headers that say what becomes of fields and rows.
func (h *headers) spec() mapping.Spec {
	const appends, deletes, merges = 0, 1, 2
	merge := h.choice("merge_type", "append", "delete", "merge")
	s := mapping.Spec{
		Hidden:     h.names("hidden_columns"),
		Where:      h.condition("where"),
		Delete:     h.condition("delete"),
		DeleteAll:  merge == deletes,
		Update:     mapping.Update(h.choice("unique_key_update_mode", "upsert", "update_fixed_columns", "update_flexible_columns")),
		Partitions: append(h.names("partitions"), h.names("partition")...),
		Lenient:    !h.flag("strict_mode", true),
	}
	s.Fields, s.Derived = h.list("columns")
	if h.flag("partial_columns", false) {
		s.Update = cmp.Or(s.Update, mapping.Fixed)
	}
	if names := h.names("function_column.sequence_col"); len(names) == 1 {
		s.Sequence = names[0]
	} else if len(names) > 1 {
		h.invalid("function_column.sequence_col", "write one name")
	}
	for _, name := range s.Hidden {
		if !strings.EqualFold(name, mapping.DeleteSign) && !strings.EqualFold(name, mapping.SequenceColumn) {
			h.invalid("hidden_columns", "they are "+mapping.DeleteSign+" and "+mapping.SequenceColumn)
		}
	}
	switch {
	case merge == merges && s.Delete == "":
		h.invalid("merge_type", "MERGE needs the header delete, which says which rows delete their key")
	case (merge == appends || merge == deletes) && s.Delete != "":
		h.invalid("delete", "it goes with merge_type: MERGE")
	}
	return s
}

// expression checks the one that text starts with, and returns what follows it.
func (h *headers) expression(name, text string) (rest string) {
	_, rest, err := parse.LoadExpression(text)
	if err != nil {
		h.fail(sqlerr.New(sqlerr.CodeOf(err), "header %s: %v", name, err))
		return ""
	}
	return rest
}

func (h *headers) condition(name string) string {
	text := h.get(name)
	if text != "" && h.expression(name, text) != "" {
		h.invalid(name, "join conditions with AND or OR")
	}
	return text
}

func (h *headers) names(name string) []string {
	names, derived := h.list(name)
	if len(derived) > 0 {
		h.invalid(name, "write names between commas")
	}
	return names
}

// maxListed is what a table and its scratch names may need.
const maxListed = 8192

// list reads names between commas, each bare or in backticks, and perhaps with = and an expression.
func (h *headers) list(header string) (names []string, derived []mapping.Derived) {
	for rest, more := h.get(header), h.get(header) != ""; more && h.err == nil; rest, more = strings.CutPrefix(rest, ",") {
		quoted := false
		end := strings.IndexFunc(rest+",", func(c rune) bool {
			quoted = quoted != (c == '`')
			return !quoted && (c == ',' || c == '=')
		})
		if end < 0 || len(names)+len(derived) == maxListed {
			h.invalid(header, "close each backtick, and list at most 8192 names")
			break
		}
		name := h.name(header, strings.TrimSpace(rest[:end]))
		if text, assigns := strings.CutPrefix(rest[end:], "="); assigns {
			rest = h.expression(header, text)
			derived = append(derived, mapping.Derived{Name: name, Expr: text[:len(text)-len(rest)]})
		} else {
			names, rest = append(names, name), text
		}
	}
	return names, derived
}

func (h *headers) name(header, name string) string {
	if len(name) > 2 && name[0] == '`' && name[len(name)-1] == '`' {
		return strings.ReplaceAll(name[1:len(name)-1], "``", "`")
	}
	if name == "" || strings.ContainsAny(name, "`'\"();") {
		// As a scratch name, this would silently drop a field.
		h.invalid(header, "write names between commas, each bare or in backticks")
	}
	return name
}
