package fe_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/tests/servers"
)

// endless runs for hours, and holds a join's table while it does.
const endless = "SELECT count(*) FROM n a, n b, n c, n d WHERE a.i + b.i + c.i + d.i = a.i * b.i"

func (c *cluster) numbers() client {
	s := c.connect("d")
	s.run("CREATE TABLE n AS WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < 900) SELECT i FROM r")
	return s
}

// until waits for a node to be running that many queries.
func (c *cluster) until(queries int64, within time.Duration) {
	c.t.Helper()
	for end := time.Now().Add(within); must(c.nodes["127.0.0.1:9060"].Status(c.t.Context())).Queries != queries; time.Sleep(time.Millisecond) {
		if time.Now().After(end) {
			c.t.Fatalf("after %v, the node is not running %d queries", within, queries)
		}
	}
}

func TestKill(t *testing.T) {
	c := start(t, "main")
	killer, victim := c.numbers(), c.connect("d")
	id := must(victim.text("SELECT connection_id()"))
	const listed = "SELECT user, db, command, info FROM information_schema.processlist WHERE id = "
	killer.want(listed+id, "admin|d|Sleep|NULL")
	killer.run("KILL QUERY " + id) // which must not stop the next one

	outcome := make(chan error)
	begin := func(text string) {
		go func() { _, err := victim.text(text); outcome <- err }()
		c.until(1, 20*time.Second)
	}
	long := endless + " /* " + strings.Repeat("é", 100) + " */"
	begin(long)
	killer.want(listed+id, "admin|d|Query|"+long)
	if short := must(killer.text("SHOW PROCESSLIST")); !strings.HasSuffix(short, "|"+string([]rune(long)[:100])) {
		t.Errorf("SHOW PROCESSLIST: %s", short)
	}
	killer.run("KILL QUERY " + id)
	c.until(0, time.Second)
	wantError(t, <-outcome, 1317, "interrupted")

	begin("SELECT sleep(3600) FROM n")
	killer.run("KILL QUERY " + id)
	c.until(0, time.Second)
	wantError(t, <-outcome, 1317, "interrupted")

	victim.run("SET query_timeout = 1")
	victim.fails("SELECT sleep(3600)", 3024, "query_timeout")
	victim.fails(endless, 3024, "query_timeout")
	victim.run("SET query_timeout = 0")
	victim.fails("KILL QUERY connection_id()", 1317, "")

	begin(endless)
	killer.run("KILL " + id)
	c.until(0, time.Second)
	if <-outcome == nil || victim.PingContext(t.Context()) == nil {
		t.Error("the connection outlived KILL")
	}
	killer.fails("KILL 0", 1094, "Unknown thread id: 0")
}

func send(t *testing.T, write func([]byte) error, query string) {
	t.Helper()
	check(t, write(append([]byte{0, 0, 0, 0, mysql.COM_QUERY}, query...)))
}

func TestStoppingAQueryThatIsNotRead(t *testing.T) {
	c := start(t, "main")
	killer, conn := c.numbers(), c.raw()
	conn.ResetSequence()
	send(t, conn.WritePacket, "SELECT repeat('x', a.i) FROM n a, n b, n c")
	c.until(1, 20*time.Second)
	time.Sleep(300 * time.Millisecond) // for the socket's buffers to fill
	killer.run(fmt.Sprint("KILL QUERY ", conn.GetConnectionID()))
	c.until(0, time.Second)
	for packet := []byte{0}; packet[0] != mysql.ERR_HEADER; {
		packet = must(conn.ReadPacket())
	}
	check(t, conn.Ping())

	conn.ResetSequence()
	send(t, conn.WritePacket, endless)
	c.until(1, 20*time.Second)
	conn.Close()
	c.until(0, time.Second)
}

func TestKillSparesStrangers(t *testing.T) {
	c := start(t)
	warehouse := must(meta.Open(t.Context(), c.etcd, c.bucket))
	defer warehouse.Close()
	check(t, warehouse.Commit(t.Context(), catalog.Change{CreateAccount: &catalog.CreateAccount{Account: catalog.NewAccount("guest", "pw")}}))
	id := fmt.Sprint(c.raw().GetConnectionID())
	guest := client{t, must(c.open("guest:pw", "").Conn(t.Context()))}
	defer guest.Close()
	guest.fails("KILL "+id, 1095, "not owner")
	guest.want("SELECT user FROM information_schema.processlist", "guest")

	port := must(net.Listen("tcp", "127.0.0.1:0"))
	second := must(fe.Start(t.Context(), fe.Config{
		Warehouse: warehouse, MySQL: port, HTTP: must(net.Listen("tcp", "127.0.0.1:0")),
		Dial: func(member.Node) (api.Node, error) { return nil, api.ErrUnreachable },
	}))
	defer second.Close()
	c.mysql = port.Addr().String()
	for range 4 { // as many as the first has had
		c.connect("").fails("KILL "+id, 1094, "another front end")
	}
}

func TestControlC(t *testing.T) {
	c := start(t, "main")
	c.numbers()
	host, port, _ := net.SplitHostPort(c.mysql)
	for _, name := range []string{"mysql", "mariadb"} {
		var out strings.Builder
		cmd := exec.CommandContext(t.Context(), servers.Program(t, name), "--no-defaults", "-h", host, "-P", port, "-uadmin", "-p"+password, "--force", "d")
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(endless+";\n"), &out, &out
		check(t, cmd.Start())
		c.until(1, 20*time.Second)
		check(t, cmd.Process.Signal(os.Interrupt))
		c.until(0, 10*time.Second)
		if _ = cmd.Wait(); !strings.Contains(out.String(), "ERROR 1317") {
			t.Errorf("%s: %s", name, &out)
		}
	}
}

// The second login waits out the first one's request to etcd, and then its own.
func TestQueuedLoginsAreToldThatEtcdIsDown(t *testing.T) {
	c := start(t)
	c.hung.Store(true)
	defer c.hung.Store(false)
	var logins sync.WaitGroup
	for range 2 {
		logins.Go(func() { wantError(t, c.open("admin:"+password, "").Ping(), 1105, "the catalog is unavailable") })
		time.Sleep(200 * time.Millisecond)
	}
	logins.Wait()
}
