package httpapi

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/cistern-db/cistern/meta"
)

const (
	errorLogPath    = "/api/_load_error_log"
	errorLogTimeout = 5 * time.Second
)

// errorURL stores a log. If that fails the load's verdict stands, and there is no URL.
func (h *handlers) errorURL(r *http.Request, log string) string {
	if log == "" {
		return ""
	}
	ctx, cancel := context.WithTimeout(r.Context(), errorLogTimeout)
	defer cancel()
	name, err := h.warehouse.PutErrorLog(ctx, log)
	if err != nil {
		slog.Warn("cannot store the error log of a load", "error", err)
		return ""
	}
	return (&url.URL{Scheme: "http", Host: r.Host, Path: errorLogPath, RawQuery: "file=" + name}).String()
}

// errorLog takes no login, because clients follow ErrorURL without one. The name is the secret.
func (h *handlers) errorLog(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), errorLogTimeout)
	defer cancel()
	switch log, err := h.warehouse.ErrorLog(ctx, r.URL.Query().Get("file")); {
	case errors.Is(err, meta.ErrNoErrorLog):
		http.Error(w, err.Error(), http.StatusNotFound)
	case err != nil:
		slog.Warn("cannot read the error log of a load", "error", err)
		http.Error(w, "the store does not answer", http.StatusServiceUnavailable)
	default:
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		// An error from here on means that the client has gone.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(replyTimeout))
		_, _ = w.Write(log)
	}
}
