package httpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe/label"
	"github.com/cistern-db/cistern/fe/route"
	"github.com/cistern-db/cistern/ingest"
	"github.com/cistern-db/cistern/meta/catalog"
)

const (
	defaultLoadSeconds = 600
	maxLoadSeconds     = 259200
)

// loadReply has Doris's fields, in its order.
type loadReply struct {
	TxnID                  int64 `json:"TxnId"`
	Label                  string
	Comment                string
	TwoPhaseCommit         string
	Status                 string
	ExistingJobStatus      string `json:",omitempty"`
	Message                string
	NumberTotalRows        int64
	NumberLoadedRows       int64
	NumberFilteredRows     int64
	NumberUnselectedRows   int64
	LoadBytes              int64
	LoadTimeMs             int64
	BeginTxnTimeMs         int64
	StreamLoadPutTimeMs    int64
	ReadDataTimeMs         int64
	WriteDataTimeMs        int64
	ReceiveDataTimeMs      int64
	CommitAndPublishTimeMs int64
	ErrorURL               string `json:",omitempty"`
	FirstErrorMsg          string `json:",omitempty"`
}

// streamLoad answers every failure but missing credentials with HTTP 200,
// because some connectors take any other status for success and drop the batch.
func (h *handlers) streamLoad(w http.ResponseWriter, r *http.Request) {
	start := time.Now()
	body := newUpload(w, r)
	if !hasCredentials(w, r, body) {
		return
	}
	name := r.Header.Get("Label")
	if name == "" {
		name = uuid.NewString()
	}
	timeout, badTimeout := loadTimeout(r.Header.Get("Timeout"))
	prepare, badPrepare := prepareFor(r.Header, timeout)
	result, err := h.load(r, &api.LoadRequest{Label: name, Prepare: prepare}, body, timeout, cmp.Or(badTimeout, badPrepare))
	reply := replyTo(name, result, err)
	reply.TwoPhaseCommit, reply.ErrorURL = strconv.FormatBool(prepare > 0), h.errorURL(r, result.ErrorLog)
	reply.Comment = r.Header.Get("comment")
	reply.LoadTimeMs = time.Since(start).Milliseconds()
	reply.ReceiveDataTimeMs = time.Duration(body.waited.Load()).Milliseconds()
	reply.ReadDataTimeMs = reply.ReceiveDataTimeMs
	answer(w, body, http.StatusOK, reply)
}

// load completes a request and runs it. Only a caller who has logged in is told of badHeader.
func (h *handlers) load(r *http.Request, request *api.LoadRequest, body *upload, timeout time.Duration, badHeader error) (result api.LoadResult, err error) {
	defer h.warehouse.Pin()()
	state, user, err := h.logIn(r)
	if err != nil {
		return result, err
	}
	deadline := time.Now().Add(timeout)
	body.trust(deadline)
	if err := mayLoad(state, user, r); err != nil {
		return result, err
	}
	options, badOptions := ingest.ParseOptions(r.Header)
	table, badTable := findTable(state, r.PathValue("db"), r.PathValue("table"))
	if err := cmp.Or(badHeader, label.Check(request.Label), badTable, badOptions); err != nil {
		return result, err
	}

	ctx, cancel := context.WithDeadline(r.Context(), deadline)
	defer cancel()
	request.Seq, request.Table, request.User, request.Options = state.Seq, table.ID, user, options
	kept := route.Keep(body)
	err = h.onNode(ctx, r, state, user, route.LoadKey(table, r.ContentLength), func(t route.Target) (err error) {
		result, err = t.Node.Load(ctx, request, kept)
		return err
	})
	if err != nil && !errors.Is(err, api.ErrOutcomeUnknown) && !time.Now().Before(deadline) {
		err = fmt.Errorf("the load ran past its timeout of %d seconds, and nothing was loaded", timeout/time.Second)
	}
	return result, err
}

// onNode gives work to the node that ranks first for a key, in the group that a request names or else in its user's.
func (h *handlers) onNode(ctx context.Context, r *http.Request, state *catalog.State, user string, key uint64, work func(route.Target) error) error {
	group, err := h.router.Choose(ctx, state, user, cmp.Or(r.Header.Get("Compute_group"), r.Header.Get("Cloud_cluster")))
	if err != nil {
		return err
	}
	return h.router.Do(ctx, group, key, func(_ context.Context, t route.Target) error { return work(t) })
}

// loadTimeout returns the default along with an error.
func loadTimeout(header string) (time.Duration, error) {
	seconds, err := strconv.Atoi(cmp.Or(header, strconv.Itoa(defaultLoadSeconds)))
	if err != nil || seconds < 1 || seconds > maxLoadSeconds {
		return defaultLoadSeconds * time.Second, fmt.Errorf("timeout must be from 1 to %d seconds, not %q", maxLoadSeconds, header)
	}
	return time.Duration(seconds) * time.Second, nil
}

func findDatabase(state *catalog.State, name string) (*catalog.Database, error) {
	if d := state.Database(name); d != nil {
		return d, nil
	}
	return nil, fmt.Errorf("unknown database '%s'", name)
}

func findTable(state *catalog.State, database, name string) (*catalog.Table, error) {
	d, err := findDatabase(state, database)
	if err != nil {
		return nil, err
	}
	switch t := d.Table(name); {
	case t == nil:
		return nil, fmt.Errorf("unknown table '%s.%s'", database, name)
	case t.View != nil:
		return nil, fmt.Errorf("'%s.%s' is a view, and only a table takes a load", database, name)
	default:
		return t, nil
	}
}

func replyTo(name string, result api.LoadResult, err error) loadReply {
	reply := loadReply{
		TxnID: cmp.Or(result.TxnID, -1), Label: name, Status: "Fail",
		NumberTotalRows: result.Total, NumberFilteredRows: result.Filtered, NumberUnselectedRows: result.Unselected,
		LoadBytes: result.Bytes, FirstErrorMsg: result.FirstError,
		WriteDataTimeMs: result.WriteTime.Milliseconds(), CommitAndPublishTimeMs: result.CommitTime.Milliseconds(),
	}
	switch {
	case errors.Is(err, api.ErrOutcomeUnknown):
		reply.Message = fmt.Sprintf("%v; send the load again with the same label, %s, and it will be there exactly once", err, name)
	case err != nil:
		reply.Message = err.Error()
	case result.Duplicate && result.Prepared:
		reply.Status, reply.ExistingJobStatus = "Label Already Exists", "PRECOMMITTED"
		reply.Message = label.Prepared(name, result.TxnID)
	case result.Duplicate:
		reply.Status, reply.ExistingJobStatus = "Label Already Exists", "FINISHED"
		reply.Message = label.Used(name, result.TxnID)
	default:
		reply.Status, reply.Message, reply.NumberLoadedRows = "Success", "OK", result.Loaded
	}
	return reply
}
