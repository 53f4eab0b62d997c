package disk

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cistern-db/cistern/tests/servers"
)

// roomFor is a cap that holds n whole blocks and no more.
func roomFor(n int64) int64 { return n*blockSize + blockSize/2 }

func (f *fixture) objects(n, size int) (all []Object) {
	for range n {
		all = append(all, f.object(strconv.Itoa(len(f.content)), size))
	}
	return all
}

func TestKeepsWhatWasUsedLast(t *testing.T) {
	f := newFixture(t, roomFor(4))
	all := f.objects(40, blockSize)
	f.readAll(1, all[0])
	for _, o := range all[1:] {
		f.readAll(1, o, all[0])
		f.checkCap()
	}
	f.readAll(0, all[37:]...)
	f.readAll(1, all[36])
}

func TestPutLargerThanTheCache(t *testing.T) {
	f := newFixture(t, roomFor(2))
	o := f.object("a", 10*blockSize)
	f.must(f.cache.Put(t.Context(), o.Name, f.content[o.Name]))
	f.checkCap()
	if f.read(o, 8*blockSize, 2*blockSize); f.requests() != 0 {
		t.Error("the end of the object is not cached")
	}
}

func TestCapHoldsUnderConcurrentWrites(t *testing.T) {
	for name, sizes := range map[string][2]int{"tiny": {2000, 10}, "large": {16, 2*blockSize + 1}} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, roomFor(3))
			all := f.objects(sizes[0], sizes[1])
			var wg sync.WaitGroup
			for seed := range uint64(8) {
				wg.Go(func() {
					random := rand.New(rand.NewPCG(seed, 0))
					for i := range max(len(all)/4, 12) {
						o := all[random.IntN(len(all))]
						if random.IntN(2) == 0 {
							f.read(o, 0, o.Size)
						} else if err := f.cache.Put(t.Context(), o.Name, f.content[o.Name]); err != nil {
							t.Error(err)
						}
						if len(all) < 100 || i%100 == 0 {
							f.checkCap()
						}
					}
				})
			}
			wg.Wait()
			f.checkCap()
			if s := f.cache.Stats(); s.Damaged+s.WriteErrors > 0 || s.Used < s.Cap/2 {
				t.Errorf("%+v", s)
			}
		})
	}
}

// useOutOfOrder leaves 2, 0 and 4 as the last used of six objects.
func (f *fixture) useOutOfOrder(all []Object) {
	f.readAll(6, all...)
	f.readAll(0, all[2], all[0], all[4])
}

func (f *fixture) checkOrderAfterRestart(all []Object) {
	f.restart(roomFor(3))
	f.checkCap()
	f.readAll(1, all[1]) // evicts 2
	f.readAll(0, all[0], all[4])
	f.readAll(1, all[2])
}

func TestOrderSurvivesRestartWithASmallerCap(t *testing.T) {
	f := newFixture(t, roomFor(6))
	all := f.objects(6, blockSize)
	f.useOutOfOrder(all)
	f.checkOrderAfterRestart(all)
}

func TestOrderSurvivesKill(t *testing.T) {
	if dir := os.Getenv("DISK_TEST_DIR"); dir != "" {
		f := newFixtureIn(t, dir, roomFor(6))
		f.useOutOfOrder(f.objects(6, blockSize))
		fmt.Println("used")
		time.Sleep(time.Hour)
	}
	f := newFixture(t, roomFor(6))
	all := f.objects(6, blockSize)
	f.must(f.cache.Close())
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = []string{"DISK_TEST_DIR=" + f.dir}
	child := servers.Start(t, cmd)
	child.Await(t, func() error {
		if !strings.Contains(child.Output(), "used") {
			return os.ErrNotExist
		}
		var last time.Time
		for _, i := range []int{1, 3, 5, 2, 0, 4} {
			info, err := os.Stat(f.file(all[i], 0))
			if err != nil || !info.ModTime().After(last) {
				return fmt.Errorf("the use of %d is not saved", i)
			}
			last = info.ModTime()
		}
		return nil
	})
	if _, err := Open(f.dir, 0, f.bucket); err == nil || !strings.Contains(err.Error(), "in use by another process") {
		t.Errorf("a second process opened the directory: %v", err)
	}
	child.Kill()
	f.checkOrderAfterRestart(all)
}

func TestNothingThatWasOnItsWayOutlastsEvict(t *testing.T) {
	f := newFixture(t, roomFor(64))
	var all []Object
	for i := range backgroundHinters + 2 { // so that some wait in the queue
		all = append(all, f.object("doomed/"+strconv.Itoa(i), 100))
	}
	started, release := f.hold()
	for _, o := range all {
		f.cache.Refill(Range{o, 0, o.Size})
	}
	for range backgroundHinters {
		<-started
	}
	read, kept := f.object("doomed/read", 100), f.object("doomed/kept", 100)
	var readers sync.WaitGroup
	for _, o := range []Object{read, kept} {
		readers.Go(func() { f.read(o, 0, o.Size) })
		<-started
	}
	f.cache.Evict([]string{"doomed"}, []Object{kept})
	release()
	readers.Wait()
	last := f.object("other/last", 100)
	for f.cache.Refill(Range{last, 0, last.Size}); !f.cache.Has(Range{last, 0, last.Size}); {
		time.Sleep(time.Millisecond)
	}
	f.restart(roomFor(64))
	for _, o := range append(all, read, kept) {
		if has := f.cache.Has(Range{o, 0, o.Size}); has != (o == kept) {
			t.Errorf("%s is cached: %v", o.Name, has)
		}
	}
}
