package mapping

import (
	"bytes"
	"errors"
	"time"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/jsondoc"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Kind is what a format knows of a cell beyond its text.
type Kind uint8

// The kinds. The text of a Missing or Null cell is empty, or starts with a backslash.
const (
	Missing Kind = iota
	Null
	Text
	String // JSON's, which in a JSON column may stand for itself
	Bool   // true or false
)

// Cells are the fields of a run of rows. A run should fit the CPU's cache.
type Cells interface {
	// Column returns where one field of each row lies in the text.
	Column(field int) []convert.Span
	// Kind is asked only about unusual cells.
	Kind(field, row int) Kind
}

// Decoder makes the rows of one chunk after another, and reuses its memory.
type Decoder struct {
	*Mapping
	values  []value // by slot
	rows    int
	offsets []int32 // by row: where it is in the chunk
	verdicts
	output
}

// value is the memory of a slot.
type value struct {
	column  convert.Column
	omitted vector.Bitmap
	*scratch
}

// scratch is what a slot needs only if it is computed, or if rows are dropped.
type scratch struct {
	computed, kept vector.Builder
	window         vector.Window
	keptOmitted    vector.Bitmap
}

func (v *value) more() *scratch {
	if v.scratch == nil {
		v.scratch = new(scratch)
	}
	return v.scratch
}

// NewDecoder returns a Decoder for one goroutine.
func (m *Mapping) NewDecoder() *Decoder {
	return &Decoder{Mapping: m, values: make([]value, len(m.slots))}
}

// Reset starts a chunk of at most the given rows.
func (d *Decoder) Reset(rows int) {
	d.rows, d.offsets = 0, vector.Resize(d.offsets, rows)[:0]
	d.verdicts = verdicts{faults: d.faults[:0], limit: rows}
	for i, s := range d.slots {
		if s.field == none {
			continue
		}
		v := &d.values[i]
		v.column.InUTC = d.now.Location() == time.UTC
		v.column.Reset(s.Type, rows)
		if d.spec.Update == Flexible {
			v.omitted = cleared(v.omitted, rows)
		}
	}
}

func cleared(b vector.Bitmap, rows int) vector.Bitmap {
	b = vector.Resize(b, vector.Words(rows))
	clear(b)
	return b
}

// Append adds a run, whose rows are at the given ascending offsets of the chunk.
// Any text that it passes starts with that of the earlier runs.
func (d *Decoder) Append(text []byte, cells Cells, offsets []int32) {
	for i := range d.slots {
		s := &d.slots[i]
		if s.field == none {
			continue
		}
		spans := cells.Column(s.field)
		d.values[i].column.Append(text, spans, func(row int) types.Value {
			v, err := d.cell(i, d.rows+row, cells.Kind(s.field, row), spans[row].In(text))
			if err != nil {
				d.blame(d.rows+row, fault{slot: int32(i), value: spans[row], quoted: true, reason: err})
				return types.NullValue()
			}
			return v
		})
	}
	d.rows, d.offsets = d.rows+len(offsets), append(d.offsets, offsets...)
}

var (
	errNull       = errors.New("NULL or empty, but the column is NOT NULL")
	errMissing    = errors.New("the row has no value for it, but it is NOT NULL and has no default")
	errMissingKey = errors.New("the row has no value for it, but a partial update needs every key column")
	errUnordered  = errors.New("the row has no value for it, but it is the sequence column")
)

func (s *slot) takesNull() bool { return s.Nullable || s.AutoIncrement > 0 }

// cell returns what a slot holds for any cell. An error filters the row.
func (d *Decoder) cell(slot, row int, kind Kind, text []byte) (types.Value, error) {
	s := &d.slots[slot]
	t := s.Type
	if kind > Null && !t.IsString() && !takesEmpty(t, text) && (kind != String || t.Kind != types.JSON) {
		if text := bytes.TrimSpace(text); len(text) == 0 || string(text) == `\N` {
			kind = Null
		}
	}
	switch {
	case kind == Missing:
		return d.missing(slot, row)
	case kind == Null && s.takesNull():
		return types.NullValue(), nil
	case kind == Null:
		return types.Value{}, errNull
	case kind == Bool && t.IsNumeric():
		text = []byte("01")[len("false")-len(text):][:1]
	}
	v, err := convert.ParseIn(t, text, d.now.Location())
	if err != nil && kind == String && t.Kind == types.JSON && !bytes.HasPrefix(text, []byte("{")) && !bytes.HasPrefix(text, []byte("[")) {
		v, err = convert.Parse(t, jsondoc.Quote(nil, text))
	}
	switch {
	case err == nil || !d.spec.Lenient || slot == d.sign:
		return v, err
	case errors.Is(err, convert.ErrTooLong) && t.Length > 0:
		return convert.Parse(t, convert.Fit(t, text))
	case s.Nullable && !t.IsString():
		return types.NullValue(), nil
	}
	return v, err
}

func (d *Decoder) missing(slot, row int) (types.Value, error) {
	s := &d.slots[slot]
	v := d.absent(s.Column)
	switch flexible := d.spec.Update == Flexible; {
	case flexible && s.key && s.AutoIncrement == 0:
		return v, errMissingKey
	case flexible && !s.key && !d.touches(s.Column):
		d.values[slot].omitted.Set(row)
	case v.Null && s.sequence: // the row would lose to any other, unnoticed
		return v, errUnordered
	case v.Null && !s.takesNull():
		return v, errMissing
	}
	return v, nil
}

// takesEmpty reports whether text is empty, and that is a value of an ENUM or a SET.
func takesEmpty(t types.Type, text []byte) bool {
	if !t.IsList() || len(text) > 0 {
		return false
	}
	_, ok := convert.MemberNumber(t, text)
	return ok
}
