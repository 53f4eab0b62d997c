package sql

import (
	"slices"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/tests/script"
)

func TestComparisonSeesDifferences(t *testing.T) {
	column := func(cells string) (rows [][]string) {
		return slices.Collect(slices.Chunk(strings.Split(cells, ","), 1))
	}
	for _, c := range []struct {
		comparison
		kind, got, want string
		same            bool
	}{
		{comparison{}, "DECIMAL", `10,\N,9.50`, `9.5,1e1,\N`, true},
		{comparison{}, "DOUBLE", "0.30000000000000004", "0.3", true},
		{comparison{}, "DATETIME", "2024-01-31 00:00:10.000", "2024-01-31 00:00:10", true},
		{comparison{}, "DOUBLE", "0.30000000001", "0.3", false},
		{comparison{}, "DOUBLE", "0", `\N`, false},
		{comparison{}, "BIGINT", "9007199254740993", "9007199254740992", false},
		{comparison{}, "INT", "1,1,2", "1,2,2", false},
		{comparison{}, "INT", "1", "1,1", false},
		{comparison{}, "TEXT", "1.0", "1", false},
		{comparison{order: true}, "INT", "1,2", "2,1", false},
		{comparison{spelling: true}, "DECIMAL", "1.0", "1", false},
	} {
		if err := c.differ(answer{types: []string{c.kind}, rows: column(c.got)}, &script.Result{Rows: column(c.want)}); (err == nil) != c.same {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
