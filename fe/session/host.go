package session

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cistern-db/cistern/fe/groups"
	"github.com/cistern-db/cistern/fe/route"
	"github.com/cistern-db/cistern/fe/variable"
	"github.com/cistern-db/cistern/fe/zone"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/memory"
)

// mysqlVersion leads the version, because drivers choose their statements by it.
const mysqlVersion = "8.0.33"

// localMemory is shared by the queries that a front end runs itself, which do not spill.
const localMemory = 256_000_000

// Host is what the sessions of one front end share.
type Host struct {
	Variant Variant      // set before the first session
	Local   groups.Local // likewise, if the process runs nodes
	Mover   *zone.Mover  // likewise

	warehouse *meta.Warehouse
	router    *route.Router
	version   string
	started   time.Time
	pool      *memory.Pool

	connections, questions atomic.Int64

	mu        sync.Mutex
	processes map[uint32]*process
}

// NewHost returns a Host for a build of Cistern with the given version.
func NewHost(w *meta.Warehouse, router *route.Router, version string) *Host {
	full := mysqlVersion + "-Cistern"
	if version != "" {
		full += "-" + version
	}
	pool := memory.NewPool(localMemory)
	pool.Advice = "that is the limit for queries that read no table"
	return &Host{pool: pool, warehouse: w, router: router, version: full, started: time.Now(), processes: map[uint32]*process{}}
}

// Version returns the version that clients are told.
func (h *Host) Version() string { return h.version }

// Account returns an account as it is now, or nil.
func (h *Host) Account(ctx context.Context, name string) (*catalog.Account, error) {
	state, err := h.warehouse.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return state.Account(name), nil
}

// Open starts a session. It must be closed.
func (h *Host) Open(c Client) *Session {
	s := &Session{host: h, process: &process{Client: c}, variables: variable.New(h.version)}
	s.publish("", nil)
	h.connections.Add(1)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.processes[c.ID] = s.process
	return s
}

// Status counts what a front end has done since it started.
type Status struct {
	Uptime, Connections, Connected, Questions int64
}

// Status returns the counts so far.
func (h *Host) Status() Status {
	h.mu.Lock()
	defer h.mu.Unlock()
	return Status{int64(time.Since(h.started).Seconds()), h.connections.Load(), int64(len(h.processes)), h.questions.Load()}
}

func (s Status) list() [][2]string {
	count := func(n int64) string { return strconv.FormatInt(n, 10) }
	return [][2]string{
		{"Connections", count(s.Connections)}, {"Questions", count(s.Questions)}, {"Ssl_cipher", ""},
		{"Threads_connected", count(s.Connected)}, {"Uptime", count(s.Uptime)},
	}
}
