package meta

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/member"
)

// Format returns the stored format that writers must use. It may be stale, which is safe:
// it only rises, and what is written in an older format stays readable.
func (w *Warehouse) Format() int { return w.Latest().Format }

// OnUnreadable calls f, in a goroutine, if the log comes to a record that this release cannot read.
// Every snapshot and commit fails from then on, so the process should end.
func (w *Warehouse) OnUnreadable(f func(error)) {
	stuck := w.log.Stuck()
	context.AfterFunc(stuck, func() { f(context.Cause(stuck)) })
}

// checkRelease refuses a stored format that this release lacks, and a live process that speaks none of its protocols.
func (w *Warehouse) checkRelease(ctx context.Context, s *catalog.State) error {
	if err := w.release.CheckFormat(s.Format); err != nil {
		return err
	}
	peers, err := w.Processes(ctx)
	for _, peer := range peers {
		if ours := w.release.Protocols; !peer.Protocols.Overlaps(ours) {
			return fmt.Errorf("this release of Cistern speaks protocol %v, and %v speaks %v: stop that process, or upgrade by way of a release that speaks both",
				ours, peer, peer.Protocols)
		}
	}
	return err
}

// Register lists the caller, with its release, until Close.
func (w *Warehouse) Register(ctx context.Context, p member.Process) (err error) {
	p.Release, p.PID, p.Started = w.release, os.Getpid(), time.Now().UTC()
	if p.Host, err = os.Hostname(); err != nil {
		return err
	}
	entry, err := p.Entry()
	if err != nil {
		return err
	}
	w.process = p
	return w.keeper.Attach(ctx, "process", entry)
}

// Registered returns what Register has listed.
func (w *Warehouse) Registered() member.Process { return w.process }

// Processes returns the live front ends and nodes, in the order of starting.
func (w *Warehouse) Processes(ctx context.Context) ([]member.Process, error) {
	return member.Processes(ctx, w.conn)
}

// FinalizeUpgrade raises the stored format to the newest that any live process has, provided
// that all have it. One that the list misses, being frozen or just starting, stops at the commit.
func (w *Warehouse) FinalizeUpgrade(ctx context.Context, user string) (raised bool, err error) {
	live, err := w.Processes(ctx)
	if err != nil {
		return false, err
	}
	newest := w.release.Formats.Newest
	for _, p := range live {
		newest = max(newest, p.Formats.Newest)
	}
	var behind []string
	for _, p := range live {
		if !p.Formats.Has(newest) {
			behind = append(behind, p.String())
		}
	}
	if behind != nil {
		return false, fmt.Errorf("the stored format cannot rise to %d, which these cannot read: %s. Upgrade or stop them first", newest, strings.Join(behind, "; "))
	}
	if err := w.release.CheckFormat(newest); err != nil { // the caller's own entry has lapsed
		return false, err
	}
	err = w.Commit(ctx, catalog.Change{RaiseFormat: &catalog.RaiseFormat{To: newest}, User: user})
	if errors.Is(err, catalog.ErrFormatReached) {
		return false, nil
	}
	return err == nil, err
}
