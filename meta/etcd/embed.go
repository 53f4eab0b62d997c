package etcd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
)

const (
	startTimeout = time.Minute
	// An embedded member dies with its nodes, so there a lease could lapse only
	// by mistake, when the process stalls.
	embeddedLeaseTTL = time.Hour
	// shrinkFrom is more than steady commits need, so only a backlog leaves a file that is worth rewriting.
	shrinkFrom = 32 << 20
)

// Embed starts a single member that keeps its data in dir, syncs every write
// before it answers, and opens no socket.
func Embed(dir string) (*Conn, error) {
	c, err := start(dir)
	if err != nil {
		return nil, fmt.Errorf("embedded etcd in %s: %w", dir, err)
	}
	return c, nil
}

func start(dir string) (*Conn, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	// etcd itself would wait for ever for its database file.
	lock, err := fileutil.TryLockFile(filepath.Join(dir, "lock"), os.O_WRONLY|os.O_CREATE, 0o600)
	if errors.Is(err, fileutil.ErrLocked) {
		return nil, errors.New("the directory is in use by another process")
	} else if err != nil {
		return nil, err
	}
	member, err := embed.StartEtcd(config(dir))
	if err != nil {
		lock.Close()
		return nil, err
	}
	c := &Conn{Client: v3client.New(member.Server), Timeout: requestTimeout, LeaseTTL: embeddedLeaseTTL}
	c.stop = sync.OnceFunc(func() {
		member.Close()
		lock.Close()
	})
	c.shrink = func() error {
		if b := member.Server.Backend(); b.Size() < shrinkFrom || b.Size() < 4*b.SizeInUse() {
			return nil
		}
		return member.Server.Defragment()
	}
	select {
	case <-member.Server.ReadyNotify():
		err = errors.Join(syncDirs(dir), c.revokeLeases())
	case <-time.After(startTimeout):
		member.Server.HardStop()
		err = fmt.Errorf("not ready after %v", startTimeout)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func config(dir string) *embed.Config {
	cfg := embed.NewConfig()
	cfg.Dir = dir
	cfg.ListenPeerUrls, cfg.ListenClientUrls = nil, nil
	cfg.TickMs, cfg.ElectionMs = 10, 50 // there is no peer to wait for
	cfg.LogLevel = "panic"              // only why it ends the process, such as a full disk
	cfg.AutoCompactionMode, cfg.AutoCompactionRetention = embed.CompactorModePeriodic, "5m"
	// No peer will ask for old entries, which would otherwise stay in memory and on disk.
	cfg.SnapshotCount, cfg.SnapshotCatchUpEntries, cfg.MaxWalFiles, cfg.MaxSnapFiles = 2000, 100, 1, 2
	return cfg
}

// syncDirs makes the path to etcd's files durable. etcd syncs the files and
// the entry of its log directory, but not the directories above them.
func syncDirs(dir string) error {
	for _, rel := range []string{"member/snap", "member", ".", ".."} {
		d, err := os.Open(filepath.Join(dir, rel))
		if err != nil {
			return err
		}
		if err := errors.Join(d.Sync(), d.Close()); err != nil {
			return err
		}
	}
	return nil
}

// revokeLeases drops the registrations of the process that had the directory
// before, which etcd renews when it starts.
func (c *Conn) revokeLeases() error {
	ctx := context.Background()
	// Listing leases is a local read: a linearizable one first ends the replay.
	if _, err := c.Repeat(ctx, Txn{Then: []clientv3.Op{clientv3.OpGet(Prefix)}}); err != nil {
		return err
	}
	list, err := Call(ctx, c, c.Leases)
	if err != nil {
		return err
	}
	for _, l := range list.Leases {
		if err := c.EndLease(ctx, l.ID); err != nil {
			return err
		}
	}
	return nil
}
