package session

import (
	"cmp"
	"context"
	"maps"
	"math"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/cistern-db/cistern/fe/system"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

var errInterrupted = sqlerr.New(sqlerr.Interrupted, "Query execution was interrupted")

// Client is a connection whose user has logged in.
type Client struct {
	ID        uint32 // from NewID
	User      string
	AccountID int64
	Address   string // host:port
	HangUp    func() // ends the connection and its statement, without waiting
	// FoundRows asks that the rows which an update leaves as they were count as affected.
	FoundRows bool
}

func (c *Client) hostName() string {
	host, _, _ := net.SplitHostPort(c.Address)
	return host
}

// NewID returns an id for a connection. All front ends draw on one sequence, so
// a KILL that a load balancer sends to the wrong one finds nobody there. Ids
// have 31 bits, as some drivers read them as signed.
func (h *Host) NewID(ctx context.Context) (uint32, error) {
	for {
		n, err := h.warehouse.NewID(ctx)
		if err != nil {
			return 0, err
		}
		if id := uint32(n & math.MaxInt32); id != 0 && h.process(id) == nil {
			return id, nil
		}
	}
}

// process is the part of a session that other sessions see.
type process struct {
	Client // never changes

	mu    sync.Mutex
	shown system.Process
	stop  context.CancelCauseFunc // of the running statement
}

// publish records that a statement has begun or, with a nil stop, ended.
func (p *process) publish(database string, stop context.CancelCauseFunc) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stop = stop
	p.shown = system.Process{ID: p.ID, User: p.User, Host: p.Address, Database: database, Running: stop != nil, Since: time.Now()}
}

// publishText adds the running statement's text if it is of a kind that has no place for a password.
func (p *process) publishText(parsed ast.Statement, text string) {
	switch s := parsed.(type) {
	case *ast.Select, *ast.Insert, *ast.Update, *ast.Delete, *ast.Explain, *ast.Show:
	case *ast.CreateTable:
		if s.Query == nil {
			return
		}
	default:
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.shown.Text = text
}

func (p *process) interrupt() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stop != nil {
		p.stop(errInterrupted)
	}
}

func (h *Host) process(id uint32) *process {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.processes[id]
}

func (st *statement) owns(p *process) bool {
	return p.User == st.User && p.AccountID == st.AccountID || st.permit.known.IsAdmin()
}

func (st *statement) processes() (visible []system.Process) {
	st.host.mu.Lock()
	all := slices.Collect(maps.Values(st.host.processes))
	st.host.mu.Unlock()
	slices.SortFunc(all, func(a, b *process) int { return cmp.Compare(a.ID, b.ID) })
	for _, p := range all {
		if st.owns(p) {
			p.mu.Lock()
			visible = append(visible, p.shown)
			p.mu.Unlock()
		}
	}
	return visible
}

// kill does not wait for its target to stop: a command-line client sends it
// from a signal handler, and reads nothing from the target until it returns.
func (st *statement) kill(k *ast.Kill) error {
	value, err := bind.Constant(st, k.ID)
	if err != nil {
		return err
	}
	spelled := "NULL"
	if !value.Value.Null {
		spelled = convert.Format(value.Type, value.Value)
	}
	id, _ := strconv.ParseUint(spelled, 10, 32) // on error, an id that nobody has
	switch target := st.host.process(uint32(id)); {
	case target == nil:
		return sqlerr.New(sqlerr.UnknownThread, "Unknown thread id: %.40s; it has ended, or is connected to another front end", spelled)
	case !st.owns(target):
		return sqlerr.New(sqlerr.KillDenied, "You are not owner of thread %d", id)
	case k.Query:
		target.interrupt()
	default:
		target.interrupt()
		target.HangUp()
	}
	return context.Cause(st.ctx)
}

// limit stops the statement after a time, unless that is 0, or done is called first.
func (st *statement) limit(timeout time.Duration, variable string) (done func()) {
	if timeout == 0 {
		return func() {}
	}
	timer := time.AfterFunc(timeout, func() {
		st.cancel(sqlerr.New(sqlerr.QueryTimeout,
			"Query execution was interrupted, maximum statement execution time exceeded: %s is %v", variable, timeout))
	})
	return func() { timer.Stop() }
}
