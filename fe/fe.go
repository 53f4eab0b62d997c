// Package fe is the front end: it serves the MySQL and HTTP ports, plans
// statements, and sends their work to compute groups. It keeps nothing beyond
// its open connections, so any number may serve one warehouse.
package fe

import (
	"context"
	"errors"
	"net"
	"net/http"

	"golang.org/x/sync/errgroup"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe/httpapi"
	"github.com/cistern-db/cistern/fe/mysqlwire"
	"github.com/cistern-db/cistern/fe/route"
	"github.com/cistern-db/cistern/fe/session"
	"github.com/cistern-db/cistern/meta"
)

// Config is what a front end needs.
type Config struct {
	Warehouse   *meta.Warehouse
	Dial        api.Dialer
	MySQL, HTTP net.Listener // the Server closes them
	Version     string
	Metrics     http.Handler // serves /metrics; may be nil
	Variant     session.Variant
}

// Server is a running front end.
type Server struct {
	stop  context.CancelFunc
	ports errgroup.Group
}

// Start serves both listeners until Close. ctx bounds only the start.
func Start(ctx context.Context, c Config) (*Server, error) {
	if c.Warehouse == nil || c.Dial == nil || c.MySQL == nil || c.HTTP == nil {
		return nil, errors.New("a front end needs a warehouse, a dialer and both listeners")
	}
	router := &route.Router{Nodes: c.Warehouse.Nodes, Dial: c.Dial}
	sessions := session.NewHost(c.Warehouse, router, c.Version)
	sessions.Variant = c.Variant

	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	s := &Server{stop: stop}
	s.ports.Go(func() error { return mysqlwire.Serve(ctx, c.MySQL, sessions) })
	s.ports.Go(func() error { return httpapi.Serve(ctx, c.HTTP, c.Warehouse, router, c.Metrics) })
	return s, nil
}

// Close ends every connection, statement and load, and waits until they have stopped.
func (s *Server) Close() error {
	s.stop()
	return s.ports.Wait()
}
