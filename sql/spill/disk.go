// Package spill keeps rows that do not fit in memory.
package spill

import (
	"bytes"
	"io"
	"os"

	"github.com/cistern-db/cistern/sql/sqlerr"
)

// Disk is the node's scratch space. It is safe for concurrent use.
type Disk interface {
	Create() (File, error)
}

// File is written from start to end and read at any place. Close removes it.
type File interface {
	io.WriteCloser
	io.ReaderAt
}

// Directory is a Disk of files that are unlinked as they are made, so that a crash leaves none.
type Directory string

// Create implements Disk.
func (d Directory) Create() (File, error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return nil, cannotSpill(err)
	}
	f, err := os.CreateTemp(string(d), "spill-")
	if err != nil {
		return nil, cannotSpill(err)
	}
	if err := os.Remove(f.Name()); err != nil {
		_ = f.Close()
		return nil, cannotSpill(err)
	}
	return diskFile{f}, nil
}

type diskFile struct{ *os.File }

func (f diskFile) Write(p []byte) (int, error) {
	n, err := f.File.Write(p)
	if err != nil {
		return n, cannotSpill(err)
	}
	return n, nil
}

func cannotSpill(err error) error {
	return sqlerr.New(sqlerr.OutOfMemory, "the query does not fit in memory and cannot spill to disk (%v): free disk space or raise --memory-limit", err)
}

// Memory returns a Disk that is really memory, for tests.
func Memory() Disk { return memoryDisk{} }

type memoryDisk struct{}

func (memoryDisk) Create() (File, error) { return &memoryFile{}, nil }

type memoryFile struct{ bytes.Buffer }

func (f *memoryFile) ReadAt(p []byte, at int64) (int, error) {
	return bytes.NewReader(f.Bytes()).ReadAt(p, at)
}

func (f *memoryFile) Close() error {
	f.Buffer = bytes.Buffer{}
	return nil
}
