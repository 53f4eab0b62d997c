// Package convert is the one table of conversions between text and values.
//
// Parsing is strict: text that could mean two values, or whose value would not
// survive, is an error. Only digits past a type's scale are rounded away.
package convert

import (
	"bytes"
	"errors"
	"strings"
	"time"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Every error of this package matches one of these.
var (
	ErrSyntax  = errors.New("not a value of this type")
	ErrRange   = errors.New("out of range")
	ErrTooLong = errors.New("too long")
)

// reason is a more telling text for one of the exported errors.
type reason struct {
	kind error
	text string
}

func (r *reason) Error() string { return r.text }
func (r *reason) Unwrap() error { return r.kind }

func syntax(text string) error { return &reason{ErrSyntax, text} }

// Parse returns the value that text spells. A time with an offset becomes UTC.
func Parse(t types.Type, text []byte) (types.Value, error) { return ParseIn(t, text, time.UTC) }

// ParseIn is Parse with another zone, which a time with an offset is converted
// to. For a TIMESTAMP, it is the zone of a time that has none.
func ParseIn(t types.Type, text []byte, zone *time.Location) (v types.Value, err error) {
	switch t.Class() {
	case types.Text:
		if t.IsPlainText() {
			err = CheckText(t, text)
		} else {
			text, err = AppendHeld(nil, t, text)
		}
		if err == nil {
			v.Text = string(text)
		}
	case types.Approximate:
		v.Float, err = parseFloat(t, text)
	case types.Exact:
		v.Int, err = parseExact(t, text, zone)
	}
	return v, err
}

// Append parses text into a new row of b. It appends nothing on error.
func Append(b *vector.Builder, t types.Type, text []byte) error {
	if t.IsPlainText() {
		err := CheckText(t, text)
		if err == nil {
			b.AppendText(text)
		}
		return err
	}
	v, err := Parse(t, text)
	if err == nil {
		b.AppendValue(v)
	}
	return err
}

func parseExact(t types.Type, text []byte, zone *time.Location) (types.Int128, error) {
	text = bytes.TrimSpace(text)
	switch {
	case t.IsTemporal():
		n, err := parseTemporal(t, text, zone)
		return types.Wide(n), err
	case t.Kind == types.Time:
		n, err := parseTime(t, text, zone)
		return types.Wide(n), err
	case t.Year:
		return parseYear(text)
	case t.Kind == types.Boolean:
		return parseBoolean(text)
	default:
		return parseScaled(t, text)
	}
}

// DefaultOf returns what c takes in a write that leaves it out, at the wall
// clock of now. ok is false if the column is NOT NULL with no default.
func DefaultOf(c types.Column, now time.Time) (v types.Value, ok bool) {
	switch {
	case c.Default == nil && !c.Nullable && c.Type.Kind == types.Enum: // as in MySQL
		v.Text, _, _ = strings.Cut(c.Type.List, "\x00")
		return v, true
	case c.Default == nil:
		return types.NullValue(), c.Nullable
	case !c.Default.Now:
		return c.Default.Value, true
	}
	if c.Type.Zoned {
		now = now.UTC()
	}
	_, offset := now.Zone()
	days, micros := types.SplitDateTime(now.UnixMicro() + int64(offset)*microsPerSecond)
	if c.Type.Kind == types.Date {
		return types.IntValue(days), true
	}
	if c.Type.Kind == types.Time {
		days = 0
	}
	return types.IntValue(days*types.MicrosPerDay + micros - micros%tick(c.Type)), true
}
