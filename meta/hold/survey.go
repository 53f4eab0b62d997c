package hold

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"sync"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/meta/lease"
)

const (
	prefix = etcd.Prefix + "holds/"
	format = 1
)

type entry struct {
	Format int `json:"format"`
	Status
}

// Publisher writes a node's Status when it has changed. The zero value is ready to use.
type Publisher struct {
	mu         sync.Mutex
	key, value string // as last written
}

// Publish writes what h holds under r.
func (p *Publisher) Publish(ctx context.Context, conn *etcd.Conn, r *lease.Registration, h *Holds) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	data, err := json.Marshal(entry{format, h.Status()})
	key, value := prefix+r.Name, string(data)
	if err != nil || key == p.key && value == p.value {
		return err
	}
	if _, err = etcd.Call(ctx, conn, func(ctx context.Context) (clientv3.OpResponse, error) { return conn.Do(ctx, r.Put(key, value)) }); err == nil {
		p.key, p.value = key, value
	}
	return err
}

// Survey is the Status of every registered writer at one moment, by its name.
type Survey map[string]Status

// Read takes a survey. A writer that has published nothing yet holds everything.
func Read(ctx context.Context, conn *etcd.Conn) (Survey, error) {
	resp, err := conn.Repeat(ctx, etcd.Txn{Then: []clientv3.Op{
		clientv3.OpGet(lease.WritersPrefix, clientv3.WithPrefix()), clientv3.OpGet(prefix, clientv3.WithPrefix()),
	}})
	if err != nil {
		return nil, err
	}
	s := Survey{}
	for _, kv := range resp.Responses[0].GetResponseRange().Kvs {
		s[strings.TrimPrefix(string(kv.Key), lease.WritersPrefix)] = Status{}
	}
	for _, kv := range resp.Responses[1].GetResponseRange().Kvs {
		var e entry
		if err := json.Unmarshal(kv.Value, &e); err != nil || e.Format != format {
			return nil, fmt.Errorf("%s is not in format %d, which this version of Cistern reads", kv.Key, format)
		}
		s[strings.TrimPrefix(string(kv.Key), prefix)] = e.Status
	}
	return s, nil
}

// Floor returns the oldest record whose state any node reads.
func (s Survey) Floor() uint64 {
	floor := uint64(math.MaxUint64)
	for _, status := range s {
		floor = min(floor, status.Floor)
	}
	return floor
}

// Ended reports whether every commit of a transaction came before the survey. The transaction
// must have begun before it: a writer that is absent is taken to have lapsed.
func (s Survey) Ended(writer string, txn int64) bool {
	status, registered := s[writer]
	return !registered || status.ended(txn)
}
