package fe_test

import (
	"fmt"
	"strings"
	"testing"
)

// Each takes a fraction of a second, and would take minutes if any step from the wire to the scan were quadratic.
func TestLongStatementsRun(t *testing.T) {
	const n = 100_000
	list := func(format string, count int) string {
		items := make([]string, count)
		for i := range items {
			items[i] = fmt.Sprintf(format, 2*i)
		}
		return strings.Join(items, ",")
	}
	s := start(t, "main").connect("d")
	s.run("CREATE TABLE w (i INT, s VARCHAR(9), u VARCHAR(36))", "INSERT INTO w VALUES "+list("(%[1]d, 's%[1]d', uuid())", n))
	s.want("SELECT count(*), max(i), count(DISTINCT u) FROM w", "100000|199998|100000")
	s.want("SELECT count(*) FROM w WHERE i + 2 IN ("+list("%d", n)+")", "99999")
	s.want("SELECT count(*) FROM w WHERE i NOT IN ("+list("%d0000", n)+")", "99990")
	s.want("SELECT count(*) FROM w a JOIN w b USING (s) WHERE s IN ("+list("'s%d'", n)+")", "100000")

	const ctes = 2000
	chain := "WITH c0 AS (SELECT i FROM w WHERE i < 10)"
	for i := range ctes {
		chain += fmt.Sprintf(", c%d AS (SELECT * FROM c%d WHERE i > 0)", i+1, i)
	}
	s.want(fmt.Sprintf("%s SELECT count(*) FROM c%d", chain, ctes), "4")
}
