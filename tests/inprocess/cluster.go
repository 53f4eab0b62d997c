package inprocess

import (
	"fmt"
	"net"
	"sync"
	"testing"

	"github.com/cistern-db/cistern/be"
	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe"
	"github.com/cistern-db/cistern/fe/access"
	"github.com/cistern-db/cistern/fe/session"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/tests/harness"
)

// Cluster is a front end on embedded etcd, and the nodes that join it.
type Cluster struct {
	harness.Client
	Etcd *etcd.Conn
	Meta *meta.Warehouse // the front end's

	mu    sync.Mutex
	nodes map[string]api.Node // by address
}

// NewCluster returns an empty cluster with no nodes, which lasts as long as the test.
func NewCluster(t testing.TB, bucket store.Bucket, variant session.Variant) *Cluster {
	t.Helper()
	conn, err := etcd.Embed(t.TempDir())
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	c := &Cluster{Etcd: conn, nodes: map[string]api.Node{}}
	c.Meta, err = meta.Open(t.Context(), conn, bucket)
	check(t, err)
	t.Cleanup(func() { c.Meta.Close() })

	mysql, http := listen(t), listen(t)
	server, err := fe.Start(t.Context(), fe.Config{Warehouse: c.Meta, MySQL: mysql, HTTP: http, Dial: c.dial, Variant: variant})
	check(t, err)
	t.Cleanup(func() { check(t, server.Close()) })
	c.MySQL, c.HTTP = mysql.Addr().String(), http.Addr().String()
	c.AddUser(t, "admin")
	return c
}

// AddUser makes an account that has the role admin, and returns its client.
func (c *Cluster) AddUser(t testing.TB, name string) harness.Client {
	t.Helper()
	create := &catalog.CreateAccount{Account: catalog.NewAccount(name, harness.Password)}
	create.Account.Roles = []string{access.Admin}
	check(t, c.Meta.Commit(t.Context(), catalog.Change{CreateAccount: create}))
	return harness.Client{MySQL: c.MySQL, HTTP: c.HTTP, User: name}
}

func (c *Cluster) dial(n member.Node) (api.Node, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.nodes[n.Addr], nil
}

// Node is a compute node of a Cluster.
type Node struct {
	*be.Node
	Addr  string // only a name: the front end calls it in process
	Leave func()
}

// Join starts a node on the cluster's etcd. It leaves when the test ends, if not before.
func (c *Cluster) Join(t testing.TB, config be.Config) Node {
	t.Helper()
	config.Etcd, config.Local = c.Etcd, func(api.Dialer) api.Dialer { return c.dial }
	opened, err := be.Open(t.Context(), config)
	check(t, err)
	c.mu.Lock()
	n := Node{Node: opened, Addr: fmt.Sprintf("127.0.0.1:%d", 9060+len(c.nodes)), Leave: sync.OnceFunc(opened.Close)}
	c.nodes[n.Addr] = opened
	c.mu.Unlock()
	t.Cleanup(n.Leave)
	check(t, opened.Join(t.Context(), n.Addr))
	return n
}

func listen(t testing.TB) net.Listener {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	return l
}
