package fe_test

import (
	"fmt"
	"strings"
	"testing"
)

// The partitions take more than a record of the log holds, and less than a table's limits.
func TestTableWithLongListsCanBeMaintained(t *testing.T) {
	y := newYard(t, "CREATE TABLE u (k VARCHAR(1000), v VARCHAR(9)) DUPLICATE KEY(k) PARTITION BY LIST (k) (PARTITION a VALUES IN ('a'))")
	s := y.on[0]
	for p := range 3 {
		values := make([]string, 400)
		for i := range values {
			values[i] = fmt.Sprintf("'%01000d'", p*len(values)+i)
		}
		s.run(fmt.Sprintf("ALTER TABLE u ADD PARTITION p%d VALUES IN (%s)", p, strings.Join(values, ",")))
	}
	s.run("INSERT INTO u VALUES ('a', '01')", "ALTER TABLE u MODIFY COLUMN v INT") // versions 5 and 6
	y.wantRows("a|1")
	s.run("ALTER TABLE u DROP PARTITION a", "ALTER TABLE u ADD PARTITION a VALUES IN ('b')", "INSERT INTO u VALUES ('b', 2)")
	y.wantRows("b|2")
	s.run("FLASHBACK TABLE u TO VERSION 5", "INSERT INTO u VALUES ('a', '03')")
	s.want("SELECT * FROM u WHERE k = 'a' ORDER BY v", "a|01;a|03")
	if _, err := s.text("INSERT INTO u VALUES ('b', '4')"); err == nil {
		t.Error("a partition has outlived the flashback")
	}
}
