package session

import (
	"context"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/cistern-db/cistern/fe/route"
	"github.com/cistern-db/cistern/fe/variable"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
)

// mysqlVersion leads the version, because drivers choose their statements by it.
const mysqlVersion = "8.0.33"

// Host is what the sessions of one front end share.
type Host struct {
	warehouse *meta.Warehouse
	router    *route.Router
	version   string
	started   time.Time

	connections, connected, questions atomic.Int64
}

// NewHost returns a Host for a build of Cistern with the given version.
func NewHost(w *meta.Warehouse, router *route.Router, version string) *Host {
	full := mysqlVersion + "-Cistern"
	if version != "" {
		full += "-" + version
	}
	return &Host{warehouse: w, router: router, version: full, started: time.Now()}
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

// Open starts a session for a user who has logged in from an address. It must be closed.
func (h *Host) Open(id uint32, user, address string) *Session {
	h.connections.Add(1)
	h.connected.Add(1)
	return &Session{host: h, id: id, user: user, address: address, variables: variable.New(h.version)}
}

// Status counts what a front end has done since it started.
type Status struct {
	Uptime, Connections, Connected, Questions int64
}

// Status returns the counts so far.
func (h *Host) Status() Status {
	return Status{int64(time.Since(h.started).Seconds()), h.connections.Load(), h.connected.Load(), h.questions.Load()}
}

func (s Status) list() [][2]string {
	count := func(n int64) string { return strconv.FormatInt(n, 10) }
	return [][2]string{
		{"Connections", count(s.Connections)}, {"Questions", count(s.Questions)}, {"Ssl_cipher", ""},
		{"Threads_connected", count(s.Connected)}, {"Uptime", count(s.Uptime)},
	}
}
