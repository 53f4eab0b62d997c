// Package usage keeps what each compute group has used in each hour, in etcd outside the log.
//
// One key holds the sum of a group's hour. Beside it each writer has a receipt of what it
// has added, which changes in the same transaction. So a report counts once however often
// it is sent, and a reader needs one key for an hour however many nodes there were.
package usage

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cistern-db/cistern/meta/etcd"
)

const (
	sumsPrefix     = etcd.Prefix + "usage/sums/"
	receiptsPrefix = etcd.Prefix + "usage/receipts/"
	hourLayout     = "2006-01-02T15"
	format         = 1

	// Retention is how long an hour is kept.
	Retention = 93 * 24 * time.Hour
	// latest is how long after its start an hour still takes reports. Its receipts last twice as long.
	latest = 24 * time.Hour
	// page is how many hours one read covers.
	page = 7 * 24 * time.Hour
)

// Amounts is what was used.
type Amounts struct {
	Node time.Duration `json:"node"`
	CPU  time.Duration `json:"cpu"`
	// SharedCPU is the part of CPU that is an estimate, since groups shared a process.
	SharedCPU    time.Duration `json:"shared_cpu,omitempty"`
	BytesRead    int64         `json:"read,omitempty"`
	BytesWritten int64         `json:"written,omitempty"`
	Requests     int64         `json:"requests,omitempty"`
}

// Plus returns a + b.
func (a Amounts) Plus(b Amounts) Amounts { return a.add(b, 1) }

// Minus returns a - b.
func (a Amounts) Minus(b Amounts) Amounts { return a.add(b, -1) }

func (a Amounts) add(b Amounts, sign int64) Amounts {
	d := time.Duration(sign)
	return Amounts{
		a.Node + d*b.Node, a.CPU + d*b.CPU, a.SharedCPU + d*b.SharedCPU,
		a.BytesRead + sign*b.BytesRead, a.BytesWritten + sign*b.BytesWritten, a.Requests + sign*b.Requests,
	}
}

// Row is a group's hour.
type Row struct {
	Group string
	Hour  time.Time // its start
	Amounts
}

type record struct {
	Format int `json:"format"`
	Amounts
}

func encode(a Amounts) string {
	value, _ := json.Marshal(record{format, a}) // integers cannot fail
	return string(value)
}

// decode returns nothing for a key that is absent.
func decode(kvs ...*mvccpb.KeyValue) (_ Amounts, revision int64, _ error) {
	if len(kvs) == 0 {
		return Amounts{}, 0, nil
	}
	var r record
	if err := json.Unmarshal(kvs[0].Value, &r); err != nil || r.Format != format {
		return Amounts{}, 0, fmt.Errorf("%s is not in format %d, which this version of Cistern reads", kvs[0].Key, format)
	}
	return r.Amounts, kvs[0].ModRevision, nil
}

func hourKey(prefix string, t time.Time) string { return prefix + t.UTC().Format(hourLayout) + "/" }

// Ledger is the usage of a warehouse.
type Ledger struct{ Conn *etcd.Conn }

// Report says that all that writer has used in an hour so far is row. It is safe to repeat.
// A writer's name is its own for ever.
func (l Ledger) Report(ctx context.Context, writer string, row Row) error {
	if time.Since(row.Hour) > latest {
		return nil
	}
	sumKey, receiptKey := hourKey(sumsPrefix, row.Hour)+row.Group, hourKey(receiptsPrefix, row.Hour)+writer
	read := []clientv3.Op{clientv3.OpGet(sumKey), clientv3.OpGet(receiptKey)}
	resp, err := l.Conn.Repeat(ctx, etcd.Txn{Then: read})
	for err == nil {
		sum, revision, failure := decode(resp.Responses[0].GetResponseRange().Kvs...)
		if failure != nil {
			return failure
		}
		receipt, _, failure := decode(resp.Responses[1].GetResponseRange().Kvs...)
		if failure != nil || receipt == row.Amounts {
			return failure
		}
		resp, err = l.Conn.Repeat(ctx, etcd.Txn{
			If:   []clientv3.Cmp{clientv3.Compare(clientv3.ModRevision(sumKey), "=", revision)},
			Then: []clientv3.Op{clientv3.OpPut(sumKey, encode(sum.Plus(row.Minus(receipt)))), clientv3.OpPut(receiptKey, encode(row.Amounts))},
			Else: read,
		})
		if err == nil && resp.Succeeded {
			break
		}
	}
	return err
}

// Rows returns all hours that are kept, by hour and then by group.
func (l Ledger) Rows(ctx context.Context) (rows []Row, _ error) {
	now := time.Now()
	for from := now.Add(-Retention); from.Before(now.Add(time.Hour)); from = from.Add(page) {
		get := clientv3.OpGet(hourKey(sumsPrefix, from), clientv3.WithRange(hourKey(sumsPrefix, from.Add(page))))
		resp, err := l.Conn.Repeat(ctx, etcd.Txn{Then: []clientv3.Op{get}})
		if err != nil {
			return nil, err
		}
		for _, kv := range resp.Responses[0].GetResponseRange().Kvs {
			hour, group, _ := strings.Cut(string(kv.Key[len(sumsPrefix):]), "/")
			row := Row{Group: group}
			if row.Hour, err = time.Parse(hourLayout, hour); err != nil {
				return nil, fmt.Errorf("stray key %q among the usage", kv.Key)
			}
			if row.Amounts, _, err = decode(kv); err != nil {
				return nil, err
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// Expire deletes what is too old at now. It also frees the room of replaced values,
// which nothing else does in a warehouse without commits.
func (l Ledger) Expire(ctx context.Context, now time.Time) error {
	resp, err := l.Conn.Repeat(ctx, etcd.Txn{Then: []clientv3.Op{
		clientv3.OpDelete(sumsPrefix, clientv3.WithRange(hourKey(sumsPrefix, now.Add(-Retention)))),
		clientv3.OpDelete(receiptsPrefix, clientv3.WithRange(hourKey(receiptsPrefix, now.Add(-2*latest)))),
	}})
	if err != nil {
		return err
	}
	return l.Conn.Free(ctx, resp.Header.Revision)
}
