package ingest

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cistern-db/cistern/ingest/csv"
	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// Format is the kind of a body.
type Format uint8

// The formats.
const (
	CSV Format = iota
	CSVWithNames
	CSVWithNamesAndTypes
)

var formatNames = []string{"csv", "csv_with_names", "csv_with_names_and_types"}

// Options describe a body. The zero value is what a request with no headers means.
type Options struct {
	Format      Format
	Dialect     csv.Dialect // empty: tabs and newlines
	SkipLines   int
	EmptyIsNull bool
	// Columns names the fields in order; nil means the table's columns.
	Columns        []string
	MaxFilterRatio float64
	// Lenient is strict_mode false: a value that does not fit becomes NULL or is cut.
	Lenient  bool
	TimeZone string // empty: UTC
}

// unbuilt lists the headers that would change the result of a load and are not
// built, each with the values that change nothing.
var unbuilt = [][]string{
	{"compress_type", "plain"},
	{"Content-Encoding", "identity"},
	{"delete"},
	{"function_column.sequence_col"},
	{"fuzzy_parse", "false"},
	{"hidden_columns"},
	{"json_root"},
	{"jsonpaths"},
	{"merge_type", "append"},
	{"negative", "false"},
	{"num_as_string", "false"},
	{"partial_columns", "false"},
	{"partial_update_new_key_behavior", "append"},
	{"partition"},
	{"partitions"},
	{"read_json_by_line", "false"},
	{"sql"},
	{"strip_outer_array", "false"},
	{"temporary_partitions"},
	{"two_phase_commit", "false"},
	{"unique_key_update_mode", "upsert"},
	{"where"},
}

// ParseOptions reads the Stream Load headers that describe the body. A header
// with no value counts as absent.
func ParseOptions(header http.Header) (Options, error) {
	h := headers{header: header}
	o := Options{
		Format:         Format(h.choice("format", formatNames...)),
		Dialect:        h.dialect(),
		SkipLines:      h.count("skip_lines"),
		EmptyIsNull:    h.flag("empty_field_as_null", false),
		Columns:        h.columns(),
		MaxFilterRatio: h.ratio("max_filter_ratio"),
		Lenient:        !h.flag("strict_mode", true),
		TimeZone:       cmp.Or(h.get("timezone"), h.get("time_zone")),
	}
	// Every commit is merged with those that wait, and durable before the reply.
	h.choice("group_commit", "off_mode", "sync_mode", "async_mode")
	for _, u := range unbuilt {
		if value := h.get(u[0]); value != "" && !slices.Contains(u[1:], strings.ToLower(value)) {
			h.fail(sqlerr.Unsupported(fmt.Sprintf("header %s: %s", u[0], excerpt(value))))
		}
	}
	if strings.HasPrefix(strings.ToLower(header.Get("Content-Type")), "multipart/") {
		h.invalid("Content-Type", "send the file itself as the body, as curl -T does")
	}
	_, err := o.zone()
	return o, cmp.Or(h.err, err)
}

func (o *Options) zone() (*time.Location, error) {
	zone, err := convert.Zone(o.TimeZone)
	if err != nil {
		return nil, sqlerr.New(sqlerr.WrongArguments, "header timezone: %v", err)
	}
	return zone, nil
}

// headers reads values, and keeps the first error.
type headers struct {
	header http.Header
	err    error
}

func (h *headers) fail(err error) { h.err = cmp.Or(h.err, err) }

func (h *headers) invalid(name, fix string) {
	h.fail(sqlerr.New(sqlerr.WrongArguments, "header %s: %s is not valid; %s", name, excerpt(h.header.Get(name)), fix))
}

func (h *headers) get(name string) string {
	value := h.header.Get(name)
	if slices.ContainsFunc(h.header.Values(name), func(other string) bool { return other != value }) {
		h.fail(sqlerr.New(sqlerr.WrongArguments, "header %s is sent twice, with different values", name))
	}
	return value
}

// choice returns the position of the value in allowed, whose first is the default.
func (h *headers) choice(name string, allowed ...string) int {
	value := cmp.Or(h.get(name), allowed[0])
	i := slices.Index(allowed, strings.ToLower(value))
	if i < 0 {
		h.fail(sqlerr.New(sqlerr.NotSupported, "header %s: %s is not supported; use one of %s",
			name, excerpt(value), strings.Join(allowed, ", ")))
	}
	return max(i, 0)
}

func (h *headers) flag(name string, absent bool) bool {
	value, err := strconv.ParseBool(strings.ToLower(cmp.Or(h.get(name), strconv.FormatBool(absent))))
	if err != nil {
		h.invalid(name, "write true or false")
	}
	return value
}

func (h *headers) count(name string) int {
	n, err := strconv.Atoi(cmp.Or(h.get(name), "0"))
	if err != nil || n < 0 {
		h.invalid(name, "write a whole number from 0")
	}
	return n
}

func (h *headers) ratio(name string) float64 {
	f, err := strconv.ParseFloat(cmp.Or(h.get(name), "0"), 64)
	if inRange := f >= 0 && f <= 1; err != nil || !inRange {
		h.invalid(name, "write a number from 0 to 1")
	}
	return f
}

const maxPunctuationBytes = 64

var unescaper = strings.NewReplacer(`\t`, "\t", `\n`, "\n", `\r`, "\r", `\\`, `\`, `\'`, `'`, `\"`, `"`)

// punctuation reads bytes that are spelled in hex or with backslashes.
func (h *headers) punctuation(name string) string {
	value := h.get(name)
	if lower := strings.ToLower(value); strings.HasPrefix(lower, `\x`) {
		decoded, err := hex.DecodeString(strings.ReplaceAll(lower, `\x`, ""))
		if value = string(decoded); err != nil || value == "" {
			h.invalid(name, `write two hex digits for each byte, like \x01`)
		}
	} else {
		value = unescaper.Replace(value)
	}
	if len(value) > maxPunctuationBytes {
		h.invalid(name, fmt.Sprintf("the limit is %d bytes", maxPunctuationBytes))
	}
	return value
}

// character reads one byte, or 0 for none.
func (h *headers) character(name string, absent byte) byte {
	switch value := h.punctuation(name); {
	case value == "":
		return absent
	case len(value) == 1:
		return value[0]
	case !strings.EqualFold(value, "none"):
		h.invalid(name, "write one byte, or none")
	}
	return 0
}

func withDefaults(d csv.Dialect) csv.Dialect {
	d.Separator, d.Delimiter = cmp.Or(d.Separator, "\t"), cmp.Or(d.Delimiter, "\n")
	return d
}

func (h *headers) dialect() csv.Dialect {
	d := withDefaults(csv.Dialect{
		Separator:  h.punctuation("column_separator"),
		Delimiter:  h.punctuation("line_delimiter"),
		Escape:     h.character("escape", 0),
		TrimQuotes: h.flag("trim_double_quotes", false),
	})
	if d.Separator == "," || d.Separator == ";" {
		d.Enclose = '"'
	}
	if d.Enclose = h.character("enclose", d.Enclose); d.Escape == d.Enclose {
		d.Escape = 0
	}
	if err := d.Check(); err != nil {
		h.fail(sqlerr.New(sqlerr.WrongArguments, "header %v", err))
	}
	return d
}

// columns reads a list of names, each bare or in backticks.
func (h *headers) columns() []string {
	list := h.get("columns")
	if list == "" {
		return nil
	}
	var names []string
	quoted, start := false, 0
	for i, c := range list + "," {
		switch {
		case c == '`':
			quoted = !quoted
		case c == '=' && !quoted:
			h.fail(sqlerr.Unsupported("header columns: the expression in " + excerpt(strings.TrimSpace(list[start:]))))
			return nil
		case c == ',' && !quoted:
			names, start = append(names, h.columnName(strings.TrimSpace(list[start:i]))), i+1
		}
	}
	if quoted {
		h.invalid("columns", "a backtick is not closed")
	}
	return names
}

func (h *headers) columnName(name string) string {
	if len(name) > 2 && name[0] == '`' && name[len(name)-1] == '`' {
		name = strings.ReplaceAll(name[1:len(name)-1], "``", "`")
	} else if name == "" || strings.ContainsAny(name, "`'\"();") {
		// As a scratch name, this would silently drop a field.
		h.invalid("columns", "write names between commas, each bare or in backticks")
	}
	if strings.HasPrefix(strings.ToUpper(name), "__DORIS_") {
		h.fail(sqlerr.Unsupported("header columns: the hidden column " + excerpt(name)))
	}
	return name
}

// Partial reports whether the load's rows may leave columns as they are.
func (o *Options) Partial() bool { return false }

// KeysMustExist reports whether a partial update fails if it meets a new key.
func (o *Options) KeysMustExist() bool { return false }
