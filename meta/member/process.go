package member

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/meta/lease"
	"github.com/cistern-db/cistern/meta/release"
)

const processesPrefix = etcd.Prefix + "processes/"

// Process is a front end or a compute node, from before it takes work. Every release must
// be able to read every other's entry, so fields may be added but never changed.
type Process struct {
	Host    string    `json:"host"`
	PID     int       `json:"pid"`
	Started time.Time `json:"started"`
	Version string    `json:"version,omitempty"`
	release.Release

	Zone  string `json:"zone,omitempty"`
	Group string `json:"group,omitempty"` // a front end has none
	// MySQL and HTTP are where a front end listens.
	MySQL string `json:"mysql,omitempty"`
	HTTP  string `json:"http,omitempty"`

	Lease clientv3.LeaseID `json:"-"` // as Processes found it
}

// String names the process for an operator.
func (p Process) String() string {
	role := "the front end"
	if p.Group != "" {
		role = "the node of group " + p.Group
	}
	return fmt.Sprintf("%s on %s (process %d, release %s)", role, p.Host, p.PID, p.Version)
}

// Entry returns the write that lists p.
func (p Process) Entry() (lease.Attachment, error) {
	value, err := json.Marshal(p)
	key := processesPrefix + rand.Text()
	return func(id clientv3.LeaseID) []clientv3.Op {
		return []clientv3.Op{clientv3.OpPut(key, string(value), clientv3.WithLease(id))}
	}, err
}

// Processes reads the list, in the order of starting.
func Processes(ctx context.Context, conn *etcd.Conn) ([]Process, error) {
	resp, err := conn.Repeat(ctx, etcd.Txn{Then: []clientv3.Op{clientv3.OpGet(processesPrefix, clientv3.WithPrefix())}})
	if err != nil {
		return nil, err
	}
	kvs := resp.Responses[0].GetResponseRange().Kvs
	all := make([]Process, len(kvs))
	for i, kv := range kvs {
		if err := json.Unmarshal(kv.Value, &all[i]); err != nil {
			return nil, fmt.Errorf("the entry %s in etcd is damaged: %w", kv.Key, err)
		}
		all[i].Lease = clientv3.LeaseID(kv.Lease)
	}
	slices.SortFunc(all, func(a, b Process) int { return a.Started.Compare(b.Started) })
	return all, nil
}
