package sql

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/tests/inprocess"
	"github.com/cistern-db/cistern/tests/script"
	"github.com/cistern-db/cistern/tests/servers"
)

var record = flag.Bool("record", false, "make TestFilesOnMySQL write MySQL's answers into the files")

func TestFiles(t *testing.T) {
	w := inprocess.Start(t)
	eachFile(t, func(t *testing.T, path string, records []*script.Record) {
		for _, m := range inprocess.Modes {
			t.Run(m.Name, func(t *testing.T) {
				c := connect(t, w.DB)
				for _, r := range records {
					for _, text := range r.Statements() {
						w.In(t, m, func() { judge(t, path, r, text, c.play(r, text)) })
					}
				}
			})
		}
	})
}

func TestFilesOnMySQL(t *testing.T) {
	db := servers.MySQL(t)
	eachFile(t, func(t *testing.T, path string, records []*script.Record) {
		c := connect(t, db, mysqlSettings...)
		for _, r := range records {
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
				judge(t, path, r, text, got)
			}
		}
		if *record {
			check(t, os.WriteFile(path, []byte(script.Print(records)), 0o644))
		}
	})
}

func eachFile(t *testing.T, test func(t *testing.T, path string, records []*script.Record)) {
	check(t, filepath.WalkDir("testdata", func(path string, _ fs.DirEntry, err error) error {
		if name, ok := strings.CutSuffix(strings.TrimPrefix(path, "testdata/"), ".test"); ok {
			t.Run(name, func(t *testing.T) {
				text, err := os.ReadFile(path)
				check(t, err)
				records, err := script.Parse(string(text))
				if err != nil {
					t.Fatalf("%s:%v", path, err)
				}
				test(t, path, records)
			})
		}
		return err
	}))
}

// play returns the answer with the rows that the record's options add.
func (c client) play(r *script.Record, text string) answer {
	if r.Has(script.Affected) {
		return c.affect(text)
	}
	a := c.ask(text)
	if r.Has(script.Types) {
		a.rows = slices.Insert(a.rows, 0, a.types)
	}
	if r.Has(script.Names) {
		a.rows = slices.Insert(a.rows, 0, a.names)
	}
	return a
}

func judge(t *testing.T, path string, r *script.Record, text string, got answer) {
	var err error
	switch {
	case r.Kind != script.Query && got.refusal != nil:
		t.Fatalf("%s:%d: %.300s\n%v", path, r.Line, text, got.refusal)
	case r.Kind == script.Statement:
	case r.Want == nil:
		err = errors.New("the record has no result yet; see -record")
	default:
		err = comparison{order: r.Has(script.Ordered), spelling: r.Has(script.Exact)}.differ(got, r.Want)
	}
	if err != nil {
		t.Errorf("%s:%d: %.300s\n%v", path, r.Line, text, err)
	}
}
