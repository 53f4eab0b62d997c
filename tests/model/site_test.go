package model

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"runtime/pprof"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cistern-db/cistern/be"
	"github.com/cistern-db/cistern/fe/session"
	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/meta/sweep"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/storetest"
	"github.com/cistern-db/cistern/tests/harness"
	"github.com/cistern-db/cistern/tests/inprocess"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler)) // the nodes warn of every injected fault
	code := m.Run()
	if err := patiently(noGoroutineIsLeft); code == 0 && err != nil {
		fmt.Println(err)
		code = 1
	}
	os.Exit(code)
}

var productFrame = regexp.MustCompile(`cistern/(be|fe|table|meta|ingest|cache)[./]`)

func noGoroutineIsLeft() error {
	var stacks strings.Builder
	err := pprof.Lookup("goroutine").WriteTo(&stacks, 1)
	for stack := range strings.SplitSeq(stacks.String(), "\n\n") {
		if productFrame.MatchString(stack) {
			return fmt.Errorf("a goroutine has outlived its node:\n%s", stack)
		}
	}
	return err
}

// patiently repeats try until it succeeds, for at most half a minute.
func patiently(try func() error) error {
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		if err := try(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

func eventually(t *testing.T, try func() error) {
	t.Helper()
	check(t, patiently(try))
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site is a cluster with a database d and a node in each group. Only the nodes' way to the store has faults.
type site struct {
	*inprocess.Cluster
	t      *testing.T
	bucket store.Bucket
	nodes  map[string]*node
}

func newSite(t *testing.T, groups ...string) *site {
	s := &site{t: t, bucket: storetest.NewMemory(), nodes: map[string]*node{}}
	s.Cluster = inprocess.NewCluster(t, s.bucket, session.Variant{})
	for _, g := range groups {
		s.join(g)
	}
	check(t, s.connect(s.Client, "").exec("CREATE DATABASE d"))
	return s
}

// node is also its own bucket.
type node struct {
	inprocess.Node
	*storetest.Faulty
	// uploaded, if set, is called when a segment of a table has reached the store. By then its
	// writer has found the rows that it replaces, and has not committed.
	uploaded atomic.Pointer[func(table uint64)]
}

func (n *node) Put(ctx context.Context, name string, data []byte) error {
	err := n.Faulty.Put(ctx, name, data)
	if hook := n.uploaded.Load(); err == nil && hook != nil {
		var table uint64
		if _, err := fmt.Sscanf(name, sweep.Tables+"/%d/", &table); err == nil && strings.HasSuffix(name, ".parquet") {
			(*hook)(table)
		}
	}
	return err
}

func (s *site) join(group string) {
	n := &node{Faulty: storetest.NewFaulty(s.bucket)}
	n.Node = s.Join(s.t, be.Config{Bucket: n, Group: group, CacheDir: s.t.TempDir(), CacheBytes: 64 << 20, MemoryBytes: 1 << 30})
	s.nodes[group] = n
}

// lapse ends the lease of a group's node, as etcd does when that has been silent.
func (s *site) lapse(group string) {
	listed, err := s.Etcd.Get(s.t.Context(), etcd.Prefix+"nodes/"+s.nodes[group].Addr)
	check(s.t, err)
	check(s.t, s.Etcd.EndLease(s.t.Context(), clientv3.LeaseID(listed.Kvs[0].Lease)))
}

// replace cuts a group's node off from the store, ends it, and starts one with an empty cache.
func (s *site) replace(group string) {
	s.nodes[group].SetRule(func(store.Op, string) storetest.Fault { return storetest.FailBefore })
	s.nodes[group].Leave()
	s.join(group)
}

// tidy makes a checkpoint and cleans the store, and returns how many objects went.
func (s *site) tidy() (int, error) {
	if err := s.Meta.Checkpoint(s.t.Context()); err != nil {
		return 0, err
	}
	swept, err := s.Meta.Clean(s.t.Context())
	return swept.Objects, err
}

// conn is one MySQL connection.
type conn struct {
	ctx context.Context
	*sql.Conn
}

func (s *site) connect(c harness.Client, use string) conn {
	db, err := c.DB(use)
	check(s.t, err)
	s.t.Cleanup(func() { db.Close() })
	one, err := db.Conn(s.t.Context())
	check(s.t, err)
	s.t.Cleanup(func() { one.Close() })
	return conn{s.t.Context(), one}
}

func (c conn) exec(statement string) error {
	_, err := c.ExecContext(c.ctx, statement)
	return err
}

// query returns the names of a result's columns, and its rows. NULL is spelled as the model's null.
func (c conn) query(format string, args ...any) (names []string, all [][]string, err error) {
	rows, err := c.QueryContext(c.ctx, fmt.Sprintf(format, args...))
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	if names, err = rows.Columns(); err != nil {
		return nil, nil, err
	}
	cells, into := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range cells {
		into[i] = &cells[i]
	}
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return nil, nil, err
		}
		texts := make([]string, len(cells))
		for i, cell := range cells {
			if texts[i] = cell.String; !cell.Valid {
				texts[i] = strconv.Itoa(null)
			}
		}
		all = append(all, texts)
	}
	return names, all, rows.Err()
}

// text returns a result with a line for each row.
func (c conn) text(format string, args ...any) (string, error) {
	_, rows, err := c.query(format, args...)
	var b strings.Builder
	for _, r := range rows {
		b.WriteString(strings.Join(r, " ") + "\n")
	}
	return b.String(), err
}

func number(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		panic(err)
	}
	return n
}
