package ingest

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/cistern-db/cistern/ingest/csv"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// headers reads values, and keeps the first error.
type headers struct {
	header map[string][]string // by name in lower case, so that no look-up allocates
	err    error
}

func newHeaders(header http.Header) headers {
	h := headers{header: make(map[string][]string, len(header))}
	for name, values := range header {
		h.header[strings.ToLower(name)] = values
	}
	return h
}

func (h *headers) fail(err error) { h.err = cmp.Or(h.err, err) }

func (h *headers) invalid(name, fix string) {
	h.fail(sqlerr.New(sqlerr.WrongArguments, "header %s: %s is not valid; %s", name, excerpt(h.get(name)), fix))
}

func (h *headers) get(name string) string {
	values := h.header[strings.ToLower(name)]
	if len(values) == 0 {
		return ""
	}
	value := values[0]
	if slices.ContainsFunc(values, func(other string) bool { return other != value }) {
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
