package disk

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"
)

// ErrLocked marks a directory that another cache has open.
var ErrLocked = errors.New("the directory is in use by another process")

// directory is the locked cache directory. Files are reached through its
// handle, so if it is removed we never touch a successor that we have not locked.
type directory struct {
	*os.Root
	lock *os.File
}

func lockDirectory(path string) (*directory, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	lock, err := root.Open(".")
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_, _ = lock.Close(), root.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, ErrLocked
		}
		return nil, fmt.Errorf("lock: %w", err)
	}
	return &directory{root, lock}, nil
}

func (d *directory) release() error {
	// Closing alone would leave the lock with a child that is between fork and exec.
	return errors.Join(syscall.Flock(int(d.lock.Fd()), syscall.LOCK_UN), d.lock.Close(), d.Close())
}

// measure returns the file system's unit of allocation and the directory's own bytes.
func (d *directory) measure() (unit, bytes int64, err error) {
	info, err := d.lock.Stat()
	if err != nil {
		return 0, 0, err
	}
	stat := info.Sys().(*syscall.Stat_t)
	return max(4096, int64(stat.Blksize)), stat.Blocks * 512, nil //nolint:unconvert // narrower on some systems
}

// found is a block file from an earlier run.
type found struct {
	key            key
	size, lastUsed int64
}

// scan returns our files, least recently used first. It reads none of them.
func (d *directory) scan() ([]found, error) {
	var files []found
	for {
		names, err := d.lock.Readdirnames(1024)
		if errors.Is(err, io.EOF) {
			slices.SortFunc(files, func(a, b found) int { return cmp.Compare(a.lastUsed, b.lastUsed) })
			return files, nil
		} else if err != nil {
			return nil, err
		}
		for _, name := range names {
			k, ok := parseFileName(name)
			if !ok {
				continue
			}
			if info, err := d.Lstat(name); err == nil && info.Mode().IsRegular() {
				files = append(files, found{k, info.Size(), info.ModTime().UnixNano()})
			}
		}
	}
}
