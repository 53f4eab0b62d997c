package ingest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/sql/types"
)

func unique(columns ...types.Column) *types.Schema {
	s := schemaOf(columns...)
	s.Model, s.Key = types.Unique, []int32{1}
	return s
}

var (
	seven = types.Column{Name: "n", Type: types.Of(types.Int), Nullable: true, Default: &types.Default{Value: types.IntValue(7)}}
	keyed = unique(id, types.Column{Name: "a", Type: varchar(5)}, seven)
)

func TestExpressions(t *testing.T) {
	loads(t, texts, comma+" & columns: id,t,a=concat(t,',',id),u=id*2,`b`=u+1", "007,x\n", "7 [x,7] [15]")
	loads(t, texts, comma+" & columns: id,a,a=upper(a),b=concat(a,'!') & where: b != 'Y!'", "1,x\n2,y\n3,\\N\n", "1 [X] [X!]")
	loads(t, short, comma+" & columns: s,id=length(s)", "abc\n", "3 [abc]")
	loads(t, typed, comma+" & columns: id,t,at=from_unixtime(t) & timezone: +08:00", "1,0\n", "1 10.05 1970-01-01 08:00:00")
	fails(t, typed, comma+" & columns: t,id=nullif(t,'2')", "1\n2\n", "line 2, column `id`", "NOT NULL")
	fails(t, texts, "columns: id,a=z", "", "in columns", "Unknown column 'z'")
	fails(t, texts, "columns: id,a=1,a=2", "", "named twice")
	fails(t, texts, "where: id in (select 1)", "", "subquery")
	fails(t, texts, "where: count(*) > 1", "", "in where")

	var body strings.Builder
	var want []string
	for i := range 5000 {
		text := strings.Repeat("x", 1+i%700/699*9)
		if fmt.Fprintf(&body, "%d,%s\n", i, text); len(text) == 1 && i%2 == 0 {
			want = append(want, fmt.Sprintf("%d [xx]", i))
		}
	}
	const headers = comma + " & columns: id,t,s=concat(t,t) & where: id % 2 = 0 & max_filter_ratio: 0.01"
	loads(t, short, headers, body.String(), want...)
	_, counts, _ := load(t, short, headers, strings.NewReader(body.String()), budgets[0])
	if counts.Filtered != 7 || counts.Unselected != 2493 || strings.Count(counts.ErrorLog, "\n") != 7 ||
		!strings.HasPrefix(counts.ErrorLog, "Reason: line 700, column `s`") || !strings.HasSuffix(counts.ErrorLog, "src line [4899,xxxxxxxxxx];\n") {
		t.Errorf("%+v", counts)
	}
}

func TestDeletes(t *testing.T) {
	loads(t, keyed, comma+" & merge_type: DELETE & columns: id", "1\n2\n", "-1", "-2")
	loads(t, keyed, comma+" & merge_type: MERGE & delete: op='D' & columns: id,a,n,op & max_filter_ratio: 0.5",
		"x,a,1,D\n1,\\N,x,D\n2,\\N,1,I\n3,c,1,I\n", "-1", "3 [c] 1")
	loads(t, keyed, comma+" & hidden_columns: __DORIS_DELETE_SIGN__", "1,a,1,0\n2,,,1\n", "1 [a] 1", "-2")
	loads(t, keyed, comma+" & columns: id,op,__DORIS_DELETE_SIGN__=op='D'", "1,D\n", "-1")
	loads(t, short, comma+" & hidden_columns: __DORIS_DELETE_SIGN__ & columns: `id`,`s`,__DORIS_DELETE_SIGN__", "1,a,0\n", "1 [a]")
	fails(t, keyed, comma+" & hidden_columns: __DORIS_DELETE_SIGN__ & strict_mode: false", "1,a,1,D\n", "__DORIS_DELETE_SIGN__")
	fails(t, keyed, comma+" & columns: id,__DORIS_DELETE_SIGN__", "1,1\n2,0\n", "line 2, column `a`")
	fails(t, keyed, "merge_type: DELETE & columns: a", "", "key column `id`")
	fails(t, short, "merge_type: DELETE", "", "UNIQUE KEY")
}

func TestPartialUpdates(t *testing.T) {
	const flexible = asJSON + " & unique_key_update_mode: UPDATE_FLEXIBLE_COLUMNS"
	loads(t, keyed, comma+" & partial_columns: true & columns: n,id", "5,1\n", "1 _ 5")
	loads(t, keyed, flexible+" & max_filter_ratio: 0.3", `[{"n":1},{"id":1,"n":null},{"id":2,"a":"b"},{"id":3,"__DORIS_DELETE_SIGN__":1}]`, "1 _ NULL", "2 [b] _", "-3")
	fails(t, keyed, "partial_columns: true & columns: n", "", "key column `id`")
	fails(t, keyed, asJSON+" & partial_columns: true", "", "needs the header columns")

	sums := unique(id, column("x", types.Of(types.Int)), seven, types.Column{Name: "sum", Type: types.Of(types.Int), Nullable: true, Generated: "x + n"})
	loads(t, sums, comma+" & where: sum > 3", "1,1,2\n2,2,2\n", "2 2 2 4")
	loads(t, sums, named, "id,sum,x\n1,0,2\n", "1 2 7 9")
	loads(t, sums, flexible, `[{"id":1},{"id":2,"x":1,"n":2}]`, "1 _ _ _", "2 1 2 3")
	fails(t, sums, flexible, `{"id":1,"x":1}`, "`sum`", "all of the columns")
}

func TestSequenceAndNumberedColumns(t *testing.T) {
	s := unique(id, seven, types.Column{Name: "__DORIS_SEQUENCE_COL__", Type: types.Of(types.Int), Nullable: true, Hidden: true})
	s.Sequence = 3
	loads(t, s, comma+" & function_column.sequence_col: n", "1,5\n", "1 5 5")
	loads(t, s, comma+" & function_column.sequence_col: v & columns: id,v", "1,5\n", "1 7 5")
	loads(t, s, comma+" & hidden_columns: __DORIS_DELETE_SIGN__,__DORIS_SEQUENCE_COL__", "1,5,0,9\n", "1 5 9")
	fails(t, s, comma, "1,5\n", "sequence column")
	fails(t, keyed, "function_column.sequence_col: n", "", "no sequence column")
	numbered := unique(types.Column{Name: "id", Type: types.Of(types.BigInt), AutoIncrement: 1}, seven)
	loads(t, numbered, comma, ",1\n5,2\n", "NULL 1", "5 2")
	loads(t, numbered, "columns: n", "1\n", "NULL 1")
}

func TestRowsWithoutASequenceValueAreNotLostUnnoticed(t *testing.T) {
	const signed = asJSON + " & hidden_columns: __DORIS_DELETE_SIGN__"
	for _, nullable := range []bool{true, false} {
		s := unique(id, types.Column{Name: "at", Type: types.Of(types.Int), Nullable: nullable})
		s.Sequence = 2
		fails(t, s, "merge_type: DELETE & columns: id", "1\n", "sequence column `at`", "partial_columns")
		fails(t, s, signed, `{"id":1}`, "line 1, column `at`", "sequence column")
		fails(t, s, signed, `{"id":1,"__DORIS_DELETE_SIGN__":1}`, "line 1, column `at`", "sequence column")
		loads(t, s, signed, `{"id":1,"at":5,"__DORIS_DELETE_SIGN__":1}`, "-1")
		loads(t, s, "merge_type: DELETE & columns: id & partial_columns: true", "1\n", "-1")
		if !nullable {
			fails(t, s, comma+" & merge_type: DELETE", "1,\n", "line 1, column `at`", "NOT NULL")
		}
	}
}

func TestArithmeticOnAFieldThatIsNoNumberFiltersItsRow(t *testing.T) {
	const cents = comma + " & columns: id,cents,price=cents/100"
	loads(t, typed, cents, "1,1999\n2,\n3,\\N\n4, 5 \n", "1 19.99 NULL", "2 NULL NULL", "3 NULL NULL", "4 0.05 NULL")
	fails(t, typed, cents, "1,1\n2,\"1,999\"\n", "line 2, column `price`", "1,999", "cents")
	loads(t, typed, comma+" & columns: id,t,price=cast(t as double)/100", "1,n/a\n", "1 NULL NULL")
}

func TestPartialUpdateCannotReadWhatItLeavesAlone(t *testing.T) {
	const partial = comma + " & partial_columns: true & columns: "
	fails(t, keyed, partial+"id,d,n=n+d", "1,1\n", "in columns", "`n` is not in the load")
	fails(t, keyed, partial+"id,n & where: a = 'x'", "1,1\n", "in where", "`a` is not in the load")
	loads(t, keyed, partial+"id,n,n=n+id & where: n > 2", "1,1\n2,1\n", "2 _ 3")
}

func TestHiddenDeleteSignBesideNamedColumnsOfJSON(t *testing.T) {
	loads(t, keyed, asJSON+" & columns: id,a & hidden_columns: __DORIS_DELETE_SIGN__",
		`[{"id":1,"a":"x","__DORIS_DELETE_SIGN__":1},{"id":2,"a":"y"}]`, "-1", "2 [y] 7")
}

func TestHeadersOfAnotherFormat(t *testing.T) {
	fails(t, keyed, asJSON+" & skip_lines: 1", "", "skip_lines", "only CSV")
	fails(t, keyed, "json_root: $.a", "", "are for JSON")
}

func TestPartitionsWhoseNamesDifferInCase(t *testing.T) {
	s := schemaOf(column("c", varchar(1)))
	s.Partitioning = &types.Partitioning{List: true, Auto: true, Columns: []int32{1}}
	for _, c := range []string{"a", "A", "b"} {
		s.Partitioning.Partitions = append(s.Partitioning.Partitions, types.Partition{Name: "p" + c + "1", In: [][]types.Value{{{Text: c}}}})
	}
	loads(t, s, "partitions: pa1, PB1 & max_filter_ratio: 1", "a\nA\nb\nB\n", "[a]", "[b]")
}

func TestUnselectedRowsNeedNoAutomaticPartition(t *testing.T) {
	s := schemaOf(id)
	s.Partitioning = &types.Partitioning{List: true, Auto: true, Columns: []int32{1}}
	var body strings.Builder
	for i := range types.MaxPartitions + 1 {
		fmt.Fprintln(&body, i)
	}
	loads(t, s, "where: id = 7", body.String(), "7")
}

func TestPartitionOfARowThatIsYetToBeNumbered(t *testing.T) {
	s := unique(types.Column{Name: "id", Type: types.Of(types.BigInt), AutoIncrement: 1}, seven)
	s.Partitioning = &types.Partitioning{Columns: []int32{1}, Partitions: []types.Partition{{Name: "p", From: []types.Value{types.IntValue(1)}}}}
	loads(t, s, comma, ",1\n5,2\n", "NULL 1", "5 2")
	fails(t, s, comma, "-1,1\n", "no partition")
	fails(t, s, comma+" & partitions: p", ",1\n", "names partitions must give it")
}
