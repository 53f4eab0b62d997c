package model

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// The keys lie in three ranges, of which tables with a key use the first few each.
const (
	ranges, rangeKeys = 3, 1_000_000
	hotKeys           = 6
)

const byRange = `PARTITION BY RANGE (k) (PARTITION p0 VALUES LESS THAN (1000000), PARTITION p1 VALUES LESS THAN (2000000),
	PARTITION p2 VALUES LESS THAN MAXVALUE)`

// shape is the definition of a table.
type shape struct {
	name, model, partitions string
	sequenced               bool
}

var shapes = []shape{
	{name: "u", model: "UNIQUE"},
	{name: "s", model: "UNIQUE", sequenced: true, partitions: byRange},
	{name: "g", model: "AGGREGATE"},
	{name: "d", model: "DUPLICATE"},
	{name: "p", model: "PRIMARY", partitions: byRange},
	{name: "gr", model: "AGGREGATE", partitions: byRange},
	{name: "dr", model: "DUPLICATE", partitions: byRange},
	{name: "sa", model: "UNIQUE", sequenced: true, partitions: "AUTO PARTITION BY LIST (k) ()"},
}

// stable is the columns that are never dropped or renamed.
var stable = []string{"k", "a", "b", "s", "pad"}

var folds = []string{"SUM", "REPLACE_IF_NOT_NULL", "MAX", "REPLACE", "MIN"}

// column returns what a name stands for. One that is not stable is x, a number, and perhaps _ and more.
func (s shape) column(name string) column {
	c := column{name: name, initial: map[string]int{"a": 0, "b": 7, "s": null, "pad": null}[name]}
	c.id, _, _ = strings.Cut(name, "_")
	n := slices.Index(stable, name) - 1
	if c.id[0] == 'x' {
		n = number(c.id[1:])
		c.initial = n%3*5 + null
	}
	if s.model == "AGGREGATE" && n >= 0 {
		c.fold = folds[n%len(folds)]
	}
	return c
}

func (s shape) define(name, kind string) string {
	c := s.column(name)
	return fmt.Sprintf("%s %s %s DEFAULT %s", name, kind, c.fold, literal(name, c.initial, "NULL", ""))
}

func (s shape) create() string {
	key := ") " + s.model + " KEY (k)"
	if s.model == "PRIMARY" {
		key = ", PRIMARY KEY (k))"
	}
	text := fmt.Sprintf("CREATE TABLE %s (k INT NOT NULL, %s, %s, %s, %s%s %s", s.name,
		s.define("a", "BIGINT"), s.define("b", "INT"), s.define("s", "INT"), s.define("pad", "VARCHAR(60000)"), key, s.partitions)
	if s.sequenced {
		text += ` PROPERTIES ("function_column.sequence_col" = "s")`
	}
	return text
}

// literal spells a value. That of pad is its length.
func literal(name string, v int, nullAs, quote string) string {
	switch {
	case v == null:
		return nullAs
	case name == "pad":
		return quote + strings.Repeat("x", v) + quote
	}
	return strconv.Itoa(v)
}

// selection is the query for what spell returns.
func selection(names []string) string {
	return strings.Replace(strings.Join(names, ", "), "pad", "length(pad)", 1)
}

func (t *table) names() (names []string) {
	for _, c := range t.columns {
		names = append(names, c.name)
	}
	return names
}

// spell returns some columns of t as conn.text does.
func (t *table) spell(names []string) string {
	var b []byte
	for _, k := range slices.Sorted(maps.Keys(t.rows)) {
		for _, name := range names {
			id, _, _ := strings.Cut(name, "_")
			b = append(strconv.AppendInt(b, int64(t.rows[k][id]), 10), ' ')
		}
		b[len(b)-1] = '\n'
	}
	return string(b)
}

// subject is a table under test.
type subject struct {
	shape
	versions []*table // by number, as far as they have been checked
	told     []string // for each, what made it
	oldest   int

	mu    sync.Mutex
	deeds []*deed // since the last check
}

// deed is a write that was acknowledged. The table had version began when it was
// first sent, and its commit, if it needed one, is after before and at most ended.
type deed struct {
	write
	user, text           string
	began, before, ended int
}

func newSubject(s shape) *subject {
	empty := &table{sequenced: s.sequenced, rows: map[int]row{}, stamps: map[int]int{}}
	for _, name := range stable {
		empty.add(s.column(name))
	}
	return &subject{shape: s, versions: []*table{empty, empty}, told: []string{"", s.create()}, oldest: 1}
}

func (s *subject) note(d *deed) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.deeds = append(s.deeds, d)
}
