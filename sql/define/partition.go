package define

import (
	"cmp"
	"slices"
	"time"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/partition"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// MaxPartitionColumns bounds the columns of PARTITION BY, as in MySQL.
const MaxPartitionColumns = 16

// AddDue gives a table the dynamic partitions that it should have by now.
func AddDue(schema *types.Schema, now time.Time) (err error) {
	if add, _ := partition.Due(schema, now); add != nil {
		schema.Partitioning, err = schema.Partitioning.With(add)
	}
	return err
}

func (d *definer) definePartitions(s *ast.Partitioning) {
	if s == nil {
		return
	}
	d.Partitioning = &types.Partitioning{List: s.List, Auto: s.Auto, Unit: s.Unit, Columns: d.ids(s.Columns)}
	if d.err == nil {
		d.checkPartitioning()
	}
	d.addPartitions(s.Partitions)
}

func (d *definer) checkPartitioning() {
	p := d.Partitioning
	if p == nil {
		return
	}
	if len(p.Columns) > MaxPartitionColumns {
		d.refuse("PARTITION BY takes at most %d columns", MaxPartitionColumns)
	}
	for _, id := range p.Columns {
		c := d.Column(id)
		switch t := c.Type; {
		case t.Collation != 0:
			d.failf(sqlerr.BadPartitionType, "Column '%s' has a collation, but partitions compare bytes: give it COLLATE utf8mb4_0900_bin", c.Name)
		case t.Zoned || t.Bits > 0 || !t.IsInteger() && !t.IsTemporal() && (!p.List || !t.IsPlainText() && t.Kind != types.Enum):
			d.failf(sqlerr.BadPartitionType, "Column '%s' is a %s: partitions take integers, DATE, DATETIME and, in lists, text", c.Name, t)
		case d.Keyed() && !d.isKey(c):
			d.failf(sqlerr.PartitionNotKey, "Column '%s' is in PARTITION BY, so in this table it must be a key", c.Name)
		case p.List || !p.Auto:
		case !partition.IsUnit(p.Unit, t):
			d.refuse("AUTO PARTITION BY RANGE takes date_trunc(column, unit) of a DATE or a DATETIME. " +
				"The unit is 'year', 'quarter', 'month', 'week', 'day' or, for a DATETIME, 'hour', 'minute' or 'second'")
		case c.Nullable:
			d.refuse("Column '%s' must be NOT NULL for AUTO PARTITION BY RANGE", c.Name)
		}
	}
}

// addPartitions starts each LESS THAN where the range below it ends.
func (d *definer) addPartitions(defs []ast.PartitionDef) {
	var added []types.Partition
	var ends [][]types.Value // in order
	for _, p := range d.Partitioning.Partitions {
		ends = append(ends, p.End())
	}
	for _, def := range defs {
		if len(added) > types.MaxPartitions {
			d.fail(types.ErrTooManyPartitions)
		}
		if d.err != nil {
			return
		}
		for _, p := range d.partitionsOf(def) {
			at, _ := slices.BinarySearchFunc(ends, p.End(), types.CompareBounds)
			if def.From == nil && def.In == nil && at > 0 {
				p.From = ends[at-1]
			}
			added, ends = append(added, p), slices.Insert(ends, at, p.End())
		}
	}
	if d.err != nil {
		return
	}
	if with, err := d.Partitioning.With(added); err != nil {
		d.fail(err)
	} else {
		d.Partitioning = with
	}
}

func (d *definer) partitionsOf(def ast.PartitionDef) []types.Partition {
	if (def.In != nil) != d.Partitioning.List {
		d.failf(sqlerr.WrongPartitionValues, "PARTITION BY LIST takes VALUES IN, and PARTITION BY RANGE takes ranges")
		return nil
	}
	p := types.Partition{Name: def.Name, From: d.bound(def.From), To: d.bound(def.To)}
	if def.From != nil && p.From == nil {
		d.failf(sqlerr.RangeNotIncreasing, "A range cannot start at MAXVALUE")
	}
	if def.Step > 0 {
		return d.run(p, def)
	}
	d.fail(CheckName(sqlerr.BadPartitionName, "partition", def.Name, MaxName))
	for _, row := range def.In {
		if len(row) != len(d.Partitioning.Columns) || slices.Contains(row, nil) {
			d.refuse("Each entry of partition %s must have a value for each of %d columns, and no MAXVALUE", def.Name, len(d.Partitioning.Columns))
			break
		}
		p.In = append(p.In, d.values(row))
	}
	return []types.Partition{p}
}

func (d *definer) run(whole types.Partition, def ast.PartitionDef) []types.Partition {
	t := d.Column(d.Partitioning.Columns[0]).Type
	if t.IsTemporal() {
		def.Unit = cmp.Or(def.Unit, "day")
	}
	switch {
	case d.err != nil:
	case len(d.Partitioning.Columns) > 1 || whole.To == nil || types.CompareBounds(whole.From, whole.To) >= 0:
		d.refuse("FROM ... TO ... INTERVAL takes one column, and a first value that is less than the second")
	case def.Unit != "" && !partition.IsUnit(def.Unit, t):
		d.refuse("A %s cannot be divided by an INTERVAL in %ss", t, def.Unit)
	default:
		return partition.Run(t, whole.From[0], whole.To[0], def.Step, def.Unit)
	}
	return nil
}

// bound drops what follows a MAXVALUE, so that equal bounds look alike.
func (d *definer) bound(given []*ast.Literal) []types.Value {
	if len(given) > len(d.Partitioning.Columns) || slices.ContainsFunc(given, func(l *ast.Literal) bool { return l != nil && l.Kind == ast.Null }) {
		d.refuse("A bound of a range has no NULL, and no more values than PARTITION BY has columns")
		return nil
	}
	switch top := slices.Index(given, nil); {
	case top == 0:
		return nil
	case top > 0:
		given = given[:top+1]
	}
	return d.values(given)
}

func (d *definer) values(given []*ast.Literal) (row []types.Value) {
	for i, l := range given {
		if l == nil || l.Kind == ast.Null {
			row = append(row, types.NullValue())
			continue
		}
		c := d.Column(d.Partitioning.Columns[i])
		v, err := convert.Parse(c.Type, []byte(l.Text))
		if err != nil {
			d.failf(sqlerr.BadPartitionValue, "The partition value '%.64s' does not suit column '%s', a %s: %v", l.Text, c.Name, c.Type, err)
		} else if len(v.Text) > types.MaxListedBytes {
			d.failf(sqlerr.BadPartitionValue, "A partition's value may have at most %d bytes", types.MaxListedBytes)
		}
		row = append(row, v)
	}
	return row
}
