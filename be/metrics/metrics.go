// Package metrics shows the compute nodes of a process to Prometheus.
package metrics

import (
	"context"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/cistern-db/cistern/be/api"
)

// Handler serves the figures of the Go runtime and of nodes, which are by group, and any more.
func Handler(nodes func() map[string]api.Node, more ...prometheus.Collector) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(more...)
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
			for group, node := range nodes() {
				collect(out, group, node)
			}
		}),
	)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

type family struct {
	*prometheus.Desc
	kind prometheus.ValueType
}

func define(kind prometheus.ValueType, name, label, help string) family {
	return family{prometheus.NewDesc("cistern_"+name, help, []string{"group", label}, nil), kind}
}

const counter, gauge = prometheus.CounterValue, prometheus.GaugeValue

var (
	running       = define(gauge, "running_tasks", "kind", "Queries and loads that are running.")
	reserved      = define(gauge, "reserved_bytes", "kind", "Working memory that running queries hold.")
	storeRequests = define(counter, "store_requests_total", "operation", "Requests to the object store.")
	storeBytes    = define(counter, "store_bytes_total", "operation", "Bytes moved to or from the object store.")
	limitQueue    = define(gauge, "store_limit_queue_length", "limit", "Requests that wait under an IO limit.")
	limitWaited   = define(counter, "store_limit_wait_seconds_total", "limit", "Time that requests have waited under an IO limit.")
	cacheUsed     = define(gauge, "cache_used_bytes", "tier", "Bytes in the cache.")
	cacheCap      = define(gauge, "cache_capacity_bytes", "tier", "The cache's cap.")
	cacheHits     = define(counter, "cache_hits_total", "tier", "Reads by queries that the tier answered.")
	cacheMisses   = define(counter, "cache_misses_total", "tier", "Reads by queries that went to the tier below.")
	queryReads    = define(counter, "query_reads_total", "source", "Footers and column chunks that queries have read, by where they came from.")
	cacheDamaged  = define(counter, "cache_damaged_total", "tier", "Blocks that failed their checksum and were fetched again.")
)

func collect(out chan<- prometheus.Metric, group string, node api.Node) {
	status, err := node.Status(context.Background())
	if err != nil {
		out <- prometheus.NewInvalidMetric(running.Desc, err)
		return
	}
	report := func(f family, label string, value int64) {
		out <- prometheus.MustNewConstMetric(f.Desc, f.kind, float64(value), group, label)
	}
	report(running, "query", status.Queries)
	report(running, "load", status.Loads)
	report(reserved, "query", status.ReservedBytes)
	for _, op := range status.Store {
		report(storeRequests, op.Name, op.Requests)
		report(storeBytes, op.Name, op.Bytes)
	}
	for limit, queue := range map[string]api.Queue{"requests": status.Pressure.Requests, "bytes": status.Pressure.Bytes} {
		report(limitQueue, limit, queue.Length)
		out <- prometheus.MustNewConstMetric(limitWaited.Desc, limitWaited.kind, queue.Waited.Seconds(), group, limit)
	}
	for tier, cache := range map[string]api.CacheStatus{"disk": status.Disk, "memory": status.Memory} {
		report(cacheUsed, tier, cache.UsedBytes)
		report(cacheCap, tier, cache.CapBytes)
		report(cacheHits, tier, cache.Hits)
		report(cacheMisses, tier, cache.Misses)
	}
	report(queryReads, "memory", status.Reads.Memory)
	report(queryReads, "disk", status.Reads.Disk)
	report(queryReads, "store", status.Reads.Store)
	report(cacheDamaged, "disk", status.Disk.Damaged)
}
