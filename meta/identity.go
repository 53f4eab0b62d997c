package meta

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cistern-db/cistern/meta/commitlog"
	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/store"
)

const (
	identityKey    = etcd.Prefix + "identity"
	markerName     = "warehouse.json"
	identityFormat = 1
	secretBytes    = 32
)

// identity ties an etcd to a bucket. etcd gets it first; the bucket's marker is
// a copy without the secret, written before any node's Open returns.
type identity struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	Secret []byte `json:"secret,omitempty"`
	// FirstFormat is the stored format at the start of the log. Only etcd has it.
	FirstFormat int `json:"first_format,omitempty"`
}

func decodeIdentity(where string, data []byte) (identity, error) {
	var id identity
	err := json.Unmarshal(data, &id)
	if id.Format != identityFormat && id.Format != 0 {
		return identity{}, fmt.Errorf("%s has format %d, and this version of Cistern reads only %d", where, id.Format, identityFormat)
	}
	if err != nil || id.Format == 0 || id.ID == "" {
		// The decoder's error could quote the secret.
		return identity{}, fmt.Errorf("%s is damaged", where)
	}
	return id, nil
}

// readMarker returns the id of the bucket's warehouse, or "" if it has none.
func readMarker(ctx context.Context, b store.Bucket) (string, error) {
	data, err := b.Get(ctx, markerName)
	if errors.Is(err, store.ErrNotFound) {
		return "", nil
	} else if err != nil {
		return "", fmt.Errorf("read the store's %s: %w", markerName, err)
	}
	marker, err := decodeIdentity("the store's "+markerName, data)
	return marker.ID, err
}

// identify returns the identity in etcd, which it creates if both etcd and the
// bucket are new, and whether the bucket has its marker.
func identify(ctx context.Context, conn *etcd.Conn, b store.Bucket, format int) (id identity, marked bool, err error) {
	owner, err := readMarker(ctx, b)
	if err != nil {
		return id, false, err
	}
	get := clientv3.OpGet(identityKey)
	txn := etcd.Txn{Then: []clientv3.Op{get}}
	if owner == "" {
		fresh := identity{Format: identityFormat, ID: strings.ToLower(rand.Text()), Secret: make([]byte, secretBytes), FirstFormat: format}
		rand.Read(fresh.Secret)
		data, err := json.Marshal(fresh)
		if err != nil {
			return id, false, err
		}
		txn = etcd.Txn{
			If:   []clientv3.Cmp{clientv3.Compare(clientv3.CreateRevision(identityKey), "=", 0)},
			Then: []clientv3.Op{clientv3.OpPut(identityKey, string(data)), commitlog.Create(fresh.ID), get},
			Else: []clientv3.Op{get},
		}
	}
	resp, err := conn.Repeat(ctx, txn)
	if err != nil {
		return id, false, err
	}
	kvs := resp.Responses[len(resp.Responses)-1].GetResponseRange().Kvs
	if len(kvs) == 0 {
		return id, false, fmt.Errorf("the store belongs to another warehouse, %s, and this etcd holds none: "+
			"use that warehouse's etcd, or an empty store", owner)
	}
	if id, err = decodeIdentity("the warehouse's identity in etcd", kvs[0].Value); err != nil || owner == "" {
		return id, false, err
	}
	return id, true, id.checkOwner(owner)
}

func (id identity) checkOwner(owner string) error {
	if owner != id.ID {
		return fmt.Errorf("the store belongs to another warehouse, %s, and etcd holds warehouse %s: check --store and --etcd", owner, id.ID)
	}
	return nil
}

// mark claims a bucket in which identify found no marker, unless the log, now
// at seq, shows that the warehouse has its data elsewhere.
func (id identity) mark(ctx context.Context, b store.Bucket, seq uint64) error {
	if seq == 0 {
		data, err := json.Marshal(identity{Format: identityFormat, ID: id.ID})
		if err != nil {
			return err
		}
		if err := b.Put(ctx, markerName, data); err != nil {
			return fmt.Errorf("write the store's %s: %w", markerName, err)
		}
	}
	// A node that started at the same time may have marked it since.
	owner, err := readMarker(ctx, b)
	if err != nil {
		return err
	}
	if owner == "" {
		return fmt.Errorf("the store has no %s, so it is not where warehouse %s keeps its data: check --store", markerName, id.ID)
	}
	return id.checkOwner(owner)
}
