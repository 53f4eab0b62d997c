package json

import (
	"bytes"
	"fmt"
	"io"
)

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

// valueLength returns the length of the value that text starts with, or -1 if that
// may go on. It goes by quotes and brackets alone, and is at least 1 otherwise.
func valueLength(text []byte) int {
	if len(text) > 0 && text[0] != '{' && text[0] != '[' && text[0] != '"' {
		if n := bytes.IndexAny(text[1:], ",]}{[ \t\r\n"); n >= 0 {
			return n + 1
		}
		return -1
	}
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		default:
			continue
		}
		if depth == 0 && i < len(text) {
			return i + 1
		}
	}
	return -1
}

// row adds the next row to a chunk, from any layout.
func (r *Reader) row(c *Chunk) error {
	for {
		next, err := r.skipBlanks()
		switch {
		case err == io.EOF && r.inArray: //nolint:errorlint // a failure that wraps io.EOF is not the end
			return fmt.Errorf("line %d: the JSON array is never closed", r.line)
		case err != nil:
			return err
		case r.inArray && next == ']':
			r.inArray = false
			r.advance(max(1, r.end-r.at))
			r.end = 0
		case r.inArray && r.wantsComma:
			if next != ',' {
				return fmt.Errorf("line %d: not valid JSON: expected a comma or ] after a row, found %q", r.line, next)
			}
			r.at, r.wantsComma = r.at+1, false
		case !r.inArray && r.Root != nil:
			if added, err := r.document(c); added || err != nil {
				return err
			}
		case !r.inArray && next == '[' && r.Strip:
			r.at, r.inArray, r.wantsComma = r.at+1, true, false
		default:
			n, err := r.value()
			if err == nil {
				r.wantsComma = true
				r.add(c, n)
			}
			return err
		}
	}
}

// value returns the length of the next value.
func (r *Reader) value() (int, error) {
	find := valueLength
	if r.ByLine && !r.inArray {
		find = lineLength
	}
	n, err := r.measure(find)
	if n >= 0 || err != nil {
		return n, err
	}
	if first := r.rest()[0]; !r.ByLine && (first == '{' || first == '[' || first == '"') {
		return 0, fmt.Errorf("line %d: not valid JSON: a quote or a bracket is never closed", r.line)
	}
	return len(r.rest()), nil
}

// add moves n bytes to a chunk as one line. A carriage return is as blank as a newline, and as wrong in a string.
func (r *Reader) add(c *Chunk, n int) {
	start := len(c.Text)
	c.Text, c.Lines = append(append(c.Text, r.rest()[:n]...), '\n'), append(c.Lines, r.line)
	for row := c.Text[start : start+n]; ; r.line++ {
		i := lineLength(row)
		if i < 0 {
			break
		}
		row[i], row = '\r', row[i+1:]
	}
	r.at += n
}

// document enters the root of the next document, which it reads whole.
func (r *Reader) document(c *Chunk) (added bool, _ error) {
	n, err := r.value()
	if err != nil {
		return false, err
	}
	end := r.at + n
	root, valid := r.Root.find(r.rest()[:n])
	switch {
	case !valid: // its Splitter says why
		r.add(c, n)
		return true, nil
	case root.End == 0:
		c.Text = append(c.Text, noRoot)
		r.add(c, n)
		return true, nil
	}
	r.advance(int(root.Start))
	if r.Strip && r.rest()[0] == '[' {
		// All of it is in the buffer, so nothing moves until it ends.
		r.at, r.end, r.inArray, r.wantsComma = r.at+1, end, true, false
		return false, nil
	}
	r.add(c, int(root.End-root.Start))
	r.advance(end - r.at)
	return true, nil
}
