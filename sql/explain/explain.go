// Package explain writes a plan out for people.
package explain

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/optimize/estimate"
	"github.com/cistern-db/cistern/sql/plan"
)

// Lines draws root as a tree. A join's first input streams, and its second is held.
// profile is nil, or has an entry for each node in the order of plan.Walk.
func Lines(root plan.Node, stats estimate.Tables, profile []exec.OperatorProfile) []string {
	w := writer{names: namesIn(root), estimates: estimate.New(root, stats), profile: profile}
	w.node(root, "", "")
	return w.lines
}

type writer struct {
	names     names
	estimates *estimate.Estimator
	profile   []exec.OperatorProfile // of the nodes still to come
	lines     []string
}

// node writes n's own line after lead, and all that is below it after indent.
func (w *writer) node(n plan.Node, lead, indent string) {
	figures := "estimated " + rows(w.estimates.Of(n).Rows)
	if len(w.profile) > 0 {
		figures += measured(w.profile[0])
		w.profile = w.profile[1:]
	}
	inputs := plan.Inputs(n)
	d := w.names.describe(n)
	w.lines = append(w.lines, fmt.Sprintf("%s%s  (%s)", lead, d.title, figures))
	rail := "|    "
	if len(inputs) == 0 {
		rail = "     "
	}
	for _, detail := range d.details {
		w.lines = append(w.lines, indent+rail+detail)
	}
	for i, input := range inputs {
		switch {
		case len(inputs) == 1: // a chain keeps its column, so that deep plans stay narrow
			w.node(input, indent, indent)
		case i < len(inputs)-1:
			w.node(input, indent+"+- ", indent+"|  ")
		default:
			w.node(input, indent+"`- ", indent+"   ")
		}
	}
}

func rows(n float64) string {
	switch n = math.Round(n); {
	case n == 1:
		return "1 row"
	case n >= 1e15:
		return fmt.Sprintf("%.1e rows", n)
	default:
		return humanize.Comma(int64(n)) + " rows"
	}
}

func measured(p exec.OperatorProfile) string {
	parts := []string{"; actual " + rows(float64(p.Rows)), fmt.Sprintf("%.2f ms", float64(p.Time)/float64(time.Millisecond))}
	if p.PeakBytes > 0 {
		parts = append(parts, "memory "+humanize.IBytes(uint64(p.PeakBytes)))
	}
	if p.SpilledBytes > 0 {
		parts = append(parts, "spilled "+humanize.IBytes(uint64(p.SpilledBytes)))
	}
	if p.SentBytes > 0 {
		parts = append(parts, "sent "+humanize.IBytes(uint64(p.SentBytes)))
	}
	if reads := p.CacheHits + p.CacheMisses; reads > 0 {
		parts = append(parts, fmt.Sprintf("cache hits %d of %d", p.CacheHits, reads))
	}
	return strings.Join(parts, ", ")
}
