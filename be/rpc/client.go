package rpc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/status"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/vector"
)

// client is the api.Node at the far end of a pool's connection.
type client struct {
	pool        *Pool
	addr, group string
}

func (c *client) Query(ctx context.Context, req *api.QueryRequest, emit func(*vector.Batch) error) error {
	call, err := c.begin(ctx, &request{Query: req})
	if err != nil {
		return err
	}
	defer call.end()
	if err := receiveBatches(call, req.Plan.Output(), emit); err != nil {
		return err
	}
	out, err := call.finish()
	if err != nil {
		return err
	}
	return out.err()
}

func (c *client) Write(ctx context.Context, req *api.WriteRequest) (api.LoadResult, error) {
	return c.write(ctx, &request{Write: req}, http.NoBody)
}

func (c *client) End(ctx context.Context, req *api.EndRequest) error {
	return c.change(ctx, &request{End: req})
}

func (c *client) CommitPrepared(ctx context.Context, req *api.PreparedRequest) error {
	return c.change(ctx, &request{Prepared: req})
}

func (c *client) Maintain(ctx context.Context, req *api.MaintainRequest) error {
	return c.change(ctx, &request{Maintain: req})
}

func (c *client) change(ctx context.Context, req *request) error {
	_, err := c.write(ctx, req, http.NoBody)
	return err
}

func (c *client) Load(ctx context.Context, req *api.LoadRequest, body io.Reader) (api.LoadResult, error) {
	return c.write(ctx, &request{Load: req}, body)
}

func (c *client) Profile(ctx context.Context, req *api.QueryRequest) ([]exec.OperatorProfile, error) {
	out, err := c.ask(ctx, &request{Profile: req})
	return out.Profile, err
}

func (c *client) Warm(ctx context.Context, req *api.WarmRequest) error {
	_, err := c.ask(ctx, &request{Warm: req})
	return err
}

func (c *client) Hot(ctx context.Context) ([]api.Extent, error) {
	out, err := c.ask(ctx, &request{Hot: true})
	return out.Hot, err
}

func (c *client) Cache(ctx context.Context, req *api.CacheRequest) (api.CacheReport, error) {
	out, err := c.ask(ctx, &request{Cache: req})
	return out.Cache, err
}

func (c *client) Status(ctx context.Context) (api.Status, error) {
	out, err := c.ask(ctx, &request{})
	return out.Status, err
}

// ask makes a call that has only a reply.
func (c *client) ask(ctx context.Context, req *request) (reply, error) {
	call, err := c.begin(ctx, req)
	if err != nil {
		return reply{}, err
	}
	defer call.end()
	out, err := call.finish()
	if err != nil {
		return reply{}, err
	}
	return out, out.err()
}

func (c *client) write(ctx context.Context, req *request, body io.Reader) (api.LoadResult, error) {
	call, err := c.begin(ctx, req)
	if err != nil {
		return api.LoadResult{}, err
	}
	defer call.end()
	ended, readErr := call.sendBody(body)
	out, err := call.finish()
	switch {
	case readErr != nil && !out.Result.Duplicate:
		return out.Result, fmt.Errorf("reading the body: %w", readErr)
	case err != nil && ended:
		return out.Result, fmt.Errorf("%w: %w", api.ErrOutcomeUnknown, err)
	case err != nil:
		return out.Result, err
	default:
		return out.Result, out.err()
	}
}

// begin returns a call that the node has accepted.
func (c *client) begin(ctx context.Context, req *request) (*call, error) {
	req.Group = c.group
	first, err := encode(markRequest, envelope{Request: req})
	if err != nil {
		return nil, err
	}
	// A connection that was kept may have outlived its node: try a new one too.
	for attempt := 1; ; attempt++ {
		conn, reused, err := c.pool.acquire(c.addr)
		if err == nil {
			call := &call{ctx: ctx, pool: c.pool, conn: conn}
			if err = call.negotiate(first); err == nil {
				return call, nil
			}
			call.end()
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if !reused || attempt == 2 {
			return nil, fmt.Errorf("%w at %s: %s", api.ErrUnreachable, c.addr, status.Convert(err).Message())
		}
	}
}

// call is the client's end of one exchange.
type call struct {
	ctx    context.Context
	cancel context.CancelFunc
	pool   *Pool
	conn   *connection
	stream flight.FlightService_DoExchangeClient
	last   *flight.FlightData // the reply, once Recv has come to it
	err    error              // why the stream ended without one
}

func (c *call) start(first *flight.FlightData) (err error) {
	ctx, cancel := context.WithCancel(c.ctx)
	c.cancel = cancel
	if c.stream, err = flight.NewFlightServiceClient(c.conn).DoExchange(ctx); err != nil {
		return err
	}
	if err := c.stream.Send(first); err != nil && !errors.Is(err, io.EOF) {
		return err // after io.EOF it is Recv that tells why
	}
	m, err := c.stream.Recv()
	if err == nil && markOf(m) != markAccepted {
		return errOutOfTurn
	}
	return err
}

func (c *call) end() {
	c.cancel()
	c.pool.release(c.conn, c.conn.GetState() != connectivity.Ready)
}

// Recv returns the messages before the reply, and then io.EOF.
func (c *call) Recv() (*flight.FlightData, error) {
	if c.last == nil && c.err == nil {
		switch m, err := c.stream.Recv(); {
		case err != nil:
			c.err = c.broken(err)
		case markOf(m) == markReply:
			c.last = m
		default:
			return m, nil
		}
	}
	return nil, io.EOF
}

// broken says why the stream has ended without a reply.
func (c *call) broken(err error) error {
	if c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	return &api.LostError{Addr: c.conn.addr, Reason: status.Convert(err).Message()}
}

// finish waits for the reply. Its error is the transport's, not the node's.
func (c *call) finish() (reply, error) {
	var out reply
	if _, err := c.Recv(); err == nil {
		return out, errOutOfTurn
	}
	if c.err != nil {
		return out, c.err
	}
	received, err := decode(markReply, c.last)
	if err != nil {
		return out, err
	}
	return *received.Reply, nil
}

var chunks = sync.Pool{New: func() any { return new([256 << 10]byte) }}

// sendBody stops early if the node has replied or is lost. Unless it reports
// that it ended the body, the node cannot commit.
func (c *call) sendBody(body io.Reader) (ended bool, readErr error) {
	defer c.stream.CloseSend() //nolint:errcheck // gRPC documents that it is always nil
	chunk := chunks.Get().(*[256 << 10]byte)
	defer chunks.Put(chunk)
	for {
		n, err := body.Read(chunk[:])
		if n > 0 && c.stream.Send(message(markData, chunk[:n])) != nil {
			return false, nil
		}
		if err == io.EOF {
			_ = c.stream.Send(message(markEnd, nil)) // it may arrive even so
			return true, nil
		}
		if err != nil {
			return false, err
		}
	}
}
