package e2e

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/cistern-db/cistern/tests/harness"
	"github.com/cistern-db/cistern/tests/servers"
)

func badStatements(t *testing.T, deploy deployment) {
	c := deploy(t).front()
	c.create("t (k TINYINT NOT NULL, big BIGINT)")
	c.load("cluster_1", "t", strings.Repeat("1,1\n", 200_000)+"2,9223372036854775807\n")
	conn := must(c.pool("d").Conn(t.Context())) // one connection, which the driver cannot replace
	defer conn.Close()
	for _, bad := range []struct {
		statement string
		code      uint16
		names     string
	}{
		{"SELEKT 1", 1064, "SELEKT"},
		{"SELECT 'open", 1064, "closing '"},
		{"SELECT \x00\xff", 1064, ""},
		{"SELECT " + strings.Repeat("(", 100_000), 1436, ""},
		{"SELECT nope FROM t", 1054, "nope"},
		{"SELECT * FROM nope", 1146, "nope"},
		{"SELECT nope(k) FROM t", 1305, "nope"},
		{"USE @nope", 1105, "nope"},
		{"CREATE TABLE t (k INT)", 1050, "'t'"},
		{"INSERT INTO t VALUES (1)", 1136, ""},
		{"INSERT INTO t VALUES (1, 1), (NULL, 1)", 1048, "'k'"},
		{"INSERT INTO t VALUES (1, 1), (300, 1)", 1264, "'k'"},
		{"SELECT big + 1 FROM t", 1690, "BIGINT"}, // after many rows have been sent
	} {
		_, err := conn.ExecContext(t.Context(), bad.statement)
		if got, ok := errors.AsType[*mysql.MySQLError](err); !ok || got.Number != bad.code || !strings.Contains(got.Message, bad.names) {
			t.Errorf("%.50q: want error %d that names %s, got %v", bad.statement, bad.code, bad.names, err)
		}
		var rows int
		if err := conn.QueryRowContext(t.Context(), "SELECT COUNT(*) FROM t").Scan(&rows); err != nil || rows != 200_001 {
			t.Fatalf("after %.50q the table has %d rows; %v", bad.statement, rows, err)
		}
	}
	for _, name := range []string{"mysql", "mariadb"} {
		t.Run(name, func(t *testing.T) {
			script := "SELEKT 1;\nSELECT big + 1 FROM t;\nSELECT MAX(k) AS most FROM t;\n"
			out, _ := client{c.Client, t}.session(servers.Program(t, name), script, "--force", "--skip-reconnect", "-D", "d").CombinedOutput()
			for _, want := range []string{"ERROR 1064", "ERROR 1690", "most\n2\n"} {
				if !strings.Contains(string(out), want) {
					t.Errorf("no %q in:\n%.2000s", want, out)
				}
			}
		})
	}
}

func badBodies(t *testing.T, deploy deployment) {
	curl := servers.Program(t, "curl")
	c := deploy(t).front()
	c.create("t (k TINYINT NOT NULL, s VARCHAR(3))")
	good := strings.Repeat("1,abc\n", 2_000_000)
	for _, bad := range []struct {
		body, header string
		names        []string
	}{
		{"1,a\n2,b\nx7,c\n", "", []string{"line 3", "k", "x7"}},
		{"1,a\n300,b\n", "", []string{"line 2", "k", "300"}},
		{"1,abcd\n", "", []string{"line 1", "s", "abcd"}},
		{"\\N,a\n", "", []string{"line 1", "k", "NULL"}},
		{"1,a,b\n", "", []string{"line 1", "3"}},
		{"1,a\n2,\"b\n", "", []string{"line 2"}},
		{"1,\xff\n", "", []string{"line 1", "UTF-8"}},
		{"oops,a\n" + good, "", []string{"line 1", "oops"}}, // the reply comes while curl still sends
		{good + "oops,a\n", "", []string{"line 2000001", "oops"}},
		{"1,a\n", "max_filter_ratio:lots", []string{"max_filter_ratio", "lots"}},
		{"1,a\n", "compute_group:nope", []string{"nope"}},
	} {
		reply := c.upload(curl, "d", "t", bad.body, "column_separator:,", "label:again", bad.header)
		for _, want := range bad.names {
			if reply.Status != "Fail" || reply.NumberLoadedRows != 0 || !strings.Contains(reply.Message, want) {
				t.Errorf("%.30q %s: want a failure that names %s, got %+v", bad.body, bad.header, want, reply)
			}
		}
	}
	// Each of these ends at the end of a line, so only its framing gives it away.
	for _, cut := range []string{
		"Content-Length: 100\r\n\r\n1,a\n",
		"Transfer-Encoding: chunked\r\n\r\n4\r\n1,a\n\r\n",
		"Transfer-Encoding: chunked\r\n\r\n4\r\n1,a\n\r\nnot a size\r\n",
	} {
		if reply := c.sendRaw(cut); reply.Status != "Fail" {
			t.Errorf("%q: got %+v", cut, reply)
		}
	}
	c.want("cluster_3", "SELECT COUNT(*) FROM t", "0")
	check(t, c.upload(curl, "d", "t", good, "column_separator:,", "label:again").Err())
	c.want("cluster_3", "SELECT COUNT(*) FROM t", "2000000")
}

// sendRaw ends a request with the given text, and closes its side of the connection.
func (c client) sendRaw(end string) (reply harness.Reply) {
	conn := must(net.Dial("tcp", c.HTTP)).(*net.TCPConn)
	defer conn.Close()
	login := base64.StdEncoding.EncodeToString([]byte("admin:" + harness.Password))
	must(fmt.Fprintf(conn, "PUT /api/d/t/_stream_load HTTP/1.1\r\nHost: h\r\nAuthorization: Basic %s\r\ncolumn_separator: ,\r\n%s", login, end))
	check(c.t, conn.CloseWrite())
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	check(c.t, err)
	defer resp.Body.Close()
	check(c.t, json.Unmarshal(must(io.ReadAll(resp.Body)), &reply))
	return reply
}
