package memory

import (
	"context"
	"strconv"
	"testing"
)

func TestResize(t *testing.T) {
	const mb = 1 << 20
	c := newCache(t, 64*mb)
	fill := func(prefix string) {
		for i := range 100 {
			if _, err := Load(t.Context(), c, Key{Object: prefix + strconv.Itoa(i)}, func(context.Context) (int, int64, error) { return i, mb, nil }); err != nil {
				t.Fatal(err)
			}
		}
	}
	within := func(when string, least, most int64) {
		t.Helper()
		if s := c.Stats(); s.Used < least || s.Used > most || s.Cap != most {
			t.Errorf("%s: %+v", when, s)
		}
	}
	fill("a")
	c.Resize(16 * mb)
	within("at once", 4*mb, 16*mb)
	fill("b")
	within("after more loads", 8*mb, 16*mb)
	c.Resize(256 * mb)
	fill("c")
	within("grown", 100*mb, 256*mb)
}
