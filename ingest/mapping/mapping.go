package mapping

import (
	"slices"
	"strings"
	"time"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/partition"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

const none = -1

// A slot is one value of each row: a column of the table, or something on the way to one.
type slot struct {
	*types.Column
	field    int  // that feeds it, or none
	computed bool // by a step
	key      bool
	sequence bool
	// vital says that even a row which deletes needs it.
	vital bool
}

func (s *slot) given() bool { return s.field != none || s.computed && s.Generated == "" }

// Mapping is a Spec bound to a table. It does not change, so all lanes share it.
type Mapping struct {
	spec   *Spec
	schema *types.Schema
	now    time.Time
	// partitions are those of spec, in order and as the table spells them.
	partitions []string
	// slots starts with the table's columns. sign, deletes and selects are BOOLEAN ones, or none.
	slots                  []slot
	sign, deletes, selects int
	steps                  []step
}

var signColumn = types.Column{Name: DeleteSign, Type: types.Of(types.Boolean), Nullable: true}

// New binds spec to a table, for rows with the given fields. A field with no name is dropped.
// now is in the load's time zone.
func New(schema *types.Schema, spec *Spec, fields []string, now time.Time) (*Mapping, error) {
	if err := spec.fits(schema); err != nil {
		return nil, err
	}
	partitions, unknown := partition.Named(schema.Partitioning, spec.Partitions)
	if unknown != nil {
		return nil, invalid("unknown partition %s", Excerpt(unknown[0]))
	}
	m := &Mapping{spec: spec, schema: schema, now: now, partitions: partitions, sign: none, deletes: none, selects: none}
	m.slots = make([]slot, len(schema.Columns), len(schema.Columns)+1)
	for i := range schema.Columns {
		c := &schema.Columns[i]
		key := schema.Keyed() && slices.Contains(schema.Key, c.ID)
		m.slots[i] = slot{Column: c, field: none, key: key, sequence: c.ID == schema.Sequence, vital: key || c.ID == schema.Sequence}
	}
	var scratch []int // fields that only expressions can read
	for field, name := range fields {
		// Fields mostly come in the table's order, and a table may have thousands.
		i := field
		if i >= len(schema.Columns) || schema.Columns[i].Name != name {
			i = m.target(name)
		}
		switch {
		case i == none || m.slots[i].Generated != "" || spec.derives(name):
			scratch = append(scratch, field)
		case m.slots[i].field != none:
			return nil, namedTwice(name)
		default:
			m.slots[i].field = field
		}
	}
	if err := m.bind(fields, scratch); err != nil {
		return nil, err
	}
	return m, m.check()
}

func (s *Spec) derives(name string) bool {
	return slices.ContainsFunc(s.Derived, func(d Derived) bool { return strings.EqualFold(d.Name, name) })
}

func namedTwice(name string) error {
	return invalid("header columns: column `%s` is named twice", name)
}

// target returns the slot that a name writes, or none. Only a UNIQUE KEY table
// has a delete sign, but connectors send one to any.
func (m *Mapping) target(name string) int {
	if m.schema.Model != types.Unique || !strings.EqualFold(name, DeleteSign) {
		return m.schema.Find(name)
	}
	if m.sign == none {
		m.sign = m.add(&signColumn, none)
		m.slots[m.sign].vital = true
	}
	return m.sign
}

func (m *Mapping) add(c *types.Column, field int) int {
	m.slots = append(m.slots, slot{Column: c, field: field})
	return len(m.slots) - 1
}

func (m *Mapping) columns() []slot { return m.slots[:len(m.schema.Columns)] }

// check fails if no row could be loaded.
func (m *Mapping) check() error {
	spec := m.spec
	if !slices.ContainsFunc(m.columns(), func(s slot) bool { return s.given() }) {
		return invalid("header columns: no name is a column of the table")
	}
	mayDelete := spec.DeleteAll || m.sign != none || m.deletes != none
	for _, s := range m.columns() {
		switch {
		case s.field != none || s.computed || s.AutoIncrement > 0 && !spec.DeleteAll:
		case s.key && (spec.Update != Whole || spec.DeleteAll):
			return invalid("the key column `%s` is not in the load, but a partial update or a delete needs every key column", s.Name)
		case spec.Update != Whole:
		case s.sequence && s.Default == nil:
			return invalid("the table has the sequence column `%s`, so the load must give it: name it in columns or hidden_columns, "+
				"or send function_column.sequence_col; with partial_columns: true, each key keeps the value that it has", s.Name)
		case spec.DeleteAll:
		case !s.Nullable && s.Default == nil && (s.key || !mayDelete):
			return sqlerr.New(sqlerr.NoDefault, "column `%s` is NOT NULL and has no default, but no field has its name", s.Name)
		}
	}
	return nil
}

// absent returns what a column holds in a row that does not give it.
func (m *Mapping) absent(c *types.Column) types.Value {
	column := *c
	if m.touches(c) {
		column.Default = &types.Default{Now: true}
	}
	v, _ := convert.DefaultOf(column, m.now)
	return v
}

// touches reports whether c takes the time of the load in a row that does not give it.
func (m *Mapping) touches(c *types.Column) bool { return c.Touched && m.schema.Keyed() }

// RowBytes returns the memory of a row, apart from its text.
func (m *Mapping) RowBytes() int {
	n := 4
	for _, s := range m.slots {
		if s.field != none || s.computed {
			n += convert.SlotBytes(s.Type)
		}
	}
	return n
}

// Column returns what a field is converted for, or nil if nothing reads it.
func (m *Mapping) Column(field int) *types.Column {
	for _, s := range m.slots {
		if s.field == field {
			return s.Column
		}
	}
	return nil
}
