package sql

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

func TestJoinLimits(t *testing.T) {
	e := &engine{random: rand.New(rand.NewPCG(1, 1))}
	e.exec(t, "CREATE TABLE a (k INT)")
	e.exec(t, "INSERT INTO a VALUES (1), (2)")
	for head, each := range map[string]string{"SELECT k FROM a": " JOIN a a%d USING (k)", "SELECT (SELECT 1)": ", (SELECT max(k) + %d FROM a)"} {
		text := head
		for i := 1; i < bind.MaxJoins; i++ {
			text += fmt.Sprintf(each, i)
		}
		if rows, _, err := e.query(mode{}, text); err != nil || rows[0][0] != "1" {
			t.Errorf("%s at the limit: got %q, %v", head, rows, err)
		}
		if _, _, err := e.query(mode{}, text+fmt.Sprintf(each, 0)); sqlerr.CodeOf(err) != sqlerr.TooManyTables {
			t.Errorf("%s past the limit: got %v", head, err)
		}
	}
}
