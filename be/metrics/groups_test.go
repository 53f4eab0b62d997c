package metrics

import (
	"testing"

	"github.com/cistern-db/cistern/meta/catalog"
)

func TestWanted(t *testing.T) {
	for name, c := range map[string]struct {
		loads []load
		want  int
	}{
		"no node":                 {nil, 1},
		"three idle nodes":        {[]load{{}, {}, {}}, 1},
		"one under its target":    {[]load{{cpu: 0.69}}, 1},
		"one over it":             {[]load{{cpu: 0.71}}, 2},
		"three at full load":      {[]load{{cpu: 1}, {cpu: 1}, {cpu: 1}}, 5},
		"three that do not reply": {[]load{{cpu: targetLoad}, {cpu: targetLoad}, {cpu: targetLoad}}, 3},
		"a short queue":           {[]load{{queued: 0.9}, {}}, 1},
		"a lasting queue":         {[]load{{queued: 0.9}, {queued: 0.2}}, 3},
	} {
		if got := wanted(catalog.Group{}, c.loads); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
		if got := wanted(catalog.Group{Suspended: true}, c.loads); got != 0 {
			t.Errorf("%s, suspended: got %d", name, got)
		}
	}
}
