package model

import (
	"fmt"
	"strings"
	"sync"
	"testing"
)

// A load is held up after it has found the rows that it replaces, while another load or a
// compaction commits. Key 5 was not there when it looked.
func TestStalledLoad(t *testing.T) {
	t.Parallel()
	s := newSite(t, "g1", "g2")
	const unique, aggregate = "a VARCHAR(40), n INT DEFAULT 7, pad STRING) UNIQUE", "a VARCHAR(40) REPLACE, n INT SUM, pad STRING REPLACE) AGGREGATE"
	for _, kind := range []struct {
		name, columns string
		// The rows if A comes after B, if A comes after a compaction, and if only B commits.
		both, onlyA, onlyB string
	}{
		{"whole", unique, "1 A 1\n5 A 1\n", "1 A 1\n5 A 1\n", "1 B 2\n5 B 2\n"},
		{"partial", unique, "1 A 2\n5 A 2\n", "1 A 10\n5 A 7\n", "1 B 2\n5 B 2\n"},
		{"aggregate", aggregate, "1 A 13\n5 A 3\n", "1 A 11\n5 A 1\n", "1 B 12\n5 B 2\n"},
	} {
		for bits := range 8 {
			c := stalled{site: s, partial: kind.name == "partial", large: bits&1 != 0, compaction: bits&2 != 0, lapses: bits&4 != 0}
			c.table = fmt.Sprint(kind.name, bits)
			want := []string{kind.both, kind.onlyA, kind.onlyB, "1 base 10\n"}[bits/2]
			t.Run(fmt.Sprintf("%s large=%t compaction=%t lapses=%t", kind.name, c.large, c.compaction, c.lapses), func(t *testing.T) {
				c.run(t, kind.columns, want)
			})
		}
	}
}

type stalled struct {
	*site
	table                              string
	partial, large, compaction, lapses bool
}

// load sends CSV.
func (s *site) load(table string, headers map[string]string, body string) error {
	headers["column_separator"] = ","
	reply, err := s.Load(s.t.Context(), "d", table, headers, strings.NewReader(body))
	if err != nil {
		return err
	}
	return reply.Err()
}

func (c stalled) loadA() error {
	pad := ""
	if c.large {
		pad = strings.Repeat("x", 600<<10)
	}
	if c.partial {
		return c.load(c.table, map[string]string{"cloud_cluster": "g1", "partial_columns": "true", "columns": "id,a,pad"}, "1,A,"+pad+"\n5,A,"+pad+"\n")
	}
	return c.load(c.table, map[string]string{"cloud_cluster": "g1"}, "1,A,1,"+pad+"\n5,A,1,"+pad+"\n")
}

func (c stalled) run(t *testing.T, columns, want string) {
	g2 := c.connect(c.Client, "d@g2")
	// Row 1 comes after a deleted row, so that a compaction gives it another number.
	check(t, g2.script(c.table, "CREATE TABLE @ (id INT, "+columns+` KEY (id);
		INSERT INTO @ VALUES (0, 'gone', 0, ''), (1, 'base', 10, ''); DELETE FROM @ WHERE id = 0`))

	resume := c.hold(t, c.table, c.loadA)
	if c.lapses {
		c.lapse("g1")
	}
	if c.compaction {
		check(t, g2.exec("ADMIN COMPACT TABLE "+c.table))
		if newest, err := g2.text("SHOW HISTORY FOR %s LIMIT 1", c.table); !strings.HasSuffix(newest, "compaction\n") {
			t.Fatalf("the newest version is %q, %v", newest, err)
		}
	} else {
		check(t, c.load(c.table, map[string]string{"cloud_cluster": "g2"}, "1,B,2,\n5,B,2,\n"))
	}
	_, err := c.tidy() // which must spare A's segment for as long as A can commit it
	check(t, err)
	switch err := resume(); {
	case !c.lapses:
		check(t, err)
	case err == nil || !strings.Contains(err.Error(), "Fail") || !strings.Contains(err.Error(), "lease"):
		t.Errorf("with its lease lapsed, A ended with %v", err)
	}

	eventually(t, func() error { // A's node is listed again
		listed, err := g2.text("SHOW BACKENDS")
		if err == nil && !strings.Contains(listed, "g1") {
			return fmt.Errorf("the nodes are %s", listed)
		}
		return err
	})
	for _, g := range []conn{g2, c.connect(c.Client, "d@g1")} {
		if got, err := g.text("SELECT id, a, n FROM %s ORDER BY id", c.table); err != nil || got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

// hold starts a write on g1, and returns when that has uploaded a segment of a table. resume returns its verdict.
func (s *site) hold(t *testing.T, table string, write func() error) (resume func() error) {
	paused, resumed, verdict := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	release := sync.OnceFunc(func() { close(resumed) })
	t.Cleanup(release)
	id, pause := s.Meta.Latest().Database("d").Table(table).ID, sync.OnceFunc(func() { close(paused); <-resumed })
	s.nodes["g1"].uploaded.Store(new(func(table uint64) {
		if table == id {
			pause()
		}
	}))
	go func() { verdict <- write() }()
	select {
	case <-paused:
	case err := <-verdict:
		t.Fatalf("the write ended before it had uploaded anything: %v", err)
	}
	return func() error { release(); return <-verdict }
}
