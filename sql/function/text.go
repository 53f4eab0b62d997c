package function

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode"
	"unicode/utf8"

	"github.com/cistern-db/cistern/sql/types"
)

var textFunctions = map[string]function{
	"length octet_length":          fixed(intType, measure(func(s []byte) int { return len(s) }), octets),
	"char_length character_length": fixed(intType, measure(characters), text),
	"bit_length":                   fixed(intType, measure(func(s []byte) int { return 8 * len(s) }), octets),
	"upper ucase":                  fixed(stringType, mapRunes(unicode.ToUpper), text),
	"lower lcase":                  fixed(stringType, mapRunes(unicode.ToLower), text),
	"trim":                         fixed(stringType, trim(true, true), text, text).withOptional(1),
	"ltrim":                        fixed(stringType, trim(true, false), text, text).withOptional(1),
	"rtrim":                        fixed(stringType, trim(false, true), text, text).withOptional(1),
	"concat":                       fixed(stringType, concat, text).repeating(),
	"substring substr mid":         fixed(stringType, substring, text, integer, integer).withOptional(1),
	"left":                         fixed(stringType, left, text, integer),
	"right":                        fixed(stringType, right, text, integer),
	"replace":                      fixed(stringType, replace, text, text, text),
	"repeat":                       fixed(stringType, repeat, text, integer),
	"instr":                        fixed(intType, position(0, 1), text, text),
	"locate":                       fixed(intType, position(1, 0), text, text, integer).withOptional(1),
	"starts_with":                  fixed(booleanType, holds(bytes.HasPrefix), text, text),
	"ends_with":                    fixed(booleanType, holds(bytes.HasSuffix), text, text),
}

// characters counts the bytes that start one, eight at a time.
func characters(s []byte) int {
	n := len(s)
	for ; len(s) >= 8; s = s[8:] {
		word := binary.LittleEndian.Uint64(s)
		n -= bits.OnesCount64(word &^ (word << 1) & 0x8080808080808080)
	}
	for _, b := range s {
		n -= int(boolInt(!utf8.RuneStart(b)))
	}
	return n
}

func measure(size func([]byte) int) Kernel {
	return func(c *Call) error {
		return c.Ints(func(row int) int64 { return int64(size(c.Args[0].Text(row))) })
	}
}

func mapRunes(f func(rune) rune) Kernel {
	var ascii [utf8.RuneSelf]byte
	for i := range ascii {
		ascii[i] = byte(f(rune(i)))
	}
	return func(c *Call) error {
		return c.Texts(func(dst []byte, row int) []byte {
			for s := c.Args[0].Text(row); len(s) > 0; {
				if s[0] < utf8.RuneSelf {
					dst, s = append(dst, ascii[s[0]]), s[1:]
					continue
				}
				r, size := utf8.DecodeRune(s)
				dst, s = utf8.AppendRune(dst, f(r)), s[size:]
			}
			return dst
		})
	}
}

// trim removes repeats of its second argument, or else spaces.
func trim(front, back bool) Kernel {
	space := []byte{' '}
	return func(c *Call) error {
		return c.Texts(func(dst []byte, row int) []byte {
			s, unwanted := c.Args[0].Text(row), space
			if len(c.Args) > 1 {
				unwanted = c.Args[1].Text(row)
			}
			for more := front && len(unwanted) > 0; more; {
				s, more = bytes.CutPrefix(s, unwanted)
			}
			for more := back && len(unwanted) > 0; more; {
				s, more = bytes.CutSuffix(s, unwanted)
			}
			return append(dst, s...)
		})
	}
}

func concat(c *Call) error {
	return c.Texts(func(dst []byte, row int) []byte {
		start := len(dst)
		for _, arg := range c.Args {
			if dst = append(dst, arg.Text(row)...); !c.fits(int64(len(dst) - start)) {
				break
			}
		}
		return dst
	})
}

// head returns the bytes of the first n characters of s.
func head(s []byte, n int64) int {
	at := 0
	for ; n > 0 && at < len(s); n-- {
		for at++; at < len(s) && !utf8.RuneStart(s[at]); {
			at++
		}
	}
	return at
}

func substring(c *Call) error {
	return c.Texts(func(dst []byte, row int) []byte {
		s, from := c.Args[0].Text(row), c.Args[1].Int(row)
		if from < 0 {
			from += int64(characters(s)) + 1
		}
		if from <= 0 {
			return dst
		}
		if s = s[head(s, from-1):]; len(c.Args) > 2 {
			s = s[:head(s, c.Args[2].Int(row))]
		}
		return append(dst, s...)
	})
}

func left(c *Call) error {
	return c.Texts(func(dst []byte, row int) []byte {
		s := c.Args[0].Text(row)
		return append(dst, s[:head(s, c.Args[1].Int(row))]...)
	})
}

func right(c *Call) error {
	return c.Texts(func(dst []byte, row int) []byte {
		s := c.Args[0].Text(row)
		return append(dst, s[head(s, int64(characters(s))-max(c.Args[1].Int(row), 0)):]...)
	})
}

func replace(c *Call) error {
	return c.Texts(func(dst []byte, row int) []byte {
		s, old, with := c.Args[0].Text(row), c.Args[1].Text(row), c.Args[2].Text(row)
		for start := len(dst); len(old) > 0 && c.fits(int64(len(dst)-start)); {
			before, after, found := bytes.Cut(s, old)
			if !found {
				break
			}
			dst, s = append(append(dst, before...), with...), after
		}
		return append(dst, s...)
	})
}

func repeat(c *Call) error {
	return c.Texts(func(dst []byte, row int) []byte {
		s, n := c.Args[0].Text(row), min(c.Args[1].Int(row), types.MaxTextBytes+1)
		if n > 0 && len(s) > 0 && c.fits(n*int64(len(s))) {
			for range n {
				dst = append(dst, s...)
			}
		}
		return dst
	})
}

// position counts characters from 1, and is 0 where the needle is missing.
func position(haystack, needle int) Kernel {
	return func(c *Call) error {
		return c.Ints(func(row int) int64 {
			s, from := c.Args[haystack].Text(row), int64(1)
			if len(c.Args) > 2 {
				if from = c.Args[2].Int(row); from < 1 || from-1 > int64(characters(s)) {
					return 0
				}
			}
			before, _, found := bytes.Cut(s[head(s, from-1):], c.Args[needle].Text(row))
			if !found {
				return 0
			}
			return int64(characters(before)) + from
		})
	}
}

func holds(test func(s, t []byte) bool) Kernel {
	return func(c *Call) error {
		return c.Ints(func(row int) int64 { return boolInt(test(c.Args[0].Text(row), c.Args[1].Text(row))) })
	}
}
