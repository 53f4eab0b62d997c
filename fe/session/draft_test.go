package session

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe/route"
)

type listener struct {
	api.Node
	heard chan api.EndRequest
}

func (l listener) End(_ context.Context, req *api.EndRequest) error {
	l.heard <- *req
	return api.ErrUnreachable
}

func TestAnIdleDraftIsKeptAliveUntilItEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := listener{heard: make(chan api.EndRequest, 100)}
		d := openDraft(route.Target{Node: node}, 7)
		time.Sleep(api.TxnIdle - time.Second)
		d.discard()
		time.Sleep(api.TxnIdle)
		close(node.heard)
		var heard []api.EndRequest
		for req := range node.heard {
			heard = append(heard, req)
		}
		alive := api.EndRequest{Txn: 7, Ending: api.KeepAlive}
		if want := []api.EndRequest{alive, alive, alive, {Txn: 7, Ending: api.RollBack}}; !slices.Equal(heard, want) {
			t.Errorf("the node heard %v", heard)
		}
	})
}
