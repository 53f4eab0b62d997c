package meta

import (
	"bytes"
	"encoding/base64"
	"sync"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/storetest"
)

func TestConcurrentFirstStarts(t *testing.T) {
	onBoth(t, func(t *testing.T, c *cluster) {
		nodes := make([]*Warehouse, 8)
		var wg sync.WaitGroup
		for i := range nodes {
			wg.Go(func() {
				nodes[i] = c.open()
				ok(t, nodes[i].Commit(t.Context(), createDB(string(rune('a'+i)))))
			})
		}
		wg.Wait()
		for _, w := range nodes {
			if w.ID() != nodes[0].ID() || !bytes.Equal(w.Secret(), nodes[0].Secret()) || len(w.Secret()) != 32 {
				t.Fatal("the nodes disagree on their identity")
			}
		}
		marker, err := c.bucket.Get(t.Context(), markerName)
		ok(t, err)
		if bytes.Contains(marker, []byte(base64.StdEncoding.EncodeToString(nodes[0].Secret()))) {
			t.Error("the marker holds the secret")
		}
	})
}

func TestWrongStoreIsRefused(t *testing.T) {
	t.Parallel()
	ours, theirs := embedded(t), embedded(t)
	theirs.open()
	refused := func(b store.Bucket, text string) {
		t.Helper()
		_, err := Open(t.Context(), ours.conn, b)
		wantText(t, err, text)
	}
	refused(theirs.bucket, "belongs to another warehouse")
	if resp, err := ours.conn.Get(t.Context(), etcd.Prefix, clientv3.WithPrefix()); err != nil || resp.Count > 0 {
		t.Errorf("the refused start left %v, %v", resp, err)
	}

	// A first start that dies before it has marked the bucket can be repeated.
	faulty := storetest.NewFaulty(ours.bucket)
	faulty.SetRule(func(op store.Op, _ string) storetest.Fault {
		return map[store.Op]storetest.Fault{store.OpPut: storetest.FailBefore}[op]
	})
	refused(faulty, "injected")
	ours.table(ours.open())

	refused(theirs.bucket, "belongs to another warehouse")
	empty := storetest.NewMemory()
	refused(empty, "check --store")
	for o, err := range empty.List(t.Context(), "") {
		t.Errorf("the refused start wrote %s, %v", o.Name, err)
	}
	ok(t, empty.Put(t.Context(), markerName, []byte(`{"format":2,"id":7}`)))
	refused(empty, "has format 2")
}
