package spill

import (
	"io"
	"sort"
	"sync"
)

// Bundle is a Disk whose files all lie in one file of another Disk, for those
// who need thousands of them. Only closing the Bundle frees their space.
type Bundle struct {
	disk Disk
	mu   sync.RWMutex
	file File // made at the first write
	size int64
}

// NewBundle returns an empty Bundle.
func NewBundle(disk Disk) *Bundle { return &Bundle{disk: disk} }

// Create implements Disk.
func (b *Bundle) Create() (File, error) { return &bundled{bundle: b}, nil }

// Close removes all files. It may be called again.
func (b *Bundle) Close() {
	if b.file != nil {
		_ = b.file.Close() // nothing will read what a failure could lose
		b.file, b.size = nil, 0
	}
}

type bundled struct {
	bundle *Bundle
	writes []placed
	size   int64
}

// placed says that the bytes of a bundled file from start up to end lie at an offset of the Bundle.
type placed struct{ start, end, at int64 }

func (f *bundled) Write(p []byte) (n int, err error) {
	b := f.bundle
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.file == nil {
		if b.file, err = b.disk.Create(); err != nil {
			return 0, err
		}
	}
	n, err = b.file.Write(p)
	f.writes = append(f.writes, placed{f.size, f.size + int64(n), b.size})
	f.size, b.size = f.size+int64(n), b.size+int64(n)
	return n, err
}

func (f *bundled) ReadAt(p []byte, at int64) (n int, err error) {
	f.bundle.mu.RLock()
	defer f.bundle.mu.RUnlock()
	i := sort.Search(len(f.writes), func(i int) bool { return f.writes[i].end > at })
	for ; n < len(p) && err == nil; i++ {
		if i == len(f.writes) {
			return n, io.EOF
		}
		w, from := f.writes[i], at+int64(n)
		var read int
		read, err = f.bundle.file.ReadAt(p[n:min(len(p), n+int(w.end-from))], w.at+from-w.start)
		n += read
	}
	return n, err
}

func (*bundled) Close() error { return nil }
