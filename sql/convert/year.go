package convert

import (
	"bytes"

	"github.com/cistern-db/cistern/sql/types"
)

// YearOf returns the YEAR that a number means: up to 69 is in this century, and up to 99 in the last.
func YearOf(n types.Int128) (_ types.Int128, ok bool) {
	switch year := n.Int64(); {
	case !n.IsInt64():
		return n, false
	case year >= 1 && year <= 69:
		return types.Wide(year + 2000), true
	case year >= 70 && year <= 99:
		return types.Wide(year + 1900), true
	default:
		return n, year == 0 || year >= types.MinYear && year <= types.MaxYear
	}
}

// parseYear reads zero as 2000, unless it is spelled 0000.
func parseYear(text []byte) (types.Int128, error) {
	n, err := parseScaled(types.DecimalOf(types.MaxPrecision, 0), text)
	if err != nil {
		return n, err
	}
	if n.IsZero() && !bytes.Equal(text, []byte("0000")) {
		return types.Wide(2000), nil
	}
	if year, ok := YearOf(n); ok {
		return year, nil
	}
	return types.Int128{}, ErrRange
}
