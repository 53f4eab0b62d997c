package sql

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/function"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// However types meet, the answer is a value of its type or an error for the user, in any mode.
func TestTypesMixSafely(t *testing.T) {
	columns := map[string]string{
		"TINYINT UNSIGNED": "255", "BIGINT UNSIGNED": "18446744073709551615", "MEDIUMINT": "-3", "LARGEINT": "-" + strings.Repeat("9", 38),
		"JSON": `'{"a":[1]}'`, "JSONB": "'1.5'", "BINARY(2)": "0xFF", "BLOB": "0x80C3", "TIME(2)": "'-100:00:00.25'", "TIME": "'01:02:03'",
		"TIMESTAMP(1)": "'2024-01-31 01:02:03.4'", "ENUM('b','é')": "2", "SET('x','y')": "3",
		"DATE": "'2024-01-31'", "DOUBLE": "2.5", "DECIMAL(20,8)": "1.25", "VARCHAR(9)": "'$.a'", "BOOLEAN": "1",
	}
	var kinds, defined, values, nulls []string
	for kind := range columns {
		kinds = append(kinds, kind)
	}
	slices.Sort(kinds)
	for i, kind := range kinds {
		defined, values, nulls = append(defined, fmt.Sprintf("c%d %s", i, kind)), append(values, columns[kind]), append(nulls, "NULL")
	}
	r := rand.New(rand.NewPCG(1, 1))
	e := &engine{random: r}
	e.exec(t, "CREATE TABLE t (id INT, "+strings.Join(defined, ", ")+")")
	e.exec(t, "INSERT INTO t VALUES (1, "+strings.Join(values, ", ")+"), (2, "+strings.Join(nulls, ", ")+")")

	shapes := []string{
		"@ + @", "@ * @", "@ / @", "@ DIV @", "@ % @", "-@", "NOT @", "@ = @", "@ < @", "@ <=> @", "@ LIKE @", "@ IN (@, 1, '1')", "@ BETWEEN @ AND @",
		"COALESCE(@, @)", "GREATEST(@, @)", "IF(@, @, @)", "NULLIF(@, @)", "CONCAT_WS(@, @)", "JSON_OBJECT(@, @)", "JSON_SET(@, @, @)", "TIMESTAMP(@, @)",
		"@ + INTERVAL @ HOUR", "SUM(@) OVER ()", "AVG(@) OVER ()", "MAX(@) OVER (ORDER BY @)", "GROUP_CONCAT(@) OVER ()", "BIT_OR(@) OVER ()",
		"COUNT(*) OVER (ORDER BY @ RANGE 1 PRECEDING)", "@ IN (SELECT @ FROM t)", "(SELECT @ FROM t WHERE id = 1 UNION SELECT @ FROM t WHERE id = 2 ORDER BY 1 DESC LIMIT 1)",
	}
	for _, kind := range kinds {
		shapes = append(shapes, "CAST(@ AS "+kind+")")
	}
	shapes = slices.Repeat(shapes, 6)
	for _, name := range function.Names() {
		shapes = append(shapes, "`"+name+"`(@)", "`"+name+"`(@, @)", "`"+name+"`(@, @, @)")
	}
	answered := 0
	for range 15_000 {
		shape := shapes[r.IntN(len(shapes))]
		for strings.Contains(shape, "@") {
			shape = strings.Replace(shape, "@", fmt.Sprint("c", r.IntN(len(kinds))), 1)
		}
		query := "SELECT " + shape + " FROM t ORDER BY id"
		rows, result, err := e.query(mode{}, query)
		if err != nil {
			if sqlerr.CodeOf(err) == sqlerr.Unknown {
				t.Errorf("%s: %v", query, err)
			}
			continue
		}
		answered++
		if plain, _, err := e.query(mode{options: exec.Options{Workers: 1}, unoptimised: true}, query); err != nil || !reflect.DeepEqual(plain, rows) {
			t.Errorf("%s: %q, but %q and %v with no optimiser", query, rows, plain, err)
		}
		if cell := rows[0][0]; cell != null {
			if _, err := convert.Parse(result[0].Type, []byte(cell)); err != nil {
				t.Errorf("%s: %q is no %s: %v", query, cell, result[0].Type, err)
			}
		}
	}
	if answered < 5000 {
		t.Errorf("only %d queries have an answer", answered)
	}
}
