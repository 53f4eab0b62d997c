// Package merge decides what the rows of a write make of the rows that have their
// keys. The result is always that of taking the rows one at a time, in order. It does no I/O.
package merge

import (
	"slices"

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/table"
	"github.com/cistern-db/cistern/table/keys"
)

// Rule is how a write meets the rows that are there. An Update brings rows whose old
// versions are deleted already, so it is an InsertNew that no sequence value stops.
type Rule struct {
	plan.Write
	Partial   bool // its rows may omit columns
	MustExist bool // a new key is an error
	// Promised rows have passed a trial and may not fail. One that needs its key and finds
	// it gone is passed over, as if it had come before the delete.
	Promised bool
}

// Overwrites reports whether each row simply takes its key, whatever was there.
func (r *Rule) Overwrites(s *types.Schema) bool {
	return s.Sequence == 0 && !r.Partial && (r.Kind == plan.Replace || r.Kind == plan.Insert && s.Model == types.Unique)
}

func (r *Rule) combines(s *types.Schema) bool {
	return r.Partial || s.Model == types.Aggregate && (r.Kind == plan.Insert || r.Kind == plan.Overwrite)
}

// Reads returns the positions of the columns that Merge needs of the old rows.
func (r *Rule) Reads(s *types.Schema) (positions []int) {
	for i, c := range s.Columns {
		if r.combines(s) || r.Kind == plan.InsertOrUpdate || c.ID == s.Sequence {
			positions = append(positions, i)
		}
	}
	return positions
}

// Old is what a table has for each of a write's distinct keys.
type Old struct {
	At   []int32 // the key's place in Columns, or None
	Dead []bool  // what is there is a tombstone
	Rows int
	// Columns has a builder for each column, filled for those of Rule.Reads. Merge adds to them.
	Columns []vector.Builder
}

// None is the place of a key that is absent.
const None = -1

// Result is what changes. Its vectors are its own, and nil if they would have no rows.
type Result struct {
	Changed    []bool // for each key: what was there goes
	Rows       []*vector.Vector
	Tombstones []*vector.Vector // of the columns of Remains, for each key that ends up deleted
	// Affected is MySQL's count, and Unchanged that of the updates which left their row as it was.
	Affected, Unchanged int64
}

// Remains returns the ids of the columns that a tombstone has.
func Remains(s *types.Schema) []int32 {
	if s.Sequence == 0 || slices.Contains(s.Key, s.Sequence) {
		return s.Key
	}
	return append(slices.Clip(s.Key), s.Sequence)
}

// effect is what one row of the input does.
type effect uint8

const (
	passed effect = iota
	whole
	combined
)

// merger numbers the old rows, then the input's, and then those that it computes.
type merger struct {
	schema *types.Schema
	rule   *Rule
	in     *table.Rows
	groups []int32
	first  int32            // the number of the input's first row
	all    []vector.Builder // the rows by number, for the columns of Rule.Reads

	// For each key:
	row, stamp     []int32 // the last row that was put there, and the one with its sequence value
	alive, changed []bool

	effects             []effect
	updates             updates
	affected, unchanged int64
}

// Merge applies some rows to old. groups gives each row's key.
func Merge(schema *types.Schema, rule *Rule, in *table.Rows, groups []int32, old Old) (Result, error) {
	m := &merger{
		schema: schema, rule: rule, in: in, groups: groups, first: int32(old.Rows), all: old.Columns,
		row: slices.Clone(old.At), stamp: slices.Clone(old.At), alive: make([]bool, len(old.At)), changed: make([]bool, len(old.At)),
		effects: make([]effect, in.Len()),
	}
	for key, at := range old.At {
		m.alive[key] = at != None && !old.Dead[key]
	}
	for _, column := range rule.Reads(schema) {
		m.all[column].AppendAll(in.Columns[column])
	}
	if err := m.decide(); err != nil {
		return Result{}, err
	}
	var living, dead []int32
	for key, changed := range m.changed {
		switch {
		case changed && m.alive[key]:
			living = append(living, int32(key))
		case changed:
			dead = append(dead, int32(key))
		}
	}
	rows, err := m.rows(living, old.At)
	return Result{Changed: m.changed, Rows: rows, Tombstones: m.tombstones(dead), Affected: m.affected, Unchanged: m.unchanged}, err
}

func marked(marks vector.Bitmap, row int) bool { return marks != nil && marks.Has(row) }

func (m *merger) omitted(column int) vector.Bitmap {
	if m.in.Omitted == nil || column < 0 {
		return nil
	}
	return m.in.Omitted[column]
}

// decide finds the effect of each row.
func (m *merger) decide() error {
	sequence := m.schema.Position(m.schema.Sequence)
	unstamped, combines, kind := m.omitted(sequence), m.rule.combines(m.schema), m.rule.Kind
	for i, key := range m.groups {
		at, alive, stamped := m.first+int32(i), m.alive[key], !marked(unstamped, i)
		switch {
		case alive && (kind == plan.InsertNew || kind == plan.Update):
			return sqlerr.New(sqlerr.DuplicateEntry, "Duplicate entry '%.192s' for key 'PRIMARY'", m.spellKey(i))
		case alive && kind == plan.InsertIgnore:
			continue
		case alive && kind == plan.InsertOrUpdate:
			if err := m.update(key, at); err != nil {
				return err
			}
			continue
		}
		if m.affected++; sequence >= 0 && stamped && kind != plan.Update && m.stamp[key] != None {
			if v := m.all[sequence].Vector(); keys.Compare(v, int(at), v, int(m.stamp[key])) < 0 {
				continue
			}
		}
		deletes := marked(m.in.Deletes, i)
		switch {
		case deletes:
		case alive && combines:
			m.effects[i] = combined
		case !alive && m.rule.Promised && (m.rule.MustExist || m.incomplete(i)):
			continue
		case !alive && m.rule.MustExist:
			return sqlerr.New(sqlerr.BadValue, "the key '%.192s' is not in the table, and partial_update_new_key_behavior is ERROR", m.spellKey(i))
		default:
			if m.effects[i] = whole; alive && kind == plan.Replace {
				m.affected++
			}
		}
		if stamped || m.stamp[key] == None { // otherwise the key keeps its value, even from a tombstone
			m.stamp[key] = at
		}
		m.row[key], m.alive[key], m.changed[key] = at, !deletes, true
	}
	return m.flushUpdates()
}

// incomplete reports whether a row omits a column that a new key must be given.
func (m *merger) incomplete(row int) bool {
	for i, omitted := range m.in.Omitted {
		if c := &m.schema.Columns[i]; !c.Nullable && c.Generated == "" && marked(omitted, row) && m.in.Columns[i].IsNull(row) {
			return true
		}
	}
	return false
}

func (m *merger) spellKey(row int) string { return table.Spell(m.schema, m.schema.Key, m.in, row) }

// numbers returns what a table of row numbers has for some keys, less by offset.
func numbers(rows, keys []int32, offset int32) []int32 {
	picked := make([]int32, len(keys))
	for i, key := range keys {
		picked[i] = rows[key] - offset
	}
	return picked
}

func (m *merger) rows(living, old []int32) ([]*vector.Vector, error) {
	switch {
	case len(living) == 0:
		return nil, nil
	case m.rule.combines(m.schema):
		return m.combine(living, old)
	case m.rule.Kind == plan.InsertOrUpdate:
		return table.Take(table.Vectors(m.all), numbers(m.row, living, 0)), nil
	default:
		return table.Take(m.in.Columns, numbers(m.row, living, m.first)), nil
	}
}

func (m *merger) tombstones(dead []int32) (vectors []*vector.Vector) {
	if len(dead) == 0 {
		return nil
	}
	for i, id := range Remains(m.schema) {
		if at := m.schema.Position(id); i < len(m.schema.Key) {
			vectors = append(vectors, new(vector.Builder).Take(m.in.Columns[at], numbers(m.row, dead, m.first)))
		} else {
			vectors = append(vectors, new(vector.Builder).Take(m.all[at].Vector(), numbers(m.stamp, dead, 0)))
		}
	}
	return vectors
}
