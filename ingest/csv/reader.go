package csv

import (
	"bytes"
	"fmt"
	"io"
	"slices"
)

// MaxRecordBytes is the limit of one record with its delimiter.
const MaxRecordBytes = 32 << 20

const (
	firstRead = 4 << 10
	maxRead   = 256 << 10
	// longRead is the step in a record that outgrows its chunk. Each one costs
	// another scan of the record.
	longRead      = 1 << 20
	byteOrderMark = "\xef\xbb\xbf"
)

// Chunk is whole records.
type Chunk struct {
	Text []byte
	Line int64 // the physical line that Text starts, from 1
	// Lines is how many lines Text has, or one more.
	Lines int
}

// Reader cuts a stream into chunks. Where it cuts depends only on the stream's
// content, never on how its bytes arrive.
type Reader struct {
	dialect   *Dialect
	in        io.Reader
	rest      []byte // read but not yet returned; it starts a record
	line      int64
	bytes     int64
	ended     bool
	maxRecord int
}

// NewReader returns a Reader of a dialect that passes Check.
func NewReader(in io.Reader, d *Dialect) *Reader {
	return &Reader{dialect: d, in: in, line: 1, maxRecord: MaxRecordBytes}
}

// Bytes returns how much of the stream has been read.
func (r *Reader) Bytes() int64 { return r.bytes }

// fill appends the next n bytes of the stream, or all that are left.
func (r *Reader) fill(text []byte, n int) ([]byte, error) {
	first := r.bytes == 0
	if first {
		n = max(n, len(byteOrderMark))
	}
	if cap(text)-len(text) < n {
		text = slices.Grow(text, max(n, len(text)/2))
	}
	// io.ReadFull could not tell the stream's end from a body that was cut short.
	for end := len(text) + n; len(text) < end && !r.ended; {
		got, err := r.in.Read(text[len(text):end])
		text, r.bytes, r.ended = text[:len(text)+got], r.bytes+int64(got), err == io.EOF
		if err != nil && !r.ended {
			return nil, fmt.Errorf("reading the body failed after %d bytes: %w", r.bytes, err)
		}
	}
	if !first {
		return text, nil
	}
	return append(text[:0], bytes.TrimPrefix(text, []byte(byteOrderMark))...), nil
}

// extend reads on until text holds the end of its first record, and returns that record.
func (r *Reader) extend(text []byte) (_ []byte, first record, next int, err error) {
	for {
		s := newScanner(r.dialect, text[:min(len(text), r.maxRecord)])
		s.next(&first, nil, 1)
		switch long := len(text) > r.maxRecord; {
		case first.ending == atDelimiter:
			return text, first, s.at, nil
		case long && first.ending == inQuotes:
			err = fmt.Errorf("line %d: a quote (%c) is not closed within %d MiB, the limit of a line; %s",
				r.line, r.dialect.Enclose, r.maxRecord>>20, strayQuote)
		case long:
			err = fmt.Errorf("line %d is longer than the limit of %d MiB; is line_delimiter %q right?",
				r.line, r.maxRecord>>20, r.dialect.Delimiter)
		case !r.ended:
			text, err = r.fill(text, min(max(len(text), firstRead), longRead, r.maxRecord+1-len(text)))
		case first.ending == inQuotes:
			err = fmt.Errorf("line %d: a quote (%c) is never closed; %s", r.line, r.dialect.Enclose, strayQuote)
		case len(text) == 0:
			err = io.EOF
		default:
			return text, first, s.at, nil
		}
		if err != nil {
			return nil, first, 0, err
		}
	}
}

const strayQuote = "if quotes are plain text in this file, send enclose: none"

// Peek is Record, but leaves the record to be read again.
func (r *Reader) Peek() (text []byte, line int64, err error) {
	text, first, _, err := r.extend(r.rest)
	if err != nil {
		return nil, 0, err
	}
	r.rest = text
	return text[:first.end], r.line, nil
}

// Record returns the next record, which may be blank, and its line. The text
// has no delimiter, and lasts until the next call. At the end the error is io.EOF.
func (r *Reader) Record() (text []byte, line int64, err error) {
	text, first, next, err := r.extend(r.rest)
	if err != nil {
		return nil, 0, err
	}
	line, r.rest = r.line, text[next:]
	r.line += int64(r.dialect.Lines(text[:next]))
	return text[:first.end], line, nil
}

// Next reads a chunk into buffer's memory. room says how many more bytes a
// chunk of some bytes and lines may take; the chunk ends with the last whole
// record once that is not positive. At the end the error is io.EOF.
func (r *Reader) Next(buffer []byte, room func(bytes, lines int) int) (Chunk, error) {
	d := r.dialect
	text := append(buffer[:0], r.rest...)
	// Lines are counted as they arrive, while they are in the CPU's cache.
	lines, counted := d.Lines(text), len(text)
	var err error
	for n := room(len(text), lines); n > 0 && !r.ended; n = room(len(text), lines) {
		if text, err = r.fill(text, min(n, maxRead, max(int(r.bytes), firstRead))); err != nil {
			return Chunk{}, err
		}
		lines, counted = lines+d.Lines(text[counted:]), len(text)
	}
	end := d.whole(text[:min(len(text), r.maxRecord)])
	if end == 0 {
		if text, _, end, err = r.extend(text); err != nil {
			return Chunk{}, err
		}
	} else if r.ended && len(text) <= r.maxRecord {
		// A last line with no delimiter should not become a chunk of its own.
		var last record
		s := newScanner(d, text[end:])
		if s.next(&last, nil, 1); last.ending == atEnd {
			end = len(text)
		}
	}
	if len(d.Delimiter) == 1 && end <= counted {
		lines -= d.Lines(text[end:counted])
	} else {
		lines = d.Lines(text[:end]) // a longer delimiter may span two reads
	}
	chunk := Chunk{Text: text[:end], Line: r.line, Lines: lines + 1}
	r.rest, r.line = append(r.rest[:0], text[end:]...), r.line+int64(lines)
	return chunk, nil
}

// Drained reports whether the stream has ended and all of it has been returned.
func (r *Reader) Drained() bool { return r.ended && len(r.rest) == 0 }
