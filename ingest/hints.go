package ingest

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cistern-db/cistern/ingest/csv"
	"github.com/cistern-db/cistern/ingest/mapping"
	"github.com/cistern-db/cistern/sql/types"
)

// Hints guess at the cause of a fault. They shape only messages, never rows.

const (
	titleHint  = "if a title stands above the rows, send skip_lines to pass over it"
	namesHint  = "if this is a header line, send format: csv_with_names or skip_lines"
	quoteHint  = "double each quote inside quotes, or send escape or enclose: none"
	emptyHint  = "if it is a spreadsheet's empty row, remove it or send max_filter_ratio; if it is a row of NULLs, send empty_field_as_null: true"
	utf16Hint  = "it is full of zero bytes, so if the file is UTF-16, save it as UTF-8"
	nullMarker = `\N`
)

func excerpt[T string | []byte](text T) string { return mapping.Excerpt(text) }

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func withHint(message, hint string) string {
	if hint == "" {
		return message
	}
	return message + "; " + hint
}

// otherDelimiter hints at line ends in what the dialect takes for one line.
func otherDelimiter(d *csv.Dialect, line []byte) string {
	switch line = bytes.TrimRight(line, "\r\n"); {
	case d.Delimiter != "\n" && bytes.IndexByte(line, '\n') >= 0:
		return `it holds line ends, so try line_delimiter: \n`
	case bytes.IndexByte(line, '\r') >= 0 && bytes.IndexByte(line, '\n') < 0:
		return `it holds carriage returns, so try line_delimiter: \r`
	}
	return ""
}

func likeUTF16(text []byte) bool { return bytes.Count(text, []byte{0}) > len(text)/3 }

// otherDialect hints at another encoding or punctuation of a line with some fields.
func otherDialect(d *csv.Dialect, line []byte, fields int) string {
	if d.Separator != "\x00" && likeUTF16(line) {
		return utf16Hint
	}
	if hint := otherDelimiter(d, line); hint != "" {
		return hint
	}
	if bytes.HasPrefix(line, []byte(`{"`)) || bytes.HasPrefix(line, []byte(`[{`)) {
		return "it looks like JSON, so send format: json"
	}
	best, most := "", fields-1
	for _, separator := range []string{",", ";", "\t", "|", "\x01"} {
		if n := bytes.Count(line, []byte(separator)); n > most && !strings.Contains(d.Separator, separator) {
			best, most = separator, n
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("the separator is %q but the line holds %q, so try the header \"column_separator: %s\"",
		d.Separator, best, strings.Trim(strconv.Quote(best), `"`))
}

// countHint explains a line with the wrong number of fields. first says that it is line 1.
func countHint(d *csv.Dialect, line []byte, fields, want int, first bool) string {
	switch hint := otherDialect(d, line, fields); {
	case hint != "" && first && fields < want:
		return hint + "; " + titleHint
	case hint != "":
		return hint
	case fields < want && first:
		return titleHint + "; if the file has fewer columns, name them in the columns header"
	case fields < want:
		return ""
	case fields == want+1 && bytes.HasSuffix(line, []byte(d.Separator)):
		return "the line ends with a separator, so add a scratch name for that empty field to the columns header"
	case d.Enclose == 0 && bytes.IndexByte(line, '"') >= 0:
		return `if quotes protect separators in this file, send enclose: "`
	default:
		return "quote values that hold the separator, or give extra fields scratch names in the columns header"
	}
}

// headerHint explains a line of names that does not match the table.
func headerHint(d *csv.Dialect, line []byte, names []string) string {
	hint := otherDialect(d, line, len(names))
	if len(names) == 1 || slices.Max(names[1:]) == "" {
		return strings.TrimPrefix(hint+"; "+titleHint, "; ")
	}
	if hint != "" {
		return hint
	}
	if names[len(names)-1] == "" {
		return "the line ends with a separator, so list the fields in the columns header, with a scratch name for the empty one"
	}
	return "correct the names, or list the fields in the columns header"
}

// valueHint explains a bad value. first says that it is in line 1.
func valueHint(d *csv.Dialect, c *types.Column, text []byte, first bool) string {
	switch word := string(bytes.TrimSpace(text)); {
	case strings.EqualFold(word, c.Name):
		return namesHint
	case likeUTF16(text):
		return utf16Hint
	case c.Type.Class() == types.Text || word == "" || word == nullMarker:
		return ""
	case slices.Contains([]string{"null", "na", "n/a", "#n/a", "nan", "none", "-"}, strings.ToLower(word)):
		return `write NULL as \N or as an empty field`
	case word[0] == '"' && d.Enclose != '"':
		return `if fields are quoted in this file, send enclose: "`
	case first && !strings.ContainsAny(word[:1], "0123456789+-."):
		return "if this is a header or a title, send format: csv_with_names or skip_lines"
	}
	return ""
}
