package catalog

import (
	"errors"
	"fmt"
	"maps"

	"github.com/cistern-db/cistern/sql/types"
)

// AlterTable changes a table's schema, and none of its segments. It is ErrStale
// unless Name still is that Table, with that Version of its schema.
type AlterTable struct {
	Name    Name   `json:"name"`
	Table   uint64 `json:"table"`
	Version uint32 `json:"version,omitempty"`
	Rename  *Name  `json:"rename,omitempty"`
	Reshape
}

// Alter returns the action that takes t, which is in s, to a schema that has all of its partitions.
func (s *State) Alter(t *Table, to types.Schema) *AlterTable {
	return &AlterTable{Name: s.NameOf(t), Table: t.ID, Version: t.Schema.Version, Reshape: *t.Reshape(to)}
}

// NameOf returns the name of a table that is in s.
func (s *State) NameOf(t *Table) Name { return Name{s.DatabaseByID(t.DatabaseID).Name, t.Name} }

// AlterDatabase sets some of a database's properties, and keeps the others.
type AlterDatabase struct {
	Name       string            `json:"name"`
	Properties map[string]string `json:"properties"`
}

func (*AlterTable) kind() Kind    { return KindSchema }
func (*AlterDatabase) kind() Kind { return KindSchema }

func (a *AlterTable) text(visit func(...string)) {
	visit(a.Name.Database, a.Name.Name)
	a.Reshape.text(visit)
	if a.Rename != nil {
		visit(a.Rename.Database, a.Rename.Name)
	}
}

func partitionText(partitions []types.Partition, visit func(...string)) {
	for _, p := range partitions {
		visit(p.Name)
		for _, row := range p.In {
			for _, v := range row {
				visit(v.Text)
			}
		}
	}
}

func (a *AlterDatabase) text(visit func(...string)) { (*CreateDatabase)(a).text(visit) }

func (a *AlterTable) apply(s *State, c *Commit) (err error) {
	old := s.Table(a.Name)
	if old == nil || old.ID != a.Table || old.Schema.Version != a.Version {
		return fmt.Errorf("%w: %s", ErrStale, a.Name)
	}
	if len(a.Drop) > 0 {
		return errors.New("a partition can be dropped only with its segments")
	}
	t := *old
	if t.Schema, err = a.of(&old.Schema); err != nil {
		return err
	}
	if a.Rename != nil && *a.Rename != a.Name {
		moved, err := s.move(a.Name, *a.Rename)
		if err != nil {
			return err
		}
		t.DatabaseID, t.Name = moved.DatabaseID, moved.Name
	}
	s.touch(c, t, nil)
	return nil
}

func (a *AlterDatabase) apply(s *State, _ *Commit) error {
	old := s.Database(a.Name)
	if old == nil {
		return fmt.Errorf("%w: %s", ErrNoDatabase, a.Name)
	}
	db := *old
	db.Properties = map[string]string{}
	maps.Copy(db.Properties, old.Properties)
	maps.Copy(db.Properties, a.Properties)
	s.databases = s.databases.with(db.ID, &db)
	return nil
}
