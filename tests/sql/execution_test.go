package sql

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/vector"
)

const morsels, morselRows = 20, 3000

// counted has ids from 0 in order, so that every answer can be worked out.
func counted(t *testing.T) *engine {
	e := &engine{random: rand.New(rand.NewPCG(1, 1))}
	e.exec(t, "CREATE TABLE t (id INT, name STRING, day DATE, note STRING)")
	for m := range morsels {
		var rows []string
		for id := m * morselRows; id < (m+1)*morselRows; id++ {
			rows = append(rows, fmt.Sprintf("(%d, 'k%05d', '%d-06-01', NULL)", id, id, 2000+m))
		}
		e.exec(t, "INSERT INTO t VALUES "+strings.Join(rows, ","))
	}
	return e
}

func TestOnlyWhatIsNeededIsRead(t *testing.T) {
	e := counted(t)
	for text, want := range map[string]int64{ // column chunks
		"SELECT count(*) FROM t":                                   0,
		"SELECT name FROM t WHERE id = 4000":                       2,
		"SELECT id FROM t WHERE id BETWEEN 2999 AND 3000":          2,
		"SELECT id FROM t WHERE NOT (id >= 10 AND id <= 59990)":    2,
		"SELECT id FROM t WHERE id IN (1, 59999, 70000, NULL)":     2,
		"SELECT id FROM t WHERE id > 59999.5 OR id < 0.5e0":        1,
		"SELECT name FROM t WHERE name LIKE 'k031%'":               1,
		"SELECT day FROM t WHERE year(day) = 2003":                 1,
		"SELECT day FROM t WHERE day > '2018-06-01 12:00:00'":      1,
		"SELECT * FROM t WHERE note IS NOT NULL OR note = 'a'":     0,
		"SELECT * FROM (SELECT id, name FROM t) s WHERE id < 0":    0,
		"SELECT * FROM t WHERE id % 60000 = 5":                     morsels + 3,
		"SELECT id FROM t LIMIT 10":                                1,
		"SELECT id FROM t GROUP BY id HAVING id = 7 AND sum(id)>0": 1,
	} {
		e.reads.Store(0)
		_, _, err := e.query(mode{}, text)
		if got := e.reads.Load(); err != nil || got != want {
			t.Errorf("%s read %d chunks, want %d (%v)", text, got, want, err)
		}
	}
}

func TestAQueryEndsWithItsCaller(t *testing.T) {
	e := counted(t)
	root, err := e.bind("SELECT id FROM t")
	check(t, err)
	gone := errors.New("the client has gone")
	for name, end := range map[string]func(context.CancelCauseFunc) error{
		"error":  func(context.CancelCauseFunc) error { return gone },
		"cancel": func(cancel context.CancelCauseFunc) error { cancel(gone); return nil },
	} {
		ctx, cancel := context.WithCancelCause(t.Context())
		batches := 0
		err := exec.Options{Workers: 4}.Run(ctx, root, e, func(*vector.Batch) error { batches++; return end(cancel) })
		if !errors.Is(err, gone) || batches != 1 {
			t.Errorf("%s: got %v after %d batches", name, err, batches)
		}
	}
}
