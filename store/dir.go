package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/cistern-db/cistern/store/vfs"
)

const (
	// tempDir holds files until they are complete. No object name can reach it.
	tempDir = ".cistern-tmp"
	// A temporary file this old was left by a crash. Processes may share a
	// root; a wrong guess only fails the other's Put.
	abandonedAfter = time.Hour
	// maxDurableDirs bounds dirBucket.durable. Forgetting costs a sync.
	maxDurableDirs = 1 << 14
)

// dirBucket keeps each object as a file. A Put into a folder that it has used
// before costs two syncs: the file, then the folder.
type dirBucket struct {
	fs   vfs.FS
	root string

	mu sync.Mutex
	// durable has the folders whose path this bucket has synced. That a folder
	// exists proves nothing: its maker may not have synced it yet, or have died.
	durable map[string]bool
}

// OpenDir returns the bucket in the directory root, an absolute path, and
// creates it if it is missing.
func OpenDir(fsys vfs.FS, root string) (Bucket, error) {
	b := &dirBucket{fs: fsys, root: filepath.Clean(root), durable: map[string]bool{}}
	temp := filepath.Join(b.root, tempDir)
	err := b.makeRoot(b.root)
	if err == nil {
		err = b.makeFolder(temp)
	}
	if err != nil {
		return nil, fmt.Errorf("store: open directory %s: %w", root, err)
	}
	// Leftovers only waste space, so a failure to remove them stops nothing.
	names, _ := fsys.Names(temp)
	for _, name := range names {
		path := filepath.Join(temp, name)
		if info, err := fsys.Stat(path); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = fsys.Remove(path)
		}
	}
	return b, nil
}

// makeRoot makes dir and its ancestors exist durably.
func (b *dirBucket) makeRoot(dir string) error {
	parent := filepath.Dir(dir)
	if parent == dir {
		return nil
	}
	if err := b.makeRoot(parent); err != nil {
		return err
	}
	if _, err := b.fs.Stat(dir); err != nil {
		return b.mkdir(dir)
	}
	// An ancestor may be unreadable or on a read-only mount, and then it is
	// none of our making.
	_ = b.fs.SyncDir(parent)
	return nil
}

// makeFolder makes the path from the root to dir exist durably.
func (b *dirBucket) makeFolder(dir string) error {
	b.mu.Lock()
	known := dir == b.root || b.durable[dir]
	b.mu.Unlock()
	if known {
		return nil
	}
	if err := b.makeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := b.mkdir(dir); err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.durable) == maxDurableDirs {
		clear(b.durable)
	}
	b.durable[dir] = true
	return nil
}

func (b *dirBucket) mkdir(dir string) error {
	if err := b.fs.Mkdir(dir); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return b.fs.SyncDir(filepath.Dir(dir))
}

func (b *dirBucket) path(name string) string { return filepath.Join(b.root, name) }

func (b *dirBucket) Put(ctx context.Context, name string, data []byte) error {
	return call(ctx, OpPut, name, func() error {
		path := b.path(name)
		err := b.place(path, data)
		if errors.Is(err, fs.ErrNotExist) {
			// Someone has pruned an empty folder.
			b.mu.Lock()
			clear(b.durable)
			b.mu.Unlock()
			err = b.place(path, data)
		}
		return err
	})
}

func (b *dirBucket) place(path string, data []byte) error {
	folder, temp := filepath.Dir(path), filepath.Join(b.root, tempDir, rand.Text())
	for _, dir := range []string{filepath.Dir(temp), folder} {
		if err := b.makeFolder(dir); err != nil {
			return err
		}
	}
	f, err := b.fs.Create(temp)
	if err != nil {
		return err
	}
	if _, err = f.Write(data); err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = b.fs.Rename(temp, path)
	}
	if err != nil {
		_ = b.fs.Remove(temp)
		return err
	}
	return b.fs.SyncDir(folder)
}

// absent reports whether err says that nothing is at a path.
func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// read calls use with the object's open file.
func (b *dirBucket) read(name string, use func(f io.ReaderAt, size int64) error) error {
	f, err := b.fs.Open(b.path(name))
	if absent(err) {
		return ErrNotFound
	} else if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		return ErrNotFound
	}
	return use(f, info.Size())
}

func (b *dirBucket) Get(ctx context.Context, name string) ([]byte, error) {
	var data []byte
	err := call(ctx, OpGet, name, func() error {
		return b.read(name, func(f io.ReaderAt, size int64) error {
			data = make([]byte, size)
			_, err := io.ReadFull(io.NewSectionReader(f, 0, size), data)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return data, nil
}

func (b *dirBucket) ReadAt(ctx context.Context, name string, p []byte, off int64) error {
	return call(ctx, OpReadAt, name, func() error {
		if len(p) == 0 {
			return nil
		}
		return b.read(name, func(f io.ReaderAt, size int64) error {
			if off < 0 || off > size-int64(len(p)) {
				return ErrRange
			}
			_, err := f.ReadAt(p, off)
			return err
		})
	})
}

// Delete leaves empty folders: removing one would race with a Put into it.
func (b *dirBucket) Delete(ctx context.Context, name string) error {
	return call(ctx, OpDelete, name, func() error {
		path := b.path(name)
		if info, err := b.fs.Stat(path); err == nil && info.IsDir() {
			return nil
		}
		err := b.fs.Remove(path)
		if err == nil || absent(err) { // an earlier Delete may have died before its sync
			err = b.fs.SyncDir(filepath.Dir(path))
		}
		if absent(err) {
			return nil
		}
		return err
	})
}

func (b *dirBucket) List(ctx context.Context, prefix string) iter.Seq2[Object, error] {
	return listing(ctx, prefix, func(visit func(Object) bool) error {
		// A vanished root is an error, never an empty bucket.
		if _, err := b.fs.Stat(b.root); err != nil {
			return err
		}
		cut := strings.LastIndexByte(prefix, '/') + 1
		_, err := b.walk(prefix[:cut], prefix[cut:], visit)
		return err
	})
}

// walk visits all below those entries of folder ("" or ending in '/') that
// begin with start.
func (b *dirBucket) walk(folder, start string, visit func(Object) bool) (more bool, err error) {
	entries, err := b.fs.Names(b.path(folder))
	if absent(err) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	slices.Sort(entries)
	for _, entry := range entries {
		name := folder + entry
		if !strings.HasPrefix(entry, start) || CheckName(name) != nil {
			continue
		}
		info, err := b.fs.Stat(b.path(name))
		switch {
		case absent(err):
			continue
		case err != nil:
			return false, err
		case info.IsDir():
			if more, err := b.walk(name+"/", "", visit); !more {
				return false, err
			}
		case !visit(Object{name, info.Size()}):
			return false, nil
		}
	}
	return true, nil
}
