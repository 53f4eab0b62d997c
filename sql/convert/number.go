package convert

import (
	"bytes"
	"strconv"

	"github.com/cistern-db/cistern/sql/types"
)

var (
	errNotNumber  = syntax("not a number")
	errNotWhole   = syntax("not a whole number")
	errNotBoolean = syntax("not a boolean; write true, false, 1 or 0")
	errComma      = syntax("a comma in a number is ambiguous; write it like 1234.5, with a decimal point and no thousands separator")
	errDecorated  = syntax("not a number; write it like -1234.5, with no unit, currency sign or thousands separator")
)

// maxExponent is where an exponent stops growing. It exceeds the length of any
// text, so the digits before it cannot bring such a number back into range.
const maxExponent = 1 << 40

// numeral is a number in decimal notation: whole.fraction times 10^exponent.
type numeral struct {
	negative        bool
	whole, fraction []byte
	exponent        int64
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func cutDigits(text []byte) (digits, rest []byte) {
	i := 0
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return text[:i], text[i:]
}

func cutSign(text []byte) (negative bool, rest []byte) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

// scan is the grammar of every numeric type.
func (n *numeral) scan(text []byte) error {
	var rest []byte
	n.negative, rest = cutSign(text)
	n.whole, rest = cutDigits(rest)
	if len(rest) > 0 && rest[0] == '.' {
		n.fraction, rest = cutDigits(rest[1:])
	}
	if len(rest) > 0 && rest[0]|0x20 == 'e' {
		negative, after := cutSign(rest[1:])
		digits, after := cutDigits(after)
		for _, c := range digits {
			n.exponent = min(n.exponent*10+int64(c-'0'), maxExponent)
		}
		if negative {
			n.exponent = -n.exponent
		}
		if len(digits) > 0 {
			rest = after
		}
	}
	switch {
	case len(rest) == 0 && len(n.whole)+len(n.fraction) > 0:
		return nil
	case !bytes.ContainsAny(text, "0123456789"):
		return errNotNumber
	case len(bytes.Trim(text, "0123456789+-.,")) == 0 && bytes.IndexByte(text, ',') >= 0:
		return errComma
	case bytes.ContainsAny(text, "$€£¥%()' \u00a0\u202f"):
		return errDecorated
	}
	return errNotNumber
}

// scaled returns n times 10^scale, rounded half away from zero. exact is false
// if that changed it, and ok is false if it has more than 38 digits.
func (n *numeral) scaled(scale int) (v types.Int128, exact, ok bool) {
	// keep counts down the digits that stand before the new point.
	keep := int64(len(n.whole)+scale) + n.exponent
	significant, up := int64(0), false
	exact = true
	for _, digits := range [...][]byte{n.whole, n.fraction} {
		for _, c := range digits {
			switch {
			case keep <= 0:
				up = up || keep == 0 && c >= '5'
				exact = exact && c == '0'
			case significant == 0 && c == '0':
			case significant < 19:
				significant++
				v.Lo = v.Lo*10 + uint64(c-'0')
			default:
				significant++
				v, _ = v.Mul(types.Wide(10))
				v = v.Add(types.Wide(int64(c - '0')))
			}
			keep--
		}
	}
	if significant > 0 && significant+max(keep, 0) > types.MaxPrecision {
		return types.Int128{}, false, false
	}
	if significant > 0 && keep > 0 {
		v, _ = v.Mul(types.Pow10(int(keep)))
	}
	if up {
		v = v.Add(types.Wide(1))
	}
	if n.negative {
		v = v.Neg()
	}
	return v, exact, true
}

// parseScaled parses an integer or a DECIMAL.
func parseScaled(t types.Type, text []byte) (types.Int128, error) {
	var n numeral
	if err := n.scan(text); err != nil {
		return types.Int128{}, err
	}
	v, exact, ok := n.scaled(int(t.Scale))
	switch {
	case !ok || !v.Within(t.Range()):
		return types.Int128{}, ErrRange
	case !exact && t.Kind != types.Decimal:
		return types.Int128{}, errNotWhole
	}
	return v, nil
}

var booleanWords = [...][]byte{[]byte("false"), []byte("true"), []byte("f"), []byte("t"), []byte("no"), []byte("yes")}

func parseBoolean(text []byte) (types.Int128, error) {
	for i, word := range booleanWords {
		if len(text) == len(word) && bytes.EqualFold(text, word) {
			return types.Wide(int64(i % 2)), nil
		}
	}
	v, err := parseScaled(types.Of(types.Boolean), text)
	if err != nil {
		return v, errNotBoolean
	}
	return v, nil
}

func floatBits(t types.Type) int {
	if t.Kind == types.Float {
		return 32
	}
	return 64
}

func parseFloat(t types.Type, text []byte) (float64, error) {
	text = bytes.TrimSpace(text)
	// The scan keeps out what else strconv takes: NaN, Inf, hex and underscores.
	if err := new(numeral).scan(text); err != nil {
		return 0, err
	}
	f, err := strconv.ParseFloat(string(text), floatBits(t))
	if err != nil {
		return 0, ErrRange
	}
	return f + 0, nil // -0 + 0 is 0, so that equal values have equal bits
}
