package groups

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

const (
	// Less than these is a forgotten unit.
	minCache = 1_000_000
	minRate  = 1_000

	maxSeconds  = 365 * 24 * 60 * 60
	maxRequests = 1_000_000_000
)

// property reads and writes one setting of a group. Its text is "" while it is not set.
type property struct {
	set func(g *catalog.Group, text string) error
	get func(g *catalog.Group) string
}

var properties = map[string]property{
	"store_bytes_per_second":    size(minRate, func(g *catalog.Group) *int64 { return &g.StoreBytesPerSecond }),
	"store_requests_per_second": count(1, maxRequests, func(g *catalog.Group) *int64 { return &g.StoreRequestsPerSecond }),
	"cache_size":                size(minCache, func(g *catalog.Group) *int64 { return &g.CacheBytes }),
	"auto_suspend_seconds":      count(time.Second, maxSeconds, func(g *catalog.Group) *time.Duration { return &g.AutoSuspend }),
	"wake_timeout_seconds":      count(time.Second, maxSeconds, func(g *catalog.Group) *time.Duration { return &g.WakeTimeout }),
	"restricted": {
		set: func(g *catalog.Group, text string) (err error) {
			if g.Restricted, err = strconv.ParseBool(strings.ToLower(text)); err != nil {
				return errors.New("true or false")
			}
			return nil
		},
		get: func(g *catalog.Group) string { return map[bool]string{true: "true"}[g.Restricted] },
	},
	"standby": {
		set: func(g *catalog.Group, text string) error { g.Standby = text; return nil },
		get: func(g *catalog.Group) string { return g.Standby },
	},
}

// unsets accepts Doris's -1 for no limit too.
func unsets(text string) bool { return text == "" || text == "0" || text == "-1" }

func size(least uint64, field func(*catalog.Group) *int64) property {
	return property{
		set: func(g *catalog.Group, text string) error {
			if *field(g) = 0; unsets(text) {
				return nil
			}
			n, err := humanize.ParseBytes(text)
			// The library drops commas, and would read 1,5GB as 15GB.
			if err != nil || n < least || n > math.MaxInt64 || strings.Contains(text, ",") {
				return errors.New("a size such as 50MB or 2GiB, of at least " + humanize.Bytes(least) + ", or 0 for none")
			}
			*field(g) = int64(n)
			return nil
		},
		get: func(g *catalog.Group) string { return spellSize(*field(g)) },
	}
}

// spellSize is exact, so that what is shown can be set again.
func spellSize(n int64) string {
	if n == 0 {
		return ""
	}
	best := strconv.FormatInt(n, 10)
	for _, unit := range []string{"KB", "KiB", "MB", "MiB", "GB", "GiB", "TB", "TiB"} {
		if bytes, _ := humanize.ParseBytes("1" + unit); n%int64(bytes) == 0 {
			best = strconv.FormatInt(n/int64(bytes), 10) + unit
		}
	}
	return best
}

func count[T ~int64](unit T, most int64, field func(*catalog.Group) *T) property {
	return property{
		set: func(g *catalog.Group, text string) error {
			if *field(g) = 0; unsets(text) {
				return nil
			}
			n, err := strconv.ParseInt(text, 10, 64)
			if err != nil || n < 0 || n > most {
				return errors.New("a whole number from 0 to " + strconv.FormatInt(most, 10))
			}
			*field(g) = T(n) * unit
			return nil
		},
		get: func(g *catalog.Group) string {
			if *field(g) == 0 {
				return ""
			}
			return strconv.FormatInt(int64(*field(g)/unit), 10)
		},
	}
}

func setProperties(g *catalog.Group, given map[string]string) error {
	seen := map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		name := strings.ToLower(strings.TrimSpace(key))
		p, ok := properties[name]
		if !ok {
			return sqlerr.New(sqlerr.WrongArguments, "Unknown property '%.64s' of a compute group; there are: %s",
				key, strings.Join(slices.Sorted(maps.Keys(properties)), ", "))
		}
		if seen[name] {
			return sqlerr.New(sqlerr.WrongArguments, "Property '%s' is given twice", name)
		}
		seen[name] = true
		if err := p.set(g, strings.TrimSpace(given[key])); err != nil {
			return sqlerr.New(sqlerr.WrongArguments, "Property '%s' cannot be '%.64s': expected %v", name, given[key], err)
		}
	}
	return nil
}

// Properties returns those that are set, as ALTER COMPUTE GROUP takes them.
func Properties(g catalog.Group) map[string]string {
	set := map[string]string{}
	for name, p := range properties {
		if text := p.get(&g); text != "" {
			set[name] = text
		}
	}
	return set
}
