package store_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/limit"
	"github.com/cistern-db/cistern/store/storetest"
)

// alone is the limit.Source of a group's only node.
type alone struct{ schedule limit.Schedule }

func (a *alone) Reserve(background bool) (slice, wait time.Duration) {
	return a.schedule.Reserve(time.Now(), background)
}

type limited struct {
	*store.Metered
	store.Limits
	requests, bytes atomic.Int64 // a second
}

func limitedTo(b store.Bucket, requests, bytes int64) *limited {
	l := &limited{Metered: store.NewMetered(b)}
	l.set(requests, bytes)
	l.Limits = store.Limits{Requests: limit.New(l.requests.Load, new(alone)), Bytes: limit.New(l.bytes.Load, new(alone))}
	l.Limit(l.Limits)
	return l
}

func (l *limited) set(requests, bytes int64) {
	l.requests.Store(requests)
	l.bytes.Store(bytes)
}

// wire counts as a server does.
type wire struct{ requests, bytes atomic.Int64 }

type countedWriter struct {
	http.ResponseWriter
	*wire
}

func (w countedWriter) Write(p []byte) (int, error) {
	w.bytes.Add(int64(len(p)))
	return w.ResponseWriter.Write(p)
}

func (c *wire) Write(p []byte) (int, error) {
	c.bytes.Add(int64(len(p)))
	return len(p), nil
}

func (c *wire) serve(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
	c.requests.Add(1)
	r.Body = io.NopCloser(io.TeeReader(r.Body, c))
	s3.ServeHTTP(countedWriter{w, c}, r)
}

func (c *wire) take() store.Traffic {
	return store.Traffic{Requests: c.requests.Swap(0), Bytes: c.bytes.Swap(0)}
}

func TestRetriesAndPagesCount(t *testing.T) {
	var seen wire
	var refusals atomic.Int64
	raw := open(t, fakeS3(t, func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
		if r.URL.Query().Has("list-type") {
			r.URL.RawQuery += "&max-keys=2"
		}
		if refusals.Add(-1) >= 0 {
			s3 = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				w.WriteHeader(http.StatusServiceUnavailable)
			})
		}
		seen.serve(w, r, s3)
	}))
	for i := range 39 {
		must(t, raw.Put(t.Context(), fmt.Sprint("o", i), []byte("x")))
	}
	seen.take()

	b := limitedTo(raw, 20, 0)
	refusals.Store(1)
	must(t, b.Put(t.Context(), "a", make([]byte, 100_000)))
	if got, want := b.Stats().Total(), (store.Traffic{Requests: 2, Bytes: 200_000}); got != want || seen.take() != want {
		t.Errorf("an upload that was sent twice counts as %+v", got)
	}
	began := time.Now()
	if names := list(t, b); len(names) != 40 {
		t.Fatalf("listed %d", len(names))
	}
	if got, want := b.Stats()[store.OpList], seen.take(); got != want || got.Requests < 20 {
		t.Errorf("a listing counts as %+v, and the server saw %+v", got, want)
	}
	if d := time.Since(began); d < 300*time.Millisecond { // it starts with at most 12
		t.Errorf("20 pages at 20 a second took %v", d)
	}
}

func TestLargeObjectsMoveSmoothly(t *testing.T) {
	const rate = 4_000_000
	var seen wire
	b, data := limitedTo(open(t, fakeS3(t, seen.serve)), 0, rate), storetest.Bytes(1, rate*5/4)
	got := make([]byte, len(data))
	for _, move := range []func() error{
		func() error { return b.Put(t.Context(), "a", data) },
		func() error { return b.ReadAt(t.Context(), "a", got, 0) },
	} {
		seen.take()
		began, done := time.Now(), make(chan error, 1)
		go func() { done <- move() }()
		for ; len(done) == 0; time.Sleep(10 * time.Millisecond) {
			// A start brings three tenths of a second at once, and one piece goes ahead.
			if moved, d := seen.bytes.Load(), time.Since(began); float64(moved) > rate*(d.Seconds()+0.45) {
				t.Fatalf("%d bytes in %v", moved, d)
			}
		}
		must(t, <-done)
	}
	if !bytes.Equal(got, data) {
		t.Error("wrong bytes")
	}
}

func TestWaitingIsNoStall(t *testing.T) {
	const stall = 500 * time.Millisecond
	var seen wire
	raw, err := store.OpenImpatient(t.Context(), fakeS3(t, seen.serve), stall)
	must(t, err)
	seen.take()
	b, data := limitedTo(raw, 0, 1), storetest.Bytes(1, 300_000) // the first piece goes, and the next would in a day
	time.AfterFunc(3*stall, func() { b.set(0, 0) })
	must(t, b.Put(t.Context(), "a", data))
	if got := seen.take(); got.Requests != 1 || b.Bytes.Stats().Waited < 2*stall {
		t.Errorf("the server saw %+v, after a wait of %v", got, b.Bytes.Stats().Waited)
	}
	if got, err := b.Get(t.Context(), "a"); err != nil || !bytes.Equal(got, data) {
		t.Errorf("wrong bytes; %v", err)
	}

	b.set(0, 2)
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if err := b.Put(ctx, "b", data); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a cancelled upload: %v", err)
	}
	for deadline := time.Now().Add(5 * time.Second); b.Bytes.Stats().Queued > 0; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("a cancelled upload stays in the queue")
		}
	}
	b.set(0, 0)
}

func TestUrgencyTravelsInContexts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, ctx := limitedTo(storetest.NewMemory(), 10, 0), t.Context()
		var crowd sync.WaitGroup
		for range 200 {
			crowd.Go(func() { _ = b.Delete(store.Background(ctx), "a") })
		}
		time.Sleep(time.Second)
		takes := func(what string, ctx context.Context, least, most time.Duration) {
			began := time.Now()
			must(t, b.Delete(ctx, "a"))
			if d := time.Since(began); d < least || d > most {
				t.Errorf("%s waited %v", what, d)
			}
		}
		takes("a query", ctx, 0, 200*time.Millisecond)
		takes("a duty", store.Duty(ctx), 0, 0)

		shared, join := store.Shared(ctx)
		join(store.Background(ctx))
		time.AfterFunc(time.Second, func() { join(ctx) })
		takes("a warm-up that a query joined", shared, time.Second, 1400*time.Millisecond)

		background := store.Background(ctx)
		errand := store.Errand(background)
		store.Hurry(errand)
		store.Hurry(background)
		takes("the holder of a turn", errand, 0, 0)
		takes("other background work", background, 10*time.Second, time.Minute)
		crowd.Wait()
		time.Sleep(time.Minute)
	})
}
