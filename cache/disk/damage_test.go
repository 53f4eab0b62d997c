package disk

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/cistern-db/cistern/store/storetest"
)

func TestEveryFlippedByteIsFound(t *testing.T) {
	const size = pageSize + 100
	var buffer bytes.Buffer
	if err := writeBlock(&buffer, key{}, storetest.Bytes(1, size)); err != nil {
		t.Fatal(err)
	}
	file, p := buffer.Bytes(), make([]byte, size)
	for i := range file {
		file[i] ^= 1 << (i % 8)
		if err := readBlock(bytes.NewReader(file), key{}, size, p, 0); !errors.Is(err, errDamaged) {
			t.Fatalf("byte %d: %v", i, err)
		}
		file[i] ^= 1 << (i % 8)
	}
}

func TestDamagedFilesAreFetchedAgain(t *testing.T) {
	f := newFixture(t, 64*blockSize)
	o, other := f.object("a", 3*blockSize), f.object("b", 3*blockSize)
	f.readAll(2, o, other)
	contentOf := func(path string) []byte {
		data, err := os.ReadFile(path)
		f.must(err)
		return data
	}
	path := f.file(o, 1)
	good := contentOf(path)
	flipped := bytes.Clone(good)
	flipped[70_000] ^= 4
	for name, data := range map[string][]byte{
		"flipped":        flipped,
		"truncated":      good[:len(good)-1],
		"empty":          {},
		"zeroed":         make([]byte, len(good)),
		"another format": append(bytes.Clone(good[:len(good)-1]), '2'),
		"another block":  contentOf(f.file(o, 2)),
		"another object": contentOf(f.file(other, 1)),
		"erased":         nil,
	} {
		for _, restart := range []bool{false, true} {
			f.must(os.Remove(path))
			if data != nil {
				f.must(os.WriteFile(path, data, 0o600))
			}
			if restart {
				f.restart(64 * blockSize)
			}
			before := f.cache.Stats().Damaged
			f.readAll(1, o)
			f.readAll(0, o)
			f.checkCap()
			if unseen := restart && data == nil; !unseen && f.cache.Stats().Damaged != before+1 {
				t.Errorf("%s: %+v", name, f.cache.Stats())
			}
		}
	}
}

func TestDirectoryRemovedWhileRunning(t *testing.T) {
	f := newFixture(t, roomFor(4))
	o := f.object("a", 3*blockSize)
	f.readAll(1, o)
	f.must(os.RemoveAll(f.dir))
	f.readAll(1, o)
	f.readAll(0, o)
	f.checkCap()
	if _, err := Open(f.dir, 0, f.bucket); !errors.Is(err, ErrLocked) {
		t.Errorf("the new directory is not locked: %v", err)
	}

	// If another cache gets there first, the directory is that one's.
	f.must(os.RemoveAll(f.dir))
	successor := newFixtureIn(t, f.dir, roomFor(4))
	f.must(f.cache.Put(t.Context(), "b", []byte("b")))
	f.readAll(1, o)
	successor.checkCap()
	if f.cache.Stats().WriteErrors == 0 {
		t.Error("no write error was counted")
	}
}

// A limit on file size makes writes fail midway, as a full disk does.
func TestFullDisk(t *testing.T) {
	f := newFixture(t, roomFor(4))
	o := f.object("a", 2*blockSize)
	var limit syscall.Rlimit
	f.must(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	f.must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: blockSize / 2, Max: limit.Max}))
	err := f.cache.Put(t.Context(), o.Name, f.content[o.Name])
	f.readAll(1, o)
	f.must(errors.Join(err, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)))
	left, _ := os.ReadDir(f.dir)
	if s := f.cache.Stats(); s.WriteErrors != 4 || s.Used > blockSize/2 || len(left) > 0 {
		t.Errorf("%d files left; %+v", len(left), s)
	}
	f.readAll(1, o)
	f.readAll(0, o)
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	f := newFixture(t, roomFor(4))
	o := f.object("a", 10)
	ours := filepath.Base(f.file(o, 0))
	names := []string{"notes.txt", "a.block", ours + ".bak", strings.ToUpper(ours), "sub/" + ours}
	f.must(os.Mkdir(filepath.Join(f.dir, "sub"), 0o700))
	for _, name := range names {
		f.must(os.WriteFile(filepath.Join(f.dir, name), []byte("mine"), 0o600))
	}
	f.must(os.Symlink("notes.txt", f.file(o, 0)))
	f.readAll(1, o)
	f.restart(0)
	for _, name := range append(names, ours) {
		if data, err := os.ReadFile(filepath.Join(f.dir, name)); string(data) != "mine" {
			t.Errorf("%s: %q, %v", name, data, err)
		}
	}
}
