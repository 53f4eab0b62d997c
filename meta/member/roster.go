package member

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/meta/lease"
)

const (
	nodesPrefix = etcd.Prefix + "nodes/"
	joinsKey    = etcd.Prefix + "joins" // written by every join
	format      = 1
)

type entry struct {
	Format int `json:"format"`
	Node
}

// Entry returns the writes that list n. The key is the address, so a restarted
// node replaces its former self without waiting for that lease to lapse.
func Entry(n Node) (lease.Attachment, error) {
	value, err := json.Marshal(entry{format, n})
	if err != nil {
		return nil, err
	}
	return func(id clientv3.LeaseID) []clientv3.Op {
		return []clientv3.Op{clientv3.OpPut(n.key(), string(value), clientv3.WithLease(id)), clientv3.OpPut(joinsKey, "")}
	}, nil
}

// Exit returns the write that takes n off the list, unless another has taken its place.
func Exit(n Node) lease.Attachment {
	return func(id clientv3.LeaseID) []clientv3.Op {
		ours := clientv3.Compare(clientv3.LeaseValue(n.key()), "=", id)
		return []clientv3.Op{clientv3.OpTxn([]clientv3.Cmp{ours}, []clientv3.Op{clientv3.OpDelete(n.key())}, nil)}
	}
}

func (n Node) key() string { return nodesPrefix + cmp.Or(n.Addr, "#"+strconv.FormatUint(n.ID, 10)) }

// Roster is a node's copy of the list. The zero value is ready to use.
type Roster struct{ view atomic.Pointer[view] }

type view struct {
	nodes   []Node
	stamp   stamp
	err     error // an entry that could not be read
	checked time.Time
}

// stamp identifies a list: without a join, it can only shrink.
type stamp struct{ lastJoin, count int64 }

func stampOf(answers []*pb.ResponseOp) stamp {
	s := stamp{count: answers[1].GetResponseRange().Count}
	if kvs := answers[0].GetResponseRange().Kvs; len(kvs) > 0 {
		s.lastJoin = kvs[0].ModRevision
	}
	return s
}

// Probe returns two cheap reads, to be sent along with another request, whose
// answers tell Update whether the list has changed.
func Probe() []clientv3.Op {
	return []clientv3.Op{clientv3.OpGet(joinsKey), clientv3.OpGet(nodesPrefix, clientv3.WithPrefix(), clientv3.WithCountOnly())}
}

// Update reads the list again if Probe's answers show a change. Calls must not overlap.
func (r *Roster) Update(ctx context.Context, conn *etcd.Conn, answers []*pb.ResponseOp) error {
	if old := r.view.Load(); old != nil && old.stamp == stampOf(answers) {
		r.view.Store(&view{old.nodes, old.stamp, old.err, time.Now()})
		return nil
	}
	resp, err := conn.Repeat(ctx, etcd.Txn{Then: []clientv3.Op{clientv3.OpGet(joinsKey), clientv3.OpGet(nodesPrefix, clientv3.WithPrefix())}})
	if err != nil {
		return err
	}
	v := &view{stamp: stampOf(resp.Responses), checked: time.Now()}
	for _, kv := range resp.Responses[1].GetResponseRange().Kvs {
		var e entry
		if err := json.Unmarshal(kv.Value, &e); err != nil || e.Format != format {
			v.err = fmt.Errorf("node entry %s is not in format %d, which this version of Cistern reads", kv.Key, format)
		}
		v.nodes = append(v.nodes, e.Node)
	}
	slices.SortFunc(v.nodes, func(a, b Node) int { return cmp.Compare(a.ID, b.ID) })
	r.view.Store(v)
	return nil
}

// Age returns the time since the last Update. There must have been one.
func (r *Roster) Age() time.Duration { return time.Since(r.view.Load().checked) }

// Nodes returns a copy of the list as of the last Update, sorted by id.
func (r *Roster) Nodes() ([]Node, error) {
	v := r.view.Load()
	if v.err != nil {
		return nil, v.err
	}
	return slices.Clone(v.nodes), nil
}
