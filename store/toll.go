package store

import (
	"context"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/cistern-db/cistern/store/limit"
)

const (
	// unpacedBytes is how much an upload sends before it looks again whether there is a limit.
	unpacedBytes = 1 << 20
	// An upload that waits sends trickleBytes so many times within the stall timeout, so that
	// neither end takes the connection for dead. S3 gives up after 20 seconds.
	trickles     = 10
	trickleBytes = 16
)

type tollKey struct{}

// toll is the account of one call of a Metered.
type toll struct {
	*Limits
	urgency         *limit.Urgency
	requests, bytes *atomic.Int64

	sent   atomic.Bool  // the request that enter waited for
	credit atomic.Int64 // bytes that were waited for, less those that moved
}

func (t *toll) enter(ctx context.Context, op Op, bytes int64) error {
	if err := t.Requests.Wait(ctx, 1, t.urgency); err != nil {
		return err
	}
	if op == OpReadAt { // it is a piece already, and many that took turns would all start together
		t.credit.Add(bytes)
		return t.Bytes.Wait(ctx, bytes, t.urgency)
	}
	return t.pay(ctx, bytes)
}

// pay waits piece by piece, so that others get a turn in between.
func (t *toll) pay(ctx context.Context, bytes int64) error {
	for bytes > 0 {
		n := t.piece(bytes)
		if err := t.Bytes.Wait(ctx, n, t.urgency); err != nil {
			return err
		}
		t.credit.Add(n)
		bytes -= n
	}
	return nil
}

func (t *toll) settle(ctx context.Context) error { return t.pay(ctx, -t.credit.Load()) }

func (t *toll) move(bytes int) {
	t.bytes.Add(int64(bytes))
	t.credit.Add(-int64(bytes))
}

// tollTransport lies below the S3 library, where retries and pages are requests of their own.
type tollTransport struct {
	next  http.RoundTripper
	stall time.Duration
}

func (r tollTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	t, ok := ctx.Value(tollKey{}).(*toll)
	if !ok {
		return r.next.RoundTrip(req)
	}
	if t.sent.Swap(true) {
		err := t.settle(ctx)
		if err == nil {
			err = t.Requests.Wait(ctx, 1, t.urgency)
		}
		if err != nil {
			if req.Body != nil {
				_ = req.Body.Close()
			}
			return nil, err
		}
	}
	t.requests.Add(1)
	if req.ContentLength > 0 {
		// The body may outlive a request that the server has refused, but must not wait on.
		sending, answered := context.WithCancel(ctx)
		defer answered()
		req = req.WithContext(ctx)
		req.Body = &upload{ReadCloser: req.Body, ctx: sending, toll: t, left: req.ContentLength, patience: r.stall / trickles}
		req.GetBody = nil // net/http would send it again uncounted
	}
	resp, err := r.next.RoundTrip(req)
	if err == nil {
		resp.Body = reply{resp.Body, t}
	}
	return resp, err
}

type reply struct {
	io.ReadCloser
	toll *toll
}

func (r reply) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	r.toll.move(n)
	return n, err
}

// upload paces the body of a request.
type upload struct {
	io.ReadCloser
	ctx      context.Context
	toll     *toll
	left     int64
	patience time.Duration

	ticket *limit.Ticket // for asked bytes; it keeps its place across a trickle
	asked  int64
	stay   func() bool // keeps the end of ctx from leaving the queue
}

func (u *upload) Read(p []byte) (int, error) {
	if u.left > 0 {
		allowed, err := u.await()
		if err != nil {
			return 0, err
		}
		p = p[:min(int64(len(p)), allowed)]
	}
	n, err := u.ReadCloser.Read(p)
	u.left -= int64(n)
	u.toll.move(n)
	return n, err
}

// await returns how much may be sent now.
func (u *upload) await() (int64, error) {
	t := u.toll
	for t.credit.Load() <= 0 {
		if u.ticket == nil {
			if t.Bytes.Rate() == 0 {
				t.credit.Add(unpacedBytes)
				continue
			}
			u.asked = t.piece(u.left - t.credit.Load())
			u.ticket = t.Bytes.Join(u.asked, t.urgency)
			u.stay = context.AfterFunc(u.ctx, u.ticket.Leave)
		}
		select {
		case <-u.ticket.Ready:
			u.stay()
			u.ticket = nil
			t.credit.Add(u.asked)
		case <-time.After(u.patience):
			return trickleBytes, nil
		case <-u.ctx.Done():
			return 0, u.ctx.Err()
		}
	}
	return max(t.credit.Load(), 1), nil
}
