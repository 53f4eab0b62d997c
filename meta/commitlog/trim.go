package commitlog

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/store"
)

// Two keys that only ever rise say how far the store has got.
//
// Invariant: checkpoint <= archived <= head. etcd has exactly the records after the
// checkpoint, since one transaction raises that key and deletes the others.
const (
	archivedKey   = etcd.Prefix + "archived"
	checkpointKey = etcd.Prefix + "checkpoint"

	archiveBytes = 4 << 20 // of one object, before compression
)

func markValue(seq uint64) string { return fmt.Sprintf("%016x", seq) }

func parseMark(answer *pb.ResponseOp) (uint64, error) {
	kvs := answer.GetResponseRange().Kvs
	if len(kvs) == 0 {
		return 0, nil
	}
	return strconv.ParseUint(string(kvs[0].Value), 16, 64)
}

func (l *Log) mark(ctx context.Context, key string) (uint64, error) {
	resp, err := l.conn.Repeat(ctx, etcd.Txn{Then: []clientv3.Op{clientv3.OpGet(key)}})
	if err != nil {
		return 0, err
	}
	return parseMark(resp.Responses[0])
}

// raise does nothing if the key has got that far. etcd fails a comparison with a key that is absent.
func (l *Log) raise(ctx context.Context, key string, seq uint64, also ...clientv3.Op) (*clientv3.TxnResponse, error) {
	return l.conn.Repeat(ctx, etcd.Txn{
		If:   []clientv3.Cmp{clientv3.Compare(clientv3.Value(key), ">", markValue(seq-1))},
		Then: []clientv3.Op{clientv3.OpGet(key)},
		Else: append(also, clientv3.OpPut(key, markValue(seq))),
	})
}

// Checkpointed returns the record of the checkpoint from which nodes start, or 0.
func (l *Log) Checkpointed(ctx context.Context) (uint64, error) { return l.mark(ctx, checkpointKey) }

// Archive copies the records up to last to the store, unless they are there.
func (l *Log) Archive(ctx context.Context, last uint64) error {
	after, err := l.mark(ctx, archivedKey)
	if err != nil {
		return err
	}
	var records [][]byte
	size := 0
	return l.read(ctx, after, last, func(seq uint64, record []byte) error {
		if records, size = append(records, record), size+len(record); size < archiveBytes && seq < last {
			return nil
		}
		if err := l.archive.PutRecords(ctx, seq, records); err != nil {
			return err
		}
		records, size = nil, 0
		_, err := l.raise(ctx, archivedKey, seq)
		return err
	})
}

// Checkpoint writes s to the store, and has etcd drop its records and free their room.
func (l *Log) Checkpoint(ctx context.Context, s *catalog.State) error {
	if last, err := l.Checkpointed(ctx); err != nil || last >= s.Seq {
		return err
	}
	if err := l.Archive(ctx, s.Seq); err != nil {
		return err
	}
	if err := l.archive.PutCheckpoint(ctx, s); err != nil {
		return err
	}
	resp, err := l.raise(ctx, checkpointKey, s.Seq, clientv3.OpDelete(recordKey(0), clientv3.WithRange(recordKey(s.Seq+1))))
	if err != nil {
		return err
	}
	return l.conn.Free(ctx, resp.Header.Revision)
}

func missing(seq uint64) error { return fmt.Errorf("commit log record %d is missing from etcd", seq) }

// read passes on each record after one, up to another, from etcd or the store.
func (l *Log) read(ctx context.Context, after, last uint64, visit func(seq uint64, record []byte) error) error {
	for after < last {
		resp, err := l.conn.Repeat(ctx, etcd.Txn{Then: []clientv3.Op{clientv3.OpGet(checkpointKey), page(after)}})
		if err != nil {
			return err
		}
		trimmed, err := parseMark(resp.Responses[0])
		if err != nil {
			return err
		}
		if trimmed = min(trimmed, last); trimmed > after {
			if err := l.archive.Records(ctx, after, trimmed, visit); err != nil {
				return err
			}
			after = trimmed
			continue
		}
		kvs := resp.Responses[1].GetResponseRange().Kvs
		for i := range int(min(pageRecords, last-after)) {
			if after++; i >= len(kvs) || string(kvs[i].Key) != recordKey(after) {
				return missing(after)
			}
			if err := visit(after, kvs[i].Value); err != nil {
				return err
			}
		}
	}
	return nil
}

// Commits passes on the commits of each record after one, up to another.
func (l *Log) Commits(ctx context.Context, after, last uint64, visit func(*catalog.Commit)) error {
	return l.read(ctx, after, last, func(seq uint64, data []byte) error {
		r, err := decodeRecord(seq, data)
		if err != nil {
			return err
		}
		for _, c := range r.Commits {
			visit(c)
		}
		return nil
	})
}

// StateAt returns the state after a record up to State's, or catalog.ErrExpired.
func (l *Log) StateAt(ctx context.Context, seq uint64) (*catalog.State, error) {
	if s := l.recent.get(seq); s != nil {
		return s, nil
	}
	return l.rebuilt.Get(ctx, seq, func() (s *catalog.State, _ error) {
		start, err := l.archive.CheckpointBefore(ctx, seq)
		if err == nil {
			s, err = l.archive.Checkpoint(ctx, start)
		}
		if err == nil {
			s.Format = max(s.Format, l.formats.First) // the empty state has none
			err = l.read(ctx, start, seq, func(_ uint64, record []byte) (err error) {
				s, err = replay(s, record)
				return err
			})
		}
		if errors.Is(err, store.ErrNotFound) { // clean-up took it since the listing
			err = fmt.Errorf("%w: %w", catalog.ErrExpired, err)
		}
		return s, err
	})
}

// restore moves State past seq, whose next record etcd lacks, by way of the checkpoint.
func (l *Log) restore(ctx context.Context, seq uint64) error {
	l.restoring.Lock()
	defer l.restoring.Unlock()
	var tried uint64
	var failure error
	for l.State().Seq <= seq {
		last, err := l.Checkpointed(ctx)
		switch {
		case err != nil:
			return err
		case last <= seq:
			return missing(seq + 1)
		case last == tried: // otherwise a newer one has taken its place
			return failure
		}
		s, err := l.readable(l.loadCheckpoint(ctx, last))
		if tried, failure = last, err; err == nil {
			l.advancing.Lock()
			if s.Seq > l.State().Seq {
				l.publish(s, 0)
			}
			l.advancing.Unlock()
		}
	}
	return nil
}

// loadCheckpoint bounds the wait, since commits and snapshots are behind it.
func (l *Log) loadCheckpoint(ctx context.Context, seq uint64) (*catalog.State, error) {
	ctx, cancel := context.WithTimeout(store.Duty(ctx), checkpointTimeout)
	defer cancel()
	return l.archive.Checkpoint(ctx, seq)
}
