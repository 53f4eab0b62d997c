// Package vfs is the part of a file system that the directory bucket uses, so
// that tests can supply one that crashes.
package vfs

import (
	"errors"
	"io"
	"io/fs"
	"os"
)

// FS takes absolute paths and fails as package os does. A file's bytes are
// durable after Writer.Sync, and a directory's entries after SyncDir.
type FS interface {
	// Create fails if the file exists.
	Create(path string) (Writer, error)
	Open(path string) (Reader, error)
	Mkdir(path string) error
	Rename(from, to string) error
	Remove(path string) error
	SyncDir(path string) error
	Stat(path string) (fs.FileInfo, error)
	// Names returns a directory's entries in any order.
	Names(path string) ([]string, error)
}

// Writer is a new file.
type Writer interface {
	io.WriteCloser
	Sync() error
}

// Reader is an open file.
type Reader interface {
	io.ReaderAt
	io.Closer
	Stat() (fs.FileInfo, error)
}

// OS is the real file system. What it creates is closed to other users.
type OS struct{}

// Create implements FS.
func (OS) Create(path string) (Writer, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
}

// Open implements FS.
func (OS) Open(path string) (Reader, error) { return os.Open(path) }

// Mkdir implements FS.
func (OS) Mkdir(path string) error { return os.Mkdir(path, 0o750) }

// Rename implements FS.
func (OS) Rename(from, to string) error { return os.Rename(from, to) }

// Remove implements FS.
func (OS) Remove(path string) error { return os.Remove(path) }

// Stat implements FS.
func (OS) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }

// SyncDir implements FS.
func (OS) SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// Names implements FS.
func (OS) Names(path string) ([]string, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(0)
}
