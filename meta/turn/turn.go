// Package turn lets nodes queue for a name. A place in a queue is a key under
// its node's lease, and the order is that of the keys' creation.
//
// It is advice: a stalled holder cannot know that its turn has passed, so
// nothing may rest on it for safety.
package turn

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/meta/lease"
)

const prefix = etcd.Prefix + "turns/"

// Queues is one node's view of all queues. Names hold no '/'.
type Queues struct {
	// Patience is how long a waiter waits before it goes on regardless.
	Patience time.Duration

	ctx    context.Context
	conn   *etcd.Conn
	keeper *lease.Keeper
	self   string // in the keys of this node

	mu       sync.Mutex
	serial   int
	local    map[string][]*place // by name, in order of arrival
	remote   map[string][]*place
	strays   map[string]bool // keys of this node that are to be deleted
	revision int64           // of remote
	moved    chan struct{}   // closed when remote changes
}

type place struct {
	key     string
	created int64 // a revision
	since   time.Time
	gone    chan struct{}
}

// New returns queues that know of other nodes only while Follow runs. They work until ctx ends.
func New(ctx context.Context, conn *etcd.Conn, keeper *lease.Keeper, self string) *Queues {
	return &Queues{
		Patience: 30 * time.Second, ctx: ctx, conn: conn, keeper: keeper, self: self,
		local: map[string][]*place{}, remote: map[string][]*place{}, strays: map[string]bool{}, moved: make(chan struct{}),
	}
}

// Take waits until the caller is first. Only the first of a node's waiters has a key.
func (q *Queues) Take(ctx context.Context, name string) (release func(), err error) {
	p, ahead, leave := q.join(name)
	patient, cancel := context.WithTimeout(ctx, q.Patience)
	defer cancel()
	q.outwait(patient, ahead)
	if patient.Err() == nil {
		err = q.line(patient, name, p)
	}
	if err == nil || patient.Err() != nil {
		err = ctx.Err()
	}
	if err != nil {
		leave()
		return nil, err
	}
	return leave, nil
}

// line puts p's key and waits for the keys before it.
func (q *Queues) line(ctx context.Context, name string, p *place) error {
	r, err := q.keeper.Current(ctx)
	if err != nil {
		return err
	}
	resp, err := q.conn.Repeat(ctx, etcd.Txn{Then: []clientv3.Op{
		r.Put(p.key, ""), clientv3.OpGet(p.key), clientv3.OpGet(prefix+name+"/", clientv3.WithPrefix(), clientv3.WithCountOnly()),
	}})
	if err != nil || resp.Responses[2].GetResponseRange().Count == 1 {
		return err
	}
	created := resp.Responses[1].GetResponseRange().Kvs[0].CreateRevision
	for ctx.Err() == nil {
		q.mu.Lock()
		known, moved := q.revision >= created, q.moved
		ahead := slices.DeleteFunc(slices.Clone(q.remote[name]), func(o *place) bool { return o.created > created })
		q.mu.Unlock()
		if known {
			q.outwait(ctx, ahead)
			break
		}
		select {
		case <-moved:
		case <-ctx.Done():
		}
	}
	return nil
}

// Await waits for those who are in the queue now, without joining it.
func (q *Queues) Await(ctx context.Context, name string) error {
	q.mu.Lock()
	ahead := slices.Concat(q.local[name], q.remote[name])
	q.mu.Unlock()
	if len(ahead) == 0 {
		return nil
	}
	patient, cancel := context.WithTimeout(ctx, q.Patience)
	defer cancel()
	q.outwait(patient, ahead)
	return ctx.Err()
}

// outwait passes over a place that has had time both to wait and to work, so
// that a stuck holder does not cost every later writer its patience.
func (q *Queues) outwait(ctx context.Context, places []*place) {
	for _, p := range places {
		select {
		case <-p.gone:
		case <-time.After(time.Until(p.since.Add(2 * q.Patience))):
		case <-ctx.Done():
		}
	}
}

// Try takes the turn only if the queue is empty, and returns the registration that holds it, or nil.
func (q *Queues) Try(ctx context.Context, name string) (release func(), holder *lease.Registration, err error) {
	r, err := q.keeper.Current(ctx)
	if err != nil {
		return nil, nil, err
	}
	p, ahead, leave := q.join(name)
	if len(ahead) > 0 {
		q.forget(name, p)
		return nil, nil, nil
	}
	resp, err := q.conn.Run(ctx, etcd.Txn{
		If:   []clientv3.Cmp{clientv3.Compare(clientv3.CreateRevision(prefix+name+"/"), "=", 0).WithPrefix()},
		Then: []clientv3.Op{r.Put(p.key, "")},
	})
	switch {
	case err != nil:
		leave()
		return nil, nil, err
	case !resp.Succeeded:
		q.forget(name, p)
		return nil, nil, nil
	}
	return leave, r, nil
}

// Taken reports, with no I/O, whether another node was last seen in the queue.
func (q *Queues) Taken(name string) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.remote[name]) > 0
}

func (q *Queues) join(name string) (p *place, ahead []*place, leave func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.serial++
	p = &place{key: fmt.Sprintf("%s%s/%s-%d", prefix, name, q.self, q.serial), since: time.Now(), gone: make(chan struct{})}
	ahead = slices.Clone(q.local[name])
	q.local[name] = append(q.local[name], p)
	return p, ahead, sync.OnceFunc(func() {
		q.delete(p.key)
		q.forget(name, p)
	})
}

func (q *Queues) forget(name string, p *place) {
	q.mu.Lock()
	defer q.mu.Unlock()
	remove(q.local, name, p.key)
}

// delete leaves a key that it cannot delete to Follow.
func (q *Queues) delete(key string) {
	_, err := q.conn.Run(q.ctx, etcd.Txn{Then: []clientv3.Op{clientv3.OpDelete(key)}})
	q.mu.Lock()
	defer q.mu.Unlock()
	if delete(q.strays, key); err != nil {
		q.strays[key] = true
	}
}

func find(places []*place, key string) int {
	return slices.IndexFunc(places, func(p *place) bool { return p.key == key })
}

func remove(queues map[string][]*place, name, key string) {
	if i := find(queues[name], key); i >= 0 {
		close(queues[name][i].gone)
		if queues[name] = slices.Delete(queues[name], i, i+1); len(queues[name]) == 0 {
			delete(queues, name)
		}
	}
}
