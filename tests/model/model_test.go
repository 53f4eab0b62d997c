package model

import (
	"maps"
	"slices"
)

// null is below every other value, and none is negative.
const null = -1

// A column keeps its first name as its id. Every table has k, a, b, s and pad.
type column struct {
	id, name, fold string
	initial        int // its default
}

// A row has values by column. It never changes once it is in a table.
type row map[string]int

// table is one version. Without a key it is the same, for then no k is written twice.
type table struct {
	sequenced bool // by s
	columns   []column
	rows      map[int]row  // by k
	stamps    map[int]int  // each key's sequence value, which outlives its row
	written   map[int]bool // the keys that were written since clone
}

func (t *table) clone() *table {
	return &table{t.sequenced, slices.Clone(t.columns), maps.Clone(t.rows), maps.Clone(t.stamps), map[int]bool{}}
}

func (t *table) set(k int, r row) {
	if t.rows[k], t.written[k] = r, true; r == nil {
		delete(t.rows, k)
	}
}

// A mode is what becomes of a row whose key is there.
type mode int

const (
	upsert mode = iota // in an AGGREGATE table, a fold
	partial
	replace
	ignore
	addA // ON DUPLICATE KEY UPDATE a = a + VALUES(a)
)

// input is a row that a client sends, with values by name.
type input struct {
	values  row
	deletes bool
}

// put writes a row whose names mean what they did in seen.
func (t *table) put(in input, how mode, seen *table) {
	given := row{}
	for _, c := range seen.columns {
		if v, ok := in.values[c.name]; ok {
			given[c.id] = v
		}
	}
	k := given["k"]
	old := t.rows[k]
	if old != nil && (how == ignore || how == addA) {
		if how == addA {
			t.update(func(r row) bool { return r["k"] == k }, given["a"])
		}
		return
	}
	if t.sequenced {
		stamp, known := t.stamps[k]
		if !known {
			stamp = null
		}
		if s, ok := given["s"]; !ok {
			given["s"] = stamp
		} else if s < stamp {
			return
		}
		t.stamps[k] = given["s"]
	}
	if in.deletes {
		t.set(k, nil)
		return
	}
	r := row{}
	for _, c := range t.columns {
		v, ok := given[c.id]
		switch {
		case !ok && old != nil && how == partial:
			v = old[c.id]
		case !ok:
			v = c.initial
		}
		if r[c.id] = v; old != nil && how == upsert {
			r[c.id] = fold(c.fold, old[c.id], v)
		}
	}
	t.set(k, r)
}

func fold(how string, old, v int) int {
	switch {
	case how == "" || how == "REPLACE" || old == null:
		return v
	case v == null:
		return old
	}
	return map[string]int{"SUM": old + v, "MIN": min(old, v), "MAX": max(old, v), "REPLACE_IF_NOT_NULL": v}[how]
}

// update is SET a = a + by.
func (t *table) update(where func(row) bool, by int) {
	for k, r := range t.rows {
		if where(r) {
			r = maps.Clone(r)
			r["a"] += by
			t.set(k, r)
		}
	}
}

func (t *table) delete(where func(row) bool) {
	for k, r := range t.rows {
		if where(r) {
			t.set(k, nil)
		}
	}
}

// truncate forgets the sequence values too.
func (t *table) truncate(chosen func(k int) bool) {
	maps.DeleteFunc(t.rows, func(k int, _ row) bool { return chosen(k) })
	maps.DeleteFunc(t.stamps, func(k, _ int) bool { return chosen(k) })
}

func (t *table) add(c column) {
	t.columns = append(t.columns, c)
	for k, r := range t.rows {
		t.rows[k] = maps.Clone(r)
		t.rows[k][c.id] = c.initial
	}
}

func (t *table) drop(name string) {
	t.columns = slices.DeleteFunc(t.columns, func(c column) bool { return c.name == name })
}

func (t *table) rename(name, to string) {
	t.columns[slices.IndexFunc(t.columns, func(c column) bool { return c.name == name })].name = to
}

// A write is what one client did to one table.
type write struct {
	// apply does it to t. seen is the version that the client's names were looked up in.
	apply func(t, seen *table)
	// reads says that it chose its keys in seen too, which is snapshot isolation.
	reads bool
	saw   string // if set, the rows that a transaction read before its COMMIT
}

// after returns the version that w makes of prev, or nil if it cannot have started from seen.
func (w *write) after(prev, seen *table) *table {
	serial := prev.clone()
	if w.apply(serial, seen); !w.reads {
		return serial
	}
	own, next := seen.clone(), prev.clone()
	if w.apply(own, seen); w.saw != "" && w.saw != own.spell(stable) {
		return nil
	}
	for k := range own.written {
		if own := seen.rows[k]; (own == nil) != (prev.rows[k] == nil) || own["a"] != prev.rows[k]["a"] {
			return nil // the first to commit wins
		}
		if next.set(k, serial.rows[k]); next.sequenced {
			next.stamps[k] = serial.stamps[k]
		}
	}
	return next
}
