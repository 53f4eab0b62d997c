package fe_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	gomysql "github.com/go-mysql-org/go-mysql/client"
	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/cistern-db/cistern/sql/sqlerr"
)

func TestLogin(t *testing.T) {
	c := start(t, "main")
	check(t, c.open("admin:"+password, "d@main").Ping())
	for _, login := range []string{"admin:wrong", "admin", "nobody:" + password, "nobody", "admin:unused"} {
		wantError(t, c.open(login, "nope@nope").Ping(), 1045, "Access denied for user")
	}
	wantError(t, c.open("admin:"+password, "nope").Ping(), 1049, "nope")
	wantError(t, c.open("admin:"+password, "d@nope").Ping(), 1105, "the live groups are: main")

	for _, junk := range []string{"GET / HTTP/1.1\r\n\r\n", "\x01\x00\x00\x01\x00", "\xff\xff\xff\x01"} {
		conn := must(net.Dial("tcp", c.mysql))
		must(io.WriteString(conn, junk))
		check(t, conn.SetReadDeadline(time.Now().Add(5*time.Second)))
		if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("%q left the connection open", junk)
		}
		conn.Close()
	}
	c.connect("").want("SELECT user(), current_user(), version()", "admin@127.0.0.1|admin@%|8.0.33-Cistern-1.2")
}

// raw connects with a client that can send any command.
func (c *cluster) raw() *gomysql.Conn {
	conn := must(gomysql.Connect(c.mysql, "admin", password, "d"))
	c.t.Cleanup(func() { conn.Close() })
	return conn
}

func command(conn *gomysql.Conn, payload ...byte) (reply []byte) {
	conn.ResetSequence()
	if err := conn.WritePacket(append(make([]byte, 4), payload...)); err != nil {
		panic(err)
	}
	return must(conn.ReadPacket())
}

// The figures are those of MySQL for the same columns, with MEDIUMTEXT for STRING.
func TestColumnDefinitions(t *testing.T) {
	c := start(t, "main")
	c.connect("d").run(`CREATE TABLE a (a BOOLEAN, b TINYINT, c SMALLINT, d INT, e BIGINT, f FLOAT, g DOUBLE, h DECIMAL(10,2),
		i DECIMAL(38,0), j DATE, k DATETIME, l DATETIME(3), m CHAR(3), n VARCHAR(5) DEFAULT 'x', o STRING)`)
	const want = "a 1 1 0 63;b 1 4 0 63;c 2 6 0 63;d 3 11 0 63;e 8 20 0 63;f 4 12 31 63;g 5 22 31 63;h 246 12 2 63;" +
		"i 246 39 0 63;j 10 10 0 63;k 12 19 0 63;l 12 23 3 63;m 254 12 0 46;n 253 20 0 46;o 252 67108860 0 46;"
	spell := func(fields []*protocol.Field) (s string) {
		for _, f := range fields {
			s += fmt.Sprintf("%s %d %d %d %d;", f.Name, f.Type, f.ColumnLength, f.Decimal, f.Charset)
		}
		return s
	}
	conn := c.raw()
	if got := spell(must(conn.Execute("SELECT * FROM a")).Fields); got != want {
		t.Errorf("result set: %s", got)
	}
	first := must(protocol.FieldData(command(conn, append([]byte{protocol.COM_FIELD_LIST}, "a\x00N%"...)...)).Parse())
	if string(first.Name) != "n" || string(first.DefaultValue) != "x" || must(conn.ReadPacket())[0] != protocol.EOF_HEADER {
		t.Errorf("field list: %+v", first)
	}
}

func TestCellLengths(t *testing.T) {
	s := start(t).connect("")
	for _, n := range []int{0, 250, 251, 65535, 65536, 9 << 20} {
		text := strings.Repeat("x", n)
		s.run("SET @a = '" + text + "'")
		s.want("SELECT @a, 7, NULL, @a", text+"|7|NULL|"+text)
	}
}

func TestOtherCommands(t *testing.T) {
	c := start(t, "main")
	conn := c.raw()
	check(t, conn.Ping())
	must(conn.Execute("SET @a = 1, autocommit = 0"))
	must(conn.Execute("INSERT INTO t VALUES (1, 'a')"))
	if conn.IsAutoCommit() || !conn.IsInTransaction() {
		t.Error("a driver would not send ROLLBACK")
	}
	if reply := command(conn, protocol.COM_RESET_CONNECTION); reply[0] != protocol.OK_HEADER {
		t.Errorf("reset: %q", reply)
	}
	if r := must(conn.Execute("SELECT count(*) FROM t")); must(r.GetInt(0, 0)) != 0 || conn.IsInTransaction() {
		t.Error("reset did not roll back")
	}
	if r := must(conn.Execute("SELECT @a IS NULL AND @@autocommit AND database() = 'd'")); must(r.GetInt(0, 0)) != 1 {
		t.Error("reset kept the variables or lost the database")
	}
	if reply := command(conn, protocol.COM_DEBUG); reply[0] != protocol.ERR_HEADER {
		t.Errorf("unknown command: %q", reply)
	}

	// Only the headers matter: the refusal comes before the excess is read.
	socket := conn.Conn.Conn
	go func() {
		for i := range byte(5) {
			_, _ = socket.Write([]byte{0xff, 0xff, 0xff, i})
			if i < 4 {
				_, _ = socket.Write(make([]byte, protocol.MaxPayloadLen))
			}
		}
	}()
	if reply, _ := io.ReadAll(socket); !strings.Contains(string(reply), "max_allowed_packet") {
		t.Errorf("a packet over the limit: %q", reply)
	}
}

func TestMultiStatements(t *testing.T) {
	c := start(t, "main")
	single := c.connect("d")
	single.fails("INSERT INTO t VALUES (9, 'a'); SELECT 1", 1064, "multi-statements")
	single.want("SELECT 1; -- done", "1")
	single.fails(" ", 1065, "")
	single.fails("select $$", 1064, "")

	several := c.connect("d?multiStatements=true")
	_, err := several.ExecContext(t.Context(),
		"INSERT INTO t VALUES (1, 'a'); SELECT * FROM t; INSERT INTO t VALUES (2, 'b'); SELECT nope; INSERT INTO t VALUES (3, 'c')")
	wantError(t, err, 1054, "nope")
	several.want("SELECT k FROM t ORDER BY k", "1;2")
}

func TestFailuresLeaveTheConnectionUsable(t *testing.T) {
	c := start(t, "main")
	s := c.connect("d")
	s.run("INSERT INTO t VALUES (1, 'a'), (2, 'b')")

	c.wrap(func(string) hooked { return hooked{after: failWith(sqlerr.New(sqlerr.Overflow, "too big"))} })
	got, err := s.text("SELECT k FROM t ORDER BY k")
	if wantError(t, err, 1690, "too big"); got != "1;2" {
		t.Errorf("rows before the error: %q", got)
	}
	c.wrap(func(string) hooked { return hooked{after: func(context.Context) error { panic("a bug") }} })
	s.fails("SELECT k FROM t", 1105, "internal error")
	c.wrap(func(string) hooked { return hooked{} })
	s.want("SELECT count(*) FROM t", "2")
}

// stall makes every node wait for its context, and reports both ends of the wait.
func (c *cluster) stall() (began, ended chan struct{}) {
	began, ended = make(chan struct{}, 8), make(chan struct{}, 8)
	c.wrap(func(string) hooked {
		return hooked{before: func(ctx context.Context) error {
			began <- struct{}{}
			<-ctx.Done()
			ended <- struct{}{}
			return ctx.Err()
		}}
	})
	return began, ended
}

func await(t *testing.T, event chan struct{}, what string) {
	t.Helper()
	select {
	case <-event:
	case <-time.After(20 * time.Second):
		t.Fatal("still waiting for " + what)
	}
}

func TestQueriesStop(t *testing.T) {
	c := start(t, "main")
	began, ended := c.stall()

	s := c.connect("d")
	s.run("SET max_execution_time = 500")
	s.fails("SELECT * FROM t", 3024, "execution time")
	await(t, began, "the query")
	await(t, ended, "its timeout")
	s.want("SELECT 1", "1")

	db := c.open("admin:"+password, "d")
	ctx, leave := context.WithCancel(t.Context())
	go func() { _, _ = db.ExecContext(ctx, "SELECT * FROM t") }()
	await(t, began, "the query")
	leave()
	await(t, ended, "the client's leaving to end it")

	go func() { _, _ = db.ExecContext(t.Context(), "SELECT * FROM t") }()
	await(t, began, "the query")
	check(t, c.server.Close())
	if len(ended) != 1 {
		t.Error("Close returned before the query stopped")
	}
}

func TestIdleClientsAreDropped(t *testing.T) {
	conn := start(t).raw()
	must(conn.Execute("SET wait_timeout = 1"))
	check(t, conn.SetReadDeadline(time.Now().Add(20*time.Second)))
	if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("got %v, want the end of the connection", err)
	}
}
