package fe_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/member"
)

const firstNode = "127.0.0.1:9060"

// twoZones has the group g in zone a, at firstNode, and its standby h in zone b.
func twoZones(t *testing.T) (_ *cluster, operator client, leave func()) {
	c := start(t)
	leave = c.joinIn("g", "a")
	c.joinIn("h", "b")
	operator = c.connect("d")
	operator.run(`ALTER COMPUTE GROUP g SET ("standby"="h")`)
	return c, operator, leave
}

func (c *cluster) hookFirst(h hooked) {
	c.wrap(func(addr string) hooked {
		if addr == firstNode {
			return h
		}
		return hooked{}
	})
}

func TestChoiceOfGroup(t *testing.T) {
	c := start(t, "a_standby", "g1", "g2", "g3")
	var ran atomic.Value
	c.wrap(func(addr string) hooked {
		return hooked{before: func(context.Context) error { ran.Store(addr); return nil }}
	})
	admin := c.connect("d")
	admin.run(`ALTER COMPUTE GROUP g3 SET ("restricted"="true", "standby"="a_standby")`, "CREATE USER w IDENTIFIED BY 'pw'", "GRANT LOAD_PRIV, SELECT_PRIV ON d.* TO w")
	login := func() client {
		conn := must(c.open("w:pw", "d").Conn(t.Context()))
		t.Cleanup(func() { conn.Close() })
		return client{t, conn}
	}
	w := login()
	w.want("SELECT current_compute_group()", "g1")
	admin.run("SET PROPERTY FOR 'w' 'default_compute_group'='g2'")
	w.want("SELECT current_compute_group()", "g1")
	login().want("SELECT current_compute_group()", "g2")

	for _, load := range []struct{ computeGroup, cloudCluster, node string }{
		{"", "", "9062"}, {"", "g1", "9061"}, {"g1", "", "9061"}, {"g1", "g2", "9061"}, {"g3", "g1", ""},
	} {
		ran.Store("127.0.0.1:")
		request := must(http.NewRequest(http.MethodPut, "http://"+c.http+"/api/d/t/_stream_load", strings.NewReader("1\ta\n")))
		request.SetBasicAuth("w", "pw")
		request.Header.Set("compute_group", load.computeGroup)
		request.Header.Set("cloud_cluster", load.cloudCluster)
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		reply := string(must(io.ReadAll(response.Body)))
		response.Body.Close()
		if ran.Load() != "127.0.0.1:"+load.node || strings.Contains(reply, "USAGE denied") != (load.node == "") {
			t.Errorf("%+v ran on %s: %s", load, ran.Load(), reply)
		}
	}

	w.run("BEGIN", "INSERT INTO t VALUES (2, 'b')")
	for _, group := range []string{"a_standby", "g1", "g2"} {
		admin.run("ALTER COMPUTE GROUP " + group + ` SET ("restricted"="true")`)
	}
	if _, err := w.text("SELECT * FROM t"); err == nil || !strings.Contains(err.Error(), "USAGE denied") {
		t.Errorf("in a transaction, after its group was restricted: %v", err)
	}
	admin.run("SET PROPERTY FOR 'w' 'default_compute_group'=''")
	login().fails("SELECT * FROM t", 1105, "not granted permission to the compute group")
}

func TestFailoverCutsWorkLoose(t *testing.T) {
	c, operator, _ := twoZones(t)
	var frozen atomic.Bool
	stuck := make(chan bool, 10)
	c.hookFirst(hooked{before: func(ctx context.Context) error {
		if !frozen.Load() {
			return nil
		}
		stuck <- true
		<-ctx.Done()
		return ctx.Err()
	}})
	open := c.connect("d@g")
	open.run("BEGIN", "INSERT INTO t VALUES (100, 'lost')")
	frozen.Store(true)
	reader, writer, opener := c.connect("d@g"), c.connect("d@g"), c.connect("d@g")
	work := []func(){
		func() { reader.want("SELECT count(*), current_compute_group() FROM t WHERE k < 0", "0|h") },
		func() { writer.want("INSERT INTO t VALUES (1, current_compute_group())", "") },
		func() {
			c.load("d/t", strings.NewReader("2\tload\n"), "compute_group", "g").has(t, "Status", "Success")
		},
		func() { opener.want("BEGIN", ""); opener.want("INSERT INTO t VALUES (3, 'first')", "") },
		func() { open.fails("SELECT * FROM t", 1213, "rolled back") },
	}
	done := make(chan bool)
	for _, w := range work {
		go func() { w(); done <- true }()
		<-stuck
	}
	operator.run("ALTER SYSTEM FAILOVER ZONE 'a'")
	for range work {
		<-done
	}
	opener.run("COMMIT")
	open.want("SELECT * FROM t ORDER BY k", "1|h;2|load;3|first")
	c.connect("").want("SELECT current_compute_group()", "h")

	frozen.Store(false)
	operator.want("ALTER SYSTEM RECOVER ZONE 'a'", "g|a|FALSE|1|h|g||0|FALSE")
	reader.want("SELECT count(*), current_compute_group() FROM t", "3|g")
	operator.fails("ALTER SYSTEM RECOVER ZONE 'a'", 1105, "is not failed over")
}

func TestOnlyWhatIsSafeIsRepeated(t *testing.T) {
	c := start(t, "g", "g")
	s := c.connect("d")
	var fault atomic.Pointer[error]
	once := func(context.Context) error {
		if err := fault.Swap(nil); err != nil {
			return *err
		}
		return nil
	}
	next := func(err error) { fault.Store(&err) }
	c.wrap(func(string) hooked { return hooked{after: once} })
	next(api.ErrOutcomeUnknown)
	s.fails("INSERT INTO t VALUES (1, 'a')", 1105, "may or may not")
	next(api.ErrOutcomeUnknown)
	s.run("INSERT INTO t WITH LABEL a VALUES (2, 'b')")
	next(api.ErrOutcomeUnknown)
	c.load("d/t", strings.NewReader("3\tc\n")).has(t, "Status", "Success")
	next(api.ErrOutcomeUnknown)
	c.load("d/t", strings.NewReader(strings.Repeat("4\tdddddddddddddddddddd\n", 200_000))).has(t, "Status", "Fail")
	next(api.ErrNodeLost)
	s.fails("SELECT k FROM t WHERE k < 4", 1105, "lost")
	next(api.ErrNodeLost)
	s.want("SELECT k FROM t WHERE k + k = 1", "")
	s.want("SELECT k, count(*) FROM t GROUP BY k ORDER BY k", "1|1;2|1;3|1;4|200000")

	// A second attempt that fails does not settle the first.
	var calls atomic.Int64
	c.wrap(func(string) hooked {
		return hooked{before: func(context.Context) error { return []error{api.ErrUnreachable, api.ErrOutcomeUnknown}[calls.Add(1)%2] }}
	})
	s.fails("INSERT INTO t WITH LABEL b VALUES (5, 'e')", 1105, "may or may not")
}

// A client that sends a write once must hear that it worked, or it would send the rows again under a new label.
func TestARepeatIsNoDuplicateOfItself(t *testing.T) {
	c := start(t, "g", "g")
	s := c.connect("d")
	s.run(createU, "CREATE TABLE numbered (id BIGINT NOT NULL AUTO_INCREMENT, v INT) DUPLICATE KEY(id)")
	var calls atomic.Int64
	c.wrap(func(string) hooked { // every first attempt commits, and loses its answer
		return hooked{after: func(context.Context) error { return []error{nil, api.ErrOutcomeUnknown}[calls.Add(1)%2] }}
	})
	for i, table := range []string{"t", "u", "t", "u"} {
		rows := []int{2, 2, 100_000, 100_000}[i]
		headers := fmt.Sprintf("%s & columns: %s & label: load%d", commas, map[string]string{"t": "k,v", "u": "id,a"}[table], i)
		body := strings.Repeat("1,aaaaaaaaaaaaaaa\n", rows)
		first := c.loadText(table, headers, body)
		first.has(t, "Status", "Success", "NumberLoadedRows", fmt.Sprint(rows))
		c.loadText(table, headers, body).has(t, "Status", "Label Already Exists", "TxnId", first["TxnId"])
	}

	prepared := c.loadText("t", commas+" & two_phase_commit: true", "2,b\n")
	prepared.has(t, "Status", "Success", "NumberLoadedRows", "1")
	for _, status := range []string{"Success", "Fail"} { // the second time it is the client that repeats it
		r := c.request("d/t", nil, "txn_operation", "commit", "txn_id", prepared["TxnId"])
		r.URL.Path += "_2pc"
		c.send(r, http.StatusOK).has(t, "status", status)
	}

	calls.Store(0)
	const insert = "INSERT INTO t WITH LABEL mine VALUES (3, 'c'), (3, 'd')"
	result, err := s.ExecContext(t.Context(), insert)
	if err != nil || must(result.RowsAffected()) != 2 {
		t.Errorf("%v, %v", result, err)
	}
	s.fails(insert, 1105, "has already been used")
	// Success would come with a LAST_INSERT_ID() that no row has.
	s.fails("INSERT INTO numbered WITH LABEL ids (v) VALUES (1)", 1105, "has already been used")
	c.wrap(func(string) hooked { return hooked{} })
	s.want("SELECT k, count(*) FROM t GROUP BY k ORDER BY k", "1|100002;2|1;3|2")
	s.want("SELECT count(*) FROM numbered", "1")
}

func TestFailoverTellsWhatStays(t *testing.T) {
	c, operator, leave := twoZones(t)
	c.joinIn("lone", "a")
	c.joinIn("wide", "a")
	c.joinIn("wide", "b")
	c.joinIn("far", "c")
	operator.fails("ALTER SYSTEM FAILOVER ZONE 'x'", 1105, "the zones are: a, b, c")
	operator.fails("ALTER SYSTEM FAILOVER ZONE 'c'", 1105, "compute group 'far' has no standby")
	operator.run("ALTER SYSTEM FAILOVER ZONE 'a'")
	operator.want("SHOW WARNINGS", "Warning|1105|compute group 'lone' has no standby")
	c.wrap(func(addr string) hooked {
		if addr == "127.0.0.1:9063" {
			return hooked{before: failWith(io.ErrClosedPipe)}
		}
		return hooked{}
	})
	for group, want := range map[string]string{"g": "h", "lone": "lone", "wide": "wide"} {
		s := c.connect("d@" + group)
		s.run("CREATE TABLE of_"+group+" AS SELECT 1 k", "INSERT INTO t VALUES (1, 'a')")
		s.want("SELECT current_compute_group() FROM of_"+group, want)
	}
	operator.fails("ALTER COMPUTE GROUP h SWITCH TO lone", 1105, "RECOVER ZONE comes first")
	leave()
	operator.fails("ALTER SYSTEM RECOVER ZONE 'a'", 1105, "'g' has no live node to go back to")
}

func TestFailoverEndsWhatAZoneHolds(t *testing.T) {
	c, operator, _ := twoZones(t)
	stalled := must(meta.Open(t.Context(), c.etcd, c.bucket))
	defer stalled.Close()
	port := must(net.Listen("tcp", "127.0.0.1:0"))
	front := must(fe.Start(t.Context(), fe.Config{
		Warehouse: stalled, Zone: "a", HTTP: port, MySQL: must(net.Listen("tcp", "127.0.0.1:0")),
		Dial: func(member.Node) (api.Node, error) { return nil, api.ErrUnreachable },
	}))
	defer front.Close()
	health := func(want int) {
		t.Helper()
		for end := time.Now().Add(20 * time.Second); ; time.Sleep(10 * time.Millisecond) {
			response, err := http.Get("http://" + port.Addr().String() + "/api/health")
			check(t, err)
			if response.Body.Close(); response.StatusCode == want {
				return
			} else if time.Now().After(end) {
				t.Fatalf("health is %d", response.StatusCode)
			}
		}
	}
	health(http.StatusOK)
	id := stalled.Latest().Database("d").Table("t").ID
	defer must(stalled.TakeTurn(t.Context(), id))()
	began := time.Now()
	operator.run("ALTER SYSTEM FAILOVER ZONE 'a'", "INSERT INTO t VALUES (1, 'a')")
	if took := time.Since(began); took > 15*time.Second { // half of what a writer waits for a turn
		t.Errorf("a write waited %v", took)
	}
	health(http.StatusServiceUnavailable)
	operator.run("ALTER SYSTEM RECOVER ZONE 'a'")
	health(http.StatusOK)
}

func TestSwitchOver(t *testing.T) {
	c, operator, _ := twoZones(t)
	c.joinIn("next", "a")
	operator.fails("ALTER COMPUTE GROUP g SWITCH TO nope", 1105, "'nope' is unknown")
	operator.fails("ALTER COMPUTE GROUP g SWITCH TO g", 1105, "itself")
	operator.fails("ALTER COMPUTE GROUP g SWITCH BACK", 1105, "nothing to switch back")
	operator.want("ALTER COMPUTE GROUP g SWITCH TO next", "g|a|FALSE|1|h|next|SWITCH|0|TRUE")
	operator.fails("ALTER COMPUTE GROUP next SWITCH TO g", 1105, "sends its own work to 'next'")

	s := c.connect("d@g")
	operator.run("ALTER SYSTEM FAILOVER ZONE 'a'")
	s.want("SELECT count(*), current_compute_group() FROM t", "0|h")
	operator.run("ALTER SYSTEM RECOVER ZONE 'a'")
	s.want("SELECT count(*), current_compute_group() FROM t", "0|next")
	operator.run("ALTER COMPUTE GROUP g SWITCH BACK")
	operator.want("SHOW ZONES", "g|a|FALSE|1|h|g||0|FALSE;h|b|FALSE|1||h||0|FALSE;next|a|FALSE|1||next||0|FALSE")
}

func TestDrainIsBounded(t *testing.T) {
	c := start(t, "main")
	c.connect("d").run("BEGIN", "INSERT INTO t VALUES (1, 'a')")
	if c.server.Drain(0, 100*time.Millisecond) {
		t.Error("an open transaction was not waited for")
	}
}
