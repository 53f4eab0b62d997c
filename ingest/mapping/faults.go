package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/types"
)

// MaxBadRows is how many filtered rows of a load are described.
const MaxBadRows = 100

// BadRow describes a filtered row.
type BadRow struct {
	Reason string // starts with where the row is
	Source string // the start of the row's text
}

// Tally counts the rows of a chunk.
type Tally struct {
	Total, Filtered, Unselected int64
	Bad                         []BadRow // the first that were filtered
}

// Source is a chunk as its format sees it.
type Source interface {
	// Text returns the text that the cells lie in.
	Text() []byte
	// Locate names the row at an offset, like "line 5", and returns its text. Offsets ascend.
	Locate(offset int) (place string, text []byte)
	// Hint guesses at why a value does not fit, in the row that was last located. It may be empty.
	Hint(c *types.Column, value []byte) string
}

const sourceChars = 1000

// fault is why a row is filtered.
type fault struct {
	reason error // nil: there is none
	slot   int32 // or none
	value  convert.Span
	quoted bool // the value is worth showing
}

// verdicts are what is wrong in a chunk.
type verdicts struct {
	// faults is empty, or has for each of limit rows its first fault, and the first that counts if it deletes.
	faults [][2]fault
	limit  int
	// rejected counts the records that were no rows.
	rejected int64
	charges  [2][]charge // the first of those, and the first faults
}

// charge is a filtered row that is to be described.
type charge struct {
	offset int
	fault  *fault
	detail func() string
}

// Reject filters a record that is no row, and counts as so many. Offsets ascend.
// detail, which follows the record's place, may be called until Finish returns.
func (d *Decoder) Reject(offset, rows int, detail func() string) {
	if d.rejected += int64(rows); len(d.charges[0]) < MaxBadRows {
		d.charges[0] = append(d.charges[0], charge{offset: offset, detail: detail})
	}
}

func (d *Decoder) blame(row int, f fault) {
	if len(d.faults) == 0 {
		d.faults = slices.Grow(d.faults, d.limit)[:d.limit]
		clear(d.faults)
	}
	faults := &d.faults[row]
	if faults[0].reason == nil {
		faults[0] = f
	}
	absent := errors.Is(f.reason, errNull) || errors.Is(f.reason, errMissing)
	if faults[1].reason == nil && (f.slot == none || d.slots[f.slot].key || d.slots[f.slot].sequence || d.slots[f.slot].vital && !absent) {
		faults[1] = f
	}
}

// convict reports whether a row is filtered. Rows ascend.
func (d *Decoder) convict(row int) bool {
	if len(d.faults) == 0 {
		return false
	}
	f := &d.faults[row][0]
	if marks(d.result.Deletes, row) {
		f = &d.faults[row][1]
	}
	if f.reason != nil && len(d.charges[1]) < MaxBadRows {
		d.charges[1] = append(d.charges[1], charge{offset: int(d.offsets[row]), fault: f})
	}
	return f.reason != nil
}

func (d *Decoder) report(tally *Tally, source Source) {
	if tally.Filtered += d.rejected; tally.Filtered == 0 {
		return
	}
	charges := slices.Concat(d.charges[:]...)
	slices.SortFunc(charges, func(a, b charge) int { return cmp.Compare(a.offset, b.offset) })
	for _, c := range charges[:min(len(charges), MaxBadRows)] {
		place, text := source.Locate(c.offset)
		if c.fault != nil {
			place += d.describe(c.fault, source, text)
		} else {
			place += ", " + c.detail()
		}
		tally.Bad = append(tally.Bad, BadRow{Reason: place, Source: string(convert.Cut(text, sourceChars))})
	}
}

func (d *Decoder) describe(f *fault, source Source, row []byte) string {
	if f.slot == none {
		return fmt.Sprintf(", %s: %v", Excerpt(row), f.reason)
	}
	s := d.slots[f.slot]
	what := fmt.Sprintf("column `%s` (%s)", s.Name, s.Type)
	if s.Name == "" {
		what = s.Comment
	}
	if !f.quoted || errors.Is(f.reason, errMissing) || errors.Is(f.reason, errMissingKey) || errors.Is(f.reason, errUnordered) {
		return fmt.Sprintf(", %s: %v", what, f.reason)
	}
	value := f.value.In(source.Text())
	message := fmt.Sprintf(", %s, value %s: %v", what, Excerpt(value), f.reason)
	if hint := source.Hint(s.Column, value); hint != "" {
		message += "; " + hint
	}
	return message
}
