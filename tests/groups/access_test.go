package groups

import (
	"strings"
	"testing"

	"github.com/cistern-db/cistern/tests/privileges"
)

func TestPrivileges(t *testing.T) {
	s := newSite(t)
	s.addNodes("g1", 1, "--zone=a")
	s.addNodes("g2", 1, "--zone=a")
	s.addNodes("g3", 1, "--zone=b")
	c := s.front()
	privileges.GroupHeaders(t, c.Client)
	privileges.Endpoints(t, c.Client)
	privileges.Statements(t, c.Client)

	elsewhere := s.through(s.addFront())
	elsewhere.User = "w"
	c.run("", "GRANT SELECT ON loads.c TO w")
	open := must(elsewhere.pool("loads").Conn(t.Context()))
	defer open.Close()
	for range 20 {
		must(open.ExecContext(t.Context(), "SELECT * FROM c"))
		c.run("", "REVOKE SELECT ON loads.c FROM w")
		if _, err := open.ExecContext(t.Context(), "SELECT * FROM c"); err == nil || !strings.Contains(err.Error(), "1142") {
			t.Fatalf("after a revoke through another front end: %v", err)
		}
		c.run("", "GRANT SELECT ON loads.c TO w")
	}
}
