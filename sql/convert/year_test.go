package convert_test

import (
	"testing"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/types"
)

// The years are what MySQL stores for these texts. A load reads a BIT as a number.
func TestLoadingYearsAndBits(t *testing.T) {
	for typ, cases := range map[types.Type]map[string]string{
		types.YearType:  {"0": "2000", "00": "2000", "0000": "0000", "69": "2069", "70": "1970", "2155": "2155", "1900": "NULL", "100": "NULL", "-1": "NULL"},
		types.BitOf(10): {"1": "1", "1023": "1023", "1024": "NULL", "-1": "NULL"},
	} {
		for text, want := range cases {
			var c convert.Column
			c.Reset(typ, 1)
			c.Append([]byte(text+"        "), []convert.Span{{End: uint32(len(text))}}, func(int) types.Value {
				v, err := convert.Parse(typ, []byte(text))
				v.Null = err != nil
				return v
			})
			if got := convert.Format(typ, c.Vector().Value(0)); got != want {
				t.Errorf("%s of %q: got %s, want %s", typ, text, got, want)
			}
		}
	}
}
