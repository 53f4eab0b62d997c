package disk

import (
	"bytes"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/storetest"
)

// fixture is a cache on a bucket in memory.
type fixture struct {
	*testing.T
	dir     string
	faults  *storetest.Faulty
	bucket  *store.Metered
	cache   *Cache
	content map[string][]byte
}

func newFixture(t *testing.T, capBytes int64) *fixture {
	return newFixtureIn(t, filepath.Join(t.TempDir(), "cache"), capBytes)
}

func newFixtureIn(t *testing.T, dir string, capBytes int64) *fixture {
	f := &fixture{T: t, dir: dir, faults: storetest.NewFaulty(storetest.NewMemory()), content: map[string][]byte{}}
	f.bucket = store.NewMetered(f.faults)
	f.restart(capBytes)
	t.Cleanup(func() { f.must(f.cache.Close()) })
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) restart(capBytes int64) {
	f.Helper()
	if f.cache != nil {
		f.must(f.cache.Close())
	}
	var err error
	f.cache, err = Open(f.dir, capBytes, f.bucket)
	f.must(err)
}

// object adds an object to the bucket only.
func (f *fixture) object(name string, size int) Object {
	f.content[name] = storetest.Bytes(uint64(len(f.content)), size)
	f.must(f.bucket.Put(f.Context(), name, f.content[name]))
	return Object{name, int64(size)}
}

func (f *fixture) read(o Object, off, n int64) {
	f.Helper()
	p := make([]byte, n)
	if err := f.cache.ReadAt(f.Context(), o, p, off); err != nil || !bytes.Equal(p, f.content[o.Name][off:off+n]) {
		f.Errorf("%d bytes at %d of %s are wrong; error: %v", n, off, o.Name, err)
	}
}

func (f *fixture) requests() int64 { return f.bucket.Stats()[store.OpReadAt].Requests }

// readAll reads whole objects, which must take so many requests.
func (f *fixture) readAll(requests int64, objects ...Object) {
	f.Helper()
	before := f.requests()
	for _, o := range objects {
		f.read(o, 0, o.Size)
	}
	if got := f.requests() - before; got != requests {
		f.Errorf("%d requests, want %d", got, requests)
	}
}

func (f *fixture) file(o Object, index int64) string {
	return filepath.Join(f.dir, identify(o).key(index).fileName())
}

// checkCap compares the space that du would report with the cache's figures.
// It holds off removals, but not writes in progress, so the sum is a real state.
func (f *fixture) checkCap() {
	f.Helper()
	f.cache.files.space.Lock()
	defer f.cache.files.space.Unlock()
	paths, _ := filepath.Glob(f.dir + "/*")
	var onDisk int64
	for _, path := range append(paths, f.dir) {
		if info, err := os.Stat(path); err == nil {
			onDisk += info.Sys().(*syscall.Stat_t).Blocks * 512
		}
	}
	if s := f.cache.Stats(); onDisk > s.Used || s.Used > s.Cap {
		f.Errorf("%d bytes on disk; %+v", onDisk, s)
	}
}

// hold blocks the bucket's reads until release is called.
func (f *fixture) hold() (started <-chan struct{}, release func()) {
	arrivals, gate := make(chan struct{}, 1000), make(chan struct{})
	f.faults.SetRule(func(op store.Op, _ string) storetest.Fault {
		if op == store.OpReadAt {
			arrivals <- struct{}{}
			<-gate
		}
		return storetest.Pass
	})
	return arrivals, func() { close(gate) }
}
