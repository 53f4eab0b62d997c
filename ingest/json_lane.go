package ingest

import (
	"bytes"
	"fmt"
	"io"

	"github.com/cistern-db/cistern/ingest/json"
	"github.com/cistern-db/cistern/ingest/mapping"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/table"
)

// jsonSource is what the lanes of a JSON load share.
type jsonSource struct {
	*job
	reader   *json.Reader
	rowBytes int
	// bufferBytes is the size of a new lane's buffer: that of the last chunk's, once one was full.
	bufferBytes int
}

func (j *job) openJSON(body io.Reader) (newLane func() lane, _ error) {
	names := j.opts.Names(j.schema)
	if len(j.opts.Paths) > len(names) {
		return nil, sqlerr.New(sqlerr.WrongArguments, "header jsonpaths has %s for %s; name each in the columns header",
			plural(len(j.opts.Paths), "path"), plural(len(names), "field"))
	}
	paths := append(make([]json.Path, 0, len(names)), j.opts.Paths...)
	if given := len(paths); given > 0 && len(j.opts.Fields) == 0 { // columns with no path take their defaults
		hidden := max(given, len(names)-len(j.opts.Hidden))
		names = append(names[:given], names[hidden:]...)
	}
	for _, name := range names[len(paths):] {
		paths = append(paths, json.Member(name))
	}
	m, err := j.bind(names)
	if err != nil {
		return nil, err
	}
	s := &jsonSource{job: j, reader: json.NewReader(body, j.opts.Layout), rowBytes: m.RowBytes()}
	return func() lane {
		return &jsonLane{jsonSource: s, splitter: json.NewSplitter(paths), decoder: m.NewDecoder()}
	}, nil
}

// jsonLane decodes chunks of JSON.
type jsonLane struct {
	*jsonSource
	chunk    json.Chunk
	splitter *json.Splitter
	decoder  *mapping.Decoder
	// row is how many lines of the chunk come before located.
	row, located int
}

func (l *jsonLane) drained() bool { return l.reader.Drained() }

func (l *jsonLane) read() (oversized bool, err error) {
	if l.chunk.Text == nil && l.bufferBytes > 0 {
		l.chunk.Text = make([]byte, 0, l.bufferBytes)
	}
	// Columns copy the text, though not its keys.
	size := l.budget.laneBytes
	err = l.reader.Next(&l.chunk, max(1, min(table.GroupRows, size/2/l.rowBytes)), func(bytes, rows int) bool { return 2*bytes+rows*l.rowBytes >= size })
	if oversized = len(l.chunk.Text) > size*3/4; !oversized {
		l.bufferBytes = len(l.chunk.Text) + len(l.chunk.Text)/8
	}
	return oversized, err
}

func (l *jsonLane) decode() (*table.Rows, mapping.Tally, error) {
	s := l.splitter
	l.decoder.Reset(l.chunk.Rows)
	for s.Reset(l.chunk.Text); s.Next(); {
		l.decoder.Append(s.Text, s, s.Offsets)
		for _, f := range s.Flaws {
			l.decoder.Reject(f.Offset, 1, func() string { return excerpt(f.Text) + ": " + l.describe(f) })
		}
	}
	l.chunk.Text, l.row, l.located = s.Text, 0, 0 // it may have grown
	return l.decoder.Finish(l)
}

func (l *jsonLane) describe(f json.Flaw) string {
	switch first := bytes.TrimSpace(f.Text)[0]; {
	case f.Kind == json.NoRoot:
		return "it has nothing at json_root"
	case likeUTF16(f.Text):
		return utf16Hint
	case f.Kind == json.Syntax && first != '{' && first != '[':
		return f.Problem() + "; a row is an object, and CSV needs format: csv"
	case f.Kind == json.Syntax && l.opts.Layout.ByLine && len(bytes.TrimSpace(f.Text)) == 1:
		return f.Problem() + "; if a row has several lines, leave out read_json_by_line"
	case f.Kind == json.Syntax:
		return f.Problem()
	case len(l.opts.Paths) > 0:
		return "no path of jsonpaths matches it"
	case first != '{':
		return "it is not an object"
	}
	return "none of its keys is a column; if the rows are nested, send json_root or jsonpaths"
}

func (l *jsonLane) Text() []byte { return l.splitter.Text }

func (l *jsonLane) Locate(offset int) (place string, text []byte) {
	l.row, l.located = l.row+bytes.Count(l.chunk.Text[l.located:offset], []byte{'\n'}), offset
	line := l.chunk.Line + int64(l.row)
	if len(l.chunk.Lines) > 0 {
		line = l.chunk.Lines[l.row]
	}
	text, _, _ = bytes.Cut(l.chunk.Text[offset:], []byte{'\n'})
	return fmt.Sprint("line ", line), bytes.Trim(text, "\x00\r")
}

func (*jsonLane) Hint(*types.Column, []byte) string { return "" }
