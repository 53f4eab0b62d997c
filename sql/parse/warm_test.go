package parse

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/cistern-db/cistern/sql/ast"
)

func TestWarmUp(t *testing.T) {
	for text, want := range map[string]ast.Statement{
		"warm up cluster g with table d.t partition p and table u force": &ast.WarmUp{Group: "g", Force: true, Tables: []ast.WarmTable{
			{Table: ast.TableName{Database: "d", Name: "t"}, Partition: "p"}, {Table: ast.TableName{Name: "u"}},
		}},
		"WARM UP COMPUTE GROUP `a-1` WITH CLUSTER 'b'": &ast.WarmUp{Group: "a-1", From: "b"},
		`WARM UP CLUSTER a WITH COMPUTE GROUP b PROPERTIES ("sync_mode"="Periodic", "sync_interval_sec"="600")`: &ast.WarmUp{
			Group: "a", From: "b", Every: 10 * time.Minute,
		},
		`WARM UP CLUSTER a WITH CLUSTER b FORCE ON TABLES (INCLUDE 'd.*', EXCLUDE 'd.tmp_*') PROPERTIES ("sync_mode"="event_driven", "sync_event"="load")`: &ast.WarmUp{
			Group: "a", From: "b", Force: true, OnCommit: true, Include: []string{"d.*"}, Exclude: []string{"d.tmp_*"},
		},
		"CANCEL WARM UP JOB WHERE id = 7": &ast.CancelWarmUp{ID: 7},
		"SHOW WARM UP JOB":                &ast.Show{Listing: ast.ShowWarmUpJobs},
	} {
		if got, _, err := Statement(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v; %v", text, got, err)
		}
	}
	const with = "WARM UP CLUSTER a WITH CLUSTER b "
	for text, want := range map[string]string{
		"WARM UP a WITH TABLE t":                                                "expected COMPUTE GROUP",
		"WARM UP CLUSTER a WITH t":                                              "expected TABLE or COMPUTE GROUP",
		"CANCEL WARM UP JOB":                                                    "expected WHERE",
		with + "ON TABLES (INCLUDE 'd.*')":                                      "ON TABLES needs",
		with + "ON TABLES (INCLUDE 't')":                                        "not a pattern of database.table",
		with + `PROPERTIES ("sync_mode"="daily")`:                               "not 'daily'",
		with + `PROPERTIES ("sync_mode"="periodic")`:                            "sync_interval_sec",
		with + `PROPERTIES ("sync_mode"="periodic", "sync_interval_sec"="0")`:   "sync_interval_sec",
		with + `PROPERTIES ("sync_interval_sec"="5")`:                           "is once has no property 'sync_interval_sec'",
		with + `PROPERTIES ("sync_mode"="event_driven", "sync_event"="query")`:  "sync_event",
		"WARM UP CLUSTER a WITH TABLE t" + strings.Repeat(" AND TABLE t", 1000): "at most 1000",
	} {
		if _, _, err := Statement(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.100s: got %v, want %q", text, err, want)
		}
	}
}
