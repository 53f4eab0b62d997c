package system

import (
	"strings"

	"github.com/cistern-db/cistern/fe/zone"
	"github.com/cistern-db/cistern/sql/bind"
)

// Zones is SHOW ZONES, and the answer of the statements that move a group's work.
func Zones(groups []zone.Standing) *bind.Table {
	columns := texts("Name", "Zone", "ZoneFailed", "Nodes", "Standby", "ServedBy", "Reason", "Running", "CanStop")
	columns[3], columns[7] = integers("Nodes")[0], integers("Running")[0]
	rows := make([]row, len(groups))
	for i, g := range groups {
		reason, running := text(""), null
		if g.Detour.To != "" {
			reason = either(g.Detour.Failover, "FAILOVER", "SWITCH")
		}
		if g.Counted {
			running = number(g.Running)
		}
		rows[i] = row{
			text(g.Name), text(strings.Join(g.Zones, ", ")), either(g.Failed, "TRUE", "FALSE"), number(g.Nodes),
			text(g.Standby), text(g.ServedBy), reason, running, either(g.CanStop(), "TRUE", "FALSE"),
		}
	}
	return listing(columns, rows)
}
