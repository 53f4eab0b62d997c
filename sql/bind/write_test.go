package bind_test

import (
	"bytes"
	"encoding/gob"
	"slices"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/explain"
	"github.com/cistern-db/cistern/sql/optimize"
	"github.com/cistern-db/cistern/sql/parse"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

func (s session) write(t *testing.T, text string) plan.Write {
	t.Helper()
	stmt, _, err := parse.Statement(text)
	if err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
	_, w, err := bind.Write(s, stmt)
	if err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
	w.Rows = optimize.Plan(w.Rows, nil)
	return w
}

func keyedSession(t *testing.T) session {
	s := newSession(t)
	s["p"] = &bind.Table{ID: 99, Database: "db", Name: "p", Schema: schemaOf(t,
		"create table p (k int primary key, a int, b int) partition by range (k) (partition lo values less than (9))")}
	return s
}

func TestWritesReadOnlyWhatTheyNeed(t *testing.T) {
	s := keyedSession(t)
	for text, want := range map[string][][]int32{
		"delete from p":                                  {{types.AddressField}},
		"delete from p order by b limit 1":               {{types.AddressField, 3}},
		"delete p from p join p q on p.a = q.k":          {{types.AddressField, 2}, {1}},
		"update p join stored x using (a) set p.b = x.b": {{types.AddressField, 1, 2, 3}, {1, 2}},
	} {
		var got [][]int32
		plan.Walk(s.write(t, text).Rows, func(n plan.Node) {
			if scan, ok := n.(*plan.Scan); ok {
				got = append(got, slices.Sorted(slices.Values(scan.Fields)))
			}
		})
		if slices.SortFunc(got, slices.Compare); !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("%s scans %v, want %v", text, got, want)
		}
	}
}

func TestAnUpdateKnowsWhetherItMovesKeys(t *testing.T) {
	s := keyedSession(t)
	for set, want := range map[string]bool{"a = k": false, "k = k": false, "k = k + 1": true, "a = 1, k = a": true} {
		if got := s.write(t, "update p set "+set).MovesKeys; got != want {
			t.Errorf("%s: %v", set, got)
		}
	}
}

func TestWritesCrossTheNetwork(t *testing.T) {
	s := keyedSession(t)
	for _, text := range []string{
		"update p partition (lo) set k = 1, a = (select max(a) from stored where b = p.k) order by b limit 1",
		"insert into p partition (lo) values (1, 2, default) on duplicate key update a = a + values(a), b = a",
		"replace p (k) select a from stored",
	} {
		var wire bytes.Buffer
		var got plan.Write
		sent := s.write(t, text)
		if err := gob.NewEncoder(&wire).Encode(sent); err != nil {
			t.Fatal(err)
		}
		if err := gob.NewDecoder(&wire).Decode(&got); err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(explain.Write("p", got, nil), explain.Write("p", sent, nil)) || got.MovesKeys != sent.MovesKeys ||
			!slices.EqualFunc(got.Set, sent.Set, (*plan.Expr).Equal) || !slices.Equal(got.New, sent.New) {
			t.Errorf("%s became\n%s", text, strings.Join(explain.Write("p", got, nil), "\n"))
		}
	}
}
