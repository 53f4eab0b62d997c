package rpc

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/meta/release"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

var secret, otherSecret = bytes.Repeat([]byte{1}, 32), bytes.Repeat([]byte{2}, 32)

type fakeNode struct {
	api.Node
	query    func(context.Context, func(*vector.Batch) error) error
	insert   func(*api.WriteRequest) (api.LoadResult, error)
	load     func(context.Context, io.Reader) (api.LoadResult, error)
	statuses atomic.Int64
}

func (f *fakeNode) Query(ctx context.Context, _ *api.QueryRequest, emit func(*vector.Batch) error) error {
	return f.query(ctx, emit)
}

func (f *fakeNode) Write(_ context.Context, req *api.WriteRequest) (api.LoadResult, error) {
	return f.insert(req)
}

func (f *fakeNode) Load(ctx context.Context, _ *api.LoadRequest, body io.Reader) (api.LoadResult, error) {
	return f.load(ctx, body)
}

func (f *fakeNode) Status(context.Context) (api.Status, error) {
	return api.Status{Queries: f.statuses.Add(1)}, nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func serveAt(t *testing.T, addr string, node api.Node) (*Server, string) {
	listener, server := must(net.Listen("tcp", addr)), must(NewServer(node, "g", secret))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close(0) })
	return server, listener.Addr().String()
}

func dial(t *testing.T, secret []byte, group, addr string) api.Node {
	pool := must(NewPool(secret))
	t.Cleanup(pool.Close)
	return must(pool.Dial(member.Node{Group: group, Addr: addr}))
}

func connect(t *testing.T, node api.Node) (api.Node, *Server) {
	server, addr := serveAt(t, "127.0.0.1:0", node)
	return dial(t, secret, "g", addr), server
}

func queryOf(columns ...types.Type) *api.QueryRequest {
	values := &plan.Values{}
	for _, t := range columns {
		values.Columns = append(values.Columns, plan.Column{Name: "c", Type: t})
	}
	return &api.QueryRequest{Plan: values}
}

// endless is a body that counts what is read of it.
type endless struct{ read atomic.Int64 }

func (e *endless) Read(p []byte) (int, error) {
	e.read.Add(int64(len(p)))
	return len(p), nil
}

func TestStrangersAreRefused(t *testing.T) {
	node := &fakeNode{}
	_, addr := serveAt(t, "127.0.0.1:0", node)
	call := func(creds credentials.TransportCredentials, version string) error {
		conn := must(grpc.NewClient(addr, grpc.WithTransportCredentials(creds), grpc.WithNoProxy()))
		defer conn.Close()
		stream, err := flight.NewFlightServiceClient(conn).DoExchange(t.Context())
		if err != nil {
			return err
		}
		m := must(encode(markRequest, envelope{Request: &request{Group: "g"}}))
		m.FlightDescriptor = &flight.FlightDescriptor{Cmd: []byte(version)}
		_ = stream.Send(m)
		if _, err = stream.Recv(); err == nil {
			_, err = stream.Recv()
		}
		return err
	}
	// These callers trust the server, so that it is the server that must refuse.
	with := func(certificates []tls.Certificate) credentials.TransportCredentials {
		config := must(peerTLS(secret))
		config.Certificates = certificates
		return credentials.NewTLS(config)
	}
	for name, creds := range map[string]credentials.TransportCredentials{
		"no TLS":            insecure.NewCredentials(),
		"no certificate":    with(nil),
		"another warehouse": with(must(peerTLS(otherSecret)).Certificates),
	} {
		if err := call(creds, protocolName(release.This.Protocols.Newest)); err == nil {
			t.Errorf("a caller with %s was served", name)
		}
	}
	peer := with(must(peerTLS(secret)).Certificates)
	if err := call(peer, "cistern/0"); err == nil || !strings.Contains(err.Error(), "protocol") {
		t.Errorf("another protocol version: %v", err)
	}
	if n := node.statuses.Load(); n != 0 {
		t.Errorf("%d calls reached the node", n)
	}
	if err := call(peer, protocolName(release.This.Protocols.Newest)); err != nil {
		t.Errorf("a peer was refused: %v", err)
	}
}

func TestWrongNodesAreUnreachable(t *testing.T) {
	_, addr := serveAt(t, "127.0.0.1:0", &fakeNode{})
	for cause, node := range map[string]api.Node{
		"certificate": dial(t, otherSecret, "g", addr),
		"of group g":  dial(t, secret, "h", addr),
	} {
		body := &endless{}
		_, err := node.Load(t.Context(), &api.LoadRequest{}, body)
		if !errors.Is(err, api.ErrUnreachable) || !strings.Contains(err.Error(), cause) || body.read.Load() != 0 {
			t.Errorf("want %q and an unread body; got %v after %d bytes", cause, err, body.read.Load())
		}
	}
}

func TestRestartedNodeAnswersAtOnce(t *testing.T) {
	server, addr := serveAt(t, "127.0.0.1:0", &fakeNode{})
	node := dial(t, secret, "g", addr)
	for callsWhileDown := range 4 {
		must(node.Status(t.Context()))
		server.Close(0)
		for range callsWhileDown {
			if _, err := node.Status(t.Context()); !errors.Is(err, api.ErrUnreachable) {
				t.Fatalf("a stopped node: %v", err)
			}
		}
		server, _ = serveAt(t, addr, &fakeNode{})
	}
	must(node.Status(t.Context()))
}

func TestErrorsKeepTheirMeaning(t *testing.T) {
	fake := &fakeNode{
		query: func(_ context.Context, emit func(*vector.Batch) error) error {
			return errors.Join(emit(&vector.Batch{Len: 3}), sqlerr.New(sqlerr.Overflow, "too big \xff"))
		},
		insert: func(*api.WriteRequest) (api.LoadResult, error) {
			return api.LoadResult{TxnID: 7}, fmt.Errorf("%w: no etcd", api.ErrOutcomeUnknown)
		},
		load: func(context.Context, io.Reader) (api.LoadResult, error) { panic("a bug") },
	}
	node, _ := connect(t, fake)
	if _, err := node.Load(t.Context(), &api.LoadRequest{}, &endless{}); err == nil || errors.Is(err, api.ErrUnreachable) {
		t.Errorf("a panic: %v", err)
	}
	rows := 0
	err := node.Query(t.Context(), queryOf(), func(b *vector.Batch) error { rows += b.Len; return nil })
	if rows != 3 || sqlerr.CodeOf(err) != sqlerr.Overflow || err.Error() != "too big \xff" {
		t.Errorf("got %d rows, then %q", rows, err)
	}
	if result, err := node.Write(t.Context(), &api.WriteRequest{}); result.TxnID != 7 || !errors.Is(err, api.ErrOutcomeUnknown) {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestLargePlan(t *testing.T) {
	text := strings.Repeat("x", 1<<20)
	values := &plan.Values{}
	for range 40 {
		values.Rows = append(values.Rows, []*plan.Expr{plan.Const(types.Of(types.String), types.Value{Text: text})})
	}
	node, _ := connect(t, &fakeNode{insert: func(req *api.WriteRequest) (result api.LoadResult, _ error) {
		for _, row := range req.Write.Rows.(*plan.Values).Rows {
			result.Bytes += int64(len(row[0].Value.Text))
		}
		return result, nil
	}})
	if result := must(node.Write(t.Context(), &api.WriteRequest{Write: plan.Write{Rows: values}})); result.Bytes != 40<<20 {
		t.Errorf("%d bytes arrived", result.Bytes)
	}
}

func TestQueriesEndOnBothSides(t *testing.T) {
	stopped, enough := make(chan struct{}, 1), errors.New("enough")
	node, server := connect(t, &fakeNode{query: func(ctx context.Context, emit func(*vector.Batch) error) error {
		err := emit(&vector.Batch{Len: 1})
		<-ctx.Done()
		stopped <- struct{}{}
		return err
	}})
	if err := node.Query(t.Context(), queryOf(), func(*vector.Batch) error { return enough }); !errors.Is(err, enough) {
		t.Errorf("emit failed, and the query gave %v", err)
	}
	<-stopped
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := node.Query(ctx, queryOf(), func(*vector.Batch) error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled query gave %v", err)
	}
	<-stopped
	err := node.Query(t.Context(), queryOf(), func(*vector.Batch) error { server.grpc.Stop(); return nil })
	if err == nil || errors.Is(err, api.ErrUnreachable) {
		t.Errorf("the node was lost in mid-result, and the query gave %v", err)
	}
}

func TestOnlyAWholeBodyEnds(t *testing.T) {
	began, seen := make(chan struct{}, 1), make(chan error, 1)
	node, _ := connect(t, &fakeNode{load: func(_ context.Context, body io.Reader) (result api.LoadResult, err error) {
		began <- struct{}{}
		result.Bytes, err = io.Copy(io.Discard, body)
		seen <- err
		return result, err
	}})
	const size = 10<<20 + 1
	prefix := func() io.Reader { return io.LimitReader(&endless{}, size) }

	result, err := node.Load(t.Context(), &api.LoadRequest{}, iotest.DataErrReader(prefix()))
	if <-began; <-seen != nil || err != nil || result.Bytes != size {
		t.Errorf("a whole body: %d bytes, %v", result.Bytes, err)
	}
	for _, cause := range []error{io.ErrUnexpectedEOF, fmt.Errorf("wrapped: %w", io.EOF)} {
		result, err = node.Load(t.Context(), &api.LoadRequest{}, io.MultiReader(prefix(), iotest.ErrReader(cause)))
		if <-began; !errors.Is(<-seen, errBodyCut) || !errors.Is(err, cause) || errors.Is(err, api.ErrOutcomeUnknown) || result.Bytes != size {
			t.Errorf("a body that failed with %q: %d bytes, %v", cause, result.Bytes, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-began; cancel() }()
	if _, err = node.Load(ctx, &api.LoadRequest{}, &endless{}); !errors.Is(<-seen, errBodyCut) || !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled load: %v", err)
	}
}

func TestBodyWaitsForTheNode(t *testing.T) {
	node, _ := connect(t, &fakeNode{load: func(context.Context, io.Reader) (api.LoadResult, error) {
		time.Sleep(300 * time.Millisecond)
		return api.LoadResult{TxnID: 7, Duplicate: true}, nil
	}})
	body := &endless{}
	if result := must(node.Load(t.Context(), &api.LoadRequest{}, body)); !result.Duplicate || body.read.Load() > 2*streamWindow {
		t.Errorf("got %+v after %d bytes that the node never read", result, body.read.Load())
	}
}

func TestLostNodeLeavesDoubtOnlyAfterTheEnd(t *testing.T) {
	for _, whole := range []bool{false, true} {
		fake := &fakeNode{}
		node, server := connect(t, fake)
		fake.load = func(ctx context.Context, body io.Reader) (api.LoadResult, error) {
			_, _ = io.CopyN(io.Discard, body, 100)
			go server.grpc.Stop()
			<-ctx.Done()
			return api.LoadResult{}, nil
		}
		body := io.Reader(&endless{})
		if whole {
			body = strings.NewReader("1,2\n")
		}
		_, err := node.Load(t.Context(), &api.LoadRequest{}, body)
		if err == nil || errors.Is(err, api.ErrUnreachable) || errors.Is(err, api.ErrOutcomeUnknown) != whole {
			t.Errorf("whole body %t: %v", whole, err)
		}
	}
}
