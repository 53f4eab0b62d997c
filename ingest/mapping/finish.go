package mapping

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cistern-db/cistern/sql/partition"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/table"
)

// output is the memory of what Finish returns.
type output struct {
	vectors   []*vector.Vector // by slot
	computers []*computer
	result    table.Rows
	router    *partition.Router

	deleting, keptDeleting vector.Bitmap
	kept, routes           []int32
}

// Finish returns the rows of the chunk that are to be written, which last until the next Reset.
func (d *Decoder) Finish(source Source) (*table.Rows, Tally, error) {
	d.vectors = vector.Resize(d.vectors, len(d.slots))
	for i, s := range d.slots {
		if s.field != none {
			d.vectors[i] = d.values[i].column.Vector()
		} else {
			d.vectors[i] = vector.Constant(s.Type, d.absent(s.Column), d.rows)
		}
	}
	for i := range d.steps {
		if i == len(d.computers) {
			d.computers = append(d.computers, newComputer(&d.steps[i]))
		}
		v, err := d.compute(d.computers[i])
		if err != nil {
			return nil, Tally{}, err
		}
		d.vectors[d.steps[i].slot] = v
	}
	if d.spec.NumberZeros {
		d.clearZeros()
	}
	d.result = table.Rows{Columns: d.vectors[:len(d.schema.Columns)], Deletes: d.deletions(), Omitted: d.omissions()}
	d.requireValues()
	if err := d.route(); err != nil {
		return nil, Tally{}, err
	}
	tally := Tally{Total: int64(d.rows) + d.rejected}
	if len(d.faults) > 0 || d.selects != none {
		d.sort(&tally)
	}
	d.report(&tally, source)
	return &d.result, tally, nil
}

// clearZeros leaves NULL for each AUTO_INCREMENT value of 0, so that the writer numbers it.
func (d *Decoder) clearZeros() {
	for i, s := range d.columns() {
		if s.AutoIncrement == 0 {
			continue
		}
		given, out := d.vectors[i], vector.NewBuilder(s.Type)
		for row := range d.rows {
			if given.IsNull(row) || given.Wide(row) == types.Wide(0) {
				out.AppendNull()
			} else {
				out.AppendWide(given.Wide(row))
			}
		}
		d.vectors[i] = out.Vector()
	}
}

func (d *Decoder) holds(slot, row int) bool {
	v := d.vectors[slot]
	return !v.IsNull(row) && v.Int(row) != 0
}

func (d *Decoder) deletions() vector.Bitmap {
	if d.spec.DeleteAll {
		d.deleting = d.deleting.Assign(nil, d.rows)
		return d.deleting
	}
	if d.sign == none && d.deletes == none {
		return nil
	}
	d.deleting = cleared(d.deleting, d.rows)
	for row := range d.rows {
		if d.sign != none && d.holds(d.sign, row) || d.deletes != none && d.holds(d.deletes, row) {
			d.deleting.Set(row)
		}
	}
	if !d.deleting.Any() {
		return nil
	}
	return d.deleting
}

var errHalfGenerated = errors.New("a partial update must give all of the columns that it is generated from, or none")

func (d *Decoder) omissions() []vector.Bitmap {
	if d.spec.Update == Whole {
		return nil
	}
	omitted := vector.Resize(d.result.Omitted, len(d.schema.Columns))
	for i, s := range d.columns() {
		switch v := &d.values[i]; {
		case s.field != none && v.omitted.Any():
			omitted[i] = v.omitted[:vector.Words(d.rows)]
		case s.field != none || s.computed || s.key || d.touches(s.Column):
			omitted[i] = nil
		default:
			v.omitted = v.omitted.Assign(nil, d.rows)
			omitted[i] = v.omitted
		}
	}
	for _, s := range d.steps {
		if d.slots[s.slot].Generated == "" {
			continue
		}
		v := &d.values[s.slot]
		v.omitted = cleared(v.omitted, d.rows)
		for _, i := range s.reads {
			if omitted[i] != nil {
				v.omitted.Or(omitted[i])
				omitted[s.slot] = v.omitted
			}
		}
		for row := range v.omitted.Rows() {
			if slices.ContainsFunc(s.reads, func(i int) bool { return !d.slots[i].key && !marks(omitted[i], row) }) {
				d.blame(row, fault{slot: int32(s.slot), reason: errHalfGenerated})
			}
		}
	}
	return omitted
}

// marks is Has for a bitmap where nil marks none.
func marks(b vector.Bitmap, row int) bool { return b != nil && b.Has(row) }

// requireValues checks the NOT NULL columns that no field feeds.
func (d *Decoder) requireValues() {
	for i, s := range d.columns() {
		v := d.vectors[i]
		if s.field != none || s.takesNull() || v.Valid == nil {
			continue
		}
		reason := errMissing
		if s.computed {
			reason = errNull
		}
		for row := range d.rows {
			if v.IsNull(row) && (d.result.Omitted == nil || !marks(d.result.Omitted[i], row)) && (s.key || s.sequence || !marks(d.result.Deletes, row)) {
				d.blame(row, fault{slot: int32(i), reason: reason})
			}
		}
	}
}

var (
	errNoPartition = errors.New("no partition for this row")
	errUnnumbered  = errors.New("it decides the row's partition, so a load that names partitions must give it")
)

// route filters the selected rows that have no partition among those of the load.
func (d *Decoder) route() (err error) {
	// Every row finds an automatic one. Only the writer may count those, since it sees just the rows that are kept.
	if p := d.schema.Partitioning; p == nil || p.Auto && len(d.partitions) == 0 {
		return nil
	}
	if d.router == nil {
		d.router = partition.NewRouter(d.schema)
	}
	if d.routes, err = d.router.Route(d.result.Columns, d.rows, d.routes); err != nil {
		return err
	}
	var barred []error // by partition
	if len(d.partitions) > 0 {
		for _, p := range d.router.Partitions() {
			barred = append(barred, bar(p, d.partitions))
		}
	}
	numbered := slices.IndexFunc(d.columns(), func(s slot) bool {
		return s.AutoIncrement > 0 && slices.Contains(d.schema.Partitioning.Columns, s.ID)
	})
	for row, p := range d.routes {
		reason := errNoPartition
		if numbered != none && d.vectors[numbered].IsNull(row) { // the writer numbers it, and then finds its partition
			if len(d.partitions) > 0 {
				d.blame(row, fault{slot: int32(numbered), reason: errUnnumbered})
			}
			continue
		}
		if p != partition.None {
			if barred == nil || barred[p] == nil {
				continue
			}
			reason = barred[p]
		}
		if d.selects == none || d.holds(d.selects, row) {
			d.blame(row, fault{slot: none, reason: reason})
		}
	}
	return nil
}

func bar(p types.Partition, allowed []string) error {
	if _, ok := slices.BinarySearch(allowed, p.Name); ok {
		return nil
	}
	return fmt.Errorf("the row belongs to partition `%s`, which the load does not name", p.Name)
}

// sort takes the filtered and the unselected rows out of the result.
func (d *Decoder) sort(tally *Tally) {
	d.kept = d.kept[:0]
	for row := range d.rows {
		switch {
		case d.convict(row):
			tally.Filtered++
		case d.selects != none && !d.holds(d.selects, row):
			tally.Unselected++
		default:
			d.kept = append(d.kept, int32(row))
		}
	}
	if len(d.kept) == d.rows {
		return
	}
	r := &d.result
	for i, v := range r.Columns {
		more := d.values[i].more()
		r.Columns[i] = more.kept.Take(v, d.kept)
		if r.Omitted != nil {
			r.Omitted[i] = d.keep(&more.keptOmitted, r.Omitted[i])
		}
	}
	r.Deletes = d.keep(&d.keptDeleting, r.Deletes)
}

func (d *Decoder) keep(memory *vector.Bitmap, marked vector.Bitmap) vector.Bitmap {
	if marked == nil {
		return nil
	}
	*memory = cleared(*memory, len(d.kept))
	for to, from := range d.kept {
		if marked.Has(int(from)) {
			memory.Set(to)
		}
	}
	return *memory
}
