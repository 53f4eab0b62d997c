package system

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/cache/usage"
	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/types"
)

// NodeCache is one node's answer.
type NodeCache struct {
	Node member.Node
	api.CacheReport
}

// Caches is SHOW CACHE.
func Caches(nodes []NodeCache) *bind.Table {
	t := listing(slices.Concat(
		texts("ComputeGroup"), integers("BackendId"), texts("Address", "Tier"),
		integers("UsedBytes", "CapacityBytes", "PinnedBytes", "TtlBytes", "NormalBytes", "DisposableBytes", "Hits", "Misses"),
		[]types.Column{column("HitRate", types.Of(types.Double))},
	), nil)
	slices.SortStableFunc(nodes, func(a, b NodeCache) int { return cmp.Compare(a.Node.Group, b.Node.Group) })
	for _, n := range nodes {
		add := func(tier string, hits, misses int64, c cells) {
			c["ComputeGroup"], c["BackendId"], c["Address"] = text(n.Node.Group), number(int64(n.Node.ID)), text(n.Node.Addr)
			if c["Tier"], c["Hits"], c["Misses"] = text(tier), number(hits), number(misses); hits+misses > 0 {
				c["HitRate"] = types.Value{Float: float64(hits*10000/(hits+misses)) / 10000} // rounded down, so that 1 means no miss
			}
			c.addTo(t)
		}
		add("memory", n.Reads.Memory, n.Reads.Disk+n.Reads.Store, cells{"UsedBytes": number(n.Memory.UsedBytes), "CapacityBytes": number(n.Memory.CapBytes)})
		add("disk", n.Reads.Disk, n.Reads.Store, cells{
			"UsedBytes": number(n.Disk.UsedBytes), "CapacityBytes": number(n.Disk.CapBytes),
			"PinnedBytes": number(n.Pinned), "TtlBytes": number(n.TTL), "NormalBytes": number(n.Normal), "DisposableBytes": number(n.Disposable),
		})
		add("both", n.Reads.Memory+n.Reads.Disk, n.Reads.Store, cells{})
	}
	return t
}

// hotspot is a spot in all of a group's nodes.
type hotspot struct {
	group string
	api.CacheSpot
}

func hotspots(nodes []NodeCache) []hotspot {
	type key struct {
		group string
		usage.Spot
	}
	sums := map[key]hotspot{}
	for _, n := range nodes {
		for _, s := range n.Spots {
			k := key{n.Node.Group, s.Spot}
			sum := sums[k]
			if s.Cached, s.Hour, s.Day = s.Cached+sum.Cached, s.Hour+sum.Hour, s.Day+sum.Day; sum.Last.After(s.Last) {
				s.Last = sum.Last
			}
			sums[k] = hotspot{k.group, s}
		}
	}
	return slices.SortedFunc(maps.Values(sums), func(a, b hotspot) int {
		return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(b.Hour, a.Hour), cmp.Compare(b.Day, a.Day), cmp.Compare(b.Cached, a.Cached),
			cmp.Compare(a.Table, b.Table), cmp.Compare(a.Partition, b.Partition))
	})
}

// Hotspots is SHOW CACHE HOTSPOT, hottest first within each group. A row without a partition is the whole table.
func (c Catalog) Hotspots(nodes []NodeCache, database, table string) *bind.Table {
	t := listing(slices.Concat(
		texts("ComputeGroup", "TableName", "PartitionName"), integers("CachedBytes", "QueriesLastHour", "QueriesLastDay"),
		[]types.Column{column("LastQueryTime", types.Of(types.DateTime))},
	), nil)
	visible := map[uint64]entry{}
	for _, e := range c.entries(c.databases()...) {
		if e.isStored() && (table == "" || e.database == database && e.Name == table) {
			visible[e.ID] = e
		}
	}
	for _, s := range hotspots(nodes) {
		e, ok := visible[s.Table]
		if !ok || s.Partition != "" && (e.Schema.Partitioning == nil || e.Schema.Partitioning.Find(s.Partition) < 0) {
			continue
		}
		r := cells{
			"ComputeGroup": text(s.group), "TableName": text(e.database + "." + e.Name),
			"CachedBytes": number(s.Cached), "QueriesLastHour": number(s.Hour), "QueriesLastDay": number(s.Day),
		}
		if s.Partition != "" {
			r["PartitionName"] = text(s.Partition)
		}
		if !s.Last.IsZero() {
			r["LastQueryTime"] = moment(s.Last, c.Zone)
		}
		r.addTo(t)
	}
	return t
}
