// Package commitlog is the warehouse's one log of commits, in etcd.
//
// Records are numbered densely from 1, and a head key, which is never deleted,
// holds the last number. Two invariants follow from how a record is written:
//
//   - It was checked against exactly the records before it, because its
//     transaction compares the head.
//   - Its writer was registered at that moment, because the transaction also
//     compares the registration's revision.
//
// One contended key takes only hundreds of writes a second, so each node merges
// the commits that wait into one record. etcd holds only the records since the last
// checkpoint: see trim.go.
package commitlog

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cistern-db/cistern/meta/archive"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/meta/memo"
	"github.com/cistern-db/cistern/meta/turn"
	"github.com/cistern-db/cistern/store"
)

const (
	// pageRecords bounds one read. Pages are key ranges rather than limits,
	// because etcd walks its index to the end of a range whatever the limit.
	pageRecords = 128
	// rebuiltStates are kept once they have been read from the store.
	rebuiltStates     = 8
	checkpointTimeout = time.Minute
	retryEvery        = 50 * time.Millisecond
)

// ErrClosed is the error of work that is begun after Close, or cut short by it.
var ErrClosed = errors.New("the node is shutting down")

// Log is one node's view of the log and its queue of commits.
type Log struct {
	conn      *etcd.Conn
	warehouse string
	ctx       context.Context // ends at Close
	cancel    context.CancelCauseFunc
	workers   sync.WaitGroup

	advancing sync.Mutex // held to change state
	state     atomic.Pointer[catalog.State]
	recent    recent
	bytes     atomic.Int64

	formats Formats
	stuck   context.Context
	stick   context.CancelCauseFunc

	archive   archive.Archive
	restoring sync.Mutex // held to load a checkpoint
	rebuilt   memo.Cache[uint64, *catalog.State]

	queue queue
	fair  fairness
}

// Create returns the write that starts a warehouse's empty log.
func Create(warehouse string) clientv3.Op { return clientv3.OpPut(headKey, head(warehouse, 0)) }

// head names the warehouse too, so that a node cannot take another log at the
// same address for its own.
func head(warehouse string, seq uint64) string { return warehouse + "/" + strconv.FormatUint(seq, 10) }

// Open follows a log. Its state is empty until the first Sync.
func Open(conn *etcd.Conn, warehouse string, f Formats, a archive.Archive, turns *turn.Queues) *Log {
	l := &Log{conn: conn, warehouse: warehouse, formats: f, archive: a, fair: fairness{turns: turns}, queue: queue{ready: make(chan struct{}, 1)}}
	l.ctx, l.cancel = context.WithCancelCause(store.Duty(context.Background()))
	l.stuck, l.stick = context.WithCancelCause(context.Background())
	l.rebuilt.Limit = rebuiltStates
	l.publish(&catalog.State{Format: f.First}, 0)
	l.workers.Go(l.watch)
	l.workers.Go(l.write)
	return l
}

// Close rejects the commits that wait. One that has been sent ends as unknown.
func (l *Log) Close() {
	l.cancel(ErrClosed)
	l.workers.Wait()
}

// State returns the newest state that this node has seen, which may be stale.
func (l *Log) State() *catalog.State { return l.state.Load() }

// Bytes returns the size of all the records that this node has applied. It only grows.
func (l *Log) Bytes() int64 { return l.bytes.Load() }

func (l *Log) publish(s *catalog.State, size int) {
	l.bytes.Add(int64(size))
	l.recent.add(s, size)
	l.state.Store(s)
}

// Sync makes State include every commit that was acknowledged before the call.
// It sends extra in the same linearizable read, and returns their answers.
func (l *Log) Sync(ctx context.Context, extra ...clientv3.Op) ([]*pb.ResponseOp, error) {
	seq := l.State().Seq
	reads := tail(seq)
	resp, err := l.conn.Repeat(ctx, etcd.Txn{Then: append(reads, extra...)})
	if err != nil {
		return nil, err
	}
	return resp.Responses[len(reads):], l.catchUp(ctx, seq, resp.Responses)
}

// tail returns the reads of the head and of the first page after seq.
func tail(seq uint64) []clientv3.Op { return []clientv3.Op{clientv3.OpGet(headKey), page(seq)} }

func page(after uint64) clientv3.Op {
	return clientv3.OpGet(recordKey(after+1), clientv3.WithRange(recordKey(after+1+pageRecords)))
}

// catchUp advances to the head in the answers to tail(seq).
func (l *Log) catchUp(ctx context.Context, seq uint64, answers []*pb.ResponseOp) error {
	last, err := l.parseHead(answers[0].GetResponseRange().Kvs)
	if err != nil {
		return err
	}
	if last < seq {
		return fmt.Errorf("the commit log in etcd went back from record %d to %d: etcd has lost data or was restored", seq, last)
	}
	for records := answers[1]; ; {
		if err := l.advance(records.GetResponseRange().Kvs); err != nil {
			return err
		}
		if l.State().Seq == seq && seq < last {
			if err := l.restore(ctx, seq); err != nil {
				return err
			}
		}
		if seq = l.State().Seq; seq >= last {
			return nil
		}
		resp, err := l.conn.Repeat(ctx, etcd.Txn{Then: []clientv3.Op{page(seq)}})
		if err != nil {
			return err
		}
		records = resp.Responses[0]
	}
}

func (l *Log) parseHead(kvs []*mvccpb.KeyValue) (uint64, error) {
	if len(kvs) > 0 {
		if seq, ok := strings.CutPrefix(string(kvs[0].Value), l.warehouse+"/"); ok {
			return strconv.ParseUint(seq, 10, 64)
		}
	}
	return 0, fmt.Errorf("etcd no longer holds warehouse %s: its data was erased or replaced", l.warehouse)
}

// advance applies those of the sorted records that continue the state.
func (l *Log) advance(records []*mvccpb.KeyValue) error {
	if len(records) == 0 {
		return nil
	}
	l.advancing.Lock()
	defer l.advancing.Unlock()
	for _, kv := range records {
		seq, err := recordSeq(kv.Key)
		if err != nil {
			return fmt.Errorf("stray key %q in the commit log", kv.Key)
		}
		if s := l.State(); seq == s.Seq+1 {
			if s, err = l.readable(replay(s, kv.Value)); err != nil {
				return err
			}
			l.publish(s, len(kv.Value))
		}
	}
	return nil
}

// install saves replaying a record that this node wrote.
func (l *Log) install(s *catalog.State, size int) {
	l.advancing.Lock()
	defer l.advancing.Unlock()
	if s.Seq == l.State().Seq+1 {
		l.publish(s, size)
	}
}

// watch applies records as they appear, so that a Sync has little to fetch, a commit
// usually wins at its first try, and an idle node does not hold clean-up back. No result
// relies on it: it applies nothing past a gap, and a record that it cannot apply is
// reported by the next Sync.
func (l *Log) watch() {
	for l.ctx.Err() == nil {
		for resp := range l.conn.Watch(l.ctx, recordPrefix, clientv3.WithPrefix(), clientv3.WithFilterDelete(), clientv3.WithCreatedNotify()) {
			records := make([]*mvccpb.KeyValue, len(resp.Events))
			for i, e := range resp.Events {
				records[i] = e.Kv
			}
			err := l.advance(records)
			if resp.Created || err == nil && len(records) > 0 && string(records[len(records)-1].Key) > recordKey(l.State().Seq) {
				_, _ = l.Sync(l.ctx)
			}
		}
		l.pause()
	}
}

func (l *Log) pause() {
	select {
	case <-l.ctx.Done():
	case <-time.After(retryEvery):
	}
}
