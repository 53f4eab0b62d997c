// Package allowance shares a rate among the nodes of a group, through one key in etcd
// outside the log. The key holds a limit.Schedule, and is touched only to take a slice.
package allowance

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/meta/lease"
	"github.com/cistern-db/cistern/store/limit"
)

const (
	prefix     = etcd.Prefix + "allowances/"
	format     = 1
	retryEvery = 100 * time.Millisecond
	// jitter keeps one node from always being the first to find a slice for background work.
	jitter = 5 * time.Millisecond
	// forever is a slice that lets the last waiters of a closed node go.
	forever = time.Hour
)

type record struct {
	Format int `json:"format"`
	limit.Schedule
}

// Allowance is one node's limit.Source.
type Allowance struct {
	ctx    context.Context
	conn   *etcd.Conn
	keeper *lease.Keeper
	key    string

	// The group's clock is the one furthest ahead among its nodes. It was base at since.
	base, since time.Time
	// The key as last seen. That is a good guess, and saves a read.
	schedule limit.Schedule
	revision int64
	failing  bool
}

// New returns the allowance with a name, which works until ctx ends.
func New(ctx context.Context, conn *etcd.Conn, keeper *lease.Keeper, name string) *Allowance {
	now := time.Now()
	return &Allowance{ctx: ctx, conn: conn, keeper: keeper, key: prefix + name, base: now.UTC(), since: now}
}

// Reserve implements limit.Source. While etcd is out of reach it has no slices.
func (a *Allowance) Reserve(background bool) (slice, wait time.Duration) {
	slice, wait, err := a.reserve(background)
	if a.ctx.Err() != nil {
		return forever, 0
	}
	if err != nil && !a.failing {
		slog.Warn("requests to the store are waiting, since their limit cannot be shared", "error", err)
	}
	if a.failing = err != nil; a.failing {
		return 0, retryEvery
	}
	return slice, wait
}

func (a *Allowance) reserve(background bool) (slice, wait time.Duration, _ error) {
	for {
		next := record{format, a.schedule}
		now := a.now()
		// A schedule only moves on, so one that is out of date refuses nothing that the newest would give.
		if slice, wait = next.Reserve(now, background); slice == 0 {
			return 0, wait + rand.N(jitter), nil
		}
		value, err := json.Marshal(next)
		if err != nil {
			return 0, 0, err
		}
		// The key goes with its last writer's lease, so a dropped group leaves nothing behind.
		r, err := a.keeper.Current(a.ctx)
		if err != nil {
			return 0, 0, err
		}
		resp, err := a.conn.Run(a.ctx, etcd.Txn{
			If:   []clientv3.Cmp{clientv3.Compare(clientv3.ModRevision(a.key), "=", a.revision)},
			Then: []clientv3.Op{r.Put(a.key, string(value))},
			Else: []clientv3.Op{clientv3.OpGet(a.key)},
		})
		if err != nil {
			return 0, 0, err
		}
		if resp.Succeeded {
			a.schedule, a.revision = next.Schedule, resp.Header.Revision
			return slice, max(wait-a.now().Sub(now), 0), nil
		}
		if err := a.see(resp.Responses[0]); err != nil {
			return 0, 0, err
		}
	}
}

func (a *Allowance) now() time.Time { return a.base.Add(time.Since(a.since)) }

func (a *Allowance) see(answer *pb.ResponseOp) error {
	kvs := answer.GetResponseRange().Kvs
	if len(kvs) == 0 {
		a.revision = 0
		return nil
	}
	var r record
	if err := json.Unmarshal(kvs[0].Value, &r); err != nil || r.Format != format {
		return fmt.Errorf("%s is not in format %d, which this version of Cistern reads", a.key, format)
	}
	if a.schedule, a.revision = r.Schedule, kvs[0].ModRevision; r.Written.After(a.now()) {
		a.base, a.since = r.Written, time.Now()
	}
	return nil
}
