// Package fe is the front end: it serves the MySQL and HTTP ports, plans
// statements, and sends their work to compute groups. It keeps nothing beyond
// its open connections, so any number may serve one warehouse.
package fe

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe/drain"
	"github.com/cistern-db/cistern/fe/groups"
	"github.com/cistern-db/cistern/fe/httpapi"
	"github.com/cistern-db/cistern/fe/mysqlwire"
	"github.com/cistern-db/cistern/fe/route"
	"github.com/cistern-db/cistern/fe/session"
	"github.com/cistern-db/cistern/fe/zone"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/member"
)

// Config is what a front end needs.
type Config struct {
	Warehouse   *meta.Warehouse
	Dial        api.Dialer
	MySQL, HTTP net.Listener // the Server closes them
	Version     string
	Zone        string
	Metrics     http.Handler // serves /metrics; may be nil
	Variant     session.Variant
	Local       groups.Local // set if the process runs nodes
}

// Server is a running front end.
type Server struct {
	stop  context.CancelFunc
	gate  *drain.Gate
	ports errgroup.Group
}

// Start serves both listeners until Close. ctx bounds only the start.
func Start(ctx context.Context, c Config) (*Server, error) {
	if c.Warehouse == nil || c.Dial == nil || c.MySQL == nil || c.HTTP == nil {
		return nil, errors.New("a front end needs a warehouse, a dialer and both listeners")
	}
	self := member.Process{Version: c.Version, Zone: c.Zone, MySQL: c.MySQL.Addr().String(), HTTP: c.HTTP.Addr().String()}
	if err := c.Warehouse.Register(ctx, self); err != nil {
		return nil, err
	}
	router := &route.Router{Warehouse: c.Warehouse, Dial: c.Dial}
	sessions := session.NewHost(c.Warehouse, router, c.Version)
	sessions.Variant, sessions.Local = c.Variant, c.Local

	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	s := &Server{stop: stop, gate: drain.New()}
	sessions.Mover = zone.New(router, c.Zone)
	s.ports.Go(func() error { sessions.Mover.Watch(ctx, s.gate.Leaving); return nil })
	s.ports.Go(func() error { groups.SuspendIdle(ctx, router); return nil })
	s.ports.Go(func() error { return mysqlwire.Serve(ctx, c.MySQL, s.gate, sessions) })
	s.ports.Go(func() error { return httpapi.Serve(ctx, c.HTTP, s.gate, router, sessions.Mover, c.Metrics) })
	return s, nil
}

// Drain fails the health check, and serves as before for notice. Then it refuses new work and closes
// idle connections. It reports whether statements, transactions and loads have all ended within timeout.
func (s *Server) Drain(notice, timeout time.Duration) bool { return s.gate.Drain(notice, timeout) }

// Close ends every connection, statement and load, and waits until they have stopped.
func (s *Server) Close() error {
	s.stop()
	return s.ports.Wait()
}
