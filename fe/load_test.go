package fe_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

// loadText takes headers that are written as "name: value & name: value".
func (c *cluster) loadText(table, headers, body string) reply {
	c.t.Helper()
	return c.load("d/"+table, strings.NewReader(body), headerPairs(headers)...)
}

func headerPairs(headers string) (pairs []string) {
	for header := range strings.SplitSeq(headers, " & ") {
		name, value, _ := strings.Cut(header, ": ")
		pairs = append(pairs, name, value)
	}
	return pairs
}

const (
	commas    = "column_separator: ,"
	jsonLines = "format: json & read_json_by_line: true"
	createU   = `CREATE TABLE u (id INT, a VARCHAR(40), n INT DEFAULT "7") UNIQUE KEY(id) DISTRIBUTED BY HASH(id) BUCKETS 1`
)

func TestLoadsThatOtherWarehousesGotWrong(t *testing.T) {
	c := start(t, "g")
	db := c.connect("d")
	count := 0
	loads := func(columns, headers, body, want string) reply {
		t.Helper()
		count++
		table := "t" + strings.Repeat("x", count)
		db.run("CREATE TABLE " + table + " " + columns + " KEY(id) DISTRIBUTED BY HASH(id) BUCKETS 1")
		r := c.loadText(table, headers, body)
		db.want("SELECT * FROM "+table+" ORDER BY id", want)
		return r
	}
	const texts, quotes = "(id INT, a VARCHAR(40), b VARCHAR(40)) DUPLICATE", commas + ` & enclose: "`
	for _, headers := range []string{quotes + ` & escape: "`, quotes, commas} {
		loads(texts, headers, "1,\"a 6\"\" nail\",x\n2,\"\"\"hi\"\"\",\"p,q\"\n", `1|a 6" nail|x;2|"hi"|p,q`)
	}
	loads(texts, quotes, "\xef\xbb\xbf1,\"ab\",\"cd\"\r\n2,ef,\\N\r\n3,gh,ij", "1|ab|cd;2|ef|NULL;3|gh|ij")
	const nulls = "1,\\N,\"\\N\"\n2,,\"\"\n3,NULL,null\n"
	loads(texts, quotes+" & trim_double_quotes: true", nulls, `1|NULL|\N;2||;3|NULL|null`)
	loads(texts, quotes+" & trim_double_quotes: true & empty_field_as_null: true", nulls, `1|NULL|\N;2|NULL|;3|NULL|null`)
	const short, long = "(id INT, s VARCHAR(5)) DUPLICATE", "1,abcdefg\n2,ab日本語\n3,é日本語です\n"
	loads(short, commas, long, "").has(t, "Status", "Fail", "Message", "too many filtered rows: line 1, column `s`")
	loads(short, commas+" & strict_mode: false", long, "1|abcde;2|ab日本語;3|é日本語で")
	for _, headers := range []string{jsonLines, jsonLines + " & num_as_string: true"} {
		loads("(id BIGINT, l LARGEINT, d DECIMAL(30,10)) DUPLICATE", headers,
			`{"id":9007199254740993,"l":123456789012345678901234567,"d":12345678901234567.0123456789}`+"\n",
			"9007199254740993|123456789012345678901234567|12345678901234567.0123456789")
	}

	r := loads(`(id INT, a VARCHAR(40), n INT DEFAULT "7") UNIQUE`, jsonLines+" & max_filter_ratio: 0.5",
		"{\"id\":1}\n{\"id\":2,\"a\":\"\",\"n\":null}\n{\"other\":3}\n", "1|NULL|7;2||NULL")
	r.has(t, "Status", "Success", "NumberTotalRows", "3", "NumberLoadedRows", "2", "NumberFilteredRows", "1")
	for url, status := range map[string]int{r["ErrorURL"]: 200, r["ErrorURL"] + "A": 404, "http://" + c.http + "/api/_load_error_log?file=../warehouse.json": 404} {
		response, err := http.Get(strings.Replace(url, "//", "//admin:"+strings.ReplaceAll(password, " ", "%20")+"@", 1))
		check(t, err)
		text := string(must(io.ReadAll(response.Body)))
		response.Body.Close()
		if response.StatusCode != status || response.Header.Get("X-Content-Type-Options") != "nosniff" ||
			status == 200 && (!strings.HasPrefix(text, "Reason: line 3") || !strings.HasSuffix(text, `src line [{"other":3}];`+"\n")) {
			t.Errorf("%s: HTTP %d, %s", url, response.StatusCode, text)
		}
	}

	db.run(createU, "INSERT INTO u VALUES (1,'p',1),(2,'q',2)")
	c.loadText("u", jsonLines+" & hidden_columns: __DORIS_DELETE_SIGN__", `{"id":1,"__DORIS_DELETE_SIGN__":1}
{"id":2,"a":"r","n":3,"__DORIS_DELETE_SIGN__":"0"}
{"id":9,"__DORIS_DELETE_SIGN__":"1"}
`).has(t, "Status", "Success")
	db.want("SELECT * FROM u", "2|r|3")
}

func TestLoadsIntoKeysAndPartitions(t *testing.T) {
	c := start(t, "g")
	db := c.connect("d")
	db.run(createU, "INSERT INTO u VALUES (1,'p',1),(2,'q',2),(3,'r',3)",
		`CREATE TABLE s (id INT, a STRING) UNIQUE KEY(id) PROPERTIES ("function_column.sequence_type"="int")`,
		`CREATE TABLE p (id INT NOT NULL) DUPLICATE KEY(id) PARTITION BY RANGE(id) (PARTITION a VALUES LESS THAN ("10"), PARTITION b VALUES LESS THAN ("20"))`)
	succeeds := func(table, headers, body string) {
		t.Helper()
		c.loadText(table, headers, body).has(t, "Status", "Success")
	}
	const partial = commas + " & partial_columns: true & columns: id,a"
	succeeds("u", partial, "1,x\n4,y\n")
	c.loadText("u", partial+" & partial_update_new_key_behavior: ERROR", "1,no\n5,no\n").has(t, "Status", "Fail")
	succeeds("u", jsonLines+" & unique_key_update_mode: UPDATE_FLEXIBLE_COLUMNS", `{"id":2,"n":20}`+"\n"+`{"id":4,"a":null}`)
	succeeds("u", commas+" & columns: id,op & merge_type: MERGE & delete: op='D'", "3,D\n")
	db.want("SELECT * FROM u ORDER BY id", "1|x|1;2|q|20;4|NULL|7")

	for _, body := range []string{"1,new,5\n", "1,old,4\n"} {
		succeeds("s", commas+" & columns: id,a,v & function_column.sequence_col: v", body)
	}
	db.want("SELECT * FROM s", "1|new")

	c.loadText("p", "label: p", "1\n25\n").has(t, "Status", "Fail", "Message", `line 2, "25": no partition`)
	c.loadText("p", "partitions: b & max_filter_ratio: 0.7 & where: id < 30", "1\n11\n25\n35\n").has(t,
		"NumberLoadedRows", "1", "NumberFilteredRows", "2", "NumberUnselectedRows", "1")
	c.loadText("p", "partitions: z", "").has(t, "Message", "unknown partition")
	db.want("SELECT * FROM p", "11")
}

func TestTwoPhaseLoadsAsConnectorsMakeThem(t *testing.T) {
	c := start(t, "bi", "etl")
	db := c.connect("d")
	db.run(createU)
	call := func(method, path, headers string) reply {
		r := c.request("d/u", nil, headerPairs(headers)...)
		r.Method, r.URL = method, must(r.URL.Parse(path))
		return c.send(r, http.StatusOK)
	}
	end := func(headers, status, message string) {
		t.Helper()
		call(http.MethodPut, "/api/d/_stream_load_2pc", headers).has(t, "status", status, "msg", message)
	}
	state := func(label, want string) {
		t.Helper()
		call(http.MethodGet, "/api/d/get_load_state?label="+label, "a: b").has(t, "code", "0", "data", want)
	}
	const prepare = commas + " & two_phase_commit: true & label: "
	first := c.loadText("u", prepare+"a", "1,x,1\n")
	first.has(t, "Status", "Success", "TwoPhaseCommit", "true", "NumberLoadedRows", "1")
	id := first["TxnId"]
	state("a", "PRECOMMITTED")
	db.want("SELECT * FROM u", "")
	c.loadText("u", prepare+"a", "").has(t, "Status", "Label Already Exists", "ExistingJobStatus", "PRECOMMITTED", "TwoPhaseCommit", "true",
		"Message", "Label [a] has already been used, relate to txn ["+id+"]")
	call(http.MethodPut, "/api/d/t/_stream_load_2pc", "txn_operation: commit & label: a").has(t, "status", "Fail")
	end("txn_operation: commit & compute_group: etl & txn_id: "+id, "Success", "transaction ["+id+"] commit successfully.")
	db.want("SELECT * FROM u", "1|x|1")
	state("a", "VISIBLE")
	end("txn_operation: commit & txn_id: "+id, "Fail", "transaction ["+id+"] is already visible, not pre-committed.")
	end("txn_operation: abort & label: a", "Fail", "transaction ["+id+"] is already VISIBLE, could not abort.")

	probe := c.loadText("u", prepare+"b & compress_type: gz & Content-Encoding: gzip", "")
	probe.has(t, "Status", "Success", "TwoPhaseCommit", "true")
	end("txn_operation: abort & label: b", "Success", "label [b] abort successfully.")
	state("b", "ABORTED")
	end("txn_operation: commit & txn_id: "+probe["TxnId"], "Fail", "transaction ["+probe["TxnId"]+"] is already aborted. abort reason: User Abort")
	c.loadText("u", commas+" & label: b", "2,y,2\n").has(t, "Status", "Success")
	end("txn_operation: abort & txn_id: 999999999", "Fail", "transaction [999999999] not found")
	state("never", "UNKNOWN")

	wrong := c.request("d/u", nil, "txn_operation", "abort", "label", "a")
	wrong.URL.Path += "_2pc"
	wrong.SetBasicAuth("admin", "wrong")
	c.send(wrong, http.StatusOK).has(t, "status", "Fail", "msg", "Access denied for user 'admin'")
}
