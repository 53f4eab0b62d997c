// Package spill keeps rows that do not fit in memory.
package spill

import "io"

// Disk is the node's scratch space. It is safe for concurrent use.
type Disk interface {
	Create() (File, error)
}

// File is written from start to end and read at any place. Close removes it.
type File interface {
	io.WriteCloser
	io.ReaderAt
}
