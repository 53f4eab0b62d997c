package bind_test

import (
	"os"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/optimize"
	"github.com/cistern-db/cistern/sql/vector"
)

type recorded struct{ query, rows string }

func recordedQueries(t testing.TB) []recorded {
	text, err := os.ReadFile("testdata/mysql.txt")
	if err != nil {
		t.Fatal(err)
	}
	var cases []recorded
	for _, c := range strings.Split(string(text), "\n> ")[1:] {
		query, rows, _ := strings.Cut(c, "\n")
		cases = append(cases, recorded{query, rows})
	}
	return cases
}

func (s session) run(t *testing.T, query string) string {
	t.Helper()
	var rows strings.Builder
	err := exec.Run(t.Context(), optimize.Plan(s.mustBind(t, query), nil), nil, func(b *vector.Batch) error {
		for row := range b.Len {
			var values []string
			for _, v := range b.Columns {
				values = append(values, convert.Format(v.Type, v.Value(row)))
			}
			rows.WriteString(strings.Join(values, "\t") + "\n")
		}
		return nil
	})
	if err != nil {
		t.Errorf("%s: %v", query, err)
	}
	return rows.String()
}

func TestAnswersAgreeWithMySQL(t *testing.T) {
	s := newSession(t)
	for _, c := range recordedQueries(t) {
		if got := s.run(t, c.query); got != c.rows {
			t.Errorf("%s\ngot\n%swant\n%s", c.query, got, c.rows)
		}
	}
}

func TestAnswersBeyondMySQL(t *testing.T) {
	s := newSession(t)
	for query, want := range map[string]string{
		"select 7 / 2, avg(a) from t":                                         "3.5\t2\n",
		"select a from internal.db.t order by a nulls last limit 3, 2":        "3\nNULL\n",
		"select a from t order by a desc nulls first limit 2":                 "NULL\n3\n",
		"select case when 1 then 1 else 2.50 end":                             "1.00\n", // MySQL keeps each arm's own scale
		"select (a + 1) * 2 from t where a > 1 group by a + 1 order by a + 1": "6\n8\n",
		"show tables like '3'":                                                "3\t10\tx\tNULL\tNULL\tNULL\tNULL\tNULL\n",
		"show tables where B = 10 limit 1":                                    "3\t10\tx\tNULL\tNULL\tNULL\tNULL\tNULL\n",
	} {
		if got := s.run(t, query); got != want {
			t.Errorf("%s\ngot\n%swant\n%s", query, got, want)
		}
	}
}
