package memory

import (
	"testing"

	"github.com/cistern-db/cistern/sql/sqlerr"
)

func TestQueriesShareAPool(t *testing.T) {
	pool := NewPool(16 * Small)
	a, b := pool.Open(), pool.Open()
	large, small, fixed := a.Hold(), b.Hold(), b.Hold()
	if !large.Try(12*Small) || small.Try(1) || small.Fit(Small+1) || !small.Fit(Small) {
		t.Error("only small structures may go on into the last quarter")
	}
	if fixed.Need(3*Small) != nil || sqlerr.CodeOf(fixed.Need(3*Small+1)) != sqlerr.OutOfMemory {
		t.Error("Need may use all of the pool, and no more")
	}
	if b.Close(); pool.Used() != 12*Small {
		t.Errorf("%d bytes are held after one query ended", pool.Used())
	}
	large.Release()
	if pool.SetAside(Small); large.Try(11*Small+1) || large.Need(16*Small) != nil {
		t.Error("what is set aside limits Try and not Need")
	}
}
