package session

import (
	"context"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe/route"
)

const (
	keepAliveEvery = api.TxnIdle / 4
	endTimeout     = 5 * time.Second
)

// draft is a transaction's writes, which one node holds for as long as it hears from us.
type draft struct {
	route.Target
	id   int64
	stop context.CancelFunc
}

func openDraft(t route.Target, id int64) *draft {
	ctx, stop := context.WithCancel(context.Background())
	d := &draft{Target: t, id: id, stop: stop}
	go func() {
		for ticks := time.Tick(keepAliveEvery); ; {
			select {
			case <-ticks:
				d.tell(ctx, api.KeepAlive)
			case <-ctx.Done():
				return
			}
		}
	}()
	return d
}

// tell needs no answer: the next statement finds out about a lost draft, and a forgotten one lapses.
func (d *draft) tell(ctx context.Context, ending api.Ending) {
	ctx, cancel := context.WithTimeout(ctx, endTimeout)
	defer cancel()
	_ = d.Node.End(ctx, &api.EndRequest{Txn: d.id, Ending: ending})
}

func (d *draft) commit(ctx context.Context) error {
	defer d.stop()
	return d.Node.End(ctx, &api.EndRequest{Txn: d.id, Ending: api.Commit})
}

func (d *draft) discard() {
	d.stop()
	d.tell(context.Background(), api.RollBack)
}
