// Package meter measures what a node uses, and reports it to the warehouse's ledger.
package meter

import (
	"context"
	"crypto/rand"
	"log/slog"
	"sync"
	"time"

	"github.com/cistern-db/cistern/meta/usage"
	"github.com/cistern-db/cistern/store"
)

const (
	sampleEvery = time.Second
	reportEvery = 2 * time.Second
	// lastReport keeps a lost etcd from holding up a shutdown.
	lastReport = time.Second
	// window is how many samples Load looks back over.
	window = 60
)

// Ledger is usage.Ledger.
type Ledger interface {
	Report(ctx context.Context, writer string, row usage.Row) error
	Expire(ctx context.Context, now time.Time) error
}

// Config is what a Meter looks at.
type Config struct {
	Group   string
	Ledger  Ledger
	Traffic func() store.Stats
	Blocked func() time.Duration // how long in all the node has waited under its IO limits
	Awake   func() bool
	Queued  func() bool // work waits for something that another node would bring
}

// Meter is safe for concurrent use.
type Meter struct {
	Config
	cpu     *cpu
	share   share
	writer  string
	cancel  context.CancelFunc
	workers sync.WaitGroup

	work busyClock

	mu      sync.Mutex
	sampled time.Time
	counted usage.Amounts // as of sampled, but for Node
	hours   []hour        // the present one, and before it those that are yet to be reported
	recent  [window]sample
	samples int
}

type hour struct {
	usage.Row
	changed bool // since its last report
}

type sample struct {
	took, cpu time.Duration
	queued    bool
}

// Start measures until Stop.
func Start(config Config) *Meter { return start(config, &process) }

func start(config Config, c *cpu) *Meter {
	m := &Meter{Config: config, cpu: c, writer: rand.Text(), sampled: time.Now()}
	m.share.look = func() (busy, blocked time.Duration, awake bool) { return m.work.add(0), m.Blocked(), m.Awake() }
	c.join(&m.share)
	var ctx context.Context
	ctx, m.cancel = context.WithCancel(context.Background())
	// Samples go on while a report waits for etcd.
	m.workers.Go(func() {
		for pause(ctx, min(sampleEvery, time.Until(time.Now().Truncate(time.Hour).Add(time.Hour)))) {
			m.sample()
		}
	})
	m.workers.Go(func() { m.keepReporting(ctx) })
	return m
}

// Stop reports the rest.
func (m *Meter) Stop() {
	m.cancel()
	m.workers.Wait()
	m.sample()
	m.cpu.leave(&m.share)
	ctx, cancel := context.WithTimeout(context.Background(), lastReport)
	defer cancel()
	if err := m.report(ctx); err != nil {
		slog.Warn("the node's last usage was not recorded", "error", err)
	}
}

// Begin says that the node has work until end.
func (m *Meter) Begin() (end func()) {
	m.work.add(1)
	return func() { m.work.add(-1) }
}

// Load returns, for the last minute, the mean number of cores in use and the share of the
// time in which work was queued. A younger node counts as idle before its start.
func (m *Meter) Load() (cores, queued float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var took time.Duration
	for _, s := range m.recent {
		took, cores = took+s.took, cores+s.cpu.Seconds()
		if s.queued {
			queued += s.took.Seconds()
		}
	}
	seconds := max(took, window*sampleEvery).Seconds()
	return cores / seconds, queued / seconds
}

// sample adds all since the last one to the hour in which that was.
func (m *Meter) sample() {
	traffic := m.Traffic()
	all, written := traffic.Total(), traffic[store.OpPut].Bytes
	counted := usage.Amounts{BytesRead: all.Bytes - written, BytesWritten: written, Requests: all.Requests}
	counted.CPU, counted.SharedCPU = m.cpu.read(&m.share)

	m.mu.Lock()
	defer m.mu.Unlock()
	now, used := time.Now(), counted.Minus(m.counted)
	took, start := now.Sub(m.sampled), m.sampled.UTC().Truncate(time.Hour)
	m.sampled, m.counted = now, counted
	m.recent[m.samples%window] = sample{took, used.CPU, m.Queued()}
	m.samples++
	if m.Awake() {
		used.Node = took
	}
	if used == (usage.Amounts{}) {
		return
	}
	// If the clock is put back, the later hour goes on: an earlier one's total is no longer known.
	if n := len(m.hours); n == 0 || start.After(m.hours[n-1].Hour) {
		m.hours = append(m.hours, hour{Row: usage.Row{Group: m.Group, Hour: start}})
	}
	h := &m.hours[len(m.hours)-1]
	h.Amounts, h.changed = h.Plus(used), true
}

func (m *Meter) keepReporting(ctx context.Context) {
	expired, failing := time.Now(), false
	for pause(ctx, reportEvery) {
		err := m.report(ctx)
		if now := time.Now(); err == nil && now.Truncate(time.Hour).After(expired) {
			if err = m.Ledger.Expire(ctx, now); err == nil {
				expired = now
			}
		}
		if err != nil && !failing && ctx.Err() == nil {
			slog.Warn("usage was not recorded, and will be later", "error", err)
		}
		failing = err != nil
	}
}

// report sends the hours that have changed, oldest first.
func (m *Meter) report(ctx context.Context) error {
	for {
		m.mu.Lock()
		for len(m.hours) > 1 && !m.hours[0].changed {
			m.hours = m.hours[1:]
		}
		if len(m.hours) == 0 || !m.hours[0].changed {
			m.mu.Unlock()
			return nil
		}
		row, last := m.hours[0].Row, len(m.hours) == 1
		m.mu.Unlock()
		if err := m.Ledger.Report(ctx, m.writer, row); err != nil {
			return err
		}
		m.mu.Lock()
		m.hours[0].changed = m.hours[0].Row != row
		m.mu.Unlock()
		if last {
			return nil
		}
	}
}

func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// busyClock runs while there is any work.
type busyClock struct {
	mu      sync.Mutex
	running int
	since   time.Time
	total   time.Duration
}

// add changes the number of pieces of work, and returns the time on the clock.
func (c *busyClock) add(n int) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	if c.running > 0 {
		c.total += now.Sub(c.since)
	}
	c.running, c.since = c.running+n, now
	return c.total
}
