package rpc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"runtime/debug"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/meta/release"
)

// Server offers a node to the peers of its warehouse.
type Server struct {
	grpc *grpc.Server
}

// NewServer returns a Server for a node of the given group.
func NewServer(node api.Node, group string, secret []byte) (*Server, error) {
	config, err := peerTLS(secret)
	if err != nil {
		return nil, err
	}
	s := grpc.NewServer(
		grpc.Creds(credentials.NewTLS(config)),
		grpc.ConnectionTimeout(pingTimeout),
		grpc.MaxRecvMsgSize(maxMessage),
		grpc.ForceServerCodecV2(newCodec()),
		grpc.StaticStreamWindowSize(streamWindow),
		grpc.StaticConnWindowSize(connectionWindow),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: pingAfter, Timeout: pingTimeout}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: pingAfter / 2, PermitWithoutStream: true}),
		grpc.WaitForHandlers(true),
	)
	flight.RegisterFlightServiceServer(s, &service{node: node, group: group})
	return &Server{grpc: s}, nil
}

// Serve answers calls until Close, or until the listener fails.
func (s *Server) Serve(listener net.Listener) error { return s.grpc.Serve(listener) }

// Close refuses new calls, gives the running ones grace to end, cancels the
// rest and waits for them.
func (s *Server) Close(grace time.Duration) {
	defer time.AfterFunc(grace, s.grpc.Stop).Stop()
	s.grpc.GracefulStop()
}

type service struct {
	flight.BaseFlightServer
	node  api.Node
	group string
}

func (s *service) DoExchange(stream flight.FlightService_DoExchangeServer) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a call panicked", "cause", cause, "stack", string(debug.Stack()))
			err = status.Errorf(codes.Internal, "internal error: %v", cause)
		}
	}()
	req, err := s.accept(stream)
	if err != nil {
		return err
	}

	var out reply
	ctx := stream.Context()
	switch {
	case req.Query != nil:
		err = s.node.Query(ctx, req.Query, newBatchSender(stream, req.Query.Plan.Output()).send)
	case req.Profile != nil:
		out.Profile, err = s.node.Profile(ctx, req.Profile)
	case req.Warm != nil:
		err = s.node.Warm(ctx, req.Warm)
	case req.Cache != nil:
		out.Cache, err = s.node.Cache(ctx, req.Cache)
	case req.Hot:
		out.Hot, err = s.node.Hot(ctx)
	case req.Part != nil:
		return s.node.Part(ctx, req.Part, caller{stream})
	case req.Load != nil:
		out.Result, err = s.node.Load(ctx, req.Load, &bodyReceiver{stream: stream})
	case req.Write != nil || req.End != nil || req.Prepared != nil || req.Maintain != nil:
		// The end mark is the caller's leave to commit.
		if _, err = io.Copy(io.Discard, &bodyReceiver{stream: stream}); err == nil {
			out.Result, err = s.change(ctx, req)
		}
	default:
		out.Status, err = s.node.Status(ctx)
	}
	out.Failure = failureOf(err)
	m, err := encode(markReply, envelope{Reply: &out})
	if err != nil {
		return err
	}
	return stream.Send(m)
}

func (s *service) change(ctx context.Context, req *request) (none api.LoadResult, _ error) {
	switch {
	case req.Write != nil:
		return s.node.Write(ctx, req.Write)
	case req.End != nil:
		return none, s.node.End(ctx, req.End)
	case req.Prepared != nil:
		return none, s.node.CommitPrepared(ctx, req.Prepared)
	default:
		return none, s.node.Maintain(ctx, req.Maintain)
	}
}

func (s *service) accept(stream flight.FlightService_DoExchangeServer) (*request, error) {
	m, err := stream.Recv()
	if err != nil {
		return nil, err
	}
	if err := checkProtocol(release.This.Protocols, m); err != nil {
		return nil, err
	}
	received, err := decode(markRequest, m)
	req := received.Request
	if err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "unreadable request: %v", err)
	}
	if req.Group != s.group {
		return nil, status.Errorf(codes.FailedPrecondition, "the node at this address is of group %s, not %s", s.group, req.Group)
	}
	return req, stream.Send(message(markAccepted, nil))
}

var errBodyCut = errors.New("the front end broke off the body")

// bodyReceiver returns io.EOF only after the end mark.
type bodyReceiver struct {
	stream flight.DataStreamReader
	unread []byte
	err    error
}

func (r *bodyReceiver) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		switch m, err := r.stream.Recv(); {
		case errors.Is(err, io.EOF):
			r.err = errBodyCut
		case err != nil:
			r.err = fmt.Errorf("%w: %s", errBodyCut, status.Convert(err).Message())
		case markOf(m) == markData:
			r.unread = m.DataBody
		case markOf(m) == markEnd:
			r.err = io.EOF
		default:
			r.err = errOutOfTurn
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}
