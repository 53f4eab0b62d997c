package define

import (
	"maps"
	"slices"
	"time"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// Subject is what an ALTER needs to know of a table and of its expressions.
type Subject struct {
	Schema *types.Schema
	Empty  bool
	Now    time.Time
	// Column binds a definition. It leaves the id to the caller.
	Column func(ast.ColumnDef) (types.Column, error)
	// Reads has, by the id of each generated column, those of the columns that it reads.
	Reads map[int32][]int32
}

// Altered is the outcome of an ALTER.
type Altered struct {
	Schema types.Schema
	// Rewrite says that some column has a new id, because its values must be converted or checked.
	Rewrite bool
	// Skipped are the errors that IF EXISTS and IF NOT EXISTS allowed for.
	Skipped []error
}

// alterer keeps each column's id until all actions are done.
type alterer struct {
	definer
	old Subject
	out Altered
	// partitions are added all at once, since that costs as much as adding one.
	partitions []ast.PartitionDef
}

// Alter returns a table's schema after some actions. It does not change the subject.
func Alter(subject Subject, actions []ast.Alteration) (*Altered, error) {
	a := &alterer{old: subject, out: Altered{Schema: *subject.Schema}}
	a.Schema = &a.out.Schema
	a.Columns, a.Indexes, a.Properties = slices.Clone(a.Columns), slices.Clone(a.Indexes), maps.Clone(a.Properties)
	a.LastID = a.newID() - 1
	for _, action := range actions {
		if a.err == nil {
			a.apply(action)
		}
	}
	if a.partitions != nil {
		a.addPartitions(a.partitions)
	}
	for _, step := range []func(){a.checkNames, a.checkReaders, a.followColumns, a.settleColumns, a.check} {
		if a.err == nil {
			step()
		}
	}
	if a.err == nil {
		a.err = AddDue(a.Schema, subject.Now)
	}
	return &a.out, a.err
}

func (a *alterer) apply(action ast.Alteration) {
	switch x := action.(type) {
	case ast.AddColumn:
		a.addColumn(x)
	case ast.DropColumn:
		a.dropColumn(x)
	case ast.ChangeColumn:
		a.changeColumn(x)
	case ast.RenameColumn:
		a.fail(CheckName(sqlerr.BadColumnName, "column", x.To, ast.MaxColumnName))
		a.named(x.Name).Name = x.To
	case ast.SetDefault:
		a.setDefault(x)
	case ast.SetComment:
		if a.fail(CheckComment("The comment", x.Comment)); x.Column == "" {
			a.Comment = x.Comment
		} else {
			a.named(x.Column).Comment = x.Comment
		}
	case ast.SetProperties:
		a.setProperties(x)
	case ast.IndexDef:
		a.addIndex(x)
	case ast.DropIndex:
		if i := a.findIndex(x.Name); i >= 0 {
			a.Indexes = slices.Delete(a.Indexes, i, i+1)
		} else {
			a.unless(x.IfExists, cannotDrop(x.Name))
		}
	case ast.AddPartitions:
		a.addMorePartitions(x)
	}
}

func (a *alterer) unless(allowed bool, err error) {
	if allowed {
		a.out.Skipped = append(a.out.Skipped, err)
	} else {
		a.fail(err)
	}
}

func cannotDrop(name string) error {
	return sqlerr.New(sqlerr.CannotDrop, "Can't DROP '%.400s'; check that column/key exists", name)
}

func (a *alterer) setProperties(properties map[string]string) {
	for _, key := range []string{sequenceColumn, sequenceType} {
		if value, ok := properties[key]; ok && value != a.Properties[key] {
			a.fail(sqlerr.Unsupported("Changing " + key))
		}
	}
	if a.Properties == nil {
		a.Properties = map[string]string{}
	}
	maps.Copy(a.Properties, properties)
}

// ErrNotPartitioned is the error for naming partitions of a table that has no PARTITION BY.
var ErrNotPartitioned = sqlerr.New(sqlerr.NotPartitioned, "Partition management on a not partitioned table is not possible")

func (a *alterer) addMorePartitions(x ast.AddPartitions) {
	if a.Partitioning == nil {
		a.fail(ErrNotPartitioned)
		return
	}
	for _, def := range x.Partitions {
		if x.IfNotExists && a.Partitioning.Find(def.Name) >= 0 {
			a.unless(true, sqlerr.New(sqlerr.DuplicatePartition, "Duplicate partition name %s", def.Name))
		} else {
			a.partitions = append(a.partitions, def)
		}
	}
}

// Like returns the schema of a new table that is like another.
func Like(s types.Schema) types.Schema {
	s.Version, s.Columns = 0, slices.Clone(s.Columns)
	for i := range s.Columns {
		c := &s.Columns[i]
		if c.Initial, c.Former = nil, nil; s.Primary { // to MySQL, the start is a count of the other table's rows
			c.AutoIncrement = min(c.AutoIncrement, 1)
		}
	}
	return s
}
