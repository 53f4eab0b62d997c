package merge

import (
	"slices"

	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/table"
	"github.com/cistern-db/cistern/table/keys"
)

// updates are the rows of an ON DUPLICATE KEY UPDATE that wait to be computed as one batch.
type updates struct {
	program    *expr.Program
	keys, rows []int32
	waiting    []bool // by key
}

func (m *merger) update(key, row int32) error {
	u := &m.updates
	if u.program == nil {
		u.program, u.waiting = expr.Compile(m.rule.Set, slices.Concat(m.rule.Old, m.rule.New)), make([]bool, len(m.row))
	}
	if u.waiting[key] || len(u.keys) == vector.BatchRows {
		if err := m.flushUpdates(); err != nil {
			return err
		}
	}
	u.keys, u.rows, u.waiting[key] = append(u.keys, key), append(u.rows, row), true
	return nil
}

func (m *merger) flushUpdates() error {
	u := &m.updates
	if len(u.keys) == 0 {
		return nil
	}
	all := table.Vectors(m.all)
	old := table.Take(all, numbers(m.row, u.keys, 0))
	updated, err := u.program.Run(&vector.Batch{Columns: slices.Concat(old, table.Take(all, u.rows)), Len: len(u.keys)})
	if err != nil {
		return err
	}
	first := int32(m.all[0].Len())
	for i, v := range updated.Columns {
		m.all[i].AppendAll(v)
	}
	for i, key := range u.keys {
		if u.waiting[key] = false; !keys.Keys(old).Equal(i, updated.Columns, i) {
			m.row[key], m.changed[key], m.affected = first+int32(i), true, m.affected+2
		} else {
			m.unchanged++
		}
	}
	u.keys, u.rows = u.keys[:0], u.rows[:0]
	return nil
}
