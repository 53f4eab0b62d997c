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
	// shrinkStep is how much a resize removes before it lets writes go on.
	shrinkStep = 64 << 20
)

// files keeps block files under a cap. Bytes are charged before they are
// written, and refunded only once their file is gone.
type files struct {
	path     string
	capBytes atomic.Int64 // changed under space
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
	f := &files{path: path, writing: map[key]bool{}}
	f.capBytes.Store(capBytes)
	f.index.capBytes = capBytes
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
		entries[i] = &entry{key: file.key, cost: fileCost(file.size, unit)}
		entries[i].lastUsed, entries[i].queue = unstamp(file.lastUsed)
		used += entries[i].cost
	}
	f.dir.Store(dir)
	f.index.restore(entries)
	f.used.Store(used)
	f.shed()
	if old != nil {
		_ = old.release()
	}
	return nil
}

// shed evicts down to the cap. Only the directory's own bytes can keep it from that. The caller holds space.
func (f *files) shed() {
	for f.used.Load() > f.capBytes.Load() {
		switch {
		case f.evict(Query):
		case f.index.unprotect():
		case len(f.writing) == 0:
			return
		default:
			f.written.Wait()
		}
	}
}

func (f *files) resize(capBytes int64) {
	for f.capBytes.Load() != capBytes {
		f.space.Lock()
		step := max(capBytes, min(f.used.Load(), f.capBytes.Load())-shrinkStep)
		f.capBytes.Store(step)
		f.index.resize(step)
		f.shed()
		f.space.Unlock()
	}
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
func (f *files) evict(incoming Purpose) bool {
	e := f.index.evict(incoming)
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

// reserve makes room for the file of a block. It returns nil if the block is there
// already or cannot fit.
func (f *files) reserve(o object, index int64, size int, why origin) *entry {
	f.space.Lock()
	defer f.space.Unlock()
	for k := o.key(index); !f.writing[k] && f.index.use(o, index, why.purpose) == nil; {
		cost := fileCost(int64(size), f.unit)
		dirBytes := max(f.dirBytes, dirBaseUnits*f.unit+int64(f.index.len()+len(f.writing)+1)*dirBytesPerFile)
		need := cost + dirBytes - f.dirBytes
		switch {
		case f.used.Load()+need <= f.capBytes.Load():
			f.used.Add(need)
			f.dirBytes, f.writing[k] = dirBytes, true
			return &entry{key: k, cost: cost, object: o.Object, purpose: why.purpose, queried: why.purpose.queries(), demanded: why.demanded}
		case cost+f.dirBytes > f.capBytes.Load():
			return nil
		case f.evict(why.purpose):
		case len(f.writing) == 0:
			return nil
		default:
			f.written.Wait()
		}
	}
	return nil
}

// write caches a block, if there can be room for it.
func (f *files) write(o object, index int64, data []byte, why origin) error {
	dir := f.dir.Load()
	err := f.create(o, index, data, why)
	if errors.Is(err, fs.ErrNotExist) { // the directory has been removed
		if err = f.attach(dir); err == nil {
			err = f.create(o, index, data, why)
		}
	}
	return err
}

func (f *files) create(o object, index int64, data []byte, why origin) error {
	k, e := o.key(index), f.reserve(o, index, len(data)+tailLen(len(data)), why)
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

// A file's modification time is that of its last use, with stampBase plus its queue as the
// nanoseconds. A time that the system has set or rounded hardly ever looks like that.
const stampBase = 700

func unstamp(nanos int64) (lastUsed int64, q queue) {
	if code := nanos%1000 - stampBase; code >= 0 && code < int64(queues) {
		return nanos / 1000, queue(code)
	}
	return nanos / 1000, normal
}

// saveOrder records recent uses as modification times, for the next start,
// and returns their number.
func (f *files) saveOrder() int {
	used := f.index.unsaved()
	for _, e := range used {
		at := time.Unix(0, e.lastUsed*1000+stampBase+int64(e.queue))
		_ = f.dir.Load().Chtimes(e.key.fileName(), at, at) // it may have been evicted since
	}
	return len(used)
}
