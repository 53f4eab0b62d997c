package sql

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/cistern-db/cistern/sql/sqlerr"
)

func TestRandomQueries(t *testing.T) { randomQueries(t, 1, 1200) }

func randomQueries(t *testing.T, seed uint64, count int) {
	p, g := startPeers(t), generator{rand.New(rand.NewPCG(seed, 0))}
	p.exec(t, "CREATE TABLE no_rows "+columns)
	for _, table := range []string{"t", "full_rows"} {
		p.exec(t, "CREATE TABLE "+table+" "+columns)
		id := 0
		for _, rows := range []int{1, 64, 130, 5, 2200, 63, 200, 65, 90, 128, 3, 150} {
			p.exec(t, g.insert(table, id, rows, table == "t"))
			id += rows
		}
	}
	overflows, failures := 0, 0
	for range count {
		text := g.expand("query", 3+g.IntN(4))
		want, err := p.expected(text)
		if e, ok := errors.AsType[*mysql.MySQLError](err); ok && e.Number == uint16(sqlerr.Overflow) {
			overflows++
			continue
		} else if err != nil {
			t.Fatalf("MySQL refuses %s: %v", text, err)
		}
		for _, m := range modes {
			got, columns, err := p.engine.query(m, text)
			// MySQL's decimals have 65 digits, and it skips other rows than we do.
			if sqlerr.CodeOf(err) == sqlerr.Overflow {
				overflows++
				break
			}
			if err == nil {
				err = differ(got, want, columns)
			}
			if err != nil {
				t.Errorf("seed %d, %s:\n%s\n%v", seed, m.name, text, err)
				if failures++; failures == 10 {
					t.FailNow()
				}
				break
			}
		}
	}
	if overflows > count/20 {
		t.Errorf("%d of %d queries overflowed, and so were not compared", overflows, count)
	}
}
