package meta

import (
	"errors"
	"fmt"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cistern-db/cistern/meta/archive"
	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/meta/release"
	"github.com/cistern-db/cistern/meta/sealed"
)

func reading(oldest, newest int) release.Release {
	return release.Release{Formats: release.Range{Oldest: oldest, Newest: newest}, Protocols: release.This.Protocols}
}

func (c *cluster) openAs(r release.Release, group string) *Warehouse {
	c.t.Helper()
	w, err := openAs(c.t.Context(), c.conn, c.bucket, r)
	ok(c.t, err)
	c.t.Cleanup(func() { w.Close() })
	ok(c.t, w.Register(c.t.Context(), member.Process{Group: group}))
	return w
}

// refuses checks that a release cannot start, and leaves etcd and the store as they were.
func (c *cluster) refuses(t *testing.T, r release.Release, text string) {
	t.Helper()
	contents := func() (all string) {
		resp, err := c.conn.Get(t.Context(), etcd.Prefix, clientv3.WithPrefix())
		ok(t, err)
		for _, kv := range resp.Kvs {
			all += fmt.Sprintln(string(kv.Key), kv.ModRevision)
		}
		for o, err := range c.bucket.List(t.Context(), "") {
			all += fmt.Sprintln(o, err)
		}
		return all
	}
	before := contents()
	_, err := openAs(t.Context(), c.conn, c.bucket, r)
	if wantText(t, err, text); contents() != before {
		t.Errorf("before the refusal:\n%s\nafter it:\n%s", before, contents())
	}
}

func TestNewWarehouseHasTheNewestFormat(t *testing.T) {
	t.Parallel()
	c := embedded(t)
	w := c.openAs(reading(1, 2), "g")
	if w.Format() != 2 {
		t.Errorf("format %d", w.Format())
	}
	ok(t, w.Close())
	c.refuses(t, reading(1, 1), "stored format 2")
	c.refuses(t, reading(3, 3), "first run a release that reads formats 2 and 3")
	if w = c.openAs(reading(2, 3), "g"); w.Format() != 2 {
		t.Errorf("a newer release found format %d", w.Format())
	}
}

func TestFinalizeUpgrade(t *testing.T) {
	t.Parallel()
	c := embedded(t)
	old := c.openAs(reading(1, 1), "etl")
	next := c.openAs(reading(1, 2), "")
	for _, w := range []*Warehouse{old, next} {
		_, err := w.FinalizeUpgrade(t.Context(), "u")
		wantText(t, err, "cannot read: the node of group etl")
	}
	ok(t, old.Close())

	// This one is not listed, as if it were frozen or just starting.
	late, err := openAs(t.Context(), c.conn, c.bucket, reading(1, 1))
	ok(t, err)
	stuck := make(chan error, 1)
	late.OnUnreadable(func(err error) { stuck <- err })
	for _, want := range []bool{true, false} {
		if raised, err := next.FinalizeUpgrade(t.Context(), "u"); err != nil || raised != want || next.Format() != 2 {
			t.Fatalf("raised: %v, to %d: %v", raised, next.Format(), err)
		}
	}
	wantText(t, <-stuck, "stored format 2")
	wantRejected(t, late.Commit(t.Context(), createDB("late")), release.ErrUnreadable)
	ok(t, errors.Join(late.Close(), next.Close()))
	c.refuses(t, reading(1, 1), "run a newer release")

	next = c.openAs(reading(2, 2), "")
	ok(t, errors.Join(next.Checkpoint(t.Context()), next.Close()))
	c.refuses(t, reading(1, 1), "run a newer release")
	if next = c.openAs(reading(2, 3), ""); next.Format() != 2 || next.Latest().Database("late") != nil {
		t.Errorf("from the checkpoint: format %d, %v", next.Format(), next.Latest().Databases())
	}
}

func TestPeerWithNoCommonProtocolIsRefused(t *testing.T) {
	t.Parallel()
	c := embedded(t)
	speaking := func(oldest, newest int) release.Release {
		return release.Release{Formats: release.This.Formats, Protocols: release.Range{Oldest: oldest, Newest: newest}}
	}
	old := c.openAs(speaking(1, 2), "etl")
	_, err := openAs(t.Context(), c.conn, c.bucket, speaking(3, 4))
	wantText(t, err, "speaks protocol 3 to 4, and the node of group etl")
	c.openAs(speaking(2, 3), "bi")
	ok(t, old.Close())
	c.openAs(speaking(3, 4), "etl")
}

func TestUnknownFieldsAreRefused(t *testing.T) {
	t.Parallel()
	for field, commit := range map[string]string{
		"owner":      `{"id":1,"kind":"schema","create_database":{"name":"d","owner":"u"}}`,
		"split_zone": `{"id":1,"kind":"schema","create_database":{"name":"d"},"split_zone":{}}`,
	} {
		c := embedded(t)
		w, stuck := c.open(), make(chan error, 1)
		w.OnUnreadable(func(err error) { stuck <- err })
		_, err := c.conn.Txn(t.Context()).Then(
			clientv3.OpPut(etcd.Prefix+"log/0000000000000001", `{"format":1,"time":1,"commits":[`+commit+`]}`),
			clientv3.OpPut(etcd.Prefix+"head", w.ID()+"/1"),
		).Commit()
		ok(t, err)
		wantText(t, <-stuck, `unknown field "`+field)
		wantRejected(t, w.Commit(t.Context(), createDB("e")), release.ErrUnreadable)
		ok(t, w.Close())
		c.refuses(t, release.This, `unknown field "`+field)
	}

	c := embedded(t)
	w := c.open()
	ok(t, errors.Join(w.Commit(t.Context(), createDB("d")), w.Checkpoint(t.Context()), w.Close()))
	for o, err := range c.bucket.List(t.Context(), "") {
		ok(t, err)
		if seq, is := archive.ParseCheckpoint(o.Name); is {
			ok(t, c.bucket.Put(t.Context(), o.Name, sealed.Append(nil, 1, fmt.Appendf(nil, `{"Seq":%d,"Tenants":[]}`, seq))))
		}
	}
	c.refuses(t, release.This, `unknown field "Tenants"`)
}
