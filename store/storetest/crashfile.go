package storetest

import (
	"bytes"
	"io"
	"io/fs"
	"path/filepath"
	"time"
)

// crashFile is an open file of a CrashFS.
type crashFile struct {
	fs   *CrashFS
	node *inode
	path string
}

func (f crashFile) Write(p []byte) (n int, err error) {
	err = f.fs.do("Write", f.path, func() error {
		f.node.data, n = append(f.node.data, p...), len(p)
		return nil
	})
	return n, err
}

func (f crashFile) Sync() error {
	return f.fs.do("Sync", f.path, func() error {
		f.node.syncedBytes = len(f.node.data)
		return nil
	})
}

func (f crashFile) ReadAt(p []byte, off int64) (int, error) {
	var r io.ReaderAt
	err := f.fs.do("ReadAt", f.path, func() error {
		r = bytes.NewReader(f.node.data)
		return nil
	})
	if err != nil {
		return 0, err
	}
	return r.ReadAt(p, off)
}

func (f crashFile) Stat() (info fs.FileInfo, err error) {
	err = f.fs.do("Stat", f.path, func() error {
		info = fileInfo{filepath.Base(f.path), *f.node}
		return nil
	})
	return info, err
}

func (f crashFile) Close() error { return f.fs.do("Close", f.path, func() error { return nil }) }

type fileInfo struct {
	name string
	node inode
}

func (i fileInfo) Name() string       { return i.name }
func (i fileInfo) Size() int64        { return int64(len(i.node.data)) }
func (i fileInfo) ModTime() time.Time { return i.node.modified }
func (i fileInfo) IsDir() bool        { return i.node.entries != nil }
func (i fileInfo) Sys() any           { return nil }

func (i fileInfo) Mode() fs.FileMode {
	if i.IsDir() {
		return fs.ModeDir
	}
	return 0
}
