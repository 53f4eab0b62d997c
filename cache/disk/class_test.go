package disk

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/storetest"
)

func whole(o Object) Range { return Range{o, 0, o.Size} }

// pass reads an object block by block.
func (f *fixture) pass(ctx context.Context, o Object) {
	for off := int64(0); off < o.Size; off += blockSize {
		f.must(f.cache.ReadAt(ctx, o, make([]byte, 1), off))
	}
}

func (f *fixture) wantCached(when string, want bool, objects ...Object) {
	f.Helper()
	for _, o := range objects {
		if f.cache.Has(whole(o)) != want {
			f.Errorf("%s: is %s cached? Want %v; %+v", when, o.Name, want, f.cache.Stats())
		}
	}
}

func (f *fixture) wantBlocks(when string, pinned, ttl, normal, disposable int64) {
	f.Helper()
	s := f.cache.Stats()
	if got := [4]int64{s.Pinned / blockSize, s.TTL / blockSize, s.Normal / blockSize, s.Disposable / blockSize}; got != [4]int64{pinned, ttl, normal, disposable} {
		f.Errorf("%s: the classes have %v blocks", when, got)
	}
}

func loadedNow(objects ...Object) map[Object]time.Time {
	loaded := map[Object]time.Time{}
	for _, o := range objects {
		loaded[o] = time.Now()
	}
	return loaded
}

func TestOneLargePassSparesTheHotSet(t *testing.T) {
	f := newFixture(t, roomFor(12))
	hot, large := f.object("hot", 8*blockSize), f.object("large", 30*blockSize)
	for name, pass := range map[string]func(){
		"scan":    func() { f.pass(For(t.Context(), LargeScan), large) },
		"rewrite": func() { f.pass(For(t.Context(), Rewrite), large) },
		"load":    func() { f.must(f.cache.Put(t.Context(), "loaded", f.content[large.Name])) },
	} {
		f.cache.Evict([]string{""}, nil)
		f.readAll(1, hot)
		pass()
		f.restart(roomFor(12))
		f.cache.Evict([]string{""}, []Object{hot})
		pass()
		f.wantCached(name, true, hot)
		f.checkCap()
	}
}

func TestDisposableBlocksGoFirstEvenAfterARestart(t *testing.T) {
	f := newFixture(t, roomFor(6))
	old, spare, later := f.object("old", 4*blockSize), f.object("spare", 2*blockSize), f.object("later", 2*blockSize)
	f.readAll(1, old)
	f.pass(For(t.Context(), Rewrite), spare)
	f.pass(For(t.Context(), Rewrite), old) // which does not lower it
	f.restart(roomFor(6))
	f.wantBlocks("after a restart", 0, 0, 4, 2)
	f.readAll(1, later)
	f.wantCached("in the end", true, old, later)
}

func TestWhatIsNoLongerUsedMakesRoomForLoads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, roomFor(8))
		f.readAll(1, f.object("old", 8*blockSize))
		time.Sleep(hotFor + time.Second)
		loaded := f.object("loaded", 6*blockSize)
		f.must(f.cache.Put(t.Context(), "loaded", f.content["loaded"]))
		f.wantCached("after the load", true, loaded)
	})
}

func TestPinsHoldUntilTheyAreLifted(t *testing.T) {
	f := newFixture(t, roomFor(6))
	before, after, others := f.object("t/a", 2*blockSize), f.object("t/b", blockSize), f.objects(7, blockSize)
	f.readAll(1, before)
	f.cache.Protect([]Protection{{Pinned: true, Folder: "t", Objects: loadedNow(before, after)}})
	f.readAll(1, after)
	f.must(f.cache.Put(t.Context(), "t/uncommitted", storetest.Bytes(1, blockSize)))
	f.readAll(7, others...)
	f.wantBlocks("while pinned", 4, 0, 2, 0)
	f.restart(roomFor(5))
	f.readAll(7, others...)
	f.wantCached("after a restart", true, before, after)
	f.cache.Protect(nil)
	f.wantBlocks("once lifted", 0, 0, 5, 0)
	f.readAll(7, others...)
	f.wantCached("once lifted", false, before, after)
}

func TestProtectionEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, roomFor(8))
		fresh, stale, merged := f.object("t/fresh", blockSize), f.object("t/stale", 2*blockSize), f.object("p/merged", 3*blockSize)
		loaded := loadedNow(fresh)
		loaded[stale] = time.Now().Add(-time.Hour)
		f.cache.Protect([]Protection{{TTL: 10 * time.Minute, Folder: "t", Objects: loaded}, {Pinned: true, Folder: "p"}})
		f.readAll(3, fresh, stale, merged)
		f.wantBlocks("at first", 3, 1, 2, 0)
		time.Sleep(10*time.Minute - time.Second)
		f.wantBlocks("when no table has claimed the object", 0, 1, 5, 0)
		time.Sleep(2 * time.Second)
		f.wantBlocks("after the TTL", 0, 0, 6, 0)
	})
}

func TestMorePinnedThanFits(t *testing.T) {
	f := newFixture(t, roomFor(20))
	timed, large, small := f.object("t/a", 4*blockSize), f.object("p/a", 30*blockSize), f.object("small", blockSize)
	f.cache.Protect([]Protection{{TTL: time.Hour, Objects: loadedNow(timed), Folder: "t"}, {Pinned: true, Objects: loadedNow(large), Folder: "p"}})
	f.readAll(1, timed)
	f.pass(t.Context(), large)
	f.wantBlocks("a pin comes before a TTL", 18, 0, 2, 0)
	before := f.requests()
	if f.pass(t.Context(), large); f.requests()-before != 12 {
		t.Errorf("a second pass sent %d requests for the 12 blocks that do not fit", f.requests()-before)
	}
	f.readAll(1, small, small)
	f.checkCap()
	f.cache.Resize(roomFor(10))
	f.wantBlocks("after a shrink", 9, 0, 1, 0)
	f.checkCap()
}

func TestResizeBesideReads(t *testing.T) {
	f := newFixture(t, roomFor(12))
	all := f.objects(12, blockSize)
	f.readAll(12, all...)
	f.cache.Resize(roomFor(3))
	f.checkCap()
	f.readAll(0, all[9:]...)
	done := make(chan bool)
	go func() {
		defer close(done)
		for _, o := range slices.Repeat(all, 3) {
			f.read(o, 0, o.Size)
		}
	}()
	for i := range int64(40) {
		f.cache.Resize(roomFor(i % 5))
		f.checkCap()
	}
	<-done
	f.cache.Resize(0)
	f.wantBlocks("with no room", 0, 0, 0, 0)
	f.cache.Resize(roomFor(12))
	f.readAll(12, all...)
	f.readAll(0, all...)
}

func TestHotIsWhatQueriesUsed(t *testing.T) {
	f, ctx := newFixture(t, roomFor(20)), t.Context()
	o := f.objects(7, 100)
	f.readAll(2, o[0], o[1])
	f.pass(For(ctx, LargeScan), o[2])
	f.pass(For(ctx, Rewrite), o[3])
	f.pass(For(ctx, Load), o[4])
	f.must(f.cache.Fetch(store.Background(ctx), whole(o[5]), whole(o[6])))
	f.cache.Use(whole(o[6]), Query)
	f.cache.Use(whole(o[0]), Query)
	if got, want := f.cache.Hot(), []Range{whole(o[0]), whole(o[6]), whole(o[1]), whole(o[2])}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFetchJoinsBlocks(t *testing.T) {
	f := newFixture(t, roomFor(20))
	o := f.object("a", 6*blockSize+5)
	f.must(f.cache.Fetch(t.Context(), Range{o, 2 * blockSize, 10}, Range{o, 5, blockSize}, Range{o, 6 * blockSize, 1 << 40}, Range{o, 7, 7}))
	if got := f.bucket.Stats()[store.OpReadAt]; got != (store.Traffic{Requests: 2, Bytes: 3*blockSize + 5}) {
		t.Errorf("%+v", got)
	}
	if f.cache.Fetch(t.Context(), Range{Object{"none", 1}, 0, 1}) == nil {
		t.Error("a missing object gave no error")
	}
}

// starving is a bucket whose background reads wait until they are no longer that, or are let go.
type starving struct {
	store.Bucket
	let context.Context
}

func (b starving) ReadAt(ctx context.Context, name string, p []byte, off int64) error {
	for store.IsBackground(ctx) && b.let.Err() == nil {
		time.Sleep(time.Millisecond)
	}
	return b.Bucket.ReadAt(ctx, name, p, off)
}

func TestQueriesDoNotWaitForBackgroundWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, roomFor(20))
		let, letGo := context.WithCancel(t.Context())
		f.cache.bucket = starving{f.bucket, let}
		all, background := f.objects(maxFetching+10, 100), store.Background(t.Context())
		for _, o := range all {
			go f.pass(background, o)
			synctest.Wait()
		}
		if f.requests() != 0 {
			t.Error("the mark did not reach the bucket")
		}
		begun, queued, other := all[0], all[len(all)-1], f.object("other", 100)
		f.cache.Prefetch(t.Context(), whole(all[1]))
		f.readAll(4, begun, queued, other, all[1])
		letGo()
		time.Sleep(time.Second)
	})
}
