package meta

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/etcd"
)

// Progress changes too often for the log. It is under no lease, so that it outlasts its job's owner.
const progressPrefix = etcd.Prefix + "progress/v1/"

func progressKey(job uint64) string { return progressPrefix + strconv.FormatUint(job, 10) }

// EditJob commits the job that edit makes of the newest state, and calls it again if that is overtaken.
// It returns the job with its new Revision. If edit returns none, nothing is committed.
func (w *Warehouse) EditJob(ctx context.Context, edit func(*catalog.State) (*catalog.Job, error)) (*catalog.Job, error) {
	for {
		state, err := w.Snapshot(ctx)
		if err != nil {
			return nil, err
		}
		j, err := edit(state)
		if err != nil || j == nil {
			return nil, err
		}
		put := &catalog.PutJob{Job: *j}
		switch err := w.Commit(ctx, catalog.Change{PutJob: put, User: j.User}); {
		case errors.Is(err, catalog.ErrJobChanged):
			continue
		case err != nil:
			return nil, err
		}
		if !j.Active() {
			w.dropProgress(ctx)
		}
		committed := *j
		committed.Revision++
		return &committed, nil
	}
}

// SetProgress replaces what is known of an active job. It makes no commit.
func (w *Warehouse) SetProgress(ctx context.Context, job uint64, p catalog.Progress) error {
	value, err := json.Marshal(p)
	if err == nil {
		_, err = w.conn.Repeat(ctx, etcd.Txn{Then: []clientv3.Op{clientv3.OpPut(progressKey(job), string(value))}})
	}
	return err
}

// Progress returns what has been set, by job. Of a job that has ended, only its record counts.
func (w *Warehouse) Progress(ctx context.Context) (map[uint64]catalog.Progress, error) {
	resp, err := w.conn.Repeat(ctx, etcd.Txn{Then: []clientv3.Op{clientv3.OpGet(progressPrefix, clientv3.WithPrefix())}})
	if err != nil {
		return nil, err
	}
	all := map[uint64]catalog.Progress{}
	for _, kv := range resp.Responses[0].GetResponseRange().Kvs {
		var p catalog.Progress
		id, err := strconv.ParseUint(strings.TrimPrefix(string(kv.Key), progressPrefix), 10, 64)
		if err := errors.Join(err, json.Unmarshal(kv.Value, &p)); err != nil {
			return nil, fmt.Errorf("read %s: %w", kv.Key, err)
		}
		all[id] = p
	}
	return all, nil
}

// dropProgress deletes that of the jobs that have ended. What it misses goes when the next one ends.
func (w *Warehouse) dropProgress(ctx context.Context) {
	all, _ := w.Progress(ctx)
	state := w.Latest()
	for id := range all {
		if j := state.Job(id); id < state.NextJobID() && (j == nil || !j.Active()) {
			_, _ = w.conn.Run(ctx, etcd.Txn{Then: []clientv3.Op{clientv3.OpDelete(progressKey(id))}})
		}
	}
}
