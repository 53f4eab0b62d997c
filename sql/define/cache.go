package define

import (
	"strconv"
	"strings"
	"time"

	"github.com/cistern-db/cistern/sql/sqlerr"
)

const (
	cachePinned = "file_cache_pinned"
	cacheTTL    = "file_cache_ttl_seconds"
)

// Caching is how a table's cached data is protected from eviction. The zero value is not at all.
type Caching struct {
	Pinned bool
	TTL    time.Duration // after its loading
}

// CachingOf reads a table's properties.
func CachingOf(properties map[string]string) (c Caching, _ error) {
	if text, ok := properties[cachePinned]; ok {
		if c.Pinned = strings.EqualFold(text, "true"); !c.Pinned && !strings.EqualFold(text, "false") {
			return c, sqlerr.New(sqlerr.WrongArguments, "The property %s must be true or false, not '%.64s'", cachePinned, text)
		}
	}
	seconds, err := secondsOf(properties, cacheTTL)
	c.TTL = time.Duration(seconds) * time.Second
	return c, err
}

// secondsOf returns 0 for a property that is not set.
func secondsOf(properties map[string]string, key string) (int64, error) {
	text, ok := properties[key]
	if !ok {
		return 0, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 0 || n > maxRetention {
		return 0, sqlerr.New(sqlerr.WrongArguments, "The property %s must be a whole number from 0 to %d, not '%.64s'", key, int64(maxRetention), text)
	}
	return n, nil
}
