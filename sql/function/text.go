package function

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/cistern-db/cistern/sql/types"
)

var textFunctions = map[string]function{
	"length octet_length":          fixed(intType, measure(func(s []byte) int { return len(s) }), text),
	"char_length character_length": fixed(intType, measure(utf8.RuneCount), text),
	"upper ucase":                  fixed(stringType, mapRunes(unicode.ToUpper), text),
	"lower lcase":                  fixed(stringType, mapRunes(unicode.ToLower), text),
	"trim":                         fixed(stringType, trimSpaces(bytes.Trim), text),
	"ltrim":                        fixed(stringType, trimSpaces(bytes.TrimLeft), text),
	"rtrim":                        fixed(stringType, trimSpaces(bytes.TrimRight), text),
	"concat":                       fixed(stringType, concat, text).repeating(),
	"substring substr mid":         fixed(stringType, substring, text, integer, integer).withOptional(1),
	"left":                         fixed(stringType, left, text, integer),
	"right":                        fixed(stringType, right, text, integer),
	"replace":                      fixed(stringType, replace, text, text, text),
	"repeat":                       fixed(stringType, repeat, text, integer),
	"instr":                        fixed(intType, position(0, 1), text, text),
	"locate":                       fixed(intType, position(1, 0), text, text),
	"starts_with":                  fixed(booleanType, holds(bytes.HasPrefix), text, text),
	"ends_with":                    fixed(booleanType, holds(bytes.HasSuffix), text, text),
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

func trimSpaces(trim func([]byte, string) []byte) Kernel {
	return func(c *Call) error {
		return c.Texts(func(dst []byte, row int) []byte { return append(dst, trim(c.Args[0].Text(row), " ")...) })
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
			from += int64(utf8.RuneCount(s)) + 1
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
		return append(dst, s[head(s, int64(utf8.RuneCount(s))-max(c.Args[1].Int(row), 0)):]...)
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
			before, _, found := bytes.Cut(c.Args[haystack].Text(row), c.Args[needle].Text(row))
			if !found {
				return 0
			}
			return int64(utf8.RuneCount(before)) + 1
		})
	}
}

func holds(test func(s, t []byte) bool) Kernel {
	return func(c *Call) error {
		return c.Ints(func(row int) int64 { return boolInt(test(c.Args[0].Text(row), c.Args[1].Text(row))) })
	}
}
