package bind

import (
	"slices"
	"time"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/parse"
	"github.com/cistern-db/cistern/sql/partition"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// History is the retained versions of a stored table. Its errors are for users.
type History interface {
	Newest() uint64
	// Schema returns the columns of a version.
	Schema(version uint64) (types.Schema, error)
	// Since fails unless all that came after a version is retained. Version 0 is before the table.
	Since(version uint64) error
	VersionAt(time.Time) (uint64, error)
}

// Version returns the number of a version of t that can be read.
func Version(scope Scope, t *Table, asOf *ast.AsOf) (uint64, error) {
	b := &binder{scope: scope}
	_, version := b.past(t, asOf)
	return version, b.err
}

// Partitions checks that t has the named partitions, and returns each once, as t spells it.
func Partitions(t *Table, names []string) ([]string, error) {
	b := &binder{}
	names = b.partitions(t, names)
	return names, b.err
}

func (b *binder) partitions(t *Table, names []string) []string {
	if names == nil {
		return nil
	}
	if t.Schema.Partitioning == nil {
		b.failf(sqlerr.NoPartitions, "PARTITION () clause on non partitioned table '%s'", t.Name)
		return nil
	}
	spelled, unknown := partition.Named(t.Schema.Partitioning, names)
	if unknown != nil {
		b.failf(sqlerr.UnknownPartition, "Unknown partition '%.400s' in table '%s'", unknown[0], t.Name)
	}
	return spelled
}

// sliced reads as much of t as a FROM clause asks for.
func (b *binder) sliced(t *Table, r *ast.Table) *relation {
	var slice types.Slice
	if r.AsOf != nil {
		t, slice.Version = b.past(t, r.AsOf)
	}
	if slice.Partitions = b.partitions(t, r.Partitions); b.err != nil {
		return noTable()
	}
	if t.ID == 0 || t.View != nil {
		return b.read(t, r.Alias)
	}
	scan, name := b.scan(t, t.Schema.Columns, slice), aliased(ast.TableName{Database: t.Database, Name: t.Name}, r.Alias)
	if r.AsOf == nil && slices.Contains(b.addressed, r) {
		return b.addressable(t, scan, name)
	}
	return b.scanned(scan, t.Schema.Columns, name)
}

func (b *binder) scan(t *Table, columns []types.Column, slice types.Slice) *plan.Scan {
	scan := &plan.Scan{Table: t.ID, Slice: slice, Name: t.Database + "." + t.Name}
	for _, c := range columns {
		column := b.newColumn(c.Name, c.Type)
		scan.Columns, scan.Fields = append(scan.Columns, column), append(scan.Fields, c.ID)
		if !c.Nullable && !slice.Changes { // an earlier version may have allowed NULL
			scan.NotNull = append(scan.NotNull, column.ID)
		}
	}
	return scan
}

func (b *binder) scanned(scan *plan.Scan, columns []types.Column, name ast.TableName) *relation {
	node := b.localised(scan)
	return hiding(b.relationOf(node, node.Output(), name), columns)
}

// hiding marks the fields of r, which are columns, that only their names reach.
func hiding(r *relation, columns []types.Column) *relation {
	for i, c := range columns {
		r.fields[i].hidden = c.Hidden
	}
	return r
}

// past returns t as it was.
func (b *binder) past(t *Table, asOf *ast.AsOf) (_ *Table, version uint64) {
	var err error
	switch {
	case t.History == nil:
		err = noHistory(t.Name)
	case !asOf.ByTime:
		version = b.versionNumber(asOf.Value)
	default:
		wall := time.UnixMicro(b.argument(asOf.Value, "time", finestTime).Int.Int64()).UTC()
		if b.err == nil {
			version, err = t.History.VersionAt(time.Date(wall.Year(), wall.Month(), wall.Day(),
				wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), b.scope.Now().Location()))
		}
	}
	if err != nil {
		b.fail(err)
	}
	return b.atVersion(t, version), version
}

func noHistory(name string) error {
	return sqlerr.New(sqlerr.WrongObject, "'%s' is not BASE TABLE, so it has no history", name)
}

func (b *binder) atVersion(t *Table, version uint64) *Table {
	past := *t
	if b.err == nil {
		past.Schema, b.err = t.History.Schema(version)
	}
	return &past
}

func (b *binder) versionNumber(e ast.Expr) uint64 {
	return b.argument(e, "version", unsignedType).Int.Lo
}

// argument evaluates a constant that says what to read.
func (b *binder) argument(e ast.Expr, name string, t types.Type) types.Value {
	given := b.checked(Constant(b.scope, e))
	if given.Value.Null {
		b.failf(sqlerr.WrongArguments, "The %s of a table's history cannot be NULL", name)
	}
	c := &types.Column{Name: name, Type: t}
	if given.Type.IsString() {
		return b.storedText(given.Value.Text, c).Value
	}
	return b.fold(assign(given, c)).Value
}

func (b *binder) changes(c *ast.Changes) *relation {
	b.countTable()
	name, err := parse.TableName(b.argument(c.Table, "table", stringType).Text)
	if err != nil {
		b.fail(err)
	}
	if b.err != nil {
		return noTable()
	}
	t := b.readable(name)
	if t != nil && t.History == nil {
		b.fail(noHistory(t.Name))
	}
	if b.err != nil {
		return noTable()
	}
	slice := types.Slice{Changes: true, Since: b.versionNumber(c.From), Version: t.History.Newest()}
	if c.To != nil {
		slice.Version = b.versionNumber(c.To)
	}
	if err := t.History.Since(slice.Since); err != nil {
		b.fail(err)
	}
	if slice.Since > slice.Version {
		b.failf(sqlerr.WrongArguments, "changes() lists the versions after %d up to %d, so the first cannot be the greater", slice.Since, slice.Version)
	}
	columns := slices.Concat(types.ChangeColumns, b.atVersion(t, slice.Version).Schema.Columns)
	return b.scanned(b.scan(t, columns, slice), columns, aliased(ast.TableName{Name: "changes"}, c.Alias))
}
