package httpapi

import (
	"context"
	"net/http"
	"time"

	"github.com/cistern-db/cistern/fe/drain"
	"github.com/cistern-db/cistern/fe/route"
)

const healthTimeout = 2 * time.Second

// health needs no login, so it does not repeat errors, which name addresses.
//
// A balancer ends the connections of a front end that fails its checks, and its checks are short.
// So it is answered without I/O, and with a status of its own while they should only be drained.
func (h *handlers) health(w http.ResponseWriter, r *http.Request) {
	status, reason := http.StatusServiceUnavailable, ""
	switch balancer, unfit := r.URL.Query().Get("for") == "balancer", h.mover.Unfit(); {
	case unfit != nil:
		reason = unfit.Error()
	case h.gate.Leaving():
		if reason = "the front end is shutting down"; balancer {
			status = http.StatusNotFound
		}
	case !balancer:
		reason = h.unready(r.Context())
	}
	if reason == "" {
		writeJSON(w, http.StatusOK, envelope{Message: "success"})
		return
	}
	writeJSON(w, status, envelope{Message: reason, Code: status})
}

func (h *handlers) unready(ctx context.Context) (reason string) {
	ctx, cancel := context.WithTimeout(ctx, healthTimeout)
	defer cancel()
	var v route.View
	_, err := h.warehouse.Snapshot(ctx)
	if err == nil {
		v, err = h.router.View(ctx)
	}
	switch {
	case err != nil:
		return "etcd does not answer"
	case !v.Ready():
		return route.ErrNoNodes.Error()
	}
	return ""
}

// gated counts requests. One that comes too late is still answered in its own form, by logIn.
func gated(gate *drain.Gate, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if gate.Leaving() {
			w.Header().Set("Connection", "close")
		}
		if leave, ok := gate.Enter(); ok {
			defer leave()
		} else {
			ctx, refuse := context.WithCancelCause(r.Context())
			refuse(drain.ErrClosed)
			r = r.WithContext(ctx)
		}
		next.ServeHTTP(w, r)
	})
}
