package partition_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/define"
	"github.com/cistern-db/cistern/sql/parse"
	"github.com/cistern-db/cistern/sql/partition"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// table returns a schema as the log gives it back.
func table(definition string) (stored *types.Schema) {
	stmt, _, err := parse.Statement("create table t " + definition)
	schema := must(bind.CreateTable(must(stmt, err).(*ast.CreateTable)))
	if err := json.Unmarshal(must(json.Marshal(schema)), &stored); err != nil || !reflect.DeepEqual(&schema, stored) {
		panic(fmt.Sprint(definition, " does not survive JSON: ", err))
	}
	return stored
}

func spell(s *types.Schema, partitions []types.Partition) string {
	var all []string
	for _, p := range partitions {
		all = append(all, p.Name+" "+strings.NewReplacer(`"`, "", "(", "", ")", "", "[", "").Replace(define.SpellValues(s, p)))
	}
	return strings.Join(all, "; ")
}

// vectors reads rows whose cells have | between them.
func vectors(s *types.Schema, rows ...string) (columns []*vector.Vector) {
	for i, c := range s.Columns {
		b := vector.NewBuilder(c.Type)
		for _, row := range rows {
			if cell := strings.Split(row, "|")[i]; cell == "NULL" {
				b.AppendNull()
			} else {
				b.AppendValue(must(convert.Parse(c.Type, []byte(cell))))
			}
		}
		columns = append(columns, b.Vector())
	}
	return columns
}

func TestRoute(t *testing.T) {
	check := func(definition, want string, rows ...string) {
		t.Helper()
		s := table(definition)
		r := partition.NewRouter(s)
		for range 2 { // the second time, every partition is there
			var got []string
			for _, at := range must(r.Route(vectors(s, rows...), len(rows), nil)) {
				if got = append(got, "-"); at != partition.None {
					got[len(got)-1] = r.Partitions()[at].Name
				}
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%s\n got %s\nwant %s", definition, got, want)
			}
		}
		if _, err := s.Partitioning.Holding(r.Partitions()); err != nil {
			t.Errorf("%s: %v", definition, err)
		}
	}
	check(`(a int) partition by range(a) (partition lo values less than (0), partition mid values [(5), (9)), partition hi values less than maxvalue)`,
		"lo lo - - mid mid hi hi", "NULL", "-1", "0", "4", "5", "8", "9", "2147483647")
	check(`(a largeint) partition by range(a) (partition x values [("-99999999999999999999"), (1)), partition y values less than ("99999999999999999999"))`,
		"- x x y -", "NULL", "-99999999999999999999", "0", "9223372036854775808", "99999999999999999999")
	check(`(a int, b int) partition by range(a, b) (partition x values less than (1, 5), partition y values less than (2),
		partition z values less than (2, maxvalue))`, "x x x y z z -", "NULL|9", "1|NULL", "1|4", "1|5", "2|NULL", "2|99", "3|0")
	check(`(a int, b char(2)) partition by list(b, a) (partition x values in (("a", 1), (NULL, 2)), partition y values in (("", 2)))`,
		"x x y -", "1|a", "2|NULL", "2|", "2|a")
	check(`(a varchar(99)) auto partition by list(a) (partition pb1 values in ("taken"))`,
		"pBeijing7 pX pa2db3 p0 pb1_2 pb1 p53171", "Beijing", "NULL", "a-b", "", "b", "taken", "北")
	check(`(a int) auto partition by list(a) ()`, "p_2d12 p01 pX", "-1", "0", "NULL")
	check(`(a datetime(3) not null) auto partition by range(date_trunc(a, 'day')) (partition noon values [("2026-03-04 11:00"), ("2026-03-04 13:00")))`,
		"p20260304130000 noon p20260304000000 p19691231000000 p99991231000000",
		"2026-03-04 23:59:59.999", "2026-03-04 12:00", "2026-03-04", "1969-12-31 23:00", "9999-12-31 23:59:59")
	check(`(a date not null) auto partition by range(date_trunc('week', a)) ()`, "p20260302000000 p20260309000000 p00000101000000", "2026-03-08", "2026-03-09", "0000-01-01")
	check(`(a date not null) auto partition by range(date_trunc(a, 'quarter')) ()`, "p20260101000000 p20260401000000", "2026-03-31", "2026-04-01")
}

// Whatever a vector's form, and in whatever order partitions are made, each row lies in the one that it is given.
func TestRowsLieInTheirPartitions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, definition := range []string{
		"(a date not null) auto partition by range(date_trunc(a, 'month')) (partition x values [('1970-01-20'), ('1970-03-03')))",
		"(a smallint) auto partition by list(a) (partition x values in (1, 7))", "(a varchar(9)) auto partition by list(a) ()",
	} {
		s := table(definition)
		r, column, seen := partition.NewRouter(s), s.Columns[0], map[int32]bool{}
		dict := vector.NewBuilder(column.Type)
		for n := range 1000 {
			if column.Type.Class() == types.Text {
				dict.AppendText(fmt.Append(nil, n))
			}
		}
		for range 30 {
			words := make([]int64, 1+random.IntN(20))
			for i := range words {
				words[i] = random.Int64N(1000)
			}
			v := vector.Pack(column.Type, words, nil)
			if dict.Len() > 0 {
				v.Dict = dict.Vector()
			}
			if random.IntN(4) == 0 {
				v = vector.Constant(column.Type, v.Value(0), v.Len)
			}
			for row, at := range must(r.Route([]*vector.Vector{v}, v.Len, nil)) {
				p, value := r.Partitions()[at], v.Value(row)
				listed := slices.ContainsFunc(p.In, func(in []types.Value) bool { return in[0] == value })
				if seen[at] = true; !listed && (p.In != nil || value.Compare(p.From[0]) < 0 || value.Compare(p.To[0]) >= 0) {
					t.Fatalf("%s: %v went to %v", definition, value, p)
				}
			}
		}
		if _, err := s.Partitioning.Holding(r.Partitions()); err != nil || len(r.Partitions()) > len(seen)+len(s.Partitioning.Partitions) {
			t.Errorf("%s: %d partitions for %d used: %v", definition, len(r.Partitions()), len(seen), err)
		}
	}
}

func TestRouteDoesNotAllocate(t *testing.T) {
	for definition, rows := range map[string][]string{
		"(a date not null) auto partition by range(date_trunc(a, 'day')) ()": {"2026-01-01", "2026-01-02"},
		"(a varchar(9)) auto partition by list(a) ()":                        {"north", "south", "NULL"},
	} {
		s, rows := table(definition), slices.Repeat(rows, 500)
		r, columns, dst := partition.NewRouter(s), vectors(s, rows...), make([]int32, len(rows))
		if n := testing.AllocsPerRun(3, func() { must(r.Route(columns, len(rows), dst)) }); n > 0 {
			t.Errorf("%s: %v allocations", definition, n)
		}
	}
}

func TestTooManyPartitions(t *testing.T) {
	s, words := table("(a int) auto partition by list(a) ()"), make([]int64, types.MaxPartitions+1)
	for i := range words {
		words[i] = int64(i)
	}
	r := partition.NewRouter(s)
	_, err := r.Route([]*vector.Vector{vector.Pack(s.Columns[0].Type, words, nil)}, len(words), nil)
	if !errors.Is(err, types.ErrTooManyPartitions) || len(r.Partitions()) != types.MaxPartitions {
		t.Errorf("%d partitions: %v", len(r.Partitions()), err)
	}
}

func TestHolding(t *testing.T) {
	ranges := func(defs string) *types.Partitioning {
		return table("(a int) partition by range(a) (" + defs + ")").Partitioning
	}
	p := ranges("partition x values [(0), (5))")
	for used, want := range map[string][2]int{ // how many partitions there then are, without Auto and with
		"partition x values [(0), (5))": {1, 1}, "partition x values [(0), (6))": {0, 0},
		"partition y values [(5), (6))": {0, 2}, "partition y values [(4), (6))": {0, 0},
	} {
		for i, auto := range []bool{false, true} {
			p.Auto = auto
			got, err := p.Holding(ranges(used).Partitions)
			if errors.Is(err, types.ErrPartitionChanged) != (want[i] == 0) || err == nil && len(got.Partitions) != want[i] || len(p.Partitions) != 1 {
				t.Errorf("%s, auto %v: %v, %v", used, auto, got, err)
			}
		}
	}
}

func TestRuns(t *testing.T) {
	for run, want := range map[string]string{
		`int) partition by range(a) (from (1) to (25) interval 10)`:                            "p_1_11 1, 11; p_11_21 11, 21; p_21_25 21, 25",
		`date) partition by range(a) (from ("2024-01-31") to ("2024-04-02") interval 1 month)`: "p_202401 2024-01-31, 2024-02-29; p_202402 2024-02-29, 2024-03-31; p_202403 2024-03-31, 2024-04-02",
		`date) partition by range(a) (from ("2024-01-01") to ("2024-01-04") interval 2 day, partition z values less than maxvalue)`: "p_20240101 2024-01-01, 2024-01-03; " +
			"p_20240103 2024-01-03, 2024-01-04; z 2024-01-04, MAXVALUE",
	} {
		if s := table("(a " + run); spell(s, s.Partitioning.Partitions) != want {
			t.Errorf("%s: %s", run, spell(s, s.Partitioning.Partitions))
		}
	}
}

func TestDue(t *testing.T) {
	now := time.Date(2020, 5, 29, 20, 0, 0, 0, time.UTC)
	check := func(definition, properties, wantAdd, wantDrop string) {
		t.Helper()
		s := table(definition + ` properties ("` + strings.NewReplacer("=", `"="`, " ", `","`, "$", "dynamic_partition.").Replace(properties) + `")`)
		add, drop := partition.Due(s, now)
		if spell(s, add) != wantAdd || strings.Join(drop, " ") != wantDrop {
			t.Errorf("%s\n got %s, less %s", properties, spell(s, add), drop)
		}
		s.Partitioning = must(s.Partitioning.Without(drop).With(add))
		if add, drop = partition.Due(s, now); add != nil || drop != nil {
			t.Errorf("%s: still due: %v, %v", properties, add, drop)
		}
	}
	const none, old = "(a date) partition by range(a) ()", `(from ("2020-05-25") to ("2020-05-30") interval 1 day)`
	check(none, "$time_unit=DAY $start=-7 $end=1", "p20200529 2020-05-29, 2020-05-30; p20200530 2020-05-30, 2020-05-31", "")
	check(none, "$time_unit=DAY $end=0 $time_zone=Asia/Shanghai $prefix=d", "d20200530 2020-05-30, 2020-05-31", "")
	check(none, "$time_unit=DAY $end=1 $enable=false", "", "")
	check(none, "$time_unit=WEEK $end=0", "p2020_22 2020-05-25, 2020-06-01", "")
	check(none, "$time_unit=WEEK $end=0 $start_day_of_week=3", "p2020_22 2020-05-27, 2020-06-03", "")
	check(none, "$time_unit=MONTH $end=0 $start_day_of_month=3", "p202005 2020-05-03, 2020-06-03", "")
	check(none, "$time_unit=YEAR $start=-9 $end=0 $create_history_partition=true $history_partition_num=1",
		"p2019 2019-01-01, 2020-01-01; p2020 2020-01-01, 2021-01-01", "")
	check("(a datetime) partition by range(a) ()", "$time_unit=HOUR $end=0", "p2020052920 2020-05-29 20:00:00, 2020-05-29 21:00:00", "")
	check("(a date) partition by range(a) "+old, "$time_unit=DAY $start=-2 $end=1", "p20200530 2020-05-30, 2020-05-31", "p_20200525 p_20200526")
	for _, unit := range []string{"HOUR", "DAY", "WEEK", "MONTH", "YEAR"} { // the default start keeps everything
		s := table(`(a datetime) partition by range(a) (partition x values less than ("0001-01-01"))
			properties ("dynamic_partition.end" = "1", "dynamic_partition.time_unit" = "` + unit + `")`)
		if add, drop := partition.Due(s, now); len(add) != 2 || drop != nil {
			t.Errorf("%s: %v, less %v", unit, add, drop)
		}
	}
	check("(a date not null) auto partition by range(date_trunc(a, 'day')) "+old, "partition.retention_count=3", "", "p_20200525")
}
