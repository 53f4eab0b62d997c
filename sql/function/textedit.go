package function

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/cistern-db/cistern/sql/types"
)

var textEditFunctions = map[string]function{
	"substring_index": fixed(stringType, substringIndex, text, text, integer),
	"split_part":      fixed(stringType, splitPart, text, text, integer),
	"lpad":            fixed(stringType, pad(true), text, integer, text),
	"rpad":            fixed(stringType, pad(false), text, integer, text),
	"reverse":         fixed(stringType, reverse, text),
	"insert":          fixed(stringType, insert, text, integer, integer, text),
	"strcmp":          fixed(intType, strcmp, octets, octets),
	"find_in_set":     fixed(intType, findInSet, text, text),
}

// separatorAt returns where the nth separator starts, counted from the right if
// n is negative, or -1. n is not 0, and the separator is not empty.
func separatorAt(s, separator []byte, n int64) int {
	if n < 0 {
		at := len(s)
		for ; n < 0 && at >= 0; n++ {
			at = bytes.LastIndex(s[:at], separator)
		}
		return at
	}
	at := -len(separator)
	for ; n > 0; n-- {
		next := bytes.Index(s[at+len(separator):], separator)
		if next < 0 {
			return -1
		}
		at += len(separator) + next
	}
	return at
}

// outerParts returns the first n parts of s, or the last -n.
func outerParts(s, separator []byte, n int64) []byte {
	switch at := separatorAt(s, separator, n); {
	case at < 0:
		return s
	case n < 0:
		return s[at+len(separator):]
	default:
		return s[:at]
	}
}

func substringIndex(c *Call) error {
	return c.Texts(func(dst []byte, row int) []byte {
		if separator, n := c.Args[1].Text(row), c.Args[2].Int(row); n != 0 && len(separator) > 0 {
			return append(dst, outerParts(c.Args[0].Text(row), separator, n)...)
		}
		return dst
	})
}

// splitPart is NULL for a part that is not there.
func splitPart(c *Call) error {
	return c.Texts(func(dst []byte, row int) []byte {
		s, separator, n := c.Args[0].Text(row), c.Args[1].Text(row), c.Args[2].Int(row)
		if len(separator) == 0 {
			return dst
		}
		step := n>>63 | 1
		if n == step {
			return append(dst, outerParts(s, separator, step)...)
		}
		at := -1
		if n != 0 {
			at = separatorAt(s, separator, n-step)
		}
		switch {
		case at < 0:
			c.Rows.Clear(row)
			return dst
		case n < 0:
			return append(dst, outerParts(s[:at], separator, step)...)
		default:
			return append(dst, outerParts(s[at+len(separator):], separator, step)...)
		}
	})
}

func pad(left bool) Kernel {
	return func(c *Call) error {
		return c.Texts(func(dst []byte, row int) []byte {
			s, n, filler := c.Args[0].Text(row), c.Args[1].Int(row), c.Args[2].Text(row)
			missing := min(n, types.MaxTextBytes+1) - int64(characters(s))
			switch {
			case n < 0:
				c.Rows.Clear(row)
				return dst
			case missing <= 0 || len(filler) == 0:
				return append(dst, s[:head(s, n)]...)
			case !c.fits(n):
				return dst
			case !left:
				dst, s = append(dst, s...), nil
			}
			for size := int64(characters(filler)); missing > 0; missing -= size {
				dst = append(dst, filler[:head(filler, missing)]...)
			}
			return append(dst, s...)
		})
	}
}

func reverse(c *Call) error {
	return c.Texts(func(dst []byte, row int) []byte {
		for s := c.Args[0].Text(row); len(s) > 0; {
			_, size := utf8.DecodeLastRune(s)
			dst, s = append(dst, s[len(s)-size:]...), s[:len(s)-size]
		}
		return dst
	})
}

func insert(c *Call) error {
	return c.Texts(func(dst []byte, row int) []byte {
		s, from, n := c.Args[0].Text(row), c.Args[1].Int(row), c.Args[2].Int(row)
		if from < 1 || from > int64(characters(s)) {
			return append(dst, s...)
		}
		at := head(s, from-1)
		if dst = append(append(dst, s[:at]...), c.Args[3].Text(row)...); n < 0 {
			return dst
		}
		return append(dst, s[at+head(s[at:], n):]...)
	})
}

func strcmp(c *Call) error {
	return c.Ints(func(row int) int64 { return int64(bytes.Compare(c.Args[0].Text(row), c.Args[1].Text(row))) })
}

func findInSet(c *Call) error {
	return c.Ints(func(row int) int64 {
		item, list := c.Args[0].Text(row), c.Args[1].Text(row)
		if len(list) == 0 {
			return 0
		}
		return int64(slices.IndexFunc(bytes.Split(list, []byte{','}), func(s []byte) bool { return bytes.Equal(s, item) })) + 1
	})
}
