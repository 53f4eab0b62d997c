package ingest

import (
	"bytes"
	"encoding/gob"
	"reflect"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/sql/types"
)

const (
	comma = "column_separator: ,"
	named = comma + " & format: csv_with_names"
)

func TestDoubledQuotes(t *testing.T) {
	for _, headers := range []string{comma + ` & enclose: " & escape: "`, comma + ` & enclose: "`, comma} {
		loads(t, texts, headers, "1,\"a 6\"\" nail\",x\n2,\"\"\"hi\"\"\",\"p,q\"\n", `1 [a 6" nail] [x]`, `2 ["hi"] [p,q]`)
	}
}

func TestWindowsExport(t *testing.T) {
	loads(t, texts, comma+` & enclose: "`, "\xef\xbb\xbf1,\"ab\",\"cd\"\r\n2,ef,\\N\r\n3,gh,ij", "1 [ab] [cd]", "2 [ef] NULL", "3 [gh] [ij]")
	loads(t, texts, named, "\xef\xbb\xbf\"b\",id,a\r\nx,1,y\r\n", "1 [y] [x]")
}

func TestNulls(t *testing.T) {
	const headers, body = comma + ` & enclose: " & trim_double_quotes: true`, "1,\\N,\"\\N\"\n2,,\"\"\n3,NULL,null\n"
	loads(t, texts, headers, body, `1 NULL [\N]`, "2 [] []", "3 [NULL] [null]")
	loads(t, texts, headers+" & empty_field_as_null: true", body, `1 NULL [\N]`, "2 NULL []", "3 [NULL] [null]")
	loads(t, texts, `escape: \`, "1\t\\N\t\\\\N\n", `1 NULL [\N]`)
	loads(t, typed, comma, "1,,\"\"\n2, ,\\N\n", "1 NULL NULL", "2 NULL NULL")
	fails(t, typed, comma, "1,,\n,2,\n", "line 2", "`id`", "NOT NULL")
	fails(t, typed, comma, "1,NULL,\n", `write NULL as \N`)
}

func TestLineOfSeparators(t *testing.T) {
	const body = "1,a,b\n,,\r\n\\N,,\n"
	fails(t, texts, comma, body, "line 2", "every field is empty", "empty_field_as_null")
	loads(t, texts, comma+" & max_filter_ratio: 0.5", body, "1 [a] [b]", "NULL [] []")
	loads(t, texts, comma+" & empty_field_as_null: true", body, "1 [a] [b]", "NULL NULL NULL", "NULL NULL NULL")
	loads(t, texts, comma+" & strict_mode: false", body, "1 [a] [b]", "NULL [] []", "NULL [] []")
}

func TestStrictMode(t *testing.T) {
	const body, lenient = "1,abcdefg\n2,ab日本語\n3,é日本語です\n", comma + " & strict_mode: false"
	fails(t, short, comma, body, "too many filtered rows", "line 1,", "`s`", `"abcdefg"`, "too long")
	loads(t, short, comma, "2,ab日本語\n", "2 [ab日本語]")
	loads(t, short, lenient, body, "1 [abcde]", "2 [ab日本語]", "3 [é日本語で]")
	loads(t, typed, lenient, "1,1e20,never\n", "1 NULL NULL")
	fails(t, typed, lenient, "x,1,\n", "`id`", "not a number")
	fails(t, short, lenient, "1,caf\xe9\n", "UTF-8", `caf\xe9`)
}

func TestPunctuation(t *testing.T) {
	loads(t, texts, "", "\n1\t\"a\tb\"\n \n\r\n", `1 ["a] [b"]`)
	loads(t, texts, "", "")
	loads(t, texts, "trim_double_quotes: true", "\"1\"\t\"a\"\t\"\n", `1 [a] ["]`)
	loads(t, texts, "column_separator: ;", "1;\"a;\nb\";5\" disk\n", "1 [a;\nb] [5\" disk]")
	loads(t, texts, comma+" & enclose: none", "1,\"a,b\n", `1 ["a] [b]`)
	loads(t, texts, comma+` & enclose: ' & escape: \\`, `1,'it\'s',C:\dir\,x`, `1 [it's] [C:\dir,x]`)
	loads(t, texts, `column_separator: \x01\x02 & line_delimiter: \x0304`, "1\x01\x02a\x01\x01\x02\n\x03\x04", "1 [a\x01] [\n]")
	loads(t, texts, `column_separator: | & line_delimiter: |\n`, "1|a|b|\n2|||\n", "1 [a] [b]", "2 [] []")
	loads(t, texts, comma+" & skip_lines: 3", "Title\n\nid,\"a\nb\",c\n1,a,b\n", "1 [a] [b]")
	loads(t, texts, comma+" & skip_lines: 3", "Title\n")
}

func TestHeaderLine(t *testing.T) {
	loads(t, texts, named, "\n,,\n B , ID,a\nx,1,y\n", "1 [y] [x]")
	loads(t, typed, named, "id\n1\n", "1 10.05 NULL")
	loads(t, texts, named, "key,a,note\n1,x,y\n", "1 [x] [y]")
	loads(t, texts, named, "k,2023,2024\n1,x,y\n", "1 [x] [y]")
	loads(t, texts, named+"_and_types", "b,a,id\ntext,text,int\nx,y,1\n", "1 [y] [x]")
	loads(t, texts, named+" & columns: id,b,a", "id,a,b\n1,x,y\n", "1 [y] [x]")
	loads(t, texts, named+" & skip_lines: 1", "id,a,b\n1,x,y\n", "1 [x] [y]")
	loads(t, texts, named, "")
	loads(t, texts, named, "id,a,b")
	fails(t, texts, named, "id,b,note\n1,x,y\n", `"note", is not a column`, `name 2, "b", is column 3`)
	fails(t, texts, named, "id,a,b,c\n", `"c", is not a column`, "4 names")
	fails(t, texts, named, "id,a,b,\n", "ends with a separator")
	fails(t, texts, named, "id,a,A\n", "`a` is named twice")
	fails(t, typed, named, "price\n1\n", "`id` is NOT NULL")
	fails(t, texts, named, "1,x,y\n2,x,y\n", "values, not names")
	fails(t, texts, named, "Sales\nid,a,b\n", "line 1", "title")
	fails(t, texts, named, "Sales,,\nid,a,b\n", "line 1", "title")
	fails(t, texts, named, "id;a;b\n", "column_separator: ;")
}

func TestNamesAsPeopleWriteThem(t *testing.T) {
	people := schemaOf(column("first_name", varchar(40)), column("last_name", varchar(40)))
	loads(t, people, named, "Last Name,FirstName\nLee,Ann\n", "[Ann] [Lee]")
	fails(t, people, named, "Last Name,Given\nLee,Ann\n", `"Given", is not a column`)
	fails(t, people, comma, "\xef\xbb\xbfFirst Name,last_name\r\nAnn,Lee\r\n", "line 1", "names of the columns", "csv_with_names")
	loads(t, people, comma, "first_name,Lee\nfirst_name,last_name\n", "[first_name] [Lee]", "[first_name] [last_name]")

	const titled = "Staff\n\nlast_name,first_name\nLee,Ann\n"
	loads(t, people, named+" & skip_lines: 2", titled, "[Ann] [Lee]")
	loads(t, people, named+" & skip_lines: 2 & columns: last_name,first_name", titled, "[Ann] [Lee]")
	fails(t, people, named+" & skip_lines: 3", titled, "line 4", "names no column")
	fails(t, people, named+" & skip_lines: 1", "given,family\nAnn,Lee\n", "line 2", "names no column")
}

func TestColumnsHeader(t *testing.T) {
	loads(t, typed, comma+" & columns: `a,b=`, `AT` ,tmp,tmp,Id", "x,2024-1-2,\xff,z,7\n", "7 10.05 2024-01-02 00:00:00")
	fails(t, typed, "columns: id,ID", "", "named twice")
	fails(t, typed, "columns: price", "", "`id` is NOT NULL")
	fails(t, texts, "columns: x,y", "", "no name is a column")
	for _, list := range []string{"id,,a", "id,`a", `id,"a"`} {
		fails(t, texts, "columns: "+list, "", "header columns")
	}
}

func TestTimeZone(t *testing.T) {
	const body = "1,0,2024-07-01T10:00:00Z\n2,0,2024-07-01 10:00:00\n"
	loads(t, typed, comma+" & timezone: Europe/Paris", body, "1 0.00 2024-07-01 12:00:00", "2 0.00 2024-07-01 10:00:00")
	loads(t, typed, comma+" & time_zone: -03:30", body, "1 0.00 2024-07-01 06:30:00", "2 0.00 2024-07-01 10:00:00")
}

func TestMessages(t *testing.T) {
	fails(t, texts, comma, "1,\"a\"\"\n\nb\",c\n\nx,a,b\n1,2\n", "too many filtered rows: line 5, column `id` (INT), value \"x\": not a number")
	fails(t, typed, comma, "1,1,\n2,1,never\nx,y,\n", "line 2, column `at`")
	fails(t, texts, comma, "1,a,b\n1,2\nx,a,b\n", `line 2, "1,2": found 2 fields, expected 3`)
	fails(t, texts, comma, "1,a,"+strings.Repeat("日", 5000), strings.Repeat("日", 80)+`"...: too long`)
	fails(t, texts, comma, "1,\"6\" nail\",b\n", "line 1, column `a`", "closing quote")
	fails(t, texts, comma+" & max_filter_ratio: 1", "1,a,b\n2,\"a,b\n3,a,b\n", "line 2: a quote (\") is never closed")
	fails(t, texts, comma, "x,a,b\n2,\"a,b\n", "line 1,")
	fails(t, texts, "", "1,a,b\n", "column_separator: ,")
	fails(t, texts, comma, "1\ta\tb\n", `column_separator: \t`)
	fails(t, texts, comma, "ID,a,b\n", "csv_with_names")
	fails(t, texts, comma, "Sales\n1,a,b\n", "title", "skip_lines")
	fails(t, texts, comma, "1,a,b,\n", "ends with a separator")
	fails(t, texts, comma, "1,a,b\r2,a,b\r", `line_delimiter: \r`)
	fails(t, texts, comma+" & skip_lines: 1", "id,a,b\r2,a,b\r", `line_delimiter: \r`)
	fails(t, texts, named+` & line_delimiter: \r\n & columns: id,a,b`, "id,a,b\n2,a,b\n", `line_delimiter: \n`)
	fails(t, texts, comma, "\xff\xfe1\x00,\x00", "UTF-16")
	fails(t, texts, comma, "1\x00,\x00a\x00,\x00b\x00\n\x00", "UTF-16")
	fails(t, texts, comma+" & max_filter_ratio: 1", "\x1f\x8b\x08\x00", "gzip")
	fails(t, texts, "", `{"id":1}`, "JSON")
}

func TestFilterRatio(t *testing.T) {
	const body = "1,a,\\N\nx,b,b\n3,c\n4,\"\\N\",d\n"
	loads(t, texts, comma+" & max_filter_ratio: 0.5", body, "1 [a] NULL", `4 [\N] [d]`)
	fails(t, texts, comma+" & max_filter_ratio: 0.49", body, "too many filtered rows (2 of 4", "line 2,")
	swallowed := "1,\"a,b\n" + strings.Repeat("2,a,b\n", 8) + "3,\"a\",b\n" + strings.Repeat("4,a,b\n", 20)
	fails(t, texts, comma+" & max_filter_ratio: 0.1", swallowed, "(10 of 30", "line 1,")
	loads(t, schemaOf(column("d", types.Of(types.Date))), "max_filter_ratio: 1", "x\n")
}

func TestOptions(t *testing.T) {
	for _, header := range []string{
		"where: id >", "jsonpaths: [] & format: json", "json_root: a & format: json", "strip_outer_array: x & format: json", "compress_type: lzo",
		"Content-Encoding: gzip & compress_type: lz4", "merge_type: MERGE", "delete: a=1", "partial_columns: x", "hidden_columns: x",
		"unique_key_update_mode: UPDATE_FLEXIBLE_COLUMNS", "format: orc", "group_commit: maybe", "negative: true",
		"max_filter_ratio: 2", "max_filter_ratio: NaN", "skip_lines: -1", "strict_mode: maybe", "timezone: Mars", "timezone: Local",
		`column_separator: \xZZ`, `column_separator: \n`, "enclose: ab", `escape: \t`, "format: csv & format: csv_with_names",
		"Content-Type: multipart/form-data; boundary=x",
	} {
		name, _, _ := strings.Cut(header, ":")
		if _, err := options(header); err == nil || !strings.Contains(err.Error(), "header "+name) {
			t.Errorf("%s: got %v", header, err)
		}
	}
	loads(t, short, "format: CSV & merge_type: APPEND & two_phase_commit: false & compress_type: PLAIN & partial_columns: false"+
		" & group_commit: async_mode & where:  & label: a & timeout: 5 & cloud_cluster: g", "1\ta", "1 [a]")

	sent, err := options(named + ` & escape: \ & columns: a,b & strict_mode: false & timezone: +08:00 & max_filter_ratio: 0.1`)
	var wire bytes.Buffer
	var got Options
	if err != nil || gob.NewEncoder(&wire).Encode(sent) != nil || gob.NewDecoder(&wire).Decode(&got) != nil || !reflect.DeepEqual(got, sent) {
		t.Errorf("sent %+v, %v; got %+v", sent, err, got)
	}
}
