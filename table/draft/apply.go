package draft

import (
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/cistern-db/cistern/sql/partition"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/table"
	"github.com/cistern-db/cistern/table/keys"
	"github.com/cistern-db/cistern/table/merge"
)

const (
	// coldReaders is how many segments are searched at once when that takes I/O.
	coldReaders = 32
	// A search is worth goroutines from parallelKeys keys on, in the parts that have largePart rows.
	parallelKeys = 256
	largePart    = 16 << 10
)

// Counts say what an Apply did. The last two are those of merge.Result.
type Counts struct{ Added, Deleted, Affected, Unchanged int64 }

// outcome is what an Apply is to change, once nothing can fail any more.
type outcome struct {
	Counts
	deletes []table.Address
	parts   []table.Part
}

// Apply writes some rows, and does not keep them. After an error d is as it was.
// Call Relieve now and then.
func (d *Draft) Apply(ctx context.Context, rows *table.Rows, rule *merge.Rule) (Counts, error) {
	if rows.Len() == 0 {
		return Counts{}, nil
	}
	pieces, err := d.divide(rows, rule.Partitions)
	if err != nil {
		return Counts{}, err
	}
	var out outcome
	for _, p := range pieces {
		if d.schema.Keyed() {
			err = d.merge(ctx, p, rule, &out)
		} else {
			if p.rows == rows {
				p.rows = rows.Clone()
			}
			out.Affected += int64(p.rows.Len())
			err = d.add(p.rows.Columns, p.partition, &out)
		}
		if err != nil {
			return Counts{}, err
		}
	}
	for _, a := range out.deletes {
		d.parts[a.Part()].delete(a.Row())
	}
	d.hold(out.parts...)
	return out.Counts, nil
}

func (d *Draft) hold(parts ...table.Part) {
	for _, p := range parts {
		d.parts, d.held = append(d.parts, part{Part: p}), d.held+p.Held.Size()
	}
}

func (d *Draft) add(columns []*vector.Vector, partition string, out *outcome) error {
	for i, v := range columns {
		if c := &d.schema.Columns[i]; !c.Nullable && v.Valid != nil && hasNull(v) {
			return sqlerr.New(sqlerr.NullInNotNull, "Column '%s' cannot be null", c.Name)
		}
	}
	out.Added += int64(columns[0].Len)
	out.parts = append(out.parts, table.Hold(d.schema.Columns, columns, partition))
	return nil
}

func hasNull(v *vector.Vector) bool {
	if v.Const {
		return v.IsNull(0)
	}
	return v.Valid.Count(v.Len) < v.Len
}

func (d *Draft) tombstones(columns []*vector.Vector, partition string) table.Part {
	p := table.Hold(table.Columns(d.schema, merge.Remains(d.schema)...), columns, partition)
	p.Tombstones = true
	return p
}

// piece is rows of one partition.
type piece struct {
	partition string
	rows      *table.Rows
}

// divide sorts rows into partitions, which must be among allowed if that is set.
func (d *Draft) divide(rows *table.Rows, allowed []string) ([]piece, error) {
	if d.schema.Partitioning == nil {
		return []piece{{rows: rows}}, nil
	}
	if d.router == nil {
		d.router = partition.NewRouter(d.schema)
	}
	homes, err := d.router.Route(rows.Columns, rows.Len(), nil)
	if err != nil {
		return nil, err
	}
	all := d.router.Partitions()
	members := make([][]int32, len(all))
	for row, home := range homes {
		switch {
		case home != partition.None:
			members[home] = append(members[home], int32(row))
		case !d.DropHomeless && (rows.Deletes == nil || !rows.Deletes.Has(row)):
			return nil, sqlerr.New(sqlerr.NoPartitionForValue, "Table has no partition for value %.192s", d.spellPlace(rows, row))
		}
	}
	var pieces []piece
	for home, in := range members {
		if in == nil {
			continue
		}
		p := piece{partition: all[home].Name, rows: rows}
		if len(allowed) > 0 && !slices.Contains(allowed, p.partition) {
			return nil, sqlerr.New(sqlerr.RowNotInPartitions, "Found a row not matching the given partition set: %.192s", d.spellPlace(rows, int(in[0])))
		}
		if len(in) < rows.Len() {
			p.rows = rows.Take(in)
		}
		d.notePartitions(all[home])
		pieces = append(pieces, p)
	}
	return pieces, nil
}

func (d *Draft) notePartitions(partitions ...types.Partition) {
	if d.partitions == nil {
		d.partitions = map[string]types.Partition{}
	}
	for _, p := range partitions {
		d.partitions[p.Name] = p
	}
}

func (d *Draft) spellPlace(rows *table.Rows, row int) string {
	return table.Spell(d.schema, d.schema.Partitioning.Columns, rows, row)
}

func (d *Draft) keyColumns() []types.Column { return table.Columns(d.schema, d.schema.Key...) }

func (d *Draft) keyOf(rows *table.Rows) []*vector.Vector {
	key := make([]*vector.Vector, len(d.schema.Key))
	for i, id := range d.schema.Key {
		key[i] = rows.Columns[d.schema.Position(id)]
	}
	return key
}

func (d *Draft) merge(ctx context.Context, p piece, rule *merge.Rule, out *outcome) error {
	if err := d.open(ctx); err != nil {
		return err
	}
	key := d.keyOf(p.rows)
	compared := keys.Of(key...)
	hashes := compared.Hashes(nil)
	groups, firsts := compared.Group(hashes)
	if len(firsts) < len(groups) {
		key, hashes = table.Take(key, firsts), nil
	}
	found, err := d.find(ctx, p.partition, table.Seek(d.keyColumns(), key, hashes))
	if err != nil {
		return err
	}
	old, err := d.read(ctx, found, len(firsts), rule.Reads(d.schema))
	if err != nil {
		return err
	}
	result, err := merge.Merge(d.schema, rule, p.rows, groups, old)
	if err != nil {
		return err
	}
	for place, matches := range found {
		for _, m := range matches {
			if result.Changed[m.Key()] {
				if out.deletes = append(out.deletes, table.AddressOf(place, m.Row())); !d.parts[place].Tombstones {
					out.Deleted++
				}
			}
		}
	}
	out.Affected, out.Unchanged = out.Affected+result.Affected, out.Unchanged+result.Unchanged
	if result.Tombstones != nil {
		out.parts = append(out.parts, d.tombstones(result.Tombstones, p.partition))
	}
	if result.Rows == nil {
		return nil
	}
	return d.add(result.Rows, p.partition, out)
}

// find returns, for each part, its live rows that have one of the keys.
func (d *Draft) find(ctx context.Context, partition string, sought *table.Sought) ([][]keys.Match, error) {
	found := make([][]keys.Match, len(d.parts))
	search := func(ctx context.Context, place int) (err error) {
		p := &d.parts[place]
		if found[place], err = d.Find(ctx, p.Part, sought); p.gone != nil {
			found[place] = slices.DeleteFunc(found[place], func(m keys.Match) bool { return p.gone.Contains(m.Row()) })
		}
		return err
	}
	var cold, long []int
	for place := range d.parts {
		switch p := &d.parts[place]; {
		case p.Partition != partition || !sought.MayBeIn(p.Part):
		case !d.Indexed(p.Part):
			cold = append(cold, place)
		case sought.Len() >= parallelKeys && p.Rows >= largePart:
			long = append(long, place)
		default:
			if err := search(ctx, place); err != nil {
				return nil, err
			}
		}
	}
	if err := Each(ctx, cold, coldReaders, search); err != nil {
		return nil, err
	}
	return found, Each(ctx, long, runtime.GOMAXPROCS(0), search)
}

// Each calls do for every item, for so many at once.
func Each[T any](ctx context.Context, items []T, limit int, do func(context.Context, T) error) error {
	switch len(items) {
	case 0:
		return nil
	case 1:
		return do(ctx, items[0])
	}
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(limit)
	for _, item := range items {
		g.Go(func() (err error) {
			defer table.Contain(&err)
			return do(ctx, item)
		})
	}
	return g.Wait()
}

// read returns some columns of the rows that were found for n keys.
func (d *Draft) read(ctx context.Context, found [][]keys.Match, n int, positions []int) (merge.Old, error) {
	old := merge.Old{At: slices.Repeat([]int32{merge.None}, n), Dead: make([]bool, n)}
	columns := make([]types.Column, len(positions))
	for i, at := range positions {
		columns[i] = d.schema.Columns[at]
	}
	builders := table.Builders(columns)
	for place, matches := range found {
		p := &d.parts[place]
		for _, m := range matches {
			old.At[m.Key()], old.Dead[m.Key()] = int32(old.Rows), p.Tombstones
			old.Rows++
		}
		if len(matches) > 0 && len(columns) > 0 {
			if err := d.Gather(ctx, p.Part, columns, table.RowsOf(matches), builders); err != nil {
				return old, err
			}
		}
	}
	if len(columns) > 0 {
		old.Columns = make([]vector.Builder, len(d.schema.Columns))
		for i, at := range positions {
			old.Columns[at] = builders[i]
		}
	}
	return old, nil
}

// Delete deletes rows of the last View, and returns the places of those addresses that
// it had not met before. With tombstones, the rows' keys keep their sequence values,
// and those that d itself wrote still count as written when it is rebased.
func (d *Draft) Delete(ctx context.Context, addresses *vector.Vector, tombstones bool) (first []int32, err error) {
	byPart := map[int][]uint32{}
	for i := range addresses.Len {
		if a := table.Address(addresses.Int(i)); !addresses.IsNull(i) && d.parts[a.Part()].delete(a.Row()) {
			if first = append(first, int32(i)); tombstones && (d.schema.Sequence != 0 || d.schema.Keyed() && a.Part() >= d.own) {
				byPart[a.Part()] = append(byPart[a.Part()], a.Row())
			}
		}
	}
	for place, rows := range byPart {
		slices.Sort(rows)
		p, columns := d.parts[place].Part, table.Columns(d.schema, merge.Remains(d.schema)...)
		builders := table.Builders(columns)
		if err := d.Gather(ctx, p, columns, rows, builders); err != nil {
			return nil, err
		}
		if by := d.schema.Partitioning; by != nil {
			if at := slices.IndexFunc(by.Partitions, func(q types.Partition) bool { return q.Name == p.Partition }); at >= 0 {
				d.notePartitions(by.Partitions[at])
			}
		}
		d.hold(d.tombstones(table.Vectors(builders), p.Partition))
	}
	return first, nil
}
