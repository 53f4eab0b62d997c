package admin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/store/storetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T) (w *meta.Warehouse, file string) {
	t.Parallel()
	conn := must(etcd.Embed(t.TempDir()))
	w = must(meta.Open(t.Context(), conn, storetest.NewMemory()))
	t.Cleanup(func() { w.Close(); conn.Close() })
	return w, filepath.Join(t.TempDir(), "password")
}

func wantKept(t *testing.T, w *meta.Warehouse, file string) {
	t.Helper()
	password := strings.TrimSpace(string(must(os.ReadFile(file))))
	if len(password) < 20 || !must(w.Snapshot(t.Context())).Account(User).Check(password) {
		t.Errorf("%s does not hold the password", file)
	}
	if mode := must(os.Stat(file)).Mode(); mode != 0o600 {
		t.Errorf("%s has mode %v", file, mode)
	}
}

func TestGivenPassword(t *testing.T) {
	w, file := open(t)
	for _, start := range []struct {
		given string
		want  Login
	}{
		{"first", Login{Password: "first", Created: true}},
		{"first", Login{Password: "first"}},
		{"second", Login{GivenIsWrong: true}},
		{"", Login{}},
	} {
		if got := must(Ensure(t.Context(), w, start.given, file)); got != start.want {
			t.Errorf("given %q: got %+v, want %+v", start.given, got, start.want)
		}
	}
	if _, err := os.Stat(file); err == nil {
		t.Error("a given password was written down")
	}
}

// racing holds every commit back until all front ends have chosen a password.
type racing struct {
	*meta.Warehouse
	chosen *sync.WaitGroup
}

func (r racing) Commit(ctx context.Context, c catalog.Change) error {
	r.chosen.Done()
	r.chosen.Wait()
	return r.Warehouse.Commit(ctx, c)
}

func TestFrontEndsRace(t *testing.T) {
	for _, files := range []int{1, 8} {
		t.Run(fmt.Sprint(files, " files"), func(t *testing.T) {
			w, file := open(t)
			var chosen, ended sync.WaitGroup
			logins := make([]Login, 8)
			chosen.Add(len(logins))
			for i := range logins {
				ended.Go(func() { logins[i] = must(Ensure(t.Context(), racing{w, &chosen}, "", fmt.Sprint(file, i%files))) })
			}
			ended.Wait()
			creators := 0
			for _, login := range logins {
				if login.Created {
					creators++
					wantKept(t, w, login.File)
				}
			}
			if left := must(os.ReadDir(filepath.Dir(file))); creators != 1 || len(left) != 1 {
				t.Errorf("%d front ends created the account, and left %v", creators, left)
			}
		})
	}
}

// dying fails a commit, before or after it takes effect.
type dying struct {
	*meta.Warehouse
	after bool
}

func (d dying) Commit(ctx context.Context, c catalog.Change) error {
	if d.after {
		return errors.Join(d.Warehouse.Commit(ctx, c), meta.ErrUnknown)
	}
	return meta.ErrUnknown
}

func TestPasswordOutlivesAFailedStart(t *testing.T) {
	for _, after := range []bool{false, true} {
		t.Run(fmt.Sprint("committed ", after), func(t *testing.T) {
			w, file := open(t)
			if _, err := Ensure(t.Context(), dying{w, after}, "", file); err == nil {
				t.Fatal("the start did not fail")
			}
			if login := must(Ensure(t.Context(), w, "", file)); login.File != file || login.Created == after {
				t.Errorf("the next start got %+v", login)
			}
			wantKept(t, w, file)
		})
	}
}

func TestUnfitFileCreatesNoAccount(t *testing.T) {
	w, file := open(t)
	for cause, err := range map[string]error{
		"other users": errors.Join(os.WriteFile(file+"other users", []byte("known"), 0o600), os.Chmod(file+"other users", 0o644)),
		"empty":       os.WriteFile(file+"empty", []byte("\n"), 0o600),
	} {
		must(0, err)
		if _, err := Ensure(t.Context(), w, "", file+cause); err == nil || !strings.Contains(err.Error(), "delete it") {
			t.Errorf("%s: got %v", cause, err)
		}
	}
	if must(w.Snapshot(t.Context())).Account(User) != nil {
		t.Error("the account was created")
	}
}
