package convert

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/cistern-db/cistern/sql/types"
)

// nearlyUsual returns a usual spelling of a type, now and then with one byte wrong.
func nearlyUsual(rng *rand.Rand, t types.Type) string {
	var text string
	switch {
	case t.IsTemporal():
		text = randomTime(rng).Format([]string{time.DateOnly, time.DateTime, "2006-01-02T15:04:05.999", "2006-01-02 15:04:05.999999"}[rng.IntN(4)])
	case t.IsNumeric():
		text = []string{"", "", "-"}[rng.IntN(3)] + randomDigits(rng, []int{3, 9, 20}[rng.IntN(3)])
		if rng.IntN(2) == 0 {
			text += "." + randomDigits(rng, int(t.Scale)+3)
		}
	default:
		for range rng.IntN(6) {
			text += []string{"a", "é", "日", `\`, "01234567890123456789012"}[rng.IntN(5)]
		}
	}
	if text == "" || rng.IntN(4) > 0 {
		return text
	}
	const wrong = "0139-+./:, e\x00\x97\xb0\xc3\xff"
	i := rng.IntN(len(text))
	return text[:i] + wrong[rng.IntN(len(wrong)):][:1] + text[i+1:]
}

func TestColumnAgreesWithParse(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	var c Column
	for _, typ := range []types.Type{
		boolean, tinyInt, integer, bigInt, float, double, money, types.DecimalOf(15, 2), types.DecimalOf(9, 7), types.DecimalOf(18, 18),
		types.DecimalOf(19, 4), types.DecimalOf(38, 10), types.DecimalOf(38, 30), date, dateTime, types.DateTimeOf(3), types.DateTimeOf(6),
		varchar3, types.Of(types.String),
	} {
		const runs, runRows = 4000, 5
		c.Reset(typ, runs*runRows)
		var want []types.Value
		var texts []string
		for range runs {
			var text []byte
			var spans []Span
			for range runRows {
				field := nearlyUsual(rng, typ)
				spans = append(spans, Span{uint32(len(text)), uint32(len(text) + len(field))})
				text, texts = append(text, field...), append(texts, field)
				v, err := Parse(typ, []byte(field))
				if err != nil {
					v = types.NullValue()
				}
				want = append(want, v)
			}
			text = append(text, make([]byte, rng.IntN(2)*shortText)...)
			c.Append(text, spans, func(i int) types.Value { return want[len(want)-runRows+i] })
			if rng.IntN(10) == 0 {
				want, texts = want[:len(want)-2], texts[:len(want)-2]
				c.Truncate(len(want))
			}
		}
		v := c.Vector()
		if v.Len != len(want) {
			t.Fatalf("%s: %d rows, want %d", typ, v.Len, len(want))
		}
		for i := range want {
			if got := v.Value(i); got != want[i] {
				t.Fatalf("%s %q: got %+v, want %+v", typ, texts[i], got, want[i])
			}
		}
	}
}

func TestColumnConvertsUsualSpellingsItself(t *testing.T) {
	for typ, field := range map[types.Type]string{
		boolean: "1", bigInt: "-123456789012", money: "1.5", types.DecimalOf(38, 4): "12.3456", float: "1.25", double: "-0.1",
		date: "2024-02-29", types.DateTimeOf(3): "2024-02-29T10:00:00.25", varchar3: "日本語",
	} {
		var c Column
		c.Reset(typ, 1)
		c.Append([]byte(strings.Repeat(",", 8)+field), []Span{{8, uint32(8 + len(field))}}, func(int) types.Value {
			t.Errorf("%s %q took the slow path", typ, field)
			return types.Value{}
		})
	}
}
