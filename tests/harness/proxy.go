package harness

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

// Traffic is what has gone to and from a store.
type Traffic struct {
	Requests, Bytes  int64 // of every kind, and the bytes of their bodies both ways
	Reads, ReadBytes int64 // GETs of segments
}

// Plus returns the sum of both.
func (t Traffic) Plus(o Traffic) Traffic {
	return Traffic{t.Requests + o.Requests, t.Bytes + o.Bytes, t.Reads + o.Reads, t.ReadBytes + o.ReadBytes}
}

// Since returns what came after an earlier count.
func (t Traffic) Since(o Traffic) Traffic {
	return t.Plus(Traffic{-o.Requests, -o.Bytes, -o.Reads, -o.ReadBytes})
}

// StoreProxy stands before an S3 server, to count and delay requests outside the product.
// It does not count the copies of the commit log, which are written some seconds after
// a commit, whatever else is running by then.
type StoreProxy struct {
	URL string // of the store, through the proxy

	server                            *httptest.Server
	forward                           *httputil.ReverseProxy
	requests, bytes, reads, readBytes atomic.Int64
	delay                             atomic.Int64
	watch                             atomic.Pointer[func(*http.Request)]
}

// NewStoreProxy returns a proxy, on loopback, of the store at an s3:// URL with an endpoint.
func NewStoreProxy(storeURL string) (*StoreProxy, error) {
	location, err := url.Parse(storeURL)
	if err != nil {
		return nil, err
	}
	query := location.Query()
	target, err := url.Parse(query.Get("endpoint"))
	if err != nil {
		return nil, err
	}
	p := &StoreProxy{forward: httputil.NewSingleHostReverseProxy(target)} // keeps Host, which is signed
	p.forward.Transport = &http.Transport{MaxIdleConnsPerHost: 256}
	p.forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	p.server = httptest.NewServer(http.HandlerFunc(p.serve))
	query.Set("endpoint", p.server.URL)
	location.RawQuery = query.Encode()
	p.URL = location.String()
	return p, nil
}

// Close ends the proxy.
func (p *StoreProxy) Close() {
	p.server.CloseClientConnections()
	p.server.Close()
}

// Traffic returns the counts so far. Bytes are counted as they pass.
func (p *StoreProxy) Traffic() Traffic {
	return Traffic{p.requests.Load(), p.bytes.Load(), p.reads.Load(), p.readBytes.Load()}
}

// Delay makes every later request wait before it is passed on.
func (p *StoreProxy) Delay(d time.Duration) { p.delay.Store(int64(d)) }

// Watch shows see every later request that is counted, from many goroutines, before it is passed on.
func (p *StoreProxy) Watch(see func(*http.Request)) { p.watch.Store(&see) }

func (p *StoreProxy) serve(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPut || !strings.Contains(r.URL.Path, "/log/") {
		p.requests.Add(1)
		reply := countedReply{w, []*atomic.Int64{&p.bytes}}
		if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, ".parquet") {
			p.reads.Add(1)
			reply.counts = append(reply.counts, &p.readBytes)
		}
		if see := p.watch.Load(); see != nil {
			(*see)(r)
		}
		w, r.Body = reply, countedBody{r.Body, &p.bytes}
	}
	time.Sleep(time.Duration(p.delay.Load()))
	p.forward.ServeHTTP(w, r)
}

type countedBody struct {
	io.ReadCloser
	count *atomic.Int64
}

func (b countedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.count.Add(int64(n))
	return n, err
}

type countedReply struct {
	http.ResponseWriter
	counts []*atomic.Int64
}

// Write counts first, so that a client never has bytes that are not counted yet.
func (w countedReply) Write(p []byte) (int, error) {
	for _, count := range w.counts {
		count.Add(int64(len(p)))
	}
	return w.ResponseWriter.Write(p)
}
