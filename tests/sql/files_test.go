package sql

import (
	"flag"
	"os"
	"testing"

	"github.com/cistern-db/cistern/tests/inprocess"
	"github.com/cistern-db/cistern/tests/script"
	"github.com/cistern-db/cistern/tests/servers"
)

var record = flag.Bool("record", false, "make TestFilesOnMySQL write MySQL's answers into the files")

func TestFiles(t *testing.T) { playFiles(t, inprocess.Start(t), inprocess.Modes) }

// TestFilesOnThreeNodes gives each file the next mode. The soak gives it all.
func TestFilesOnThreeNodes(t *testing.T) {
	w := inprocess.StartThree(t)
	for i, f := range Files(t, "testdata") {
		m := inprocess.ThreeModes[i%len(inprocess.ThreeModes)]
		t.Run(f.Name+"/"+m.Name, func(t *testing.T) { f.Play(t, w.DB, func(_ string, run func()) { w.In(t, m, run) }) })
	}
}

func playFiles(t *testing.T, w *inprocess.Warehouse, modes []inprocess.Mode) {
	eachFile(t, func(t *testing.T, f File) {
		for _, m := range modes {
			t.Run(m.Name, func(t *testing.T) { f.Play(t, w.DB, func(_ string, run func()) { w.In(t, m, run) }) })
		}
	})
}

func TestFilesOnMySQL(t *testing.T) {
	db := servers.MySQL(t)
	eachFile(t, func(t *testing.T, f File) {
		c := connect(t, db, mysqlSettings...)
		for _, r := range f.Records {
			if r.Has(script.Derived) {
				continue
			}
			for _, text := range r.MySQLStatements() {
				got := c.play(r, text)
				if r.Has(script.OwnCode) && got.refusal != nil {
					continue
				}
				if *record && !r.Has(script.OwnCode) && (r.Kind == script.Query || r.Kind == script.Values && got.refusal == nil) {
					r.Want = got.result()
				}
				judge(t, f.Path, r, text, got)
			}
		}
		if *record {
			check(t, os.WriteFile(f.Path, []byte(script.Print(f.Records)), 0o644))
		}
	})
}

func eachFile(t *testing.T, test func(*testing.T, File)) {
	for _, f := range Files(t, "testdata") {
		t.Run(f.Name, func(t *testing.T) { test(t, f) })
	}
}
