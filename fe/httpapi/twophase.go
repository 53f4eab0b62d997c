package httpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe/route"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
)

// defaultPrepare is how long a load without a timeout header waits for its second phase.
const defaultPrepare = time.Hour

// prepareFor returns how long a load is to stay prepared, or 0 if it has one phase.
func prepareFor(header http.Header, timeout time.Duration) (time.Duration, error) {
	value := header.Get("Two_phase_commit")
	switch twoPhase, err := strconv.ParseBool(strings.ToLower(cmp.Or(value, "false"))); {
	case err != nil:
		return 0, fmt.Errorf("header two_phase_commit: %.80q is not valid; write true or false", value)
	case !twoPhase:
		return 0, nil
	case header.Get("Timeout") == "":
		return defaultPrepare, nil
	}
	return timeout, nil
}

// phaseReply is the answer to a second phase. Connectors match its texts.
type phaseReply struct {
	Status  string `json:"status"`
	Message string `json:"msg"`
}

func (h *handlers) secondPhase(w http.ResponseWriter, r *http.Request) {
	body := newUpload(w, r)
	if !hasCredentials(w, r, body) {
		return
	}
	defer h.warehouse.Pin()()
	ctx, cancel := context.WithTimeout(r.Context(), defaultLoadSeconds*time.Second)
	defer cancel()
	reply := phaseReply{Status: "Success"}
	var err error
	if reply.Message, err = h.endLoad(ctx, r); err != nil {
		reply = phaseReply{Status: "Fail", Message: err.Error()}
	}
	answer(w, body, http.StatusOK, reply)
}

func (h *handlers) endLoad(ctx context.Context, r *http.Request) (done string, _ error) {
	state, user, err := h.logIn(r)
	if err == nil {
		err = mayLoad(state, user, r)
	}
	if err != nil {
		return "", err
	}
	database, err := findDatabase(state, r.PathValue("db"))
	if err != nil {
		return "", err
	}
	operation := strings.ToLower(r.Header.Get("txn_operation"))
	if operation != "commit" && operation != "abort" {
		return "", errors.New("header txn_operation must be commit or abort")
	}
	var status meta.LoadStatus
	kind, name := "transaction", r.Header.Get("txn_id")
	if id, badID := strconv.ParseInt(name, 10, 64); badID == nil {
		status, err = h.warehouse.LoadByID(ctx, state, database.ID, id)
	} else if kind, name = "label", r.Header.Get("label"); name != "" && r.Header.Get("txn_id") == "" {
		status, err = h.warehouse.LoadByLabel(ctx, state, database.ID, name)
	} else {
		err = errors.New("send the header txn_id with a number, or the header label")
	}
	if err == nil && status.State == meta.LoadPrepared {
		err = h.endPrepared(ctx, r, state, state.Prepared(status.ID), operation == "commit", user)
		ended, repeated := err == nil, errors.Is(err, api.ErrOutcomeUnknown)
		if errors.Is(err, api.ErrNotPrepared) || errors.Is(err, catalog.ErrNotPrepared) { // by another, or by our own first attempt
			if state, err = h.warehouse.Snapshot(ctx); err == nil {
				status, err = h.warehouse.LoadByID(ctx, state, database.ID, status.ID)
			}
			ended = err == nil && repeated && status.State == meta.LoadVisible
		}
		if ended {
			return fmt.Sprintf("%s [%s] %s successfully.", kind, name, operation), nil
		}
	}
	switch {
	case errors.Is(err, api.ErrOutcomeUnknown) || errors.Is(err, meta.ErrUnknown):
		return "", fmt.Errorf("%w; it is safe to send this request again", err)
	case err != nil:
		return "", err
	case status.State == meta.LoadVisible && operation == "commit":
		return "", fmt.Errorf("transaction [%d] is already visible, not pre-committed.", status.ID) //nolint:revive,staticcheck // Doris's words
	case status.State == meta.LoadVisible:
		return "", fmt.Errorf("transaction [%d] is already VISIBLE, could not abort.", status.ID) //nolint:revive,staticcheck // Doris's words
	case status.State == meta.LoadAborted:
		return "", fmt.Errorf("transaction [%d] is already aborted. abort reason: %s", status.ID, status.Reason)
	}
	return "", fmt.Errorf("transaction [%.140s] not found", name)
}

func (h *handlers) endPrepared(ctx context.Context, r *http.Request, state *catalog.State, load *catalog.Prepared, commit bool, user string) error {
	if err := mayEnd(state, user, load); err != nil {
		return err
	}
	if name := r.PathValue("table"); name != "" {
		table, err := findTable(state, r.PathValue("db"), name)
		if err != nil {
			return err
		}
		if table.ID != load.Table {
			return fmt.Errorf("transaction [%d] loads another table than '%s'", load.ID, name)
		}
	}
	if !commit {
		return h.warehouse.Commit(ctx, catalog.Change{User: user, AbortPrepared: &catalog.AbortPrepared{ID: load.ID, Reason: "User Abort"}})
	}
	return h.onNode(ctx, r, state, user, load.Table, func(t route.Target) error {
		return t.Node.CommitPrepared(ctx, &api.PreparedRequest{Seq: state.Seq, ID: load.ID})
	})
}

var stateNames = [...]string{meta.LoadUnknown: "UNKNOWN", meta.LoadPrepared: "PRECOMMITTED", meta.LoadVisible: "VISIBLE", meta.LoadAborted: "ABORTED"}

func (h *handlers) loadState(w http.ResponseWriter, r *http.Request) {
	body := newUpload(w, r)
	if !hasCredentials(w, r, body) {
		return
	}
	defer h.warehouse.Pin()()
	status, err := h.statusOf(r, r.URL.Query().Get("label"))
	reply := envelope{Message: "success", Data: stateNames[status.State]}
	if err != nil {
		reply = envelope{Message: "Error", Code: 1, Data: err.Error()}
	}
	answer(w, body, http.StatusOK, reply)
}

func (h *handlers) statusOf(r *http.Request, label string) (status meta.LoadStatus, _ error) {
	state, user, err := h.logIn(r)
	if err == nil {
		err = mayLoad(state, user, r)
	}
	if err != nil {
		return status, err
	}
	database, err := findDatabase(state, r.PathValue("db"))
	if err != nil {
		return status, err
	}
	if label == "" {
		return status, errors.New("name the load with ?label=")
	}
	return h.warehouse.LoadByLabel(r.Context(), state, database.ID, label)
}
