package privileges

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/tests/harness"
)

// request is a call of the HTTP port.
type request struct {
	method, url, body string
	headers           map[string]string
}

// send sends no credentials if user is empty.
func (r request) send(t *testing.T, user, password string) (status int, reply string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), r.method, r.url, strings.NewReader(r.body))
	check(t, err)
	if req.Close = true; user != "" {
		req.SetBasicAuth(user, password)
	}
	for name, value := range r.headers {
		req.Header.Set(name, value)
	}
	resp, err := new(http.Transport).RoundTrip(req)
	check(t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	check(t, err)
	return resp.StatusCode, string(text)
}

// Endpoints tries each endpoint that takes a login. The account h has every privilege but the ones that count.
func Endpoints(t *testing.T, c harness.Client) {
	admin := connect(t, c, "admin", "@g1")
	admin.addUser("h", "loader")
	admin.run("CREATE DATABASE web", "CREATE TABLE web.t (k INT)", "GRANT LOAD ON web.t TO loader",
		"GRANT ALTER, CREATE, DROP ON *.*.* TO h", "GRANT ALL ON elsewhere.* TO h", `ALTER COMPUTE GROUP g3 SET ("restricted" = "true")`)
	api, load := "http://"+c.HTTP+"/api/web/", c.LoadURL("web", "t")
	var rejected struct{ ErrorURL string }
	for _, label := range []string{"p1", "p2", "p3", "p4"} {
		headers := map[string]string{"label": label, "two_phase_commit": "true", "max_filter_ratio": "0.5"}
		_, reply := request{"PUT", load, "1\nprivate\n", headers}.send(t, "loader", harness.Password)
		check(t, json.Unmarshal([]byte(reply), &rejected))
	}
	phase := func(path, operation, label string) request {
		return request{"PUT", api + path + "_stream_load_2pc", "", map[string]string{"txn_operation": operation, "label": label}}
	}
	state := func() (all string) {
		for _, label := range []string{"p1", "p2", "p3", "p4", "p5"} {
			_, reply := request{method: "GET", url: api + "get_load_state?label=" + label}.send(t, "admin", harness.Password)
			all += reply
		}
		return all + admin.ask("SELECT count(*) FROM web.t")
	}
	const success = `"Success"`
	loadT, sibling := on("LOAD ON web.t"), on("LOAD ON web.s")
	for _, e := range []struct {
		request
		needs, beside []string
		allowed       string
	}{
		{request{"PUT", load, "2\n", nil}, loadT, sibling, success},
		{request{"POST", load, "2\n", nil}, loadT, sibling, success},
		{request{"PUT", load, "2\n", map[string]string{"two_phase_commit": "true", "label": "p5"}}, loadT, sibling, success},
		{request{"PUT", load, "2\n", map[string]string{"compute_group": "g3"}}, useG3, loadT, success},
		{request{"PUT", c.LoadURL("web", "absent"), "2\n", nil}, on("LOAD ON web.absent"), loadT, "unknown table"},
		{phase("", "commit", "p1"), loadT, sibling, success},
		{phase("t/", "commit", "p2"), loadT, sibling, success},
		{phase("", "abort", "p3"), loadT, sibling, success},
		{phase("t/", "abort", "p4"), loadT, sibling, success},
		{request{method: "GET", url: api + "get_load_state?label=p1"}, loadT, on("SELECT ON web.*"), "VISIBLE"},
		{request{method: "GET", url: rejected.ErrorURL}, on("LOAD ON web.t", "SELECT ON web.t"), sibling, "private"},
	} {
		refused := func(why, user, password string) {
			t.Helper()
			if _, reply := e.send(t, user, password); strings.Contains(reply, e.allowed) || !strings.Contains(reply, "denied") {
				t.Errorf("%v, %s: %s", e.request, why, reply)
			}
		}
		grants := slices.Concat(e.beside, e.needs)
		for _, grant := range grants {
			admin.run("GRANT " + grant + " TO h")
		}
		before := state()
		if status, reply := e.send(t, "", ""); status != http.StatusUnauthorized {
			t.Errorf("%v, without a login: HTTP %d, %s", e.request, status, reply)
		}
		refused("with a wrong password", "h", "wrong")
		refused("as nobody", "nobody", harness.Password)
		for _, need := range e.needs {
			admin.run("REVOKE " + need + " FROM h")
			refused("without "+need, "h", harness.Password)
			admin.run("GRANT " + need + " TO h")
		}
		if after := state(); after != before {
			t.Errorf("%v was refused, and yet changed\n%s\ninto\n%s", e.request, before, after)
		}
		if _, reply := e.send(t, "h", harness.Password); !strings.Contains(reply, e.allowed) {
			t.Errorf("%v, with %v: %s", e.request, e.needs, reply)
		}
		for _, grant := range grants {
			admin.run("REVOKE " + grant + " FROM h")
		}
	}

	log := request{method: "GET", url: rejected.ErrorURL}
	for _, step := range []struct {
		before []string
		status int
	}{
		{nil, http.StatusOK},
		{on("REVOKE LOAD ON web.t FROM loader"), http.StatusForbidden},
		{on("DROP USER loader", "CREATE USER loader IDENTIFIED BY '"+harness.Password+"'", "GRANT LOAD ON web.t TO loader"), http.StatusForbidden},
	} {
		admin.run(step.before...)
		if status, reply := log.send(t, "loader", harness.Password); status != step.status {
			t.Errorf("the loader's own log after %v: HTTP %d, %s", step.before, status, reply)
		}
	}
}

// GroupHeaders checks that a load runs on the group that its headers or its account name, and only if it may.
func GroupHeaders(t *testing.T, c harness.Client) {
	admin := connect(t, c, "admin", "@g1")
	admin.addUser("w")
	admin.run("CREATE DATABASE loads", "CREATE TABLE loads.c (id INT, a VARCHAR(40), b VARCHAR(40)) DUPLICATE KEY(id) DISTRIBUTED BY HASH(id) BUCKETS 1",
		`ALTER COMPUTE GROUP g3 SET ("restricted" = "true")`, "GRANT LOAD_PRIV ON loads.* TO 'w'",
		"GRANT USAGE_PRIV ON COMPUTE GROUP 'g1' TO 'w'", "GRANT USAGE_PRIV ON COMPUTE GROUP 'g2' TO 'w'")
	c.User = "w"
	for _, step := range []struct {
		byDefault string
		headers   map[string]string
		want      string
	}{
		{"g1", nil, "g1"},
		{"g1", map[string]string{"cloud_cluster": "g2"}, "g2"},
		{"g1", map[string]string{"compute_group": "g2"}, "g2"},
		{"g1", map[string]string{"compute_group": "g2", "cloud_cluster": "g1"}, "g2"},
		{"g1", map[string]string{"compute_group": "g3"}, ""},
		{"g1", map[string]string{"cloud_cluster": "g3"}, ""},
		{"g2", nil, "g2"}, // which the alphabet would not choose
	} {
		admin.run("TRUNCATE TABLE loads.c", "SET PROPERTY FOR 'w' 'default_compute_group'='"+step.byDefault+"'")
		reply, err := c.Load(t.Context(), "loads", "c", step.headers, strings.NewReader("1\ta\tb\n"))
		check(t, err)
		if step.want == "" {
			if reply.Status != "Fail" || !strings.Contains(reply.Message, "USAGE denied to user 'w'@'%' for compute group 'g3'") {
				t.Errorf("%v: %+v", step.headers, reply)
			}
			admin.want("SELECT count(*) FROM loads.c", "0")
			continue
		}
		check(t, reply.Err())
		_, rows, err := harness.Ask(t.Context(), admin, "SHOW HISTORY FOR loads.c WHERE Label = '"+reply.Label+"'")
		if check(t, err); len(rows) != 1 || rows[0][2] != "w" || rows[0][3] != step.want {
			t.Errorf("%v: the history is %v, want a load by w on %s", step.headers, rows, step.want)
		}
	}
	if err := admin.try("SET PROPERTY FOR 'w' 'default_compute_group'='g3'"); !isRefusal(err) {
		t.Errorf("a default that the account may not use: %v", err)
	}
	admin.want("SHOW PROPERTY FOR 'w' LIKE '%compute%'", "default_compute_group g2")
}
