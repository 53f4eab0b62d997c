package system

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe/route"
	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/sql/bind"
)

const statusTimeout = 2 * time.Second

// ComputeGroups is SHOW COMPUTE GROUPS or, under the older names, SHOW CLUSTERS.
func ComputeGroups(groups []route.Group, current string, olderNames bool) *bind.Table {
	columns := texts("Name", "IsCurrent", "Users", "BackendNum", "SubComputeGroups", "Policy", "Properties")
	if olderNames {
		columns = texts("cluster", "is_current", "users", "backend_num", "sub_clusters", "policy", "properties")
	}
	columns[3] = integers(columns[3].Name)[0]
	rows := make([]row, len(groups))
	for i, g := range groups {
		rows[i] = row{text(g.Name), either(g.Name == current, "TRUE", "FALSE"), text(""), number(len(g.Nodes)), text(""), text(""), text("")}
	}
	return listing(columns, rows)
}

// Backends is SHOW BACKENDS. It asks every registered node for its status.
func (c Catalog) Backends(ctx context.Context, groups []route.Group, dial api.Dialer) *bind.Table {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	t := listing(texts(
		"BackendId", "Host", "HeartbeatPort", "BePort", "HttpPort", "BrpcPort", "ArrowFlightSqlPort", "LastStartTime",
		"LastHeartbeat", "Alive", "SystemDecommissioned", "TabletNum", "DataUsedCapacity", "TrashUsedCapacity",
		"AvailCapacity", "TotalCapacity", "UsedPct", "MaxDiskUsedPct", "RemoteUsedCapacity", "Tag", "ErrMsg", "Version",
		"Status", "HeartbeatFailureCounter", "CpuCores", "Memory", "RunningTasks", "NodeRole",
	), nil)
	var nodes []member.Node
	for _, g := range groups {
		nodes = append(nodes, g.Nodes...)
	}
	var stored int64
	for _, e := range c.entries(c.databases()...) {
		stored += e.Bytes
	}
	t.Rows = make([]row, len(nodes))
	var calls sync.WaitGroup
	for i, n := range nodes {
		calls.Go(func() {
			r := c.registration(n)
			r["RemoteUsedCapacity"] = text(size(stored))
			if status, err := statusOf(ctx, dial, n); err != nil {
				r["Alive"], r["ErrMsg"], r["HeartbeatFailureCounter"] = text("false"), text(err.Error()), text("1")
			} else {
				r["LastHeartbeat"] = text(time.Now().In(c.Zone).Format(time.DateTime))
				r.addStatus(status)
			}
			t.Rows[i] = r.of(t)
		})
	}
	calls.Wait()
	return t
}

func statusOf(ctx context.Context, dial api.Dialer, n member.Node) (api.Status, error) {
	node, err := dial(n)
	if err != nil {
		return api.Status{}, err
	}
	return node.Status(ctx)
}

// registration is what is known of a node without asking it. Doris writes a port that is not open as -1.
func (c Catalog) registration(n member.Node) cells {
	host, port, err := net.SplitHostPort(n.Addr)
	if err != nil { // a node inside this process
		host, port = n.Addr, "-1"
	}
	tag := map[string]string{"compute_group_name": n.Group, "compute_group_id": n.Group}
	if n.Zone != "" {
		tag["location"] = n.Zone
	}
	return cells{
		"BackendId": text(strconv.FormatUint(n.ID, 10)), "Host": text(host), "BePort": text(port),
		"HeartbeatPort": text("-1"), "HttpPort": text("-1"), "BrpcPort": text("-1"), "ArrowFlightSqlPort": text("-1"),
		"LastStartTime": text(n.Started.In(c.Zone).Format(time.DateTime)), "SystemDecommissioned": text("false"),
		"TabletNum": text("0"), "TrashUsedCapacity": text(size(0)), "TotalCapacity": text(size(n.CacheBytes)),
		"Tag": text(object(tag)), "Version": text(n.Version), "CpuCores": text(strconv.Itoa(n.Cores)),
		"Memory": text(size(n.MemoryBytes)), "NodeRole": text("mix"),
	}
}

// addStatus reports the disk cache as the node's disk, since it has no other.
func (c cells) addStatus(s api.Status) {
	used := text(fmt.Sprintf("%.2f %%", 100*float64(s.Disk.UsedBytes)/float64(max(s.Disk.CapBytes, 1))))
	c["Alive"], c["ErrMsg"], c["HeartbeatFailureCounter"] = text("true"), text(""), text("0")
	c["DataUsedCapacity"], c["AvailCapacity"] = text(size(s.Disk.UsedBytes)), text(size(max(s.Disk.CapBytes-s.Disk.UsedBytes, 0)))
	c["UsedPct"], c["MaxDiskUsedPct"] = used, used
	c["RunningTasks"] = text(strconv.FormatInt(s.Queries+s.Loads, 10))
	c["Status"] = text(object(map[string]int64{
		"runningQueries": s.Queries, "runningLoads": s.Loads, "storeRequests": s.StoreRequests(),
		"diskCacheBytes": s.Disk.UsedBytes, "diskCacheHits": s.Disk.Hits, "diskCacheMisses": s.Disk.Misses,
		"memoryCacheBytes": s.Memory.UsedBytes, "memoryCacheHits": s.Memory.Hits, "memoryCacheMisses": s.Memory.Misses,
	}))
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

func object[V string | int64](fields map[string]V) string {
	encoded, _ := json.Marshal(fields) // strings and integers cannot fail
	return string(encoded)
}
