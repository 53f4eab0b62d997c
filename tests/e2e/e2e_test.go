// Package e2e tests the cistern binary from outside, with real clients and servers.
package e2e

import (
	"net/url"
	"path"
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
			proxy := countingProxy(t, storeURL, warehouses.Add(1))
			w := describe(harness.Config{
				Dir: t.TempDir(), Groups: groups, NodeFlags: nodeFlags, Etcd: servers.Etcd(t), Store: proxy.URL, Env: keys,
			})
			w.AddFront()
			s := start(t, w)
			s.store = proxy
			return s
		}
	}
	t.Run("separate", func(t *testing.T) {
		deploy(harness.Separate).run(t, anywhere, sharing, caching, scenarios{"lost node": lostNode, "transactions": transactionsAcrossProcesses})
	})
	t.Run("up", func(t *testing.T) { deploy(harness.Up).run(t, sharing, caching) })
}

// countingProxy returns the proxy of an empty store.
func countingProxy(t *testing.T, storeURL string, warehouse int64) *harness.StoreProxy {
	location := must(url.Parse(storeURL))
	location.Path = path.Join(location.Path, itoa(warehouse))
	proxy := must(harness.NewStoreProxy(location.String()))
	t.Cleanup(proxy.Close)
	return proxy
}
