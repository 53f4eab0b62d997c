// Package e2e tests the cistern binary from outside, with real clients and servers.
package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cistern-db/cistern/tests/harness"
	"github.com/cistern-db/cistern/tests/servers"
)

// A deployment starts a warehouse of three groups for one test.
type deployment func(t *testing.T, nodeFlags ...string) *site

type scenarios map[string]func(*testing.T, deployment)

var (
	anywhere = scenarios{
		"job with mysql":   func(t *testing.T, d deployment) { theJob(t, d, "mysql") },
		"job with mariadb": func(t *testing.T, d deployment) { theJob(t, d, "mariadb") },
		"kill -9":          killDuringLoads,
		"bad statements":   badStatements,
		"bad bodies":       badBodies,
	}
	sharing = scenarios{
		"acknowledged is visible": acknowledgedIsVisible,
		"label sent twice":        labelSentTwice,
	}
	// These count requests to the store, so they need one behind a proxy.
	caching = scenarios{
		"repeated query":       repeatedQuery,
		"more data than cache": moreDataThanCache,
		"hot table":            hotTable,
		"flipped byte":         flippedByte,
	}
)

func (d deployment) run(t *testing.T, sets ...scenarios) {
	for _, set := range sets {
		for name, scenario := range set {
			t.Run(name, func(t *testing.T) { scenario(t, d) })
		}
	}
}

var groups = []string{"cluster_1", "cluster_2", "cluster_3"}

func TestUp(t *testing.T) {
	t.Parallel()
	deployment(func(t *testing.T, nodeFlags ...string) *site {
		return start(t, harness.Up(harness.Config{Dir: t.TempDir(), Groups: groups, NodeFlags: nodeFlags}))
	}).run(t, anywhere, sharing)
}

func TestOnEtcdAndS3(t *testing.T) {
	t.Parallel()
	storeURL, keys := servers.S3(t)
	var warehouses atomic.Int64
	// Each warehouse has a second front end, in a process of its own.
	deploy := func(describe func(harness.Config) *harness.Warehouse) deployment {
		return func(t *testing.T, nodeFlags ...string) *site {
			proxied, requests := countingProxy(t, storeURL, warehouses.Add(1))
			w := describe(harness.Config{
				Dir: t.TempDir(), Groups: groups, NodeFlags: nodeFlags, Etcd: servers.Etcd(t), Store: proxied, Env: keys,
			})
			w.AddFront()
			s := start(t, w)
			s.storeRequests = requests
			return s
		}
	}
	t.Run("separate", func(t *testing.T) {
		deploy(harness.Separate).run(t, anywhere, sharing, caching, scenarios{"lost node": lostNode, "transactions": transactionsAcrossProcesses})
	})
	t.Run("up", func(t *testing.T) { deploy(harness.Up).run(t, sharing, caching) })
}

// countingProxy returns the URL of an empty store whose requests are counted.
func countingProxy(t *testing.T, storeURL string, warehouse int64) (string, *atomic.Int64) {
	location := must(url.Parse(storeURL))
	query := location.Query()
	forward := httputil.NewSingleHostReverseProxy(must(url.Parse(query.Get("endpoint")))) // keeps Host, which is signed
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	requests := new(atomic.Int64)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The log reaches the store some seconds after a commit, whatever else is running by then.
		if r.Method != http.MethodPut || !strings.Contains(r.URL.Path, "/log/") {
			requests.Add(1)
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	query.Set("endpoint", proxy.URL)
	location.Path, location.RawQuery = path.Join(location.Path, itoa(warehouse)), query.Encode()
	return location.String(), requests
}
