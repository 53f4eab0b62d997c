package script

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

const sample = `# Only a comment.

# Two statements.
statement
CREATE TABLE t (
  s STRING);
INSERT INTO t VALUES ('a;b');
---- mysql
SET @a = 1;

query ordered exact
SELECT s, 1
FROM t
----
NULL | "NULL"
"" | a b

query
SELECT 1 WHERE FALSE
----

query owncode
SELECT nothing
----
error 1054

query
SELECT 'not recorded'

values derived
1 + 1 => 2
'a' => a
`

func TestParse(t *testing.T) {
	records, err := Parse(sample)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []struct {
		line       int
		statements []string
		result     *Result
	}{
		{4, []string{"CREATE TABLE t (\n  s STRING)", "INSERT INTO t VALUES ('a;b')"}, nil},
		{11, []string{"SELECT s, 1\nFROM t"}, &Result{Rows: [][]string{{Null, "NULL"}, {"", "a b"}}}},
		{18, []string{"SELECT 1 WHERE FALSE"}, &Result{}},
		{22, []string{"SELECT nothing"}, &Result{Code: 1054}},
		{27, []string{"SELECT 'not recorded'"}, nil},
		{30, []string{"SELECT 1 + 1, 'a'"}, &Result{Rows: [][]string{{"2", "a"}}}},
	} {
		if r := records[i+1]; r.Line != want.line || !slices.Equal(r.Statements(), want.statements) || !reflect.DeepEqual(r.Want, want.result) {
			t.Errorf("got line %d, %q, %v; want %v", r.Line, r.Statements(), r.Want, want)
		}
	}
	if got := records[1].MySQLStatements(); !slices.Equal(got, []string{"SET @a = 1"}) {
		t.Errorf("MySQL runs %q", got)
	}
	if got := Print(records); got != sample {
		t.Errorf("printed:\n%s", got)
	}
}

func TestAwkwardCellsSurvive(t *testing.T) {
	cells := []string{"", " ", "a ", "|", "a | b", "| |", `"`, `\`, "a\n\nb", "\xff", "NULL", Null, "error 1", "----", "---- mysql", "# a", "a => b", "日本"}
	for _, a := range cells {
		for _, b := range cells {
			want := []*Record{
				{Kind: Query, SQL: []string{"q"}, Want: &Result{Rows: [][]string{{a, b}}}},
				{Kind: Query, SQL: []string{"q"}, Want: &Result{Rows: [][]string{{a}}}},
				{Kind: Values, SQL: []string{"x", "y"}, Want: &Result{Rows: [][]string{{a, b}}}},
			}
			got, err := Parse(Print(want))
			if err != nil || !slices.EqualFunc(got, want, func(x, y *Record) bool { return reflect.DeepEqual(x.Want, y.Want) }) {
				t.Errorf("%v:\n%s", err, Print(want))
			}
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"\n# a\nSELECT 1":                  `3: "SELECT" is no kind`,
		"query sorted\nq":                  `"sorted" is no option`,
		"statement ordered\nq":             `"ordered" is no option of statement`,
		"query\n----":                      "no SQL",
		"statement\nq\n----\n1":            "only a query",
		"query derived\nq\n---- mysql\nq":  "no spelling for MySQL",
		"query\nq\n----\nerror many":       "invalid syntax",
		"query\nq\n----\n\"a":              `the cell "a`,
		"statement\na;\n\nb;\n\nquery\nq;": `4: "b;" is no kind`,
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
