package privileges

import (
	goast "go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/be"
	"github.com/cistern-db/cistern/fe/session"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/parse"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/tests/harness"
	"github.com/cistern-db/cistern/tests/inprocess"
)

func start(t *testing.T, groups ...string) harness.Client {
	t.Parallel()
	bucket, err := store.Open(t.Context(), "file://"+t.TempDir())
	check(t, err)
	c := inprocess.NewCluster(t, bucket, session.Variant{})
	for _, group := range groups {
		zone := "a"
		if group == "g3" {
			zone = "b"
		}
		c.Join(t, be.Config{Bucket: bucket, Group: group, Zone: zone, CacheDir: t.TempDir(), CacheBytes: 64 << 20, MemoryBytes: 256 << 20})
	}
	return c.Client
}

func TestStatements(t *testing.T)   { Statements(t, start(t, "g1", "g2", "g3")) }
func TestEndpoints(t *testing.T)    { Endpoints(t, start(t, "g1", "g2", "g3")) }
func TestGroupHeaders(t *testing.T) { GroupHeaders(t, start(t, "g1", "g2", "g3")) }

func TestEveryStatementHasARow(t *testing.T) {
	types, listings := map[string]bool{}, map[ast.Listing]bool{}
	for _, r := range Rows {
		parsed, _, err := parse.Statement(r.Text)
		if err != nil {
			t.Fatalf("%s: %v", r.Text, err)
		}
		types[reflect.TypeOf(parsed).Elem().Name()] = true
		if s, ok := parsed.(*ast.Show); ok {
			listings[s.Listing] = true
		}
	}
	files, err := filepath.Glob("../../sql/ast/*.go")
	check(t, err)
	found := 0
	for _, file := range files {
		tree, err := parser.ParseFile(token.NewFileSet(), file, nil, 0)
		check(t, err)
		for _, declared := range tree.Decls {
			if name, ok := statementType(declared); ok {
				if found++; !types[name] {
					t.Errorf("ast.%s has no row", name)
				}
			}
			for i, name := range listingNames(declared) {
				if found++; !listings[ast.Listing(i)] {
					t.Errorf("ast.%s has no row", name)
				}
			}
		}
	}
	if found < len(types)+len(listings) {
		t.Errorf("only %d statements and listings were found in the source", found)
	}
}

func statementType(declared goast.Decl) (name string, _ bool) {
	f, ok := declared.(*goast.FuncDecl)
	if !ok || f.Recv == nil || f.Name.Name != "statement" {
		return "", false
	}
	receiver := f.Recv.List[0].Type
	if pointer, ok := receiver.(*goast.StarExpr); ok {
		receiver = pointer.X
	}
	return receiver.(*goast.Ident).Name, true
}

func listingNames(declared goast.Decl) (names []string) {
	block, ok := declared.(*goast.GenDecl)
	if !ok || block.Tok != token.CONST {
		return nil
	}
	if typ, ok := block.Specs[0].(*goast.ValueSpec).Type.(*goast.Ident); !ok || typ.Name != "Listing" {
		return nil
	}
	for _, spec := range block.Specs {
		names = append(names, spec.(*goast.ValueSpec).Names[0].Name)
	}
	return names
}

// fails checks an error's code and a part of its text, and returns the text.
func (c conn) fails(text string, code uint16, part string) string {
	c.t.Helper()
	err := c.try(text)
	if codeOf(err) != code || !strings.Contains(err.Error(), part) {
		c.t.Errorf("%s: got %v, want error %d with %q", text, err, code, part)
		return ""
	}
	return err.Error()
}
