package disk

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"strconv"
	"testing"
	"testing/synctest"

	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/storetest"
)

func TestRandomRanges(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, capBytes := range []int64{0, 3 * blockSize, 64 * blockSize} {
		f := newFixture(t, capBytes)
		for _, size := range []int64{0, 1, pageSize, pageSize + 1, blockSize - 1, blockSize, 3*blockSize + 5} {
			o := f.object(strconv.FormatInt(size, 10), int(size))
			// Most ends lie on or beside a page's edge.
			point := func() int64 {
				return min(size, max(0, random.Int64N(size/pageSize+2)*pageSize+[]int64{-1, 0, 1, 777}[random.IntN(4)]))
			}
			for range 30 {
				a, b := point(), point()
				f.read(o, min(a, b), max(a, b)-min(a, b))
			}
		}
		if s := f.cache.Stats(); s.Damaged+s.WriteErrors > 0 {
			t.Errorf("%+v", s)
		}
	}
}

func TestWriteThroughSurvivesRestart(t *testing.T) {
	f := newFixture(t, 64*blockSize)
	o := f.object("a", 2*blockSize+9)
	f.must(f.cache.Put(t.Context(), o.Name, f.content[o.Name]))
	f.readAll(0, o)
	f.restart(64 * blockSize)
	f.readAll(0, o)
	f.wantBlocks("after a restart", 0, 0, 2, 0)
}

func TestErrors(t *testing.T) {
	f := newFixture(t, 64*blockSize)
	o, ctx, p := f.object("a", 100), t.Context(), make([]byte, 10)
	is := func(err, want error) {
		t.Helper()
		if !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	is(f.cache.ReadAt(ctx, o, p, 91), store.ErrRange)
	is(f.cache.ReadAt(ctx, o, p, -1), store.ErrRange)
	is(f.cache.ReadAt(ctx, Object{"none", 100}, p, 0), store.ErrNotFound)
	f.faults.SetRule(func(store.Op, string) storetest.Fault { return storetest.FailAfter })
	is(f.cache.ReadAt(ctx, o, p, 0), storetest.ErrInjected)
	is(f.cache.Put(ctx, "b", p), storetest.ErrInjected)
	if n := f.cache.files.index.len(); n != 0 {
		t.Errorf("failed calls cached %d blocks", n)
	}
	f.faults.SetRule(nil)
	f.readAll(1, o)
	f.must(f.cache.Close())
	is(f.cache.ReadAt(ctx, o, p, 0), ErrClosed)
}

type countingReader struct {
	io.ReaderAt
	bytes int
}

func (r *countingReader) ReadAt(p []byte, off int64) (int, error) {
	r.bytes += len(p)
	return r.ReaderAt.ReadAt(p, off)
}

func TestSmallReadTouchesOnePage(t *testing.T) {
	var file bytes.Buffer
	if err := writeBlock(&file, key{}, storetest.Bytes(1, blockSize)); err != nil {
		t.Fatal(err)
	}
	r := &countingReader{ReaderAt: bytes.NewReader(file.Bytes())}
	if err := readBlock(r, key{}, blockSize, make([]byte, 100), 500_000); err != nil || r.bytes > pageSize+maxTail {
		t.Errorf("read %d bytes; error: %v", r.bytes, err)
	}
}

func TestAdjacentBlocksShareARequestAndDistantOnesOverlap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, 64*blockSize)
		o := f.object("a", (4+maxRun+1)*blockSize)
		f.read(o, 3*blockSize, 1)
		started, release := f.hold()
		go f.read(o, 0, o.Size)
		synctest.Wait()
		if len(started) != 3 { // before the cached block, a full run, and the rest
			t.Errorf("%d requests at once", len(started))
		}
		release()
		synctest.Wait()
		if got := f.bucket.Stats()[store.OpReadAt]; got != (store.Traffic{Requests: 4, Bytes: o.Size}) {
			t.Errorf("%+v", got)
		}
	})
}

func TestMissesCoalesceAndOutliveTheirFirstCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, 64*blockSize)
		o := f.object("a", 2*blockSize)
		_, release := f.hold()
		ctx, cancel := context.WithCancel(t.Context())
		first := make(chan error)
		go func() { first <- f.cache.ReadAt(ctx, o, make([]byte, o.Size), 0) }()
		synctest.Wait()
		for i := range int64(16) {
			go f.read(o, i*100_000, 200_000)
		}
		synctest.Wait()
		cancel()
		if err := <-first; !errors.Is(err, context.Canceled) {
			t.Errorf("the first caller got %v", err)
		}
		release()
		synctest.Wait()
		if f.requests() != 1 {
			t.Errorf("%d requests", f.requests())
		}
	})
}

func TestAbandonedFetchIsCancelledAndNotJoined(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, 64*blockSize)
		o := f.object("a", 1000)
		_, release := f.hold()
		ctx, cancel := context.WithCancel(t.Context())
		f.cache.Prefetch(ctx, Range{o, 0, o.Size})
		synctest.Wait()
		cancel()
		synctest.Wait()
		go f.read(o, 0, o.Size)
		synctest.Wait()
		release()
		synctest.Wait()
		if got := f.bucket.Stats()[store.OpReadAt]; got != (store.Traffic{Requests: 2, Bytes: o.Size}) {
			t.Errorf("%+v", got)
		}
	})
}

func TestPrefetchIsBoundedAndDoesNotDelayReaders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, 64*blockSize)
		objects := f.objects(100, 1000)
		started, release := f.hold()
		for _, o := range objects {
			f.cache.Prefetch(t.Context(), Range{o, 0, 1 << 62})
		}
		go f.read(objects[99], 0, 1000)
		synctest.Wait()
		if len(started) < prefetchers || len(started) > prefetchers+1 {
			t.Errorf("%d requests at once", len(started))
		}
		before := len(started)
		go f.read(objects[98], 0, 1000)
		synctest.Wait()
		if len(started) != before+1 {
			t.Error("a reader waits behind the hints")
		}
		release()
		synctest.Wait()
		f.readAll(0, objects...)
		if f.requests() != 100 {
			t.Errorf("%d requests", f.requests())
		}
	})
}

// discard takes the bucket out of a measurement.
type discard struct{ store.Bucket }

func (discard) Put(context.Context, string, []byte) error { return nil }

func BenchmarkCache(b *testing.B) {
	c, err := Open(b.TempDir(), 1<<30, discard{})
	if err != nil {
		b.Fatal(err)
	}
	defer c.Close()
	data := storetest.Bytes(1, 64<<20)
	o := Object{"", int64(len(data))}
	run := func(name string, bytes int, op func() error) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(bytes))
			for b.Loop() {
				if err := op(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	run("put 64 MiB", len(data), func() error {
		o.Name += "a"
		return c.Put(b.Context(), o.Name, data)
	})
	for _, n := range []int{100, 1 << 20} {
		run("hit "+strconv.Itoa(n), n, func() error { return c.ReadAt(b.Context(), o, data[:n], 12345) })
	}
}
