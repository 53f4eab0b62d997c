package function

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/decimal"
	"github.com/cistern-db/cistern/sql/jsondoc"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// KeepsValues reports whether a cast changes nothing but the type's name.
func KeepsValues(from, to types.Type) bool {
	switch {
	case from.Class() != to.Class() || from.IsTemporal() != to.IsTemporal() || (from.Kind == types.Time) != (to.Kind == types.Time):
		return false
	case to.Year:
		return from.Year
	case to.Class() == types.Text:
		return keepsText(from, to)
	case to.Class() == types.Approximate:
		return from.Kind <= to.Kind
	case to.IsTemporal() || to.Kind == types.Time:
		return from.Kind == to.Kind && from.Scale <= to.Scale
	default:
		lo, hi := to.Range()
		least, most := from.Range()
		return from.Scale == to.Scale && least.Within(lo, hi) && most.Within(lo, hi)
	}
}

func keepsText(from, to types.Type) bool {
	switch {
	case !to.IsString() || to.Binary && to.Kind == types.Char:
		return from == to
	case to.Kind == types.String:
		return to.Binary || !from.Binary
	default:
		return from.Binary == to.Binary && from.Length > 0 && from.Length <= to.Length
	}
}

// A caster converts for CAST, or with column set, for a value stored there.
type caster struct {
	from, to types.Type
	column   string
	zone     *time.Location // for a time with an offset
}

func castKernel(e *plan.Expr) Kernel {
	k := caster{from: e.Args[0].Type, to: e.Type}
	k.zone, _ = convert.Zone(e.Value.Text) // the session has checked it
	if e.Op == plan.OpAssign {
		k.column = e.Name
	} else {
		k.to.Zoned = false // only a table holds UTC
	}
	kernel := k.pick()
	if k.column == "" {
		return kernel
	}
	return func(c *Call) error {
		err := kernel(c)
		if sqlerr.CodeOf(err) == sqlerr.Overflow && k.to.Bits > 0 {
			return sqlerr.New(sqlerr.DataTooLong, "Data too long for column '%s' of type %s", k.column, k.to)
		}
		if sqlerr.CodeOf(err) == sqlerr.Overflow {
			return sqlerr.New(sqlerr.ColumnOutOfRange, "Out of range value for column '%s' of type %s", k.column, k.to)
		}
		return err
	}
}

func (k caster) pick() Kernel {
	switch {
	case k.to.Kind == types.JSON && (k.from.Class() != types.Text || k.from.Binary):
		return toJSON
	case k.to.Class() == types.Text:
		return k.toText
	case k.to.Year:
		return k.toYear
	case k.from.IsList() && k.to.IsNumeric():
		return k.fromMember
	case k.to.Kind == types.Time && (k.from.IsTemporal() || k.from.Kind == types.Time):
		return toDuration
	case k.from.Kind == types.Time && k.to.IsTemporal():
		return func(*Call) error { return sqlerr.Unsupported("A TIME in place of a date") }
	case k.to.Kind == types.Time:
		return k.parse
	case k.from.Class() == types.Text || k.to.IsTemporal() && !k.from.IsTemporal():
		return k.parse
	case k.to.IsTemporal():
		return retime
	case k.to.Kind == types.Boolean:
		return func(c *Call) error {
			return c.Ints(func(row int) int64 { return boolInt(floatOf(c, row) != 0) })
		}
	case k.to.Kind == types.Float:
		return func(c *Call) error {
			return c.Floats(func(row int) float64 { return float64(float32(floatOf(c, row))) })
		}
	case k.to.Kind == types.Double:
		return toDouble
	case k.from.Class() == types.Approximate:
		return fromFloat
	default:
		return func(c *Call) error {
			return c.Exact(func(row int) (types.Int128, bool) { return numberOf(c, row).Rescale(int(c.Type.Scale)) })
		}
	}
}

// numberOf reads a time as the digits YYYYMMDD or YYYYMMDDhhmmss.
func numberOf(c *Call, row int) decimal.Number {
	from := c.Args[0].Type
	if from.Kind == types.Time {
		return durationDigits(c.Args[0].Int(row))
	}
	if !from.IsTemporal() {
		return c.Number(0, row)
	}
	m := c.moment(0, row)
	year, month, day := m.civil()
	digits := int64(year*10000 + month*100 + day)
	if from.Kind == types.Date {
		return decimal.Number{Int: types.Wide(digits)}
	}
	n, _ := types.Wide(digits*1e6 + m.hour()*1e4 + m.minute()*100 + m.second()).Mul(types.Wide(microsPerSecond))
	return decimal.Number{Int: n.Add(types.Wide(m.micros % microsPerSecond)), Scale: types.MaxTimeScale}
}

func floatOf(c *Call, row int) float64 {
	if c.Args[0].Type.Class() == types.Approximate {
		return c.Args[0].Float(row)
	}
	return numberOf(c, row).Float()
}

func toDouble(c *Call) error {
	v := c.Args[0]
	if !v.Type.IsNumeric() || !v.Layout.IsNarrow() || v.Type.Scale > decimal.MaxFloatScale || v.Lo < -decimal.MaxFloatInt || v.Hi > decimal.MaxFloatInt {
		return c.Floats(func(row int) float64 { return floatOf(c, row) })
	}
	out, unit := c.Out.Floats(c.Type, c.Len), math.Pow10(int(v.Type.Scale))
	for i, n := range v.Ints(&c.ints)[:len(out)] {
		out[i] = float64(n) / unit
	}
	return nil
}

func fromFloat(c *Call) error {
	return c.Exact(func(row int) (types.Int128, bool) {
		x := c.Args[0].Float(row)
		if c.Type.IsInteger() && math.Abs(x) < 1<<63 {
			return types.Wide(int64(math.RoundToEven(x))), true
		}
		if c.Type.IsInteger() {
			n, _ := big.NewFloat(x).Int(nil)
			return types.FromBig(n)
		}
		return decimal.FromFloat(x, int(c.Type.Scale))
	})
}

// retime drops the time of day for a DATE, and rounds the fraction for a DATETIME.
func retime(c *Call) error {
	unit := types.Pow10(types.MaxTimeScale - int(c.Type.Scale)).Int64()
	return c.Exact(func(row int) (types.Int128, bool) {
		m := c.moment(0, row)
		m.micros = (m.micros + unit/2) / unit * unit
		return types.Wide(m.as(c.Type)), true
	})
}

func (k caster) toText(c *Call) error {
	var text []byte
	return c.Texts(func(dst []byte, row int) (held []byte) {
		if text = convert.AppendText(text[:0], c.Args[0], row); k.column == "" {
			text = convert.Fit(k.to, text)
		}
		var err error
		if k.to.IsList() && k.from.IsInteger() && c.Args[0].Wide(row).Hi == 0 {
			held, err = convert.AppendMembers(dst, k.to, c.Args[0].Wide(row).Lo)
		} else {
			held, err = convert.AppendHeld(dst, k.to, text)
		}
		switch {
		case err == nil:
			return held
		case k.column != "":
			c.fail(k.refuse(text, err))
		case k.to.Kind == types.JSON:
			c.fail(badDocument(text, err))
		default:
			c.Rows.Clear(row)
		}
		return dst
	})
}

// fromMember casts an ENUM's place or a SET's bits.
func (k caster) fromMember(c *Call) error {
	number := func(row int) uint64 {
		n, _ := convert.MemberNumber(k.from, c.Args[0].Text(row))
		return n
	}
	if k.to.Class() == types.Approximate {
		return c.Floats(func(row int) float64 { return float64(number(row)) })
	}
	return c.Exact(func(row int) (types.Int128, bool) {
		if k.to.Kind == types.Boolean {
			return types.Wide(boolInt(number(row) != 0)), true
		}
		return decimal.Number{Int: types.Int128{Lo: number(row)}}.Rescale(int(k.to.Scale))
	})
}

// scalarText spells a JSON value so that a cast reads it as MySQL does.
func (k caster) scalarText(d jsondoc.Doc) []byte {
	switch {
	case d[0] == 't' || d[0] == 'f':
		return strconv.AppendInt(d[:0], boolInt(d[0] == 't'), 10)
	case d.IsNumber() && k.to.IsInteger() && k.to.Kind != types.Boolean && bytes.ContainsAny(d, ".e"):
		x, _ := strconv.ParseFloat(string(d), 64)
		return strconv.AppendFloat(d[:0], x, 'f', 0, 64)
	}
	return d.Unquoted()
}

func (k caster) parse(c *Call) error {
	var text []byte
	c.Out.Reset(k.to)
	for row := range c.Len {
		if !c.Rows.Has(row) {
			c.Out.AppendNull()
			continue
		}
		text = convert.AppendText(text[:0], c.Args[0], row)
		if k.from.Kind == types.JSON && len(text) > 0 {
			text = k.scalarText(text)
		}
		value, err := convert.ParseIn(k.to, text, k.zone)
		switch {
		case err == nil:
			c.Out.AppendValue(value)
		case k.column != "":
			return k.refuse(text, err)
		case errors.Is(err, convert.ErrRange) && k.to.IsNumeric():
			return c.overflow()
		default:
			value := k.lenient(text)
			if lo, hi := k.to.Range(); !value.Null && !value.Int.Within(lo, hi) {
				return c.overflow()
			}
			c.Out.AppendValue(value)
		}
	}
	return nil
}

// lenient is what CAST makes of text that a load would refuse: a number with a
// fraction loses it, any number is a BOOLEAN, and the rest is NULL.
func (k caster) lenient(text []byte) types.Value {
	const scale = 18
	n, err := convert.Parse(types.DecimalOf(types.MaxPrecision, scale), text)
	if k.to.Kind == types.Time {
		_, err = convert.Parse(dateType, text)
		return types.Value{Null: err != nil} // a date alone means its midnight
	}
	switch {
	case err != nil || !k.to.IsInteger():
		return types.NullValue()
	case k.to.Kind == types.Boolean:
		return types.BoolValue(!n.Int.IsZero())
	default:
		whole, _ := n.Int.QuoRem(types.Pow10(scale))
		return types.Value{Int: whole}
	}
}

func (k caster) refuse(text []byte, reason error) error {
	code := sqlerr.BadValue
	switch {
	case errors.Is(reason, convert.ErrTooLong):
		code = sqlerr.DataTooLong
	case errors.Is(reason, convert.ErrRange):
		code = sqlerr.ColumnOutOfRange
	case k.to.Kind == types.JSON:
		code = sqlerr.BadJSON
	case k.to.IsList():
		code = sqlerr.NotMember
	}
	return sqlerr.New(code, "Incorrect %s value %q for column '%s': %v", k.to, convert.Cut(text, 64), k.column, reason)
}
