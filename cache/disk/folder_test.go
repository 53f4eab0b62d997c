package disk

import "testing"

func TestEvictFindsAFolderAfterARestart(t *testing.T) {
	f := newFixture(t, 64<<20)
	doomed, kept, other := f.object("t/1/a", 3*blockSize), f.object("t/1/b", 10), f.object("t/11/a", 10)
	for _, o := range []Object{doomed, kept, other} {
		f.read(o, 0, o.Size)
	}
	f.restart(64 << 20)
	f.cache.Evict([]string{"t/1"}, []Object{kept})
	f.restart(64 << 20)
	if n := f.cache.files.index.len(); n != 2 || !f.cache.Has(Range{kept, 0, 10}) || !f.cache.Has(Range{other, 0, 10}) {
		t.Errorf("%d blocks are left", n)
	}
}
