package groups

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/tests/harness"
	"github.com/cistern-db/cistern/tests/privileges"
)

func TestPrivileges(t *testing.T) {
	s := newSite(t)
	s.addNodes("g1", 1, "--zone=a")
	s.addNodes("g2", 1, "--zone=a")
	s.addNodes("g3", 1, "--zone=b")
	c := s.front()
	privileges.GroupHeaders(t, c.Client)
	checkCostsNoRoundTrip(s)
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

// checkCostsNoRoundTrip counts what etcd serves, which includes the processes' few calls in the background.
func checkCostsNoRoundTrip(s *site) {
	calls := func() (sum float64) {
		page := must(harness.Client{HTTP: strings.TrimPrefix(s.etcd, "http://")}.Get(s.t.Context(), "/metrics"))
		for _, m := range regexp.MustCompile(`(?m)^grpc_server_started_total\{.*etcdserverpb.KV.*\} (.*)$`).FindAllStringSubmatch(page, -1) {
			sum += must(strconv.ParseFloat(m[1], 64))
		}
		return sum
	}
	const runs = 200
	for text, want := range map[string]float64{"SELECT 1": 0, "SELECT * FROM c": 1, "SHOW TABLES": 1} {
		before := calls()
		s.front().run("loads@g1", slices.Repeat([]string{text}, runs)...)
		if each := (calls() - before) / runs; math.Floor(each) != want {
			s.t.Errorf("%s takes %.2f calls of etcd, want %v", text, each, want)
		}
	}
}
