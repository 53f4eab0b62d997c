package ingest

import (
	"bytes"
	stdjson "encoding/json"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/sql/types"
)

const asJSON = "format: json"

func TestJSONLayouts(t *testing.T) {
	const a, b = `{"id":1,"a":"x"}`, `{ "a" : "y" , "id" : 2 }`
	pretty := "{\r\n  \"id\": 1,\r\n  \"a\": \"x\"\r\n}\r\n"
	for headers, bodies := range map[string][]string{
		"": {a + "\n" + b, "\xef\xbb\xbf" + a + "\r\n\r\n" + b + "\r\n", a + b, pretty + b, "[" + a + "," + b + "]", "[\n" + pretty + ",\n" + b + "\n]\n"},
		" & read_json_by_line: true & num_as_string: true & fuzzy_parse: true": {a + "\n" + b + "\n"},
		" & strip_outer_array: true & read_json_by_line: true":                 {"[" + a + "]\n[]\n[" + b + "]"},
		` & line_delimiter: \x02`:                                              {a + "\x02" + b + "\x02"},
		" & json_root: $.d.rows": {
			`{"d":{"n":[1],"rows":[` + pretty + "," + b + "],\n\"m\":{}}}", `{"d":{"rows":` + a + "}}\n" + `{"d":{"rows":[` + b + "]}}\n",
		},
	} {
		for _, body := range bodies {
			loads(t, texts, asJSON+headers, body, "1 [x] NULL", "2 [y] NULL")
		}
	}
	loads(t, texts, asJSON, "")
	loads(t, texts, asJSON, " [ ] ")
	loads(t, texts, asJSON+" & max_filter_ratio: 0.5", "{\"id\":\"1\n"+b, "2 [y] NULL")
	fails(t, texts, asJSON, "["+a+",\n"+b, "never closed")
	fails(t, texts, asJSON, "["+a+b+"]", "expected a comma")
	fails(t, texts, asJSON, "[\n"+pretty+",\n{\"id\":\"z\"}]", "line 7, column `id`")
	fails(t, texts, asJSON, a+"\n{\"id\":2,}\n", "line 2", "a key in double quotes at byte 9")
	fails(t, texts, asJSON+" & read_json_by_line: true", pretty, "leave out read_json_by_line")
	fails(t, texts, asJSON+" & json_root: $.d", a, "nothing at json_root")
	fails(t, texts, asJSON, `{"rows":[`+a+"]}", "json_root")
	fails(t, texts, asJSON, "1,a,b\n", "format: csv")
	fails(t, texts, asJSON, `{"id":1,"z":`+strings.Repeat("[", 1e5), "never closed")
	fails(t, texts, asJSON+" & read_json_by_line: true", `{"id":1,"z":`+strings.Repeat("[", 1e5), "100 levels")
}

func TestJSONValues(t *testing.T) {
	loads(t, texts, asJSON, `{"ID":1,"A":"u","a":"v","B":"\\N"}`+"\n"+`{"a":"v","A":"u","\u0069d":"2","b":"\u00e9\n\ud83d\ude00"}`, `1 [v] [\N]`, "2 [v] [é\n😀]")
	loads(t, texts, asJSON, `{"id":true,"a":{"k": [1, null]},"b":1.50e3}`, `1 [{"k": [1, null]}] [1.50e3]`)
	loads(t, typed, asJSON, `{"id":1}`+"\n"+`{"id":2,"price":null,"at":""}`, "1 10.05 NULL", "2 NULL NULL")
	fails(t, typed, asJSON, `{"price":1}`, "`id`", "has no default")
	fails(t, texts, asJSON, `{"a":"\ud83d"}`, "surrogates")
	fails(t, texts, asJSON, "{\"a\":\"caf\xe9\"}", "UTF-8")
	loads(t, schemaOf(column("j", types.Of(types.JSON))), asJSON, `[{"j":{"b":1,"a":2}},{"j":"[1]"},{"j":"x"},{"j":""},{"j":null}]`,
		`[{"a": 2, "b": 1}]`, "[[1]]", `["x"]`, `[""]`, "NULL")
	const nested = `{"k":7,"u":{"tags":["p",{"n-1":"q"}]}}`
	loads(t, texts, asJSON+` & jsonpaths: ["$.k","$.u.tags[1].n-1"]`, nested, "7 [q] NULL")
	loads(t, texts, asJSON+` & jsonpaths: ["$.u.tags[0]","$.k","$['k']"] & columns: b,id,k,a=k+1`, nested, "7 [8] [p]")
	loads(t, texts, asJSON+` & jsonpaths: ["$[0]","$"]`, "[1]\n[2, 3]", "1 [[1]] NULL", "2 [[2, 3]] NULL")
	fails(t, texts, asJSON+` & jsonpaths: ["$.z"]`, nested, "no path")
}

// Damaged lines are rows exactly if encoding/json takes them, and then have its values.
func TestJSONAgreesWithTheStandardLibrary(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	samples := []string{`{"a":"plain text of some length","n":-1.5e3,"b":"x"}`, `{"a": "q\"\\\u00e9", "z": [1, {"y": null}, true], "b": ""}`, `{"b":"é","n":120,"a":"0"}`}
	var body bytes.Buffer
	var want []string
	for range 4000 {
		line := []byte(samples[rng.IntN(len(samples))])
		if at, c := rng.IntN(len(line)), `{}[]",:\ 0.e-tx`[rng.IntN(15)]; line[at] < 0x80 && rng.IntN(3) > 0 {
			line[at] = c
		}
		body.Write(append(line, '\n'))
		var row map[string]stdjson.RawMessage
		if stdjson.Unmarshal(line, &row) != nil || row["a"] == nil && row["b"] == nil {
			continue
		}
		spell := func(raw []byte) string {
			text := string(raw)
			if _ = stdjson.Unmarshal(raw, &text); raw == nil {
				return "NULL"
			}
			return "[" + text + "]"
		}
		want = append(want, "NULL "+spell(row["a"])+" "+spell(row["b"]))
	}
	schema := schemaOf(id, column("a", varchar(99)), column("b", varchar(99)))
	loads(t, schema, asJSON+" & read_json_by_line: true & max_filter_ratio: 1", body.String(), want...)
}

const order = `{"id":%d,"customer":%d,"price":%d.25,"status":"F","day":"1996-01-02","priority":"5-LOW","clerk":"Clerk#000000951","note":"nstructions sleep furiously among the %d"}` + "\n"

func orders(rows int) (*types.Schema, string) {
	var body strings.Builder
	for i := range rows {
		fmt.Fprintf(&body, order, i, i*7919%150000, i*31%500000, i*i)
	}
	return schemaOf(id, column("customer", types.Of(types.BigInt)), column("price", types.DecimalOf(15, 2)), column("status", varchar(1)),
		column("day", types.Of(types.Date)), column("priority", varchar(15)), column("clerk", varchar(15)), column("note", varchar(79))), body.String()
}

func TestJSONAllocatesNothingForARow(t *testing.T) {
	for rows, most := range map[int]struct{ objects, bytes uint64 }{10: {150, 32 << 10}, 50000: {600, 100 << 20}} {
		schema, body := orders(rows)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		counts, err := Run(t.Context(), strings.NewReader(body), Options{Format: JSON}, schema, discard)
		runtime.ReadMemStats(&after)
		if objects, bytes := after.Mallocs-before.Mallocs, after.TotalAlloc-before.TotalAlloc; err != nil || counts.Loaded != int64(rows) || objects > most.objects || bytes > most.bytes {
			t.Errorf("%+v, %v, and %d objects of %d bytes", counts, err, objects, bytes)
		}
	}
}

func BenchmarkJSONLines(b *testing.B) {
	schema, body := orders(10000)
	b.SetBytes(200 * int64(len(body)))
	for b.Loop() {
		if _, err := Run(b.Context(), repeated(body, 200), Options{Format: JSON}, schema, discard); err != nil {
			b.Fatal(err)
		}
	}
}
