// Package etcd connects to the etcd that holds a warehouse's metadata: a real
// cluster, or one member embedded in this process.
package etcd

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Prefix begins every key of the warehouse.
const Prefix = "/cistern/"

const (
	// requestTimeout is etcd's own default: five seconds and two elections.
	requestTimeout = 7 * time.Second
	leaseTTL       = 5 * time.Second
	retryEvery     = 50 * time.Millisecond
)

// ErrUnavailable marks a request that etcd failed or did not answer in time.
// If the request was a write, it may still take effect.
var ErrUnavailable = errors.New("etcd is unavailable")

// Conn is a connection to etcd. Any number of nodes may share one.
type Conn struct {
	*clientv3.Client
	// Timeout bounds one request. The client would otherwise wait for a lost
	// server for ever.
	Timeout time.Duration
	// LeaseTTL is how long a silent node stays registered.
	LeaseTTL time.Duration

	// These are set for an embedded member.
	stop   func()
	shrink func() error
}

// Dial connects to a cluster and checks that it answers.
func Dial(ctx context.Context, endpoints []string) (*Conn, error) {
	// The client would ignore them, and errors quote the endpoints.
	if strings.Contains(strings.Join(endpoints, ","), "@") {
		return nil, errors.New("an etcd endpoint takes no user or password: want host:port")
	}
	// gRPC's default backoff grows to two minutes, which would outlast both the
	// outage and the lease.
	retry := backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second}
	client, err := clientv3.New(clientv3.Config{
		Endpoints:            endpoints,
		DialKeepAliveTime:    10 * time.Second,
		DialKeepAliveTimeout: requestTimeout,
		DialOptions: []grpc.DialOption{
			grpc.WithConnectParams(grpc.ConnectParams{Backoff: retry, MinConnectTimeout: requestTimeout}),
		},
		Logger: zap.NewNop(),
	})
	if err != nil {
		return nil, fmt.Errorf("connect to etcd: %w", err)
	}
	c := &Conn{Client: client, Timeout: requestTimeout, LeaseTTL: leaseTTL}
	if _, err := c.Repeat(ctx, Txn{Then: []clientv3.Op{clientv3.OpGet(Prefix)}}); err != nil {
		c.Close()
		return nil, fmt.Errorf("connect to %s: %w", strings.Join(endpoints, ","), err)
	}
	return c, nil
}

// Close ends the connection and, if it is embedded, the member. Close the
// nodes that use it first.
func (c *Conn) Close() error {
	err := c.Client.Close()
	if c.stop != nil {
		c.stop()
	}
	if errors.Is(err, context.Canceled) { // how a client with no socket reports success
		return nil
	}
	return err
}

// Txn is one atomic, linearizable request.
type Txn struct {
	If         []clientv3.Cmp
	Then, Else []clientv3.Op
}

// Run sends t at most once, and waits for at most c.Timeout.
func (c *Conn) Run(ctx context.Context, t Txn) (*clientv3.TxnResponse, error) {
	return Call(ctx, c, func(ctx context.Context) (*clientv3.TxnResponse, error) { return c.send(ctx, t) })
}

// Repeat is Run for a request that may safely take effect twice, such as a
// read. It rides out a lost member or a change of leader, for which the client
// repeats no transaction.
func (c *Conn) Repeat(ctx context.Context, t Txn) (*clientv3.TxnResponse, error) {
	return Call(ctx, c, func(ctx context.Context) (*clientv3.TxnResponse, error) {
		for {
			resp, err := c.send(ctx, t)
			if !transient(err) {
				return resp, err
			}
			select {
			case <-ctx.Done():
				return nil, err
			case <-time.After(retryEvery):
			}
		}
	})
}

func (c *Conn) send(ctx context.Context, t Txn) (*clientv3.TxnResponse, error) {
	return c.Txn(ctx).If(t.If...).Then(t.Then...).Else(t.Else...).Commit()
}

func transient(err error) bool {
	if known, ok := errors.AsType[rpctypes.EtcdError](err); ok {
		return known.Code() == codes.Unavailable
	}
	return status.Code(err) == codes.Unavailable
}

// Call makes one request under c.Timeout. Its error is ctx's own or wraps
// ErrUnavailable.
func Call[T any](ctx context.Context, c *Conn, request func(context.Context) (T, error)) (T, error) {
	bounded, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	resp, err := request(bounded)
	switch {
	case err == nil:
		return resp, nil
	case ctx.Err() != nil:
		return resp, context.Cause(ctx)
	case bounded.Err() != nil:
		return resp, fmt.Errorf("%w: no answer within %v", ErrUnavailable, c.Timeout)
	default:
		return resp, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
}

// EndLease revokes a lease, which deletes its keys, unless it is gone already.
func (c *Conn) EndLease(ctx context.Context, id clientv3.LeaseID) error {
	_, err := Call(ctx, c, func(ctx context.Context) (*clientv3.LeaseRevokeResponse, error) { return c.Revoke(ctx, id) })
	if errors.Is(err, rpctypes.ErrLeaseNotFound) {
		return nil
	}
	return err
}

// Free drops the values that were replaced or deleted up to a revision, so that their room is used again.
func (c *Conn) Free(ctx context.Context, revision int64) error {
	_, err := Call(ctx, c, func(ctx context.Context) (*clientv3.CompactResponse, error) { return c.Compact(ctx, revision) })
	switch {
	case errors.Is(err, rpctypes.ErrCompacted):
		return nil
	case err != nil || c.shrink == nil:
		return err
	}
	return c.shrink()
}
