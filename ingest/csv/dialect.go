// Package csv finds the records and fields of delimited text.
//
// A Reader cuts a stream into chunks of whole records, and any number of
// Splitters find the fields of those chunks at once. Both follow one grammar:
//
//   - A field is enclosed only if its first byte is the enclose character.
//     Anywhere else that character is text.
//   - In an enclosed field a doubled enclose character is one literal, and a
//     single one ends the protection.
//   - The escape character makes a literal of a separator, delimiter, enclose or
//     escape character that follows it. Before anything else it is text.
//   - Where both the delimiter and the separator match, the delimiter does.
package csv

import (
	"bytes"
	"errors"
	"strings"
)

// Dialect is the punctuation of a text.
type Dialect struct {
	Separator string
	Delimiter string // "\n" takes "\r\n" too
	Enclose   byte   // 0: none
	Escape    byte   // 0: none; never equal to Enclose, which can always be doubled
	// TrimQuotes strips a pair of outer double quotes from a field that is not enclosed.
	TrimQuotes bool
	// MySQL gives LOAD DATA's meanings: the escape character protects any byte, and
	// makes a control character of 0, b, n, r, t and Z. With N it is NULL, and if
	// there is an enclose character, so is the bare word NULL.
	MySQL bool
}

// Check reports punctuation that could not be told apart.
func (d *Dialect) Check() error {
	uses := func(c byte) bool { return c != 0 && strings.IndexByte(d.Separator+d.Delimiter, c) >= 0 }
	switch {
	case d.Separator == "" || strings.Contains(d.Separator, d.Delimiter):
		return errors.New("column_separator must not be empty or contain line_delimiter")
	case uses(d.Enclose):
		return errors.New("enclose must not occur in column_separator or line_delimiter")
	case uses(d.Escape):
		return errors.New("escape must not occur in column_separator or line_delimiter")
	}
	return nil
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

// index returns the position of the first c, where 0 stands for no character.
func index(text []byte, c byte) int {
	if c == 0 {
		return -1
	}
	return bytes.IndexByte(text, c)
}

// protected returns how many bytes an escape character before text makes literal.
func (d *Dialect) protected(text []byte) int {
	switch {
	case hasPrefix(text, d.Delimiter):
		return len(d.Delimiter)
	case hasPrefix(text, d.Separator):
		return len(d.Separator)
	case len(text) > 0 && (d.MySQL || text[0] != 0 && (text[0] == d.Enclose || text[0] == d.Escape)):
		return 1
	}
	return 0
}

// closing returns the position after the character that closes the enclosed
// field at open, or -1.
func (d *Dialect) closing(text []byte, open int) int {
	for at := open + 1; ; {
		i := bytes.IndexByte(text[at:], d.Enclose)
		if i < 0 {
			return -1
		}
		quote := at + i
		for at < quote {
			if i = index(text[at:quote], d.Escape); i < 0 {
				break
			}
			at += i + 1 + d.protected(text[at+i+1:])
		}
		switch {
		case at > quote: // it was escaped
		case quote+1 < len(text) && text[quote+1] == d.Enclose:
			at = quote + 2
		default:
			return quote + 1
		}
	}
}

// unescape rewrites the inside of a field in place, and returns its new length.
func (d *Dialect) unescape(field []byte, enclosed bool) int {
	if index(field, d.Escape) < 0 && (!enclosed || index(field, d.Enclose) < 0) {
		return len(field)
	}
	n := 0
	for i := 0; i < len(field); {
		literal := 0
		if c := field[i]; enclosed && c == d.Enclose {
			literal = 1
		} else if c != 0 && c == d.Escape {
			if literal = d.protected(field[i+1:]); literal == 1 && d.MySQL {
				if k := strings.IndexByte("0bnrtZ", field[i+1]); k >= 0 {
					field[i+1] = "\x00\b\n\r\t\x1a"[k]
				}
			}
		}
		if literal == 0 {
			field[n] = field[i]
			n, i = n+1, i+1
			continue
		}
		n += copy(field[n:], field[i+1:i+1+literal])
		i += 1 + literal
	}
	// No delimiter may stay behind in the gap, for lines are counted afterwards.
	for i := n; i < len(field); i++ {
		field[i] = max(d.Enclose, d.Escape)
	}
	return n
}

// Lines returns the number of delimiters in text, enclosed ones too.
func (d *Dialect) Lines(text []byte) int { return bytes.Count(text, []byte(d.Delimiter)) }
