package system

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe/access"
	"github.com/cistern-db/cistern/fe/groups"
	"github.com/cistern-db/cistern/fe/route"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/types"
)

// ComputeGroups is SHOW COMPUTE GROUPS or, under the older names, SHOW CLUSTERS.
func (c Catalog) ComputeGroups(v route.View, current string, olderNames bool) *bind.Table {
	columns := texts("Name", "IsCurrent", "Users", "BackendNum", "SubComputeGroups", "Policy", "Properties")
	if olderNames {
		columns = texts("cluster", "is_current", "users", "backend_num", "sub_clusters", "policy", "properties")
	}
	columns[2].Type = types.Of(types.String) // there may be many
	columns[3] = integers(columns[3].Name)[0]
	var rows []row
	for _, name := range v.Names() {
		if !c.Rights.SeesGroup(name) {
			continue
		}
		g := v.Group(name)
		members, policy := c.policy(g)
		rows = append(rows, row{
			text(name), either(name == current, "TRUE", "FALSE"), text(c.usersOf(name)), number(len(v.Listed(name))),
			text(members), text(policy), text(c.properties(v, g)),
		})
	}
	return listing(columns, rows)
}

// usersOf lists the accounts whose default the group is, or that were granted it, as far as the user may see accounts.
func (c Catalog) usersOf(group string) string {
	var names []string
	for _, a := range c.State.Accounts() {
		if !c.Rights.ManagesAccounts() && a.Name != c.Rights.Account().Name {
			continue
		}
		if r := access.Of(c.State, a.Name); a.DefaultGroup == group || r.HasUsage(group) && !r.IsAdmin() {
			names = append(names, a.Name)
		}
	}
	return strings.Join(names, ", ")
}

// groupName hides a group that the user may not see.
func (c Catalog) groupName(name string) string {
	if name == "" || c.Rights.SeesGroup(name) {
		return name
	}
	return "*"
}

// policy shows a group with a standby or a detour as Doris shows a virtual one.
func (c Catalog) policy(g catalog.Group) (members, policy string) {
	if g.Standby == "" && g.Detour.To == "" {
		return "", ""
	}
	active, standby := c.State.Serving(g.Name), g.Standby
	fields := map[string]string{"policyType": "ActiveStandby", "activeComputeGroup": c.groupName(active)}
	if g.Detour.To != "" {
		standby, fields["detour"] = g.Name, "switch"
	}
	if g.Detour.Failover {
		fields["detour"] = "failover"
	}
	fields["standbyComputeGroup"] = c.groupName(standby)
	return c.groupName(active) + ", " + c.groupName(standby), object(fields)
}

// properties has the state too, for which Doris has no column.
func (c Catalog) properties(v route.View, g catalog.Group) string {
	g.Standby = c.groupName(g.Standby)
	set := groups.Properties(g)
	if state := groupState(v, g); state != "" {
		set["state"] = state
	}
	if len(set) == 0 {
		return ""
	}
	return object(set)
}

// groupState is "" for a group that does its own work.
func groupState(v route.View, g catalog.Group) string {
	switch {
	case g.Detour.Failover:
		return "FAILED_OVER"
	case g.Detour.To != "":
		return "SWITCHED"
	case g.Suspended:
		return "SUSPENDED"
	case len(v.Takers(g.Name)) > 0:
		return ""
	case g.Starting() || len(v.Listed(g.Name)) > 0:
		return "STARTING"
	}
	return "NO_NODES"
}

// Backends is SHOW BACKENDS. It asks every registered node for its status.
func (c Catalog) Backends(ctx context.Context, v route.View, dial api.Dialer) *bind.Table {
	t := listing(texts(
		"BackendId", "Host", "HeartbeatPort", "BePort", "HttpPort", "BrpcPort", "ArrowFlightSqlPort", "LastStartTime",
		"LastHeartbeat", "Alive", "SystemDecommissioned", "TabletNum", "DataUsedCapacity", "TrashUsedCapacity",
		"AvailCapacity", "TotalCapacity", "UsedPct", "MaxDiskUsedPct", "RemoteUsedCapacity", "Tag", "ErrMsg", "Version",
		"Status", "HeartbeatFailureCounter", "CpuCores", "Memory", "RunningTasks", "NodeRole",
	), nil)
	var nodes []member.Node
	for _, name := range slices.DeleteFunc(v.Names(), func(name string) bool { return !c.Rights.SeesGroup(name) }) {
		nodes = append(nodes, v.Listed(name)...)
	}
	var stored int64
	for _, e := range c.entries(c.databases()...) {
		stored += e.Bytes
	}
	for i, answer := range groups.Ask(ctx, dial, nodes) {
		n := nodes[i]
		r := c.registration(n)
		r["RemoteUsedCapacity"] = text(size(stored))
		if answer.Err != nil {
			r["Alive"], r["ErrMsg"], r["HeartbeatFailureCounter"] = text("false"), text(answer.Err.Error()), text("1")
		} else {
			r["LastHeartbeat"] = text(time.Now().In(c.Zone).Format(time.DateTime))
			r.addStatus(answer.Status)
		}
		r["Tag"] = text(tag(n, v.Group(n.Group).Suspended, answer.Resting))
		t.Rows = append(t.Rows, r.of(t))
	}
	return t
}

func tag(n member.Node, suspended, resting bool) string {
	phase := cmp.Or(string(n.Phase), "serving")
	switch {
	case n.Phase != member.Serving:
	case resting:
		phase = "suspended"
	case suspended:
		phase = "suspending"
	}
	fields := map[string]string{"compute_group_name": n.Group, "compute_group_id": n.Group, "phase": phase}
	if n.Zone != "" {
		fields["location"] = n.Zone
	}
	return object(fields)
}

// registration is what is known of a node without asking it. Doris writes a port that is not open as -1.
func (c Catalog) registration(n member.Node) cells {
	host, port, err := net.SplitHostPort(n.Addr)
	if err != nil { // a node inside this process
		host, port = n.Addr, "-1"
	}
	return cells{
		"BackendId": text(strconv.FormatUint(n.ID, 10)), "Host": text(host), "BePort": text(port),
		"HeartbeatPort": text("-1"), "HttpPort": text("-1"), "BrpcPort": text("-1"), "ArrowFlightSqlPort": text("-1"),
		"LastStartTime": text(n.Started.In(c.Zone).Format(time.DateTime)), "SystemDecommissioned": either(n.Phase == member.Leaving, "true", "false"),
		"TabletNum": text("0"), "TrashUsedCapacity": text(size(0)), "TotalCapacity": text(size(n.CacheBytes)),
		"Version": text(n.Version), "CpuCores": text(strconv.Itoa(n.Cores)),
		"Memory": text(size(n.MemoryBytes)), "NodeRole": text("mix"),
	}
}

// addStatus reports the disk cache as the node's disk, since it has no other.
func (c cells) addStatus(s api.Status) {
	used := text(fmt.Sprintf("%.2f %%", 100*float64(s.Disk.UsedBytes)/float64(max(s.Disk.CapBytes, 1))))
	c["Alive"], c["ErrMsg"], c["HeartbeatFailureCounter"] = text("true"), text(""), text("0")
	c["DataUsedCapacity"], c["AvailCapacity"] = text(size(s.Disk.UsedBytes)), text(size(max(s.Disk.CapBytes-s.Disk.UsedBytes, 0)))
	c["TotalCapacity"], c["Memory"] = text(size(s.Disk.CapBytes)), text(size(s.MemoryBytes))
	c["UsedPct"], c["MaxDiskUsedPct"] = used, used
	c["RunningTasks"] = text(strconv.FormatInt(s.Queries+s.Loads, 10))
	c["Status"] = text(object(map[string]int64{
		"runningQueries": s.Queries, "runningLoads": s.Loads, "storeRequests": s.StoreRequests(),
		"openTransactions": s.Transactions, "idleSeconds": int64(s.Idle.Seconds()),
		"diskCacheBytes": s.Disk.UsedBytes, "diskCacheHits": s.Disk.Hits, "diskCacheMisses": s.Disk.Misses,
		"memoryCacheBytes": s.Memory.UsedBytes, "memoryCacheHits": s.Memory.Hits, "memoryCacheMisses": s.Memory.Misses,
	}))
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

func object[V string | int64](fields map[string]V) string {
	encoded, _ := json.Marshal(fields) // strings and integers cannot fail
	return string(encoded)
}
