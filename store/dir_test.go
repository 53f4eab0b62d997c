package store_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/storetest"
	"github.com/cistern-db/cistern/store/vfs"
)

func bucketOn(t *testing.T, fs *storetest.CrashFS) store.Bucket {
	t.Helper()
	b, err := fs.Bucket()
	must(t, err)
	return b
}

func TestDirectory(t *testing.T) {
	storetest.Contract(t, open(t, "file://"+t.TempDir()+"/new/store"))
}

func TestDirectoryOnCrashFS(t *testing.T) {
	storetest.Contract(t, bucketOn(t, storetest.NewCrashFS()))
}

var crashNames = []string{"top", "a/b/c/1", "a/b/c/2", "a/x", "d/1"}

func content(name string) []byte { return bytes.Repeat([]byte(name), 700) }

// workload runs until its first error. It reports the objects that must exist,
// and whether "a/x" must not.
func workload(t *testing.T, fs vfs.FS) (acknowledged []string, deleted bool) {
	b, err := store.OpenDir(fs, "/data/store")
	if err != nil {
		return nil, false
	}
	for _, name := range crashNames {
		if b.Put(t.Context(), name, content(name)) != nil {
			return acknowledged, false
		}
		acknowledged = append(acknowledged, name)
	}
	return slices.Delete(acknowledged, 3, 4), b.Delete(t.Context(), "a/x") == nil
}

// intact reports whether every acknowledged object is there and none is in part.
func intact(t *testing.T, fs *storetest.CrashFS, acknowledged []string, deleted bool) bool {
	b := bucketOn(t, fs)
	names := list(t, b)
	for _, name := range names {
		if data, err := b.Get(t.Context(), name); err != nil || !bytes.Equal(data, content(name)) || deleted && name == "a/x" {
			return false
		}
	}
	return !slices.ContainsFunc(acknowledged, func(name string) bool { return !slices.Contains(names, name) })
}

// failFrom has call number step, and all after it, fail.
func failFrom(fs *storetest.CrashFS, step int) {
	fs.Intercept(func(string, string) error {
		if step--; step < 0 {
			return storetest.ErrInjected
		}
		return nil
	})
}

func TestPowerCutAtEveryStep(t *testing.T) {
	for step, finished := 0, false; !finished; step++ {
		fs := storetest.NewCrashFS()
		failFrom(fs, step)
		var acknowledged []string
		acknowledged, finished = workload(t, fs)
		for seed := range uint64(21) {
			if !intact(t, fs.Crash(seed, float64(seed)/20), acknowledged, finished) {
				t.Fatalf("step %d, seed %d: lost or tore one of %q", step, seed, acknowledged)
			}
		}
	}
}

// A killed process leaves folders that exist but were never synced.
func TestPowerCutAfterKill(t *testing.T) {
	for step, finished := 0, false; !finished; step++ {
		fs := storetest.NewCrashFS()
		failFrom(fs, step)
		_, finished = workload(t, fs)
		fs.Intercept(nil)
		must(t, bucketOn(t, fs).Put(t.Context(), "a/b/c/3", content("a/b/c/3")))
		if !intact(t, fs.Crash(0, 0), []string{"a/b/c/3"}, false) {
			t.Fatalf("killed at step %d: the next process's object is lost", step)
		}
	}
}

type noDirSync struct{ vfs.FS }

func (noDirSync) SyncDir(string) error { return nil }

type noFileSync struct{ vfs.FS }

type unsynced struct{ vfs.Writer }

func (unsynced) Sync() error { return nil }

func (n noFileSync) Create(path string) (vfs.Writer, error) {
	w, err := n.FS.Create(path)
	return unsynced{w}, err
}

func TestCrashExposesMissingSyncs(t *testing.T) {
	a, b := storetest.NewCrashFS(), storetest.NewCrashFS()
	for fs, careless := range map[*storetest.CrashFS]vfs.FS{a: noDirSync{a}, b: noFileSync{b}} {
		acknowledged, deleted := workload(t, careless)
		if intact(t, fs.Crash(0, 0), acknowledged, deleted) || !intact(t, fs.Crash(0, 1), acknowledged, deleted) {
			t.Errorf("%T: want a loss when unsynced writes are dropped, and none when they are kept", careless)
		}
		if err := fs.Mkdir("/late"); !errors.Is(err, storetest.ErrCrashed) {
			t.Errorf("a call after the crash: %v", err)
		}
	}
}

func TestPutSyncsTwice(t *testing.T) {
	fs := storetest.NewCrashFS()
	b := bucketOn(t, fs)
	must(t, b.Put(t.Context(), "a/b/1", nil))
	syncs := 0
	fs.Intercept(func(op, _ string) error {
		syncs += strings.Count(op, "Sync")
		return nil
	})
	must(t, b.Put(t.Context(), "a/b/2", nil))
	if syncs != 2 {
		t.Errorf("%d syncs", syncs)
	}
}

func TestFailedPutLeavesNothing(t *testing.T) {
	for _, failing := range []string{"Create", "Write", "Sync", "Close", "Rename"} {
		fs := storetest.NewCrashFS()
		b := bucketOn(t, fs)
		fs.Intercept(func(op, _ string) error {
			if op == failing {
				return syscall.ENOSPC
			}
			return nil
		})
		wantError(t, b.Put(t.Context(), "a", []byte("x")), "no space left")
		temps, err := fs.Names("/data/store/.cistern-tmp")
		must(t, err)
		if left := append(list(t, b), temps...); len(left) > 0 {
			t.Errorf("%s failed and left %q", failing, left)
		}
	}
}

func TestLeftovers(t *testing.T) {
	dir := t.TempDir()
	open(t, "file://"+dir)
	old, recent := filepath.Join(dir, ".cistern-tmp/old"), filepath.Join(dir, ".cistern-tmp/recent")
	must(t, os.WriteFile(old, nil, 0o600))
	must(t, os.WriteFile(recent, nil, 0o600))
	must(t, os.Chtimes(old, time.Time{}, time.Now().Add(-2*time.Hour)))
	if names := list(t, open(t, "file://"+dir)); len(names) > 0 {
		t.Errorf("listed %q", names)
	}
	if left, _ := filepath.Glob(dir + "/.cistern-tmp/*"); !slices.Equal(left, []string{recent}) {
		t.Errorf("left %q, want only the file that another process may be writing", left)
	}
}

func TestRemovedFolders(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()+"/store"
	b := open(t, "file://"+dir)
	must(t, b.Put(ctx, "a/1", nil))
	if _, err := b.Get(ctx, "a"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("Get of a folder: %v", err)
	}
	must(t, os.RemoveAll(dir+"/a"))
	must(t, b.Put(ctx, "a/2", nil))

	must(t, os.RemoveAll(dir))
	wantError(t, b.Put(ctx, "a/3", nil), "no such file")
	var err error
	for _, err = range b.List(ctx, "") {
		break
	}
	wantError(t, err, "no such file")
}
