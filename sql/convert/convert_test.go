package convert

import (
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

var (
	boolean  = types.Of(types.Boolean)
	tinyInt  = types.Of(types.TinyInt)
	integer  = types.Of(types.Int)
	bigInt   = types.Of(types.BigInt)
	float    = types.Of(types.Float)
	double   = types.Of(types.Double)
	money    = types.DecimalOf(5, 2)
	date     = types.Of(types.Date)
	dateTime = types.DateTimeOf(0)
	varchar3 = types.Type{Kind: types.Varchar, Length: 3}
)

func TestSpellings(t *testing.T) {
	check := func(typ types.Type, want string, texts ...string) {
		t.Helper()
		for _, text := range texts {
			v, err := Parse(typ, []byte(text))
			if got := Format(typ, v); err != nil || got != want {
				t.Errorf("%s %q: got %s, %v; want %s", typ, text, got, err, want)
			}
			b := vector.NewBuilder(typ)
			if err := Append(b, typ, []byte(text)); err != nil || string(AppendText(nil, b.Vector(), 0)) != want {
				t.Errorf("%s %q: Append and AppendText do not give %s: %v", typ, text, want, err)
			}
		}
	}
	nines := strings.Repeat("9", 38)
	check(boolean, "1", "1", "true", "TRUE", " True ", "t", "yes", "1.0")
	check(boolean, "0", "0", "false", "F", "No")
	check(integer, "3", "3", " +3\t", "003", "3.0", "3.", "0.3e1", "300E-2", "\u00a03", strings.Repeat("0", 60)+"3")
	check(integer, "0", "-0", "0e999999999999999999999", ".0")
	check(tinyInt, "-128", "-128")
	check(bigInt, "-9223372036854775808", "-9223372036854775808")
	check(bigInt, "9223372036854775807", "9.223372036854775807e18")
	check(money, "1.01", "1.005", "1.0149999999999999999999999999999999999999999999", "101e-2")
	check(money, "-1.01", "-1.005")
	check(money, "0.00", "-0.004", "5e-4", "1e-99999999999999999999")
	check(money, "0.01", "5e-3", ".005")
	check(money, "999.99", "999.994")
	check(types.DecimalOf(38, 0), "-"+nines, "-"+nines+".4")
	check(types.DecimalOf(38, 38), "0."+nines, "."+nines)
	check(double, "1500", " 1.5e3 ", "+1500.")
	check(date, "2024-01-02", "2024-01-02", "2024-1-2", "2024/01/02", "2024.01.02", "20240102", " 2024-01-02 23:59:59.9999999",
		"2024-01-01T23:00:00-02:00", "2 Jan 2024", "02-JAN-2024", "January 2, 2024", "2024-Jan-02")
	check(date, "0000-01-01", "0000-01-01")
	check(date, "2000-02-29", "2000-02-29")
	check(dateTime, "2024-01-02 15:04:00", "2024-01-02 15:04", "2024-01-02T15:04:00Z", "2024/1/2 15:4:0", "20240102150400", "20240102T150400Z",
		"2024-01-02 3:04 PM", "2024-01-02 20:34:00+05:30", "2024-01-02 07:04:00 -0800", "2024-01-02 16:04:00+01", "2024-01-02 15:03:59.5 UTC")
	check(dateTime, "2025-01-01 00:00:00", "2024-12-31 23:59:59.5", "2025-01-01", "2025-01-01 12:00:00 am")
	check(types.DateTimeOf(3), "1969-12-31 23:59:59.013", "1969-12-31 23:59:59.0125", "1969-12-31 23:59:59,013")
	check(types.DateTimeOf(6), "9999-12-31 23:59:59.999999", "9999-12-31 23:59:59.9999994")
	check(varchar3, "é日本", "é日本")
	check(varchar3, " a ", " a ")
}

func TestRefusals(t *testing.T) {
	check := func(typ types.Type, kind error, says string, texts ...string) {
		t.Helper()
		for _, text := range texts {
			b := vector.NewBuilder(typ)
			if err := Append(b, typ, []byte(text)); !errors.Is(err, kind) || !strings.Contains(err.Error(), says) || b.Len() != 0 {
				t.Errorf("%s %q: got %v and %d rows; want %v that says %q", typ, text, err, b.Len(), kind, says)
			}
		}
	}
	for _, typ := range []types.Type{integer, money, float, double} {
		check(typ, ErrSyntax, "not a number", "", " ", "-", ".", "e5", "1e", "1e+", "--1", "1.2.3", "NaN", "Inf", "-infinity", "0x10", "0x1p2", "1_000", "12abc", "１")
		check(typ, ErrSyntax, "1234.5", "1,234", "1,5", "1.234,56", "1 234", "$5", "5%", "(5)")
		check(typ, ErrRange, "", "1e400", "-1e99999999999999999999999")
	}
	check(boolean, ErrSyntax, "true, false", "2", "-1", "0.5", "maybe", "")
	check(integer, ErrSyntax, "whole", "3.5", "1e-1", "3.0000000000000000000000000000000000000000001")
	check(tinyInt, ErrRange, "", "128", "-129")
	check(bigInt, ErrRange, "", "9223372036854775808", "18446744073709551617", "340282366920938463463374607431768211457")
	check(money, ErrRange, "", "1000", "999.995", "-999.995")
	check(types.DecimalOf(38, 0), ErrRange, "", strings.Repeat("9", 38)+".5", "1e38")
	check(float, ErrRange, "", "3.5e38")
	check(date, ErrSyntax, "year first", "01/02/2024", "1.2.2024", "24-01-02", "13/02/2024 10:00", "2-Jan-24")
	check(date, ErrSyntax, "no such day", "2023-02-29", "1900-02-29", "2024-13-01", "2024-04-31", "0000-00-00")
	check(date, ErrSyntax, "2024-01-31", "", "2024", "2024-01", "240102", "45293", "2024-01-021", "today", "Jan 2024", "2024-01-02x", "2024010210")
	check(dateTime, ErrSyntax, "time of day", "2024-01-02 24:00:00", "2024-01-02 10:60", "2024-01-02 10:00:60", "2024-01-02 10", "2024-01-02 10:30.5",
		"2024-01-02 13:00 pm", "2024-01-02 10:00 EST", "2024-01-02 10:00+25:00", "2024-01-02 10:00+1:5", "2024-01-02 10:00 UTC+2")
	check(dateTime, ErrRange, "", "9999-12-31 23:59:59.5", "0000-01-01 00:00:00+01:00")
	check(varchar3, ErrTooLong, "4 characters", "abcd", "é日本語")
	check(varchar3, ErrSyntax, "UTF-8", "caf\xe9", "\xe6\x97", "\xed\xa0\x80")
	check(types.Of(types.String), ErrTooLong, "16 MiB", strings.Repeat("x", types.MaxTextBytes+1))
}

// The spellings are those of a MySQL 9.6 server's FLOAT and DOUBLE columns.
func TestFloatsAsMySQLSpellsThem(t *testing.T) {
	for _, c := range [][3]string{
		{"0.1", "0.1", "0.1"},
		{"3.1415927", "3.14159", "3.1415927"},
		{"16777216", "16777200", "16777216"},
		{"999999.5", "1000000", "999999.5"},
		{"1e14", "100000000000000", "100000000000000"},
		{"1e15", "1e15", "1e15"},
		{"1234567890123456", "1.23457e15", "1.234567890123456e15"},
		{"1234567890123456.5", "1.23457e15", "1234567890123456.5"},
		{"12345678901234567", "1.23457e16", "1.2345678901234568e16"},
		{"1.5e-7", "0.00000015", "0.00000015"},
		{"1e-15", "0.000000000000001", "0.000000000000001"},
		{"1e-16", "1e-16", "1e-16"},
		{"-1.2345678901234567e-10", "-0.000000000123457", "-0.00000000012345678901234568"},
		{"-2.5e20", "-2.5e20", "-2.5e20"},
		{"1e-45", "1.4013e-45", "1e-45"},
		{"5e-324", "0", "5e-324"},
	} {
		for i, typ := range []types.Type{float, double} {
			if v, err := Parse(typ, []byte(c[0])); err != nil || Format(typ, v) != c[i+1] {
				t.Errorf("%s %s: got %s, %v; want %s", typ, c[0], Format(typ, v), err, c[i+1])
			}
		}
	}
	if v, _ := Parse(double, []byte("-0.0")); math.Signbit(v.Float) {
		t.Error("-0.0 keeps its sign")
	}
}

func randomDigits(rng *rand.Rand, most int) string {
	digits := make([]byte, rng.IntN(most+1))
	for i := range digits {
		digits[i] = "01234567890599"[rng.IntN(14)]
	}
	return string(digits)
}

func TestDecimalsAgainstBigRat(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		precision := 1 + rng.IntN(types.MaxPrecision)
		typ := types.DecimalOf(precision, rng.IntN(precision+1))
		text := []string{"0", "-0"}[rng.IntN(2)] + randomDigits(rng, 25) + "." + randomDigits(rng, 45) + "e" + strconv.Itoa(rng.IntN(41)-20)
		r, _ := new(big.Rat).SetString(text)
		want := r.FloatString(int(typ.Scale)) // rounds half away from zero
		digits := strings.TrimLeft(strings.ReplaceAll(want, ".", ""), "-0")
		if digits == "" {
			want = strings.TrimPrefix(want, "-")
		}
		v, err := Parse(typ, []byte(text))
		if len(digits) > precision && !errors.Is(err, ErrRange) || len(digits) <= precision && (err != nil || Format(typ, v) != want) {
			t.Fatalf("%s %s: got %s, %v; want %s", typ, text, Format(typ, v), err, want)
		}
	}
}

func randomTime(rng *rand.Rand) time.Time {
	lo, hi := dateTime.Range()
	return time.UnixMicro(lo.Int64() + rng.Int64N(hi.Int64()-lo.Int64())).UTC()
}

func TestTimesAgainstPackageTime(t *testing.T) {
	rng, typ := rand.New(rand.NewPCG(2, 2)), types.DateTimeOf(6)
	for range 20_000 {
		want := randomTime(rng)
		text := want.In(time.FixedZone("", (rng.IntN(97)-48)*900)).Format(time.RFC3339Nano)
		v, err := Parse(typ, []byte(text))
		if err != nil || v.Int.Int64() != want.UnixMicro() || Format(typ, v) != want.Format("2006-01-02 15:04:05.000000") {
			t.Fatalf("%s: got %s, %v; want %v", text, Format(typ, v), err, want)
		}
	}
}

func TestDefaultOf(t *testing.T) {
	now := time.Date(2024, 1, 2, 0, 30, 5, 987654000, time.FixedZone("", 7200))
	check := func(c types.Column, want string) {
		t.Helper()
		if v, ok := DefaultOf(c, now); ok != (want != "") || ok && Format(c.Type, v) != want {
			t.Errorf("got %s, %v; want %q", Format(c.Type, v), ok, want)
		}
	}
	check(types.Column{Type: integer}, "")
	check(types.Column{Type: integer, Nullable: true}, "NULL")
	check(types.Column{Type: money, Default: &types.Default{Value: types.IntValue(1005)}}, "10.05")
	check(types.Column{Type: date, Default: &types.Default{Now: true}}, "2024-01-02")
	check(types.Column{Type: types.DateTimeOf(2), Default: &types.Default{Now: true}}, "2024-01-02 00:30:05.98")
}

func TestAppendTextAllocatesNothing(t *testing.T) {
	dst := make([]byte, 0, 100)
	for typ, text := range map[types.Type]string{
		double: "-1.2345e-100", float: "1.5", types.DecimalOf(38, 4): "1e33", types.DateTimeOf(3): "2024-01-02", bigInt: "-5", varchar3: "a",
	} {
		b := vector.NewBuilder(typ)
		if err := Append(b, typ, []byte(text)); err != nil {
			t.Fatal(err)
		}
		if n := testing.AllocsPerRun(10, func() { dst = AppendText(dst[:0], b.Vector(), 0) }); n != 0 {
			t.Errorf("%s: %v allocations", typ, n)
		}
	}
}
