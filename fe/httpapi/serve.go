// Package httpapi serves the HTTP port: Stream Load, health and metrics.
package httpapi

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/cistern-db/cistern/fe/drain"
	"github.com/cistern-db/cistern/fe/route"
	"github.com/cistern-db/cistern/fe/zone"
	"github.com/cistern-db/cistern/meta"
)

const (
	headerTimeout = 10 * time.Second
	idleTimeout   = 2 * time.Minute
	replyTimeout  = 30 * time.Second
)

type handlers struct {
	warehouse *meta.Warehouse
	router    *route.Router
	mover     *zone.Mover
	gate      *drain.Gate
}

// Serve answers requests until ctx ends. It then closes l and every connection,
// and returns once their loads have stopped. metrics may be nil.
func Serve(ctx context.Context, l net.Listener, gate *drain.Gate, router *route.Router, mover *zone.Mover, metrics http.Handler) error {
	h := &handlers{warehouse: router.Warehouse, router: router, mover: mover, gate: gate}
	mux := http.NewServeMux()
	mux.HandleFunc("PUT /api/{db}/{table}/_stream_load", h.streamLoad)
	mux.HandleFunc("POST /api/{db}/{table}/_stream_load", h.streamLoad)
	mux.HandleFunc("PUT /api/{db}/_stream_load_2pc", h.secondPhase)
	mux.HandleFunc("PUT /api/{db}/{table}/_stream_load_2pc", h.secondPhase)
	mux.HandleFunc("GET /api/{db}/get_load_state", h.loadState)
	mux.HandleFunc("GET "+errorLogPath, h.errorLog)
	mux.HandleFunc("PUT /", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "no such path: loads go to /api/{db}/{table}/_stream_load", http.StatusNotFound)
	})
	mux.HandleFunc("GET /api/health", h.health)
	if metrics != nil {
		mux.Handle("GET /metrics", metrics)
	}

	var connections sync.WaitGroup
	defer connections.Wait()
	server := &http.Server{
		Handler:           gated(gate, mux),
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       replyTimeout, // a load that is let in sets its own
		IdleTimeout:       idleTimeout,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				connections.Add(1)
			case http.StateClosed, http.StateHijacked:
				connections.Done()
			}
		},
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	err := server.Serve(l)
	_ = server.Close()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// envelope is the form of Doris's replies other than a load's.
type envelope struct {
	Message string `json:"msg"`
	Code    int    `json:"code"`
	Data    string `json:"data"`
	Count   int    `json:"count"`
}

// writeJSON sends a whole reply at once, even if the request is still arriving.
func writeJSON[T envelope | loadReply | phaseReply](w http.ResponseWriter, status int, reply T) {
	text, _ := json.MarshalIndent(reply, "", "    ") // strings and integers cannot fail
	text = append(text, '\n')
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Length", strconv.Itoa(len(text)))
	control := http.NewResponseController(w)
	// An error from here on means that the client has gone.
	_ = control.SetWriteDeadline(time.Now().Add(replyTimeout))
	w.WriteHeader(status)
	_, _ = w.Write(text)
	_ = control.Flush()
}
