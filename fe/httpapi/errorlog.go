package httpapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/cistern-db/cistern/fe/access"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
)

const (
	errorLogPath    = "/api/_load_error_log"
	errorLogTimeout = 5 * time.Second
	errorLogVersion = 1
)

// logHeader is the first line of a stored log.
type logHeader struct {
	Version int          `json:"version"`
	User    string       `json:"user"`
	UserID  int64        `json:"user_id"`
	Table   catalog.Name `json:"table"`
}

// opensTo lets the loader see the rows that it sent, and those who could both load and read them.
func (l logHeader) opensTo(state *catalog.State, user string) bool {
	needed := catalog.MayLoad
	if l.User != user || state.Account(user).ID != l.UserID {
		needed |= catalog.MaySelect
	}
	return access.Of(state, user).Need(needed, l.Table.Database, l.Table.Name) == nil
}

// errorURL stores a log. If that fails the load's verdict stands, and there is no URL.
func (h *handlers) errorURL(r *http.Request, log string) string {
	if log == "" {
		return ""
	}
	ctx, cancel := context.WithTimeout(r.Context(), errorLogTimeout)
	defer cancel()
	header := logHeader{Version: errorLogVersion, Table: catalog.Name{Database: r.PathValue("db"), Name: r.PathValue("table")}}
	header.User, _, _ = r.BasicAuth()
	if account := h.warehouse.Latest().Account(header.User); account != nil {
		header.UserID = account.ID
	}
	line, _ := json.Marshal(header) // strings and integers cannot fail
	name, err := h.warehouse.PutErrorLog(ctx, string(line)+"\n"+log)
	if err != nil {
		slog.Warn("cannot store the error log of a load", "error", err)
		return ""
	}
	return (&url.URL{Scheme: "http", Host: r.Host, Path: errorLogPath, RawQuery: "file=" + name}).String()
}

func (h *handlers) errorLog(w http.ResponseWriter, r *http.Request) {
	if !hasCredentials(w, r, newUpload(w, r)) {
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), errorLogTimeout)
	defer cancel()
	state, user, err := h.logIn(r.WithContext(ctx))
	if errors.Is(err, errNoCatalog) {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	} else if err != nil {
		challenge(w)
		http.Error(w, err.Error(), http.StatusUnauthorized)
		return
	}
	stored, err := h.warehouse.ErrorLog(ctx, r.URL.Query().Get("file"))
	var header logHeader
	line, log, _ := bytes.Cut(stored, []byte("\n"))
	switch {
	case errors.Is(err, meta.ErrNoErrorLog):
		http.Error(w, err.Error(), http.StatusNotFound)
	case err != nil:
		slog.Warn("cannot read the error log of a load", "error", err)
		http.Error(w, "the store does not answer", http.StatusServiceUnavailable)
	case json.Unmarshal(line, &header) != nil || header.Version != errorLogVersion:
		http.Error(w, "the log has a format that this release cannot read", http.StatusInternalServerError)
	case !header.opensTo(state, user):
		http.Error(w, "Access denied; the log needs LOAD on its table and, of others than the loader, SELECT too", http.StatusForbidden)
	default:
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		// An error from here on means that the client has gone.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(replyTimeout))
		_, _ = w.Write(log)
	}
}
