// Package lease keeps a node registered in etcd as a writer.
//
// A lease alone excludes no one, because a stalled node cannot know that it has
// lapsed. So each commit compares the revision of the registration's key, and
// etcd decides.
package lease

import (
	"context"
	"errors"
	"sync"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cistern-db/cistern/meta/etcd"
)

// WritersPrefix begins the keys of the registrations.
const WritersPrefix = etcd.Prefix + "writers/"

// ErrLapsed says that work was begun under a registration that has ended.
var ErrLapsed = errors.New("the node's lease in etcd lapsed during the transaction")

// Registration is a node's right to commit for the life of one lease.
// Guard, Fence and Observe are for one goroutine, the one that commits.
type Registration struct {
	// Name is random. Objects carry it, so their names are never reused, even by
	// a restored etcd, and each shows whether its writer can still commit it.
	Name string

	lease    clientv3.LeaseID
	revision int64 // of the key's last change, as far as this node knows
	lapse    sync.Once
	lapsed   chan struct{}
}

func (r *Registration) key() string { return WritersPrefix + r.Name }

// Lapsed reports whether the registration is known to have ended.
func (r *Registration) Lapsed() bool {
	select {
	case <-r.lapsed:
		return true
	default:
		return false
	}
}

func (r *Registration) end() { r.lapse.Do(func() { close(r.lapsed) }) }

// Guard holds while the registration stands and has not been fenced since.
func (r *Registration) Guard() clientv3.Cmp {
	return clientv3.Compare(clientv3.ModRevision(r.key()), "=", r.revision)
}

// Fence makes Guard false for good when run under it, so that no request
// still on its way can take effect. The registration itself stays.
func (r *Registration) Fence() clientv3.Op {
	return clientv3.OpPut(r.key(), "", clientv3.WithIgnoreLease())
}

// Read fetches the registration, for Observe.
func (r *Registration) Read() clientv3.Op { return clientv3.OpGet(r.key()) }

// Observe learns of a fence or of the registration's end from Read's answer.
func (r *Registration) Observe(answer *pb.ResponseOp) {
	if kvs := answer.GetResponseRange().Kvs; len(kvs) > 0 {
		r.revision = kvs[0].ModRevision
	} else {
		r.end()
	}
}

// Put returns the write of a key that goes when the registration's lease does.
func (r *Registration) Put(key, value string) clientv3.Op {
	return clientv3.OpPut(key, value, clientv3.WithLease(r.lease))
}

// While returns a context that also ends when the registration is known to have.
func (r *Registration) While(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-r.lapsed:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}
