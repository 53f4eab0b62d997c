package ingest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/cistern-db/cistern/ingest/compress"
	"github.com/cistern-db/cistern/ingest/csv"
	"github.com/cistern-db/cistern/ingest/json"
	"github.com/cistern-db/cistern/ingest/mapping"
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
	JSON
	Parquet
	Arrow
)

var formatNames = []string{"csv", "csv_with_names", "csv_with_names_and_types", "json", "parquet", "arrow"}

// Options describe a body. The zero value is what a request with no headers means.
type Options struct {
	Format      Format
	Compression compress.Codec
	// For CSV:
	Dialect     csv.Dialect // empty: tabs and newlines
	SkipLines   int
	EmptyIsNull bool
	// For JSON:
	Layout json.Layout
	Paths  []json.Path // by field; without them, fields are found by name

	mapping.Spec
	RefuseNewKeys  bool
	MaxFilterRatio float64
	TimeZone       string // empty: UTC
}

// Partial reports whether the load's rows may leave columns as they are.
func (o *Options) Partial() bool { return o.Update != mapping.Whole }

// KeysMustExist reports whether a partial update fails if it meets a new key.
func (o *Options) KeysMustExist() bool { return o.Partial() && o.RefuseNewKeys }

// unbuilt lists the headers that would change the result of a load and are not
// built, each with the values that change nothing.
var unbuilt = [][]string{{"negative", "false"}, {"sql"}, {"temporary_partitions"}}

// ParseOptions reads the Stream Load headers that describe the body. A header
// with no value counts as absent.
func ParseOptions(header http.Header) (Options, error) {
	h := newHeaders(header)
	o := Options{
		Format:         Format(h.choice("format", formatNames...)),
		Compression:    h.compression(),
		Dialect:        h.dialect(),
		SkipLines:      h.count("skip_lines"),
		EmptyIsNull:    h.flag("empty_field_as_null", false),
		Spec:           h.spec(),
		RefuseNewKeys:  h.choice("partial_update_new_key_behavior", "append", "error") == 1,
		MaxFilterRatio: h.ratio("max_filter_ratio"),
		TimeZone:       cmp.Or(h.get("timezone"), h.get("time_zone")),
	}
	if o.Format == JSON {
		h.json(&o)
	}
	switch named := len(o.Fields) > 0 || len(o.Paths) > 0; {
	case o.Format != JSON && (h.get("jsonpaths") != "" || h.get("json_root") != ""):
		h.fail(sqlerr.New(sqlerr.WrongArguments, "the headers jsonpaths and json_root are for JSON; send format: json"))
	case o.Format >= JSON && o.SkipLines > 0:
		h.invalid("skip_lines", "only CSV has lines to skip")
	case o.Update == mapping.Flexible && (o.Format != JSON || named || len(o.Derived) > 0):
		h.invalid("unique_key_update_mode", "it takes JSON whose keys are columns, with no columns or jsonpaths header")
	case o.Update == mapping.Fixed && o.Format == JSON && !named:
		h.fail(sqlerr.New(sqlerr.WrongArguments, "a partial update from JSON needs the header columns, or unique_key_update_mode: UPDATE_FLEXIBLE_COLUMNS"))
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

// compression reads two headers that, if both are sent, name one compression.
func (h *headers) compression() compress.Codec {
	codec := func(name string) compress.Codec {
		c, ok := compress.Named(h.get(name))
		if !ok {
			h.fail(sqlerr.New(sqlerr.NotSupported, "header %s: %s is not supported; use one of gz, zstd, bz2, deflate, lz4, lz4_block, snappy, snappy_block",
				name, excerpt(h.get(name))))
		}
		return c
	}
	stated, encoding := codec("compress_type"), codec("Content-Encoding")
	if stated != compress.None && encoding != compress.None && !strings.HasPrefix(stated.String(), encoding.String()) {
		h.invalid("Content-Encoding", "compress_type names another compression, and a body has only one")
	}
	return cmp.Or(stated, encoding)
}

func (h *headers) json(o *Options) {
	// Numbers are always exact, and keys may always come in any order.
	h.flag("num_as_string", false)
	h.flag("fuzzy_parse", false)
	var err error
	if text := h.get("jsonpaths"); text != "" {
		if o.Paths, err = json.ParsePaths(text); err != nil {
			h.invalid("jsonpaths", err.Error())
		}
	}
	if text := h.get("json_root"); text != "" {
		if o.Layout.Root, err = json.ParsePath(text); err != nil {
			h.invalid("json_root", err.Error())
		}
	}
	if len(o.Paths) == 0 {
		o.NameDeleteSign()
	}
	o.Layout.ByLine = h.flag("read_json_by_line", false)
	// An array can be a row only to a path that starts with an index or takes all of it.
	o.Layout.Strip = h.flag("strip_outer_array", false) || !slices.ContainsFunc(o.Paths, func(p json.Path) bool { return len(p) == 0 || p[0].Index >= 0 })
	if d := o.Dialect.Delimiter; d != "\n" && d != "\r\n" {
		o.Layout.Delimiter = d
	}
}

func (o *Options) zone() (*time.Location, error) {
	zone, err := convert.Zone(o.TimeZone)
	if err != nil {
		return nil, sqlerr.New(sqlerr.WrongArguments, "header timezone: %v", err)
	}
	return zone, nil
}
