package commitlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/meta/lease"
)

var (
	errOvertaken = errors.New("other nodes kept committing first")
	errBacklog   = errors.New("the commits before it took too long")
)

// write is the one goroutine that appends for this node. Between attempts no
// request of the batch can still take effect, so it may be rejected there.
func (l *Log) write() {
	var batch []*request
	for l.ctx.Err() == nil {
		if batch = l.queue.fill(batch); len(batch) == 0 {
			select {
			case <-l.queue.ready:
			case <-l.ctx.Done():
			}
			continue
		}
		l.fair.wait(l.ctx)
		if batch = slices.DeleteFunc(l.queue.fill(batch), expire); len(batch) > 0 {
			batch = l.attempt(batch)
		}
		l.fair.note(len(batch) > 0 && errors.Is(batch[0].setback, errOvertaken))
	}
	for _, r := range append(batch, l.queue.close()...) {
		r.outcome <- Reject(ErrClosed)
	}
}

// expire rejects a request that may not try again. Those that remain have the
// same writer, because a node registers again only after a lapse.
func expire(r *request) bool {
	switch {
	case r.writer.Lapsed():
		r.outcome <- Reject(lease.ErrLapsed)
	case time.Now().After(r.deadline):
		r.outcome <- Reject(fmt.Errorf("the commit timed out: %w", cmp.Or(r.setback, errBacklog)))
	default:
		return false
	}
	return true
}

// draft is a batch checked against a state, and each request against those before it.
type draft struct {
	base, next *catalog.State
	accepted   [][]byte
	firstID    int64 // of the accepted commits
	// verdicts has one entry for each request. They hold only if base proves to
	// be the head and the accepted commits take effect.
	verdicts []error
}

func check(base *catalog.State, batch []*request) *draft {
	d := &draft{base: base, next: base.Next(time.UnixMicro(time.Now().UnixMicro()).UTC()), verdicts: make([]error, len(batch))}
	for i, r := range batch {
		next, err := d.next.Apply(r.commit)
		if err != nil {
			d.verdicts[i] = Reject(err)
			continue
		}
		d.next, d.accepted, d.firstID = next, append(d.accepted, r.encoded), cmp.Or(d.firstID, r.commit.ID)
	}
	return d
}

// attempt tries once to decide a batch, and returns what has to try again.
func (l *Log) attempt(batch []*request) []*request {
	d := check(l.State(), batch)
	if len(d.accepted) == 0 {
		// No write will show whether the state is stale, so a read must.
		if _, err := l.Sync(l.ctx); err != nil {
			return l.setBack(batch, err)
		}
		d = check(l.State(), batch)
	}
	var err error
	if len(d.accepted) > 0 {
		err = l.put(batch[0].writer, d)
	}
	if err == nil {
		for i, r := range batch {
			r.outcome <- d.verdicts[i]
		}
		return nil
	}
	if errors.Is(err, ErrUnknown) {
		var unsent []*request
		for i, r := range batch {
			if d.verdicts[i] == nil {
				r.outcome <- err
			} else {
				unsent = append(unsent, r)
			}
		}
		return unsent
	}
	return l.setBack(batch, err)
}

// setBack handles an attempt that certainly had no effect.
func (l *Log) setBack(batch []*request, cause error) []*request {
	unavailable := errors.Is(cause, etcd.ErrUnavailable)
	if !unavailable && !errors.Is(cause, errOvertaken) {
		for _, r := range batch {
			r.outcome <- Reject(cause)
		}
		return nil
	}
	for _, r := range batch {
		r.setback = cause
	}
	if unavailable {
		l.pause()
	}
	return batch
}

// put writes d as the next record. Any error but ErrUnknown means that it has
// not been written and never will be.
func (l *Log) put(writer *lease.Registration, d *draft) error {
	data := encodeRecord(d.next.Time, d.accepted)
	resp, err := l.conn.Run(l.ctx, etcd.Txn{
		If: []clientv3.Cmp{clientv3.Compare(clientv3.Value(headKey), "=", head(l.warehouse, d.base.Seq)), writer.Guard()},
		Then: []clientv3.Op{
			clientv3.OpPut(recordKey(d.next.Seq), data),
			clientv3.OpPut(headKey, head(l.warehouse, d.next.Seq)),
		},
		Else: append([]clientv3.Op{writer.Read()}, tail(d.base.Seq)...),
	})
	switch {
	case err != nil:
		written, doubt := l.settle(writer, d)
		if doubt != nil {
			return fmt.Errorf("%w: %w", ErrUnknown, doubt)
		}
		if !written {
			return err
		}
	case !resp.Succeeded:
		writer.Observe(resp.Responses[0])
		return cmp.Or(l.catchUp(l.ctx, d.base.Seq, resp.Responses[1:]), errOvertaken)
	}
	l.install(d.next, len(data))
	return nil
}

// settle finds out whether a write that returned an error took effect. Looking
// is not enough, because the write may still be on its way. So one transaction
// fences it and then reads the only record that it can have become. The fence
// is under the same guard, so repeating it, or its arriving late, does no harm.
func (l *Log) settle(writer *lease.Registration, d *draft) (written bool, err error) {
	ctx, cancel := context.WithTimeoutCause(l.ctx, l.patience(), etcd.ErrUnavailable)
	defer cancel()
	look := []clientv3.Op{writer.Read(), clientv3.OpGet(recordKey(d.next.Seq)), clientv3.OpGet(checkpointKey)}
	fence := etcd.Txn{If: []clientv3.Cmp{writer.Guard()}, Then: append([]clientv3.Op{writer.Fence()}, look...), Else: look}

	resp, err := l.conn.Run(ctx, fence)
	for cause := err; err != nil; resp, err = l.conn.Run(ctx, fence) {
		if ctx.Err() != nil {
			return false, cause
		}
		cause = err
		l.pause()
	}
	answers := resp.Responses[len(resp.Responses)-len(look):]
	writer.Observe(answers[0])
	judge := func(seq uint64, data []byte) error {
		r, err := decodeRecord(seq, data)
		written = err == nil && r.Commits[0].ID == d.firstID
		return err
	}
	if kvs := answers[1].GetResponseRange().Kvs; len(kvs) > 0 {
		err = judge(d.next.Seq, kvs[0].Value)
		return written, err
	}
	// That etcd lacks the record means nothing once it has been trimmed.
	trimmed, err := parseMark(answers[2])
	if err != nil || trimmed < d.next.Seq {
		return false, err
	}
	if err := l.archive.Records(ctx, d.base.Seq, d.next.Seq, judge); err != nil {
		// Not wrapped: callers must not take catalog.ErrExpired for a verdict on their own change.
		return false, errors.New(err.Error())
	}
	return written, nil
}
