package sql

import (
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/tests/script"
)

// File is a file of records.
type File struct {
	Name, Path string // Name is the path within its folder, less .test
	Records    []*script.Record
}

// Files reads all the files under a folder.
func Files(t *testing.T, dir string) (files []File) {
	check(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if name, ok := strings.CutSuffix(strings.TrimPrefix(path, dir+"/"), ".test"); ok {
			text, err := os.ReadFile(path)
			check(t, err)
			records, err := script.Parse(string(text))
			if err != nil {
				t.Fatalf("%s:%v", path, err)
			}
			files = append(files, File{name, path, records})
		}
		return err
	}))
	return files
}

// Play checks Cistern's answers in a new session. around must call run, which checks one statement.
func (f File) Play(t *testing.T, db *sql.DB, around func(text string, run func())) {
	c := connect(t, db)
	for _, r := range f.Records {
		for _, text := range r.Statements() {
			around(text, func() { judge(t, f.Path, r, text, c.play(r, text)) })
		}
	}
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
