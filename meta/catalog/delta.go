package catalog

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
)

// Rows is a set of rows, by the name of their segment. No bitmap in it is empty or ever changes.
type Rows map[string]*roaring.Bitmap

// Delta is how a commit changes a table's segments. Its parts apply in the order
// of the fields, so one segment may be dropped, added again and deleted from.
type Delta struct {
	Drop []string
	// Moves drop segments too, and put others in the place of the first that is still there.
	Moves  []Move
	Add    []Segment
	Delete Rows
}

// Move is a rewrite that keeps the order of rows: those of From, without the
// Skipped ones, are those of To. So a row can be followed with no I/O.
type Move struct {
	From []Source
	To   []Segment
}

// Source is a segment that was rewritten.
type Source struct {
	Name    string
	Rows    int64
	Skipped *roaring.Bitmap // nil if none were
}

// Segments yields the segments that d brings into its table.
func (d *Delta) Segments(yield func(*Segment) bool) {
	for _, m := range d.Moves {
		for i := range m.To {
			if !yield(&m.To[i]) {
				return
			}
		}
	}
	for i := range d.Add {
		if !yield(&d.Add[i]) {
			return
		}
	}
}

const deltaFormat = 1

// Encode returns the binary form: a version byte, then varints in the order of
// the structs' fields, with bitmaps in Roaring's portable format. Statistics are
// most of the log, and JSON would not keep a text bound that was cut inside a character.
func (d *Delta) Encode() []byte {
	b := appendInts([]byte{deltaFormat}, int64(len(d.Drop)))
	for _, name := range d.Drop {
		b = appendText(b, name)
	}
	b = appendInts(b, int64(len(d.Moves)))
	for _, m := range d.Moves {
		b = appendInts(b, int64(len(m.From)))
		for _, from := range m.From {
			b = appendBitmap(appendInts(appendText(b, from.Name), from.Rows), from.Skipped)
		}
		b = appendSegments(b, m.To)
	}
	b = appendInts(appendSegments(b, d.Add), int64(len(d.Delete)))
	for _, name := range slices.Sorted(maps.Keys(d.Delete)) {
		b = appendBitmap(appendText(b, name), d.Delete[name])
	}
	return b
}

func appendBitmap(b []byte, rows *roaring.Bitmap) []byte {
	if rows == nil {
		return appendInts(b, 0)
	}
	data, _ := rows.ToBytes() // it fails only if a bytes.Buffer does
	return append(appendInts(b, int64(len(data))), data...)
}

// DecodeDelta reads the binary form, and keeps none of it.
func DecodeDelta(b []byte) (*Delta, error) {
	r := listReader{rest: b}
	if format := r.byte(); !r.bad && format != deltaFormat {
		return nil, fmt.Errorf("segment list has format %d, and this version of Cistern reads only %d", format, deltaFormat)
	}
	d := new(Delta)
	for range r.count() {
		d.Drop = append(d.Drop, r.text())
	}
	for range r.count() {
		var m Move
		for range r.count() {
			m.From = append(m.From, Source{Name: r.text(), Rows: r.int(), Skipped: r.bitmap()})
		}
		m.To = r.segments()
		d.Moves = append(d.Moves, m)
	}
	d.Add = r.segments()
	if n := r.count(); n > 0 {
		d.Delete = make(Rows, n)
		for range n {
			name, rows := r.text(), r.bitmap()
			if d.Delete[name] = rows; rows == nil {
				r.fail()
			}
		}
	}
	if r.bad || len(r.rest) > 0 {
		return nil, errors.New("segment list is damaged")
	}
	return d, nil
}

func (r *listReader) bitmap() *roaring.Bitmap {
	n := r.count()
	if n == 0 {
		return nil
	}
	rows, data := roaring.New(), r.rest[:n]
	r.rest = r.rest[n:]
	if rows.UnmarshalBinary(data) != nil {
		r.fail()
	}
	return rows
}

// MarshalText puts the binary form into a JSON record.
func (d *Delta) MarshalText() ([]byte, error) {
	return base64.RawStdEncoding.AppendEncode(nil, d.Encode()), nil
}

// UnmarshalText is the inverse of MarshalText.
func (d *Delta) UnmarshalText(text []byte) error {
	b, err := base64.RawStdEncoding.AppendDecode(nil, text)
	if err != nil {
		return err
	}
	decoded, err := DecodeDelta(b)
	if err == nil {
		*d = *decoded
	}
	return err
}
