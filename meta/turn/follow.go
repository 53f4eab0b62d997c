package turn

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cistern-db/cistern/meta/etcd"
)

const retryEvery = 500 * time.Millisecond

// Follow keeps the view of other nodes' places, until the queues' context ends.
func (q *Queues) Follow() {
	tick := time.NewTicker(retryEvery)
	defer tick.Stop()
	var events clientv3.WatchChan
	for q.ctx.Err() == nil {
		if events == nil {
			events = q.reload()
		}
		select {
		case resp, open := <-events:
			if !open {
				events = nil
			}
			q.apply(resp.Events)
		case <-tick.C:
			q.mu.Lock()
			strays := slices.Collect(maps.Keys(q.strays))
			q.mu.Unlock()
			for _, key := range strays {
				q.delete(key)
			}
		case <-q.ctx.Done():
		}
	}
}

// reload returns the changes since what it has read, or nil if it could not read.
func (q *Queues) reload() clientv3.WatchChan {
	resp, err := etcd.Call(q.ctx, q.conn, func(ctx context.Context) (*clientv3.GetResponse, error) {
		return q.conn.Get(ctx, prefix, clientv3.WithPrefix())
	})
	if err != nil {
		return nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	present := map[string]bool{}
	for _, kv := range resp.Kvs {
		present[string(kv.Key)] = true
		q.see(kv)
	}
	for name, places := range q.remote {
		for _, p := range slices.Clone(places) {
			if !present[p.key] {
				remove(q.remote, name, p.key)
			}
		}
	}
	q.reach(resp.Header.Revision)
	return q.conn.Watch(q.ctx, prefix, clientv3.WithPrefix(), clientv3.WithRev(resp.Header.Revision+1))
}

func (q *Queues) apply(events []*clientv3.Event) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, e := range events {
		if e.Type == clientv3.EventTypePut {
			q.see(e.Kv)
		} else {
			name, _ := split(e.Kv)
			remove(q.remote, name, string(e.Kv.Key))
		}
		q.reach(e.Kv.ModRevision)
	}
}

func (q *Queues) see(kv *mvccpb.KeyValue) {
	key := string(kv.Key)
	switch name, owner := split(kv); {
	case owner != q.self && find(q.remote[name], key) < 0:
		q.remote[name] = append(q.remote[name], &place{key: key, created: kv.CreateRevision, since: time.Now(), gone: make(chan struct{})})
	case owner == q.self && find(q.local[name], key) < 0:
		q.strays[key] = true // its put may have landed after its release
	}
}

func (q *Queues) reach(revision int64) {
	q.revision = revision
	close(q.moved)
	q.moved = make(chan struct{})
}

func split(kv *mvccpb.KeyValue) (name, owner string) {
	name, rest, _ := strings.Cut(string(kv.Key[len(prefix):]), "/")
	owner, _, _ = strings.Cut(rest, "-")
	return name, owner
}
