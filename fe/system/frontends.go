package system

import (
	"fmt"
	"net"
	"time"

	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/sql/bind"
)

// Frontends is SHOW FRONTENDS. self is the one that answers.
func (c Catalog) Frontends(processes []member.Process, self member.Process) *bind.Table {
	var rows []row
	for _, p := range processes {
		if p.Group != "" {
			continue
		}
		host, mysql, _ := net.SplitHostPort(p.MySQL)
		_, http, _ := net.SplitHostPort(p.HTTP)
		if net.ParseIP(host).IsUnspecified() {
			host = p.Host
		}
		rows = append(rows, row{
			text(fmt.Sprintf("%s:%d", p.Host, p.PID)), text(host), text(http), text(mysql), text("true"),
			text(p.Started.In(c.Zone).Format(time.DateTime)), text(p.Version), either(p.Started.Equal(self.Started) && p.MySQL == self.MySQL, "Yes", "No"),
			text(p.Zone), text(p.Formats.String()), text(p.Protocols.String()), text(fmt.Sprint(c.State.Format)),
		})
	}
	return listing(texts("Name", "Host", "HttpPort", "QueryPort", "Alive", "LastStartTime", "Version", "CurrentConnected",
		"Zone", "Formats", "Protocols", "StoredFormat"), rows)
}
