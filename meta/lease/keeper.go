package lease

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cistern-db/cistern/meta/etcd"
)

const (
	renewEvery = time.Second
	retryEvery = 100 * time.Millisecond
	// endTimeout keeps a lost etcd from holding up a shutdown. The lease then
	// lapses by itself.
	endTimeout = 2 * time.Second
)

// Attachment returns the writes that put something under a lease.
type Attachment func(clientv3.LeaseID) []clientv3.Op

// Keeper renews a node's lease, and registers again when it has lapsed.
type Keeper struct {
	conn   *etcd.Conn
	cancel context.CancelFunc
	done   chan struct{}

	mu       sync.Mutex
	current  *Registration
	replaced chan struct{} // closed when current is

	attaching sync.Mutex // held while one is written, so that the last Attach wins
	attached  map[string]*attached
}

type attached struct {
	writes Attachment
	under  *Registration
}

// Start registers a node.
func Start(ctx context.Context, conn *etcd.Conn) (*Keeper, error) {
	k := &Keeper{conn: conn, done: make(chan struct{}), replaced: make(chan struct{}), attached: map[string]*attached{}}
	var err error
	if k.current, err = k.register(ctx); err != nil {
		return nil, err
	}
	ctx, k.cancel = context.WithCancel(context.Background())
	go k.keep(ctx, k.current)
	return k, nil
}

// Close ends the registration and all that is attached to it.
func (k *Keeper) Close() error {
	k.cancel()
	<-k.done
	k.current.end()
	ctx, cancel := context.WithTimeoutCause(context.Background(), endTimeout, etcd.ErrUnavailable)
	defer cancel()
	return k.conn.EndLease(ctx, k.current.lease)
}

// Current returns the registration, waiting for a new one if it has lapsed.
func (k *Keeper) Current(ctx context.Context) (*Registration, error) {
	for {
		k.mu.Lock()
		r, replaced := k.current, k.replaced
		k.mu.Unlock()
		if !r.Lapsed() {
			return r, nil
		}
		select {
		case <-replaced:
		case <-k.done:
			return nil, ErrLapsed
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(k.conn.Timeout):
			return nil, fmt.Errorf("%w: the node's lease has lapsed and it cannot register again", etcd.ErrUnavailable)
		}
	}
}

// Attach writes a under the present lease and under every later one, in place of an earlier attachment with that name.
func (k *Keeper) Attach(ctx context.Context, name string, a Attachment) error {
	for {
		r, err := k.Current(ctx)
		if err != nil {
			return err
		}
		k.attaching.Lock()
		if err = k.write(ctx, r, a); err == nil {
			k.attached[name] = &attached{a, r}
		}
		k.attaching.Unlock()
		if !r.Lapsed() {
			return err
		}
	}
}

// reattach writes what is not yet under r's lease. Renewals must not wait for an Attach, so it leaves that to the next round.
func (k *Keeper) reattach(ctx context.Context, r *Registration) {
	if !k.attaching.TryLock() {
		return
	}
	defer k.attaching.Unlock()
	for _, a := range k.attached {
		if a.under != r {
			if k.write(ctx, r, a.writes) != nil {
				return
			}
			a.under = r
		}
	}
}

func (k *Keeper) write(ctx context.Context, r *Registration, a Attachment) error {
	_, err := k.conn.Repeat(ctx, etcd.Txn{Then: a(r.lease)})
	if errors.Is(err, rpctypes.ErrLeaseNotFound) {
		r.end()
	}
	return err
}

func (k *Keeper) register(ctx context.Context) (*Registration, error) {
	grant, err := etcd.Call(ctx, k.conn, func(ctx context.Context) (*clientv3.LeaseGrantResponse, error) {
		return k.conn.Grant(ctx, int64(k.conn.LeaseTTL/time.Second))
	})
	if err != nil {
		return nil, err
	}
	r := &Registration{Name: strings.ToLower(rand.Text()[:16]), lease: grant.ID, lapsed: make(chan struct{})}
	resp, err := k.conn.Repeat(ctx, etcd.Txn{Then: []clientv3.Op{clientv3.OpPut(r.key(), "", clientv3.WithLease(r.lease))}})
	if err != nil {
		return nil, err
	}
	r.revision = resp.Header.Revision
	return r, nil
}

func (k *Keeper) keep(ctx context.Context, r *Registration) {
	defer close(k.done)
	for ctx.Err() == nil {
		if r.Lapsed() {
			next, err := k.replace(ctx, r)
			if err != nil {
				pause(ctx, retryEvery, nil)
				continue
			}
			k.mu.Lock()
			r, k.current = next, next
			close(k.replaced)
			k.replaced = make(chan struct{})
			k.mu.Unlock()
		}
		k.reattach(ctx, r)
		pause(ctx, renewEvery, r.lapsed)
		k.renew(ctx, r)
	}
}

// replace first revokes the old lease, which outlives a registration whose key
// was deleted. Otherwise a late write could move an attachment back to it.
func (k *Keeper) replace(ctx context.Context, old *Registration) (*Registration, error) {
	if err := k.conn.EndLease(ctx, old.lease); err != nil {
		return nil, err
	}
	return k.register(ctx)
}

// renew gives a lease up only when etcd says that it is gone. The client's own
// KeepAlive gives up after a silence, though etcd extends every lease when it
// restarts or elects a leader.
func (k *Keeper) renew(ctx context.Context, r *Registration) {
	ctx, cancel := context.WithTimeout(ctx, min(k.conn.Timeout, k.conn.LeaseTTL/2))
	defer cancel()
	if _, err := k.conn.KeepAliveOnce(ctx, r.lease); errors.Is(err, rpctypes.ErrLeaseNotFound) {
		r.end()
	}
}

func pause(ctx context.Context, d time.Duration, wake <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(d):
	}
}
