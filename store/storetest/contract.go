package storetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/cistern-db/cistern/store"
)

// Bytes returns n bytes that depend only on seed.
func Bytes(seed uint64, n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16), byte(seed >> 24)}).Read(data)
	return data
}

// Contract checks that b, which must be empty, behaves as store.Bucket says.
func Contract(t *testing.T, b store.Bucket) {
	run := func(name string, check func(contract)) {
		t.Run(name, func(t *testing.T) { check(contract{t, b}) })
	}
	run("empty", func(c contract) { c.lists("") })
	run("sizes", contract.sizes)
	run("ranges", contract.ranges)
	run("missing", contract.missing)
	run("list", contract.list)
	run("long list", contract.longList)
	run("names", contract.names)
	run("atomic", contract.atomic)
	run("cancelled", contract.cancelled)
}

type contract struct {
	*testing.T
	b store.Bucket
}

func (c contract) is(err, want error) {
	c.Helper()
	if !errors.Is(err, want) {
		c.Fatalf("got error %v, want %v", err, want)
	}
}

func (c contract) put(name string, data []byte) {
	c.Helper()
	c.is(c.b.Put(c.Context(), name, data), nil)
}

func (c contract) holds(name string, want []byte) {
	c.Helper()
	got, err := c.b.Get(c.Context(), name)
	c.is(err, nil)
	if !bytes.Equal(got, want) {
		c.Fatalf("%s: got %d bytes that differ from the %d put", name, len(got), len(want))
	}
	clear(got) // ours to change
}

func (c contract) collect(ctx context.Context, prefix string) (names []string, _ error) {
	for o, err := range c.b.List(ctx, prefix) {
		if err != nil {
			return names, err
		}
		names = append(names, o.Name)
	}
	return names, nil
}

func (c contract) lists(prefix string, want ...string) {
	c.Helper()
	got, err := c.collect(c.Context(), prefix)
	c.is(err, nil)
	if slices.Sort(got); !slices.Equal(got, want) {
		c.Fatalf("List(%q) = %q, want %q", prefix, got, want)
	}
}

func (c contract) sizes() {
	for _, size := range []int{0, 1, 64<<10 + 1, 100 << 20} {
		name, want := fmt.Sprintf("sizes/%d.bin", size), Bytes(1, size)
		lent := bytes.Clone(want)
		c.put(name, lent)
		clear(lent)
		c.holds(name, want)
		half := lent[size/2:]
		c.is(c.b.ReadAt(c.Context(), name, half, int64(size/2)), nil)
		if !bytes.Equal(half, want[size/2:]) {
			c.Fatalf("%s: wrong second half", name)
		}
		c.lists(name, name)
		for o, err := range c.b.List(c.Context(), name) {
			c.is(err, nil)
			if o.Size != int64(size) {
				c.Fatalf("%s is listed with %d bytes", name, o.Size)
			}
		}
		c.is(c.b.Delete(c.Context(), name), nil)
	}
}

func (c contract) ranges() {
	data := Bytes(2, 1000)
	c.put("ranges/a", data)
	c.put("ranges/empty", nil)
	for _, r := range [][2]int{{0, 1}, {0, 1000}, {999, 1}, {17, 400}, {1000, 0}} {
		p := make([]byte, r[1])
		c.is(c.b.ReadAt(c.Context(), "ranges/a", p, int64(r[0])), nil)
		if !bytes.Equal(p, data[r[0]:r[0]+r[1]]) {
			c.Fatalf("wrong bytes for offset and length %v", r)
		}
	}
	for _, r := range [][2]int64{{0, 1001}, {999, 2}, {1000, 1}, {5000, 1}, {-1, 1}, {math.MaxInt64, 2}} {
		c.is(c.b.ReadAt(c.Context(), "ranges/a", make([]byte, r[1]), r[0]), store.ErrRange)
	}
	c.is(c.b.ReadAt(c.Context(), "ranges/empty", make([]byte, 1), 0), store.ErrRange)
}

func (c contract) missing() {
	c.put("missing/folder/kept", []byte("x"))
	c.put("missing/deleted", []byte("x"))
	c.is(c.b.Delete(c.Context(), "missing/deleted"), nil)
	for _, name := range []string{"missing/deleted", "missing/never", "missing/no/folder"} {
		_, err := c.b.Get(c.Context(), name)
		c.is(err, store.ErrNotFound)
		c.is(c.b.ReadAt(c.Context(), name, make([]byte, 1), 0), store.ErrNotFound)
		c.is(c.b.Delete(c.Context(), name), nil)
	}
	c.lists("missing/", "missing/folder/kept")
}

func (c contract) list() {
	all := []string{"list/a.x", "list/a/1", "list/a/b/2", "list/ab", "list/b", "lists"}
	for _, name := range all {
		c.put(name, []byte(name))
	}
	c.lists("list", all...)
	c.lists("list/", all[:5]...)
	c.lists("list/a", all[:4]...)
	c.lists("list/a/", all[1:3]...)
	c.lists("list/b", "list/b")
	c.lists("list/none/")
	for _, err := range c.b.List(c.Context(), "list") {
		c.is(err, nil)
		break // the runtime panics if List goes on
	}
}

// longList needs a second page from S3.
func (c contract) longList() {
	var want []string
	var group errgroup.Group
	group.SetLimit(32)
	for i := range 1010 {
		name := fmt.Sprintf("long/%04d", i)
		want = append(want, name)
		group.Go(func() error { return c.b.Put(c.Context(), name, nil) })
	}
	c.is(group.Wait(), nil)
	got, err := c.collect(c.Context(), "long/")
	c.is(err, nil)
	if !slices.Equal(got, want) {
		c.Fatalf("listed %d names (sorted: %v), want %d in order", len(got), slices.IsSorted(got), len(want))
	}
}

func (c contract) names() {
	good := []string{"names/a b", "names/a%2Fb", "names/a+b=c&d", "names/x..y", "names/é数据"}
	for _, name := range good {
		c.put(name, []byte(name))
		c.holds(name, []byte(name))
	}
	for _, name := range []string{
		"", "/names/a", "names/", "names//a", "..", "../a", "names/../a", "names/./a", "names/.a", `names\a`,
		"names/a\x00", "names/\xff", strings.Repeat("a", 256), strings.Repeat("a/", 512) + "a",
	} {
		c.is(c.b.Put(c.Context(), name, nil), store.ErrName)
		_, err := c.b.Get(c.Context(), name)
		c.is(err, store.ErrName)
		c.is(c.b.ReadAt(c.Context(), name, make([]byte, 1), 0), store.ErrName)
		c.is(c.b.Delete(c.Context(), name), store.ErrName)
	}
	for _, prefix := range []string{"../", "/", "names/../"} {
		_, err := c.collect(c.Context(), prefix)
		c.is(err, store.ErrName)
	}
	c.lists("names/", good...)
}

// atomic reads objects while they are put: each is absent or whole.
func (c contract) atomic() {
	data := Bytes(3, 1<<20)
	group, ctx := errgroup.WithContext(c.Context())
	for i := range 4 {
		name := fmt.Sprintf("atomic/new/%d", i)
		group.Go(func() error { return c.b.Put(ctx, name, data) })
		group.Go(func() error {
			for {
				got, err := c.b.Get(ctx, name)
				if err == nil && !bytes.Equal(got, data) {
					return fmt.Errorf("%s: saw %d of %d bytes", name, len(got), len(data))
				}
				if !errors.Is(err, store.ErrNotFound) {
					return err
				}
			}
		})
	}
	c.is(group.Wait(), nil)
	c.put("atomic/new/0", data) // as a retry does
	c.holds("atomic/new/0", data)
}

func (c contract) cancelled() {
	c.put("cancelled/a", []byte("a"))
	c.put("cancelled/b", []byte("b"))
	ctx, cancel := context.WithCancel(c.Context())
	defer cancel()
	var last error
	for _, last = range c.b.List(ctx, "cancelled/") {
		cancel()
	}
	c.is(last, context.Canceled)
	c.is(c.b.Put(ctx, "cancelled/c", nil), context.Canceled)
	_, err := c.b.Get(ctx, "cancelled/a")
	c.is(err, context.Canceled)
	c.is(c.b.ReadAt(ctx, "cancelled/a", make([]byte, 1), 0), context.Canceled)
	c.is(c.b.Delete(ctx, "cancelled/a"), context.Canceled)
	c.lists("cancelled/", "cancelled/a", "cancelled/b")
}
