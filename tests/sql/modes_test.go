package sql

import (
	"slices"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/tests/inprocess"
)

func thousandRows(t *testing.T) (*inprocess.Warehouse, client) {
	w := inprocess.Start(t)
	c := connect(t, w.DB)
	c.run("CREATE TABLE t AS WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000) SELECT i FROM n")
	return w, c
}

func TestOnlyAColdCacheReadsTheStore(t *testing.T) {
	w, c := thousandRows(t)
	status := func() (api.Status, int64) {
		s, err := w.Node.Status(t.Context())
		check(t, err)
		return s, s.Store[store.OpReadAt].Bytes + s.Store[store.OpGet].Bytes
	}
	for _, m := range slices.Repeat(inprocess.Modes, 2) {
		w.In(t, m, func() {
			s, before := status()
			if m.Cold && s.Memory.UsedBytes > 0 {
				t.Errorf("%s: the memory tier holds %d bytes", m.Name, s.Memory.UsedBytes)
			}
			c.run("SELECT sum(i) FROM t")
			if _, after := status(); after > before != m.Cold {
				t.Errorf("%s: %d bytes were read from the store", m.Name, after-before)
			}
		})
	}
}

func TestModesReachThePlannerAndTheNode(t *testing.T) {
	w, c := thousandRows(t)
	for _, m := range inprocess.Modes {
		w.In(t, m, func() {
			plan := strings.Join(slices.Concat(c.ask("EXPLAIN ANALYZE SELECT a.i FROM t a, t b WHERE a.i = b.i AND a.i > 1 ORDER BY -b.i").rows...), "\n")
			if strings.Contains(plan, "spilled") != (m.Stingy > 0) || strings.Contains(plan, "Filter") != m.Unoptimised {
				t.Errorf("%s:\n%s", m.Name, plan)
			}
		})
	}
}
