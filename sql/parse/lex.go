package parse

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cistern-db/cistern/sql/ast"
)

// mysqlVersion decides which /*!version ... */ comments are code: those of MySQL 8.0.
const mysqlVersion = 80099

type tokenKind uint8

const (
	end    tokenKind = iota
	word             // a keyword or a name
	quoted           // a name in backticks
	text
	number
	bits // a hexadecimal or bit literal
	symbol
	broken // value says what was expected
)

type token struct {
	kind     tokenKind
	numeral  ast.LiteralKind // of a number
	key      string          // what the grammar matches: a symbol, or a word in upper case
	value    string          // without quotes and escapes
	from, to int
}

// lexer yields tokens on demand. A copy of it looks ahead.
type lexer struct {
	src       string
	pos       int
	versioned bool // inside /*! */
	nameEnd   int  // where the last name ended: a point there is no decimal point
	fieldAt   int  // just after such a point: what starts there is a name
}

func (l *lexer) next() token {
	if !l.skipBlanks() {
		return l.emit(broken, len(l.src), "*/ to end the comment")
	}
	if l.pos == len(l.src) {
		return l.emit(end, l.pos, "")
	}
	c, qualifies := l.src[l.pos], l.pos > 0 && l.pos == l.nameEnd
	switch {
	case c == '\'' || c == '"':
		return l.quote(text)
	case c == '`':
		return l.quote(quoted)
	case isDigit(c) && (l.pos == 0 || l.pos != l.fieldAt), c == '.' && isDigit(l.at(l.pos+1)) && !qualifies:
		return l.number()
	case isNameByte(c) && c != '$':
		return l.word()
	case c == '.' && qualifies:
		l.fieldAt = l.pos + 1
	}
	size := 1
	if strings.IndexByte("<>!:|&-@", c) >= 0 {
		for _, s := range [...]string{"<=>", "->>", "<=", ">=", "<>", "!=", ":=", "||", "&&", "<<", ">>", "->", "@@"} {
			if strings.HasPrefix(l.src[l.pos:], s) {
				size = len(s)
				break
			}
		}
	}
	t := l.emit(symbol, l.pos+size, l.src[l.pos:l.pos+size])
	t.key = t.value
	return t
}

func (l *lexer) emit(kind tokenKind, to int, value string) token {
	from := l.pos
	l.pos = to
	return token{kind: kind, value: value, from: from, to: to}
}

// at returns the byte at i, or 0 past the end.
func (l *lexer) at(i int) byte {
	if i < len(l.src) {
		return l.src[i]
	}
	return 0
}

// span returns the end of the run of matching bytes that starts at i.
func (l *lexer) span(i int, match func(byte) bool) int {
	for i < len(l.src) && match(l.src[i]) {
		i++
	}
	return i
}

// skipBlanks passes white space and comments, and reports whether those all end.
func (l *lexer) skipBlanks() bool {
	for l.pos < len(l.src) {
		c, rest := l.src[l.pos], l.src[l.pos:]
		switch {
		case c == ' ' || c >= '\t' && c <= '\r':
			l.pos++
		case c == '#' || strings.HasPrefix(rest, "--") && l.at(l.pos+2) <= ' ':
			l.pos = l.span(l.pos, func(c byte) bool { return c != '\n' })
		case l.versioned && strings.HasPrefix(rest, "*/"):
			l.pos, l.versioned = l.pos+2, false
		case strings.HasPrefix(rest, "/*"):
			if !l.comment() {
				return false
			}
		default:
			return true
		}
	}
	return !l.versioned
}

func (l *lexer) comment() bool {
	if l.at(l.pos+2) == '!' {
		code := l.pos + 3
		version := 0
		if to := l.span(code, isDigit); to-code >= 5 {
			version, _ = strconv.Atoi(l.src[code:to]) // too many digits give the greatest int
			code = to
		}
		if version <= mysqlVersion {
			l.pos, l.versioned = code, true
			return true
		}
	}
	n := strings.Index(l.src[l.pos+2:], "*/")
	if n >= 0 {
		l.pos += n + 4
	}
	return n >= 0
}

func (l *lexer) word() token {
	to := l.span(l.pos, isNameByte)
	value := l.src[l.pos:to]
	if !utf8.ValidString(value) {
		return l.emit(broken, to, "UTF-8")
	}
	t := l.emit(word, to, value)
	t.key = strings.ToUpper(value)
	if l.at(to) == '\'' && (t.key == "X" || t.key == "B") {
		t.kind, t.key = bits, ""
	}
	if !reserved[t.key] {
		l.nameEnd = to
	}
	return t
}

func (l *lexer) number() token {
	numeral, to := ast.Integer, l.span(l.pos, isDigit)
	if l.at(to) == '.' {
		numeral, to = ast.Decimal, l.span(to+1, isDigit)
	}
	if l.at(to)|0x20 == 'e' {
		exponent := to + 1
		if c := l.at(exponent); c == '+' || c == '-' {
			exponent++
		}
		if isDigit(l.at(exponent)) {
			numeral, to = ast.Float, l.span(exponent, isDigit)
		}
	}
	if numeral == ast.Integer && isNameByte(l.at(to)) {
		t := l.word() // a name may start with digits
		if strings.HasPrefix(t.value, "0x") || strings.HasPrefix(t.value, "0b") {
			t.kind = bits
		}
		return t
	}
	t := l.emit(number, to, l.src[l.pos:to])
	t.numeral = numeral
	return t
}

// quote reads a string or a quoted name. One without escapes is not copied.
func (l *lexer) quote(kind tokenKind) token {
	mark, from := l.src[l.pos], l.pos+1
	var decoded []byte
	for i := from; i < len(l.src); i++ {
		switch c := l.src[i]; {
		case c == '\\' && kind == text && i+1 < len(l.src):
			decoded = appendEscape(append(decoded, l.src[from:i]...), l.src[i+1])
			i++
			from = i + 1
		case c == mark && l.at(i+1) == mark:
			i++
			decoded = append(decoded, l.src[from:i]...)
			from = i + 1
		case c == mark:
			value := l.src[from:i]
			if decoded != nil {
				value = string(append(decoded, value...))
			}
			if kind == quoted {
				if l.nameEnd = i + 1; !utf8.ValidString(value) {
					return l.emit(broken, i+1, "UTF-8")
				}
			}
			return l.emit(kind, i+1, value)
		}
	}
	return l.emit(broken, len(l.src), "a closing "+string(mark))
}

func appendEscape(dst []byte, c byte) []byte {
	if i := strings.IndexByte("0bnrtZ", c); i >= 0 {
		return append(dst, "\x00\b\n\r\t\x1a"[i])
	}
	if c == '%' || c == '_' { // these keep their backslash, for LIKE
		dst = append(dst, '\\')
	}
	return append(dst, c)
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isNameByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '$' || c >= utf8.RuneSelf
}
