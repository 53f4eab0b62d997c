package ingest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/cistern-db/cistern/ingest/csv"
	"github.com/cistern-db/cistern/ingest/mapping"
	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/table"
)

// maxHeaderNames keeps a file that is one long line from being split into names.
const maxHeaderNames = 1 << 14

// csvSource is what the lanes of a CSV load share.
type csvSource struct {
	*job
	reader  *csv.Reader
	mapping *mapping.Mapping
	fields  int
	// rowBytes is the memory of a row's slots.
	rowBytes int
	// bufferBytes is the size of a new lane's buffer: that of the last chunk's, once one was full.
	bufferBytes int
}

// openCSV reads the lines before the rows, and maps fields to columns.
func (j *job) openCSV(ctx context.Context, body io.Reader) (newLane func() lane, err error) {
	j.opts.Dialect = withDefaults(j.opts.Dialect)
	s := &csvSource{job: j, reader: csv.NewReader(body, &j.opts.Dialect)}
	expected, names := &types.Schema{Columns: j.opts.Expected(j.schema)}, j.opts.Names(j.schema)
	if s.opts.Format == CSV {
		if err = s.skip(ctx, s.opts.SkipLines); err == nil {
			err = s.refuseNames(expected, names)
		}
	} else if names, err = s.header(ctx, expected, names); err == nil && s.opts.Format == CSVWithNamesAndTypes {
		err = s.skip(ctx, 1)
	}
	if err != nil && err != io.EOF { //nolint:errorlint // a failure that wraps io.EOF is not the end
		return nil, err
	}
	if s.mapping, err = j.bind(names); err != nil {
		return nil, err
	}
	s.fields, s.rowBytes = len(names), s.mapping.RowBytes()
	return func() lane { return &csvLane{csvSource: s, decoder: s.mapping.NewDecoder()} }, nil
}

func (s *csvSource) skip(ctx context.Context, lines int) error {
	for range lines {
		if _, _, err := s.leading(ctx); err != nil {
			return err
		}
	}
	return nil
}

// leading returns a line before the rows. With a wrong delimiter that would be
// the whole body, and the load would succeed with no rows.
func (s *csvSource) leading(ctx context.Context) ([]byte, int64, error) {
	text, line, err := s.reader.Record()
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, 0, err
	}
	if hint := otherDelimiter(&s.opts.Dialect, text); hint != "" && s.reader.Drained() {
		return nil, 0, sqlerr.New(sqlerr.BadValue, "line %d is no row, yet the body ends with it; %s", line, hint)
	}
	return text, line, nil
}

// refuseNames fails if the first row is the names of its columns. Other types
// refuse a name by themselves, but text would take it for a value.
func (s *csvSource) refuseNames(schema *types.Schema, names []string) error {
	if len(names) < 2 || s.opts.Dialect.MySQL || slices.ContainsFunc(names, func(name string) bool {
		i := schema.Find(name)
		return i != scratch && schema.Columns[i].Type.Class() != types.Text
	}) {
		return nil
	}
	text, line, err := s.reader.Peek()
	if found := s.named(schema, text); err == nil && len(found) == len(names) && !slices.Contains(found, scratch) {
		return sqlerr.New(sqlerr.BadValue, "line %d, %s, holds the names of the columns; %s", line, excerpt(text), namesHint)
	}
	return err
}

// named returns the column that each field of a line names, or nil if they are no names.
func (s *csvSource) named(schema *types.Schema, line []byte) []int {
	names, ok := s.opts.Dialect.Fields(line, maxHeaderNames)
	if targets, err := byName(schema, names, loosely(schema)); ok && err == nil && len(targets) > 0 && !allScratch(targets) {
		return targets
	}
	return nil
}

// skipTitle applies skip_lines before a header. Doris ignores it there, and its
// users may send it for the header itself, so it counts only if the first line
// names no column. Then the line after those skipped must name one.
func (s *csvSource) skipTitle(ctx context.Context, schema *types.Schema) error {
	if s.opts.SkipLines == 0 {
		return nil
	}
	text, _, err := s.reader.Peek()
	if err != nil || s.named(schema, text) != nil {
		return err
	}
	if err := s.skip(ctx, s.opts.SkipLines); err != nil {
		return err
	}
	text, line, err := s.reader.Peek()
	if err == nil && s.named(schema, text) == nil {
		return sqlerr.New(sqlerr.BadValue, "line %d, %s, which follows skip_lines, names no column; skip_lines counts only the lines above the header",
			line, excerpt(text))
	}
	return err
}

// header reads the line of names. It returns the columns that the names mean,
// or the given ones if the columns header has decided or there is no such line.
func (s *csvSource) header(ctx context.Context, schema *types.Schema, given []string) ([]string, error) {
	if err := s.skipTitle(ctx, schema); err != nil {
		return given, err
	}
	d := &s.opts.Dialect
	text, line, err := s.leading(ctx)
	for err == nil && len(bytes.TrimSpace(bytes.ReplaceAll(text, []byte(d.Separator), nil))) == 0 {
		text, line, err = s.leading(ctx)
	}
	if err != nil || len(s.opts.Fields) > 0 {
		return given, err
	}
	names, ok := d.Fields(text, maxHeaderNames)
	// An export has the generated columns too.
	if all := s.named(s.schema, text); all != nil && !slices.Contains(all, scratch) {
		return namesOf(s.schema, all), nil
	}
	var targets []int
	if !ok {
		err = fmt.Errorf("it has text after a closing quote, or more than %d names", maxHeaderNames)
	} else if targets, err = byHeaderLine(schema, names); err == nil && isRow(schema, names) {
		err = errors.New("it holds values, not names; if the file has no header, send format: csv")
	} else if err == nil && isTitle(schema, names) {
		err = errors.New("it has one name, which is not a column; " + titleHint)
	} else if err != nil {
		err = fmt.Errorf("%w; %s", err, headerHint(d, text, names))
	}
	if err != nil {
		return nil, sqlerr.New(sqlerr.BadValue, "the header in line %d, %s, does not match the table: %v", line, excerpt(text), err)
	}
	return namesOf(schema, targets), nil
}

func namesOf(schema *types.Schema, targets []int) []string {
	names := make([]string, len(targets))
	for i, column := range targets {
		names[i] = schema.Columns[column].Name
	}
	return names
}

// isRow reports whether names, one for each column, can only be a row that would be lost.
func isRow(schema *types.Schema, names []string) bool {
	typed := false
	for i, name := range names {
		t := schema.Columns[i].Type
		if schema.Find(name) >= 0 {
			return false
		}
		if t.Class() != types.Text && name != "" && name != nullMarker {
			if _, err := convert.Parse(t, []byte(name)); err != nil {
				return false
			}
			typed = true
		}
	}
	return typed
}

// isTitle reports whether names are a title as spreadsheets save it: padded with empty fields.
func isTitle(schema *types.Schema, names []string) bool {
	return len(names) > 1 && schema.Find(names[0]) < 0 && slices.Max(names[1:]) == ""
}

// rowsIn bounds the rows in a text: each has a byte for every field, apart from the last row's last.
func (s *csvSource) rowsIn(bytes, lines int) int { return min(lines, bytes/s.fields+1) }

// room returns how many more bytes a chunk may take. A lane holds the text
// twice, since columns copy it, and the slots of the rows.
func (s *csvSource) room(bytes, lines int) int {
	rows := s.rowsIn(bytes, lines)
	free := s.budget.laneBytes - 2*bytes - rows*s.rowBytes
	// At worst each byte is a field, and every two are a row.
	room := min(free/(3+s.rowBytes/s.fields), 2*(table.GroupRows-rows-1))
	if room < min(s.budget.laneBytes/64, table.GroupRows/8) {
		return 0 // not worth the ever smaller reads
	}
	return room
}
