package disk

import (
	"errors"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// A directory does not shrink, so it is charged for the most files it has
	// had: an entry of about 50 bytes each, in index pages that churn leaves a
	// third full, and a few pages to begin with.
	dirBytesPerFile = 160
	dirBaseUnits    = 3
	// inlineExtents is how many pieces a file can have before ext4 takes
	// another unit to list them.
	inlineExtents = 4
)

// files keeps block files under a cap. Bytes are charged before they are
// written, and refunded only once their file is gone.
type files struct {
	path     string
	capBytes int64
	dir      atomic.Pointer[directory]
	index    lru
	used     atomic.Int64 // changed under space

	// space orders every removal before the write that reuses its room or its name.
	space    sync.Mutex
	written  sync.Cond // on space: a write has ended
	writing  map[key]bool
	unit     int64 // of allocation
	dirBytes int64 // the part of used that is the directory's own
}

func openFiles(path string, capBytes int64) (*files, error) {
	f := &files{path: path, capBytes: capBytes, writing: map[key]bool{}}
	f.written.L = &f.space
	return f, f.attach(nil)
}

// attach locks the directory at f.path, in place of old, and takes over its files.
func (f *files) attach(old *directory) error {
	f.space.Lock()
	defer f.space.Unlock()
	for len(f.writing) > 0 {
		f.written.Wait()
	}
	if f.dir.Load() != old {
		return nil
	}
	dir, err := lockDirectory(f.path)
	if err != nil {
		return err
	}
	unit, dirBytes, err := dir.measure()
	var all []found
	if err == nil {
		all, err = dir.scan()
	}
	if err != nil {
		return errors.Join(err, dir.release())
	}
	f.unit, f.dirBytes = unit, dirBytes
	used := dirBytes
	entries := make([]*entry, len(all))
	for i, file := range all {
		entries[i] = &entry{key: file.key, cost: fileCost(file.size, unit), lastUsed: file.lastUsed}
		used += entries[i].cost
	}
	f.dir.Store(dir)
	f.index.restore(entries)
	f.used.Store(used)
	for f.used.Load() > f.capBytes {
		if !f.evict() {
			break
		}
	}
	if old != nil {
		_ = old.release()
	}
	return nil
}

// fileCost is the most that a file of that size takes on disk.
func fileCost(size, unit int64) int64 {
	units := (size + unit - 1) / unit
	if units > inlineExtents {
		units++
	}
	return units * unit
}

// evict reports false if there is no file to remove. The caller holds space.
func (f *files) evict() bool {
	e := f.index.evict()
	if e != nil {
		f.unlink(e)
	}
	return e != nil
}

// unlink keeps the charge for a file that it cannot remove. The caller holds space.
func (f *files) unlink(e *entry) {
	if err := f.dir.Load().Remove(e.key.fileName()); err == nil || errors.Is(err, fs.ErrNotExist) {
		f.used.Add(-e.cost)
	}
}

// drop removes e, and reports false if it had been evicted already.
func (f *files) drop(e *entry) bool {
	f.space.Lock()
	defer f.space.Unlock()
	if !f.index.remove(e) {
		return false
	}
	f.unlink(e)
	return true
}

// reserve makes room for the file of k. It returns nil if the block is there
// already or cannot fit.
func (f *files) reserve(k key, size int) *entry {
	f.space.Lock()
	defer f.space.Unlock()
	for !f.writing[k] && f.index.use(k) == nil {
		cost := fileCost(int64(size), f.unit)
		dirBytes := max(f.dirBytes, dirBaseUnits*f.unit+int64(f.index.len()+len(f.writing)+1)*dirBytesPerFile)
		need := cost + dirBytes - f.dirBytes
		switch {
		case f.used.Load()+need <= f.capBytes:
			f.used.Add(need)
			f.dirBytes, f.writing[k] = dirBytes, true
			return &entry{key: k, cost: cost}
		case cost+f.dirBytes > f.capBytes:
			return nil
		case f.evict():
		case len(f.writing) == 0:
			return nil
		default:
			f.written.Wait()
		}
	}
	return nil
}

// write caches a block, if there can be room for it.
func (f *files) write(k key, data []byte) error {
	dir := f.dir.Load()
	err := f.create(k, data)
	if errors.Is(err, fs.ErrNotExist) { // the directory has been removed
		if err = f.attach(dir); err == nil {
			err = f.create(k, data)
		}
	}
	return err
}

func (f *files) create(k key, data []byte) error {
	e := f.reserve(k, len(data)+tailLen(len(data)))
	if e == nil {
		return nil
	}
	file, err := f.dir.Load().OpenFile(k.fileName(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = errors.Join(writeBlock(file, k, data), file.Close())
	}
	f.space.Lock()
	defer f.space.Unlock()
	switch {
	case err == nil:
		f.index.add(e)
	case file != nil:
		f.unlink(e)
	default:
		f.used.Add(-e.cost)
	}
	delete(f.writing, k)
	f.written.Broadcast()
	return err
}

func (f *files) read(k key, blockLen int, p []byte, off int) error {
	file, err := f.dir.Load().Open(k.fileName())
	if err != nil {
		return err
	}
	defer file.Close()
	return readBlock(file, k, blockLen, p, off)
}

// saveOrder records recent uses as modification times, for the next start,
// and returns their number.
func (f *files) saveOrder() int {
	used := f.index.unsaved()
	for _, e := range used {
		at := time.Unix(0, e.lastUsed)
		_ = f.dir.Load().Chtimes(e.key.fileName(), at, at) // it may have been evicted since
	}
	return len(used)
}
