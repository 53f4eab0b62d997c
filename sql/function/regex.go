package function

import (
	"regexp"
	"strings"

	"github.com/cistern-db/cistern/sql/sqlerr"
)

// Patterns are RE2's, which match in linear time.
var regexFunctions = map[string]function{
	"regexp_like":    fixed(booleanType, regexLike, text, text, text).withOptional(1),
	"regexp_instr":   fixed(intType, regexInstr, text, text, integer, integer, integer, text).withOptional(4),
	"regexp_substr":  fixed(stringType, regexSubstr, text, text, integer, integer, text).withOptional(3),
	"regexp_extract": fixed(stringType, regexExtract, text, text, integer),
	"regexp_replace": fixed(stringType, regexReplace, text, text, text, integer, integer, text).withOptional(3),
}

// lastRegex spares compiling a pattern for every row.
type lastRegex struct {
	*regexp.Regexp
	pattern, flags string
}

var matchesNothing = regexp.MustCompile(`[^\s\S]`)

// regex returns the pattern in the second argument, under MySQL's match flags.
func (c *Call) regex(row int, flags []byte) *regexp.Regexp {
	pattern, last := c.Args[1].Text(row), &c.lastRegex
	if last.Regexp != nil && last.pattern == string(pattern) && last.flags == string(flags) {
		return last.Regexp
	}
	var prefix strings.Builder
	for _, flag := range string(flags) {
		mode, ok := map[rune]string{'c': "(?-i)", 'i': "(?i)", 'm': "(?m)", 'n': "(?s)", 'u': ""}[flag]
		if !ok {
			c.fail(sqlerr.New(sqlerr.WrongArguments, "Incorrect match flag %q in %s", flag, c.what))
		}
		prefix.WriteString(mode)
	}
	if c.err != nil {
		return matchesNothing
	}
	re, err := regexp.Compile(prefix.String() + string(pattern))
	if err != nil {
		c.fail(sqlerr.New(sqlerr.BadRegex, "%s: %.200v", c.what, err))
		return matchesNothing
	}
	*last = lastRegex{re, string(pattern), string(flags)}
	return re
}

func regexLike(c *Call) error {
	return c.Ints(func(row int) int64 {
		return boolInt(c.regex(row, c.textOr(2, row, "")).Match(c.Args[0].Text(row)))
	})
}

// searchStart returns the byte at which the position in an argument lies. It may be just past the text's end.
func (c *Call) searchStart(arg, row int) int {
	s, position := c.Args[0].Text(row), c.intOr(arg, row, 1)
	if position < 1 || position > 1 && position > int64(characters(s))+1 {
		c.fail(sqlerr.New(sqlerr.RegexIndex, "Position %d is out of bounds in %s", position, c.what))
	}
	return head(s, position-1)
}

// match returns the bytes that a match spans, or nil. The third and fourth arguments say which.
func (c *Call) match(row, flagsArg int) []int {
	re, start := c.regex(row, c.textOr(flagsArg, row, "")), c.searchStart(2, row)
	s := c.Args[0].Text(row)[start:]
	var at []int
	if n := int(c.intOr(3, row, 1)); n <= 1 {
		at = re.FindIndex(s)
	} else if all := re.FindAllIndex(s, n); len(all) == n {
		at = all[n-1]
	}
	for i := range at {
		at[i] += start
	}
	return at
}

func regexInstr(c *Call) error {
	return c.Ints(func(row int) int64 {
		end := c.intOr(4, row, 0)
		if end != 0 && end != 1 {
			c.fail(sqlerr.New(sqlerr.WrongArguments, "Incorrect arguments to %s: return_option must be 1 or 0", c.what))
		} else if at := c.match(row, 5); at != nil {
			return int64(characters(c.Args[0].Text(row)[:at[end]])) + 1
		}
		return 0
	})
}

func regexSubstr(c *Call) error {
	return c.Texts(func(dst []byte, row int) []byte {
		if at := c.match(row, 4); at != nil {
			return append(dst, c.Args[0].Text(row)[at[0]:at[1]]...)
		}
		c.Rows.Clear(row)
		return dst
	})
}

func regexExtract(c *Call) error {
	return c.Texts(func(dst []byte, row int) []byte {
		s, group := c.Args[0].Text(row), c.Args[2].Int(row)
		if at := c.regex(row, nil).FindSubmatchIndex(s); group >= 0 && group < int64(len(at)/2) && at[2*group] >= 0 {
			return append(dst, s[at[2*group]:at[2*group+1]]...)
		}
		return dst
	})
}

func regexReplace(c *Call) error {
	return c.Texts(func(dst []byte, row int) []byte {
		s, with, start, end := c.Args[0].Text(row), c.Args[2].Text(row), len(dst), 0
		from := c.searchStart(3, row)
		dst, s = append(dst, s[:from]...), s[from:]
		matches := c.regex(row, c.textOr(5, row, "")).FindAllSubmatchIndex(s, -1)
		if n := int(c.intOr(4, row, 0)); n != 0 { // only that one
			n = max(n, 1)
			matches = matches[min(n-1, len(matches)):min(n, len(matches))]
		}
		for _, at := range matches {
			dst, end = append(dst, s[end:at[0]]...), at[1]
			for i := 0; i < len(with) && c.fits(int64(len(dst)-start)); i++ {
				// A group is $1 in MySQL and \1 in Doris.
				escape := i+1 < len(with) && (with[i] == '\\' || with[i] == '$' && with[i+1]-'0' <= 9)
				if escape {
					i++
				}
				if group := int(with[i] - '0'); !escape || group > 9 {
					dst = append(dst, with[i])
				} else if 2*group >= len(at) {
					c.fail(sqlerr.New(sqlerr.WrongArguments, "the pattern of %s has no group %d", c.what, group))
				} else if at[2*group] >= 0 {
					dst = append(dst, s[at[2*group]:at[2*group+1]]...)
				}
			}
		}
		return append(dst, s[end:]...)
	})
}
