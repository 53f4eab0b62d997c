// Package json finds the rows of a JSON body, and their fields.
//
// A Reader cuts a stream into chunks that have one row on each line, however the
// stream is laid out. Any number of Splitters check those and find their fields at once.
package json

import (
	"bytes"
	"fmt"
	"io"
	"slices"
)

// MaxValueBytes is the limit of a row, and of a document that a root is looked up in.
const MaxValueBytes = 128 << 20

const (
	firstRead     = 2 << 10
	maxRead       = 256 << 10
	byteOrderMark = "\xef\xbb\xbf"
	// noRoot starts the line of a document that lacks the root.
	noRoot = 0
)

// Layout is what a load says about where the rows are.
type Layout struct {
	// ByLine promises a value on each line. Otherwise the first value shows whether that is so.
	ByLine    bool
	Delimiter string // between values, if it is not blank
	// Strip makes rows of the elements of an array.
	Strip bool
	Root  Path
}

// Chunk is rows, each of which ends with a newline.
type Chunk struct {
	Text []byte
	Rows int // at most
	// Line is the line of the body that Text starts. Unless Text has the same lines, Lines has that of each row.
	Line  int64
	Lines []int64
}

// Reader cuts a stream into chunks, in the same places however its bytes arrive.
type Reader struct {
	Layout
	in    io.Reader
	bytes int64
	ended bool
	// buffer has the bytes that were read, and those from at on have not been returned.
	buffer []byte
	at     int
	line   int64

	started, plainLines bool
	// inArray and wantsComma say where at is. Within a root, end is where its document ends.
	inArray, wantsComma bool
	end                 int
}

// NewReader returns a Reader of UTF-8.
func NewReader(in io.Reader, l Layout) *Reader { return &Reader{Layout: l, in: in, line: 1} }

// Drained reports whether the stream has ended and all of it has been returned.
func (r *Reader) Drained() bool { return r.ended && r.at == len(r.buffer) && !r.inArray }

// fill appends the next n bytes of the stream, or all that are left.
func (r *Reader) fill(text []byte, n int) ([]byte, error) {
	if cap(text)-len(text) < n+padding {
		text = slices.Grow(text, max(n+padding, len(text)/2))
	}
	for end := len(text) + n; len(text) < end && !r.ended; {
		got, err := r.in.Read(text[len(text):end])
		text, r.bytes, r.ended = text[:len(text)+got], r.bytes+int64(got), err == io.EOF
		if err != nil && !r.ended {
			return nil, fmt.Errorf("reading the body failed after %d bytes: %w", r.bytes, err)
		}
	}
	return text, nil
}

func (r *Reader) step() int { return int(min(maxRead, max(r.bytes, firstRead))) }

func (r *Reader) rest() []byte { return r.buffer[r.at:] }

// more reads on, at least doubling what waits so that scanning it again stays linear.
func (r *Reader) more() (err error) {
	waiting := len(r.rest())
	if waiting > MaxValueBytes {
		return fmt.Errorf("line %d: a JSON value is longer than the limit of %d MiB; send one row on each line, or an array of rows with strip_outer_array",
			r.line, MaxValueBytes>>20)
	}
	r.buffer, r.at = r.buffer[:copy(r.buffer, r.rest())], 0
	r.buffer, err = r.fill(r.buffer, min(max(waiting, r.step()), MaxValueBytes+1-waiting))
	return err
}

// measure reads until find knows the length of what comes next. If the stream ends first, that is -1.
func (r *Reader) measure(find func([]byte) int) (int, error) {
	for {
		if n := find(r.rest()); n >= 0 || r.ended {
			return n, nil
		}
		if err := r.more(); err != nil {
			return 0, err
		}
	}
}

func (r *Reader) advance(n int) {
	r.line += int64(bytes.Count(r.rest()[:n], []byte{'\n'}))
	r.at += n
}

// skipBlanks returns the next other byte, or io.EOF.
func (r *Reader) skipBlanks() (byte, error) {
	for {
		if !r.ended && r.end == 0 && len(r.rest()) <= len(r.Delimiter) {
			if err := r.more(); err != nil {
				return 0, err
			}
		}
		switch rest := r.rest(); {
		case len(rest) == 0:
			return 0, io.EOF
		case r.Delimiter != "" && !r.inArray && hasPrefix(rest, r.Delimiter):
			r.advance(len(r.Delimiter))
		case rest[0] == '\n':
			r.at, r.line = r.at+1, r.line+1
		case isBlank(rest[0]):
			r.at++
		default:
			return rest[0], nil
		}
	}
}

func lineLength(text []byte) int { return bytes.IndexByte(text, '\n') }

// start finds out how the stream is laid out.
func (r *Reader) start() error {
	r.started = true
	if err := r.more(); err != nil {
		return err
	}
	if hasPrefix(r.rest(), byteOrderMark) {
		r.at += len(byteOrderMark)
	}
	first, err := r.skipBlanks()
	if err != nil {
		return err
	}
	if r.Delimiter != "" || first == '[' && r.Strip && r.Root == nil {
		r.ByLine = false
		return nil
	}
	if !r.ByLine {
		// A first line that is only broken does not make the rest one value.
		n, err := r.measure(func(text []byte) int {
			if n := valueLength(text); n >= 0 || startsLikeLines(text) {
				return max(n, 0)
			}
			return -1
		})
		if err != nil {
			return err
		}
		value := r.rest()[:max(n, 0)]
		r.ByLine = n >= 0 && lineLength(value) < 0 && !followed(r.rest()[n:]) || startsLikeLines(r.rest())
	}
	r.plainLines = r.ByLine && r.Root == nil
	return nil
}

// followed reports whether the rest of a line starts another object.
func followed(text []byte) bool { return hasPrefix(bytes.TrimLeft(text, " \t\r"), "{") }

// startsLikeLines reports whether the second line starts an object where no one value could go on with one.
func startsLikeLines(text []byte) bool {
	first, rest, _ := bytes.Cut(text, []byte{'\n'})
	first = bytes.TrimSpace(first)
	return hasPrefix(rest, "{") && len(first) > 0 && bytes.IndexByte([]byte("[,:"), first[len(first)-1]) < 0
}

// Next reads a chunk into c's memory. It has at most maxRows rows, and ends once
// it is full, given its bytes and rows. At the end the error is io.EOF.
func (r *Reader) Next(c *Chunk, maxRows int, full func(bytes, rows int) bool) (err error) {
	if !r.started {
		if err := r.start(); err != nil {
			return err
		}
	}
	c.Line, c.Rows, c.Lines = r.line, 0, c.Lines[:0]
	if r.plainLines {
		return r.lines(c, maxRows, full)
	}
	for c.Text = c.Text[:0]; c.Rows < maxRows && (c.Rows == 0 || !full(len(c.Text), c.Rows)); c.Rows++ {
		if err := r.row(c); err == io.EOF && c.Rows > 0 { //nolint:errorlint // a failure that wraps io.EOF is not the end
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// lines reads straight into the chunk.
func (r *Reader) lines(c *Chunk, maxRows int, full func(bytes, rows int) bool) (err error) {
	text := r.rest()
	if c.Text == nil && r.ended {
		r.buffer = nil // a small body is not copied
	} else {
		text = append(c.Text[:0], text...)
	}
	rows := bytes.Count(text, []byte{'\n'})
	for !r.ended && (rows == 0 || rows < maxRows && !full(len(text), rows)) {
		counted := len(text)
		if rows == 0 && counted > MaxValueBytes {
			return fmt.Errorf("line %d is longer than the limit of %d MiB", r.line, MaxValueBytes>>20)
		}
		if text, err = r.fill(text, r.step()); err != nil {
			return err
		}
		rows += bytes.Count(text[counted:], []byte{'\n'})
	}
	if len(text) == 0 {
		return io.EOF
	}
	if r.ended && text[len(text)-1] != '\n' {
		text, rows = append(text, '\n'), rows+1
	}
	end := bytes.LastIndexByte(text, '\n') + 1
	if rows > maxRows {
		for end, rows = 0, 0; rows < maxRows; rows++ {
			end += lineLength(text[end:]) + 1
		}
	}
	r.buffer, r.at, r.line = append(r.buffer[:0], text[end:]...), 0, r.line+int64(rows)
	c.Text, c.Rows = text[:end], rows
	return nil
}
