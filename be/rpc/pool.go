package rpc

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/meta/member"
)

const connectTimeout = 5 * time.Second

// Pool keeps one connection to each node. A connection that fails is dropped,
// not left to gRPC's back-off, so a restarted node answers the very next call.
type Pool struct {
	options []grpc.DialOption

	mu          sync.Mutex
	connections map[string]*connection // by address; nil once closed
}

type connection struct {
	*grpc.ClientConn
	addr string
	// behind is how much older the protocol of the last call was than the newest.
	behind atomic.Int32
	// holds counts the running calls, and the pool while it lists the connection.
	holds int // Pool.mu
}

// NewPool returns a Pool that calls the nodes of the warehouse with this secret.
func NewPool(secret []byte) (*Pool, error) {
	config, err := peerTLS(secret)
	if err != nil {
		return nil, err
	}
	return &Pool{
		connections: map[string]*connection{},
		options: []grpc.DialOption{
			grpc.WithTransportCredentials(credentials.NewTLS(config)),
			grpc.WithNoProxy(),
			grpc.WithDisableRetry(),
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessage), grpc.ForceCodecV2(newCodec())),
			grpc.WithStaticStreamWindowSize(streamWindow),
			grpc.WithStaticConnWindowSize(connectionWindow),
			grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingAfter, Timeout: pingTimeout, PermitWithoutStream: true}),
			grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.DefaultConfig, MinConnectTimeout: connectTimeout}),
		},
	}, nil
}

// Dial is an api.Dialer.
func (p *Pool) Dial(node member.Node) (api.Node, error) {
	return &client{pool: p, addr: node.Addr, group: node.Group}, nil
}

// Close closes each connection once its running calls have ended.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.connections {
		c.letGo()
	}
	p.connections = nil
}

// acquire's connection must be released.
func (p *Pool) acquire(addr string) (c *connection, reused bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.connections == nil {
		return nil, false, errors.New("the process is shutting down")
	}
	if c, reused = p.connections[addr]; !reused {
		// passthrough looks the name up at each dial, so a node may move.
		conn, err := grpc.NewClient("passthrough:///"+addr, p.options...)
		if err != nil {
			return nil, false, err
		}
		c = &connection{ClientConn: conn, addr: addr, holds: 1}
		p.connections[addr] = c
	}
	c.holds++
	return c, reused, nil
}

func (p *Pool) release(c *connection, broken bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if broken && p.connections[c.addr] == c {
		delete(p.connections, c.addr)
		c.letGo()
	}
	c.letGo()
}

func (c *connection) letGo() {
	if c.holds--; c.holds == 0 {
		go c.Close() // it may wait for a dead peer, and the pool is locked
	}
}
