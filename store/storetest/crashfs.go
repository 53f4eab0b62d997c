package storetest

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/vfs"
)

// ErrCrashed is the error of every call to a file system that has crashed.
var ErrCrashed = errors.New("the file system has crashed")

// CrashFS is a vfs.FS in memory that promises no more than POSIX: syncing a
// file saves only its bytes, and syncing a directory only its own entries.
type CrashFS struct {
	mu      sync.Mutex
	root    *inode
	crashed bool
	hook    func(op, path string) error
}

type inode struct {
	data            []byte // only ever appended to
	syncedBytes     int
	entries, synced map[string]*inode // nil in a file
	modified        time.Time
}

func newDir() *inode { return &inode{entries: map[string]*inode{}, synced: map[string]*inode{}} }

// NewCrashFS returns an empty file system.
func NewCrashFS() *CrashFS { return &CrashFS{root: newDir()} }

// Bucket opens the directory bucket at a fixed place in c.
func (c *CrashFS) Bucket() (store.Bucket, error) { return store.OpenDir(c, "/data/store") }

// Intercept has hook called before each call, with the method's name and no
// lock held. An error from hook fails the call. Nil removes the hook.
func (c *CrashFS) Intercept(hook func(op, path string) error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hook = hook
}

// Crash cuts the power and returns what a restart finds: all that was synced,
// and each other directory entry and 512 bytes of a file with probability keep.
// From then on every call to c fails, so nothing more is acknowledged. Crash
// may be called again for another outcome of the same moment.
func (c *CrashFS) Crash(seed uint64, keep float64) *CrashFS {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.crashed = true
	random := rand.New(rand.NewPCG(seed, 0))
	return &CrashFS{root: c.root.survivor(func() bool { return random.Float64() < keep })}
}

func (n *inode) survivor(lucky func() bool) *inode {
	const sector = 512
	if n.entries == nil {
		data := bytes.Clone(n.data[:n.syncedBytes])
		for off := n.syncedBytes; off < len(n.data); off += sector {
			if lucky() {
				data = append(data, make([]byte, off-len(data))...)
				data = append(data, n.data[off:min(off+sector, len(n.data))]...)
			}
		}
		return &inode{data: data, syncedBytes: len(data), modified: n.modified}
	}
	all := maps.Clone(n.synced)
	maps.Copy(all, n.entries)
	dir := newDir()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		child := n.synced[name]
		if n.entries[name] != child && lucky() {
			child = n.entries[name]
		}
		if child != nil {
			dir.entries[name] = child.survivor(lucky)
		}
	}
	dir.synced = maps.Clone(dir.entries)
	return dir
}

// do runs one call under the lock.
func (c *CrashFS) do(op, path string, act func() error) error {
	c.mu.Lock()
	hook := c.hook
	c.mu.Unlock()
	var err error
	if hook != nil {
		err = hook(op, path)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.crashed {
		err = ErrCrashed
	}
	if err == nil {
		err = act()
	}
	if err != nil {
		return &fs.PathError{Op: op, Path: path, Err: err}
	}
	return nil
}

func (c *CrashFS) find(path string) (*inode, error) {
	n := c.root
	for _, name := range strings.FieldsFunc(path, func(r rune) bool { return r == '/' }) {
		if n.entries == nil {
			return nil, syscall.ENOTDIR
		}
		if n = n.entries[name]; n == nil {
			return nil, fs.ErrNotExist
		}
	}
	return n, nil
}

// inDir runs a call on the directory at path.
func (c *CrashFS) inDir(path string, act func(dir *inode) error) error {
	dir, err := c.find(path)
	if err != nil {
		return err
	}
	if dir.entries == nil {
		return syscall.ENOTDIR
	}
	return act(dir)
}

func (c *CrashFS) add(op, path string, n *inode) error {
	return c.do(op, path, func() error {
		return c.inDir(filepath.Dir(path), func(dir *inode) error {
			if dir.entries[filepath.Base(path)] != nil {
				return fs.ErrExist
			}
			dir.entries[filepath.Base(path)] = n
			return nil
		})
	})
}

// Create implements vfs.FS.
func (c *CrashFS) Create(path string) (vfs.Writer, error) {
	n := &inode{modified: time.Now()}
	if err := c.add("Create", path, n); err != nil {
		return nil, err
	}
	return crashFile{c, n, path}, nil
}

// Mkdir implements vfs.FS.
func (c *CrashFS) Mkdir(path string) error { return c.add("Mkdir", path, newDir()) }

// Open implements vfs.FS.
func (c *CrashFS) Open(path string) (vfs.Reader, error) {
	f := crashFile{fs: c, path: path}
	err := c.do("Open", path, func() (err error) {
		f.node, err = c.find(path)
		return err
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Stat implements vfs.FS.
func (c *CrashFS) Stat(path string) (fs.FileInfo, error) {
	f, err := c.Open(path)
	if err != nil {
		return nil, err
	}
	return f.Stat()
}

// Rename implements vfs.FS. A crash may keep either half without the other.
func (c *CrashFS) Rename(from, to string) error {
	return c.do("Rename", from, func() error {
		n, err := c.find(from)
		if err != nil {
			return err
		}
		return c.inDir(filepath.Dir(to), func(dir *inode) error {
			if old := dir.entries[filepath.Base(to)]; old != nil && old.entries != nil {
				return syscall.EISDIR
			}
			err := c.unlink(from)
			dir.entries[filepath.Base(to)] = n
			return err
		})
	})
}

// Remove implements vfs.FS.
func (c *CrashFS) Remove(path string) error {
	return c.do("Remove", path, func() error {
		n, err := c.find(path)
		if err != nil {
			return err
		}
		if len(n.entries) > 0 {
			return syscall.ENOTEMPTY
		}
		return c.unlink(path)
	})
}

func (c *CrashFS) unlink(path string) error {
	return c.inDir(filepath.Dir(path), func(dir *inode) error {
		delete(dir.entries, filepath.Base(path))
		return nil
	})
}

// SyncDir implements vfs.FS.
func (c *CrashFS) SyncDir(path string) error {
	return c.do("SyncDir", path, func() error {
		return c.inDir(path, func(dir *inode) error {
			dir.synced = maps.Clone(dir.entries)
			return nil
		})
	})
}

// Names implements vfs.FS.
func (c *CrashFS) Names(path string) (names []string, err error) {
	err = c.do("Names", path, func() error {
		return c.inDir(path, func(dir *inode) error {
			names = slices.Collect(maps.Keys(dir.entries))
			return nil
		})
	})
	return names, err
}
