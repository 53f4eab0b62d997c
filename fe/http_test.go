package fe_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/tests/servers"
)

// reply is a load's answer by field, with numbers as text.
type reply map[string]string

func parseReply(t *testing.T, body io.Reader) reply {
	t.Helper()
	var fields map[string]json.RawMessage
	check(t, json.NewDecoder(body).Decode(&fields))
	r := reply{}
	for name, raw := range fields {
		text := string(raw)
		_ = json.Unmarshal(raw, &text)
		r[name] = text
	}
	return r
}

// has takes fields and their values; of Message, a part.
func (r reply) has(t *testing.T, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got := r[pair[0]]; got != pair[1] && (pair[0] != "Message" || !strings.Contains(got, pair[1])) {
			t.Errorf("%s is not %q in %v", pair[0], pair[1], r)
		}
	}
}

func (c *cluster) request(table string, body io.Reader, headers ...string) *http.Request {
	r := must(http.NewRequestWithContext(c.t.Context(), http.MethodPut, "http://"+c.http+"/api/"+table+"/_stream_load", body))
	r.SetBasicAuth("admin", password)
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	return r
}

func (c *cluster) send(r *http.Request, status int) reply {
	c.t.Helper()
	response, err := http.DefaultClient.Do(r)
	check(c.t, err)
	defer response.Body.Close()
	if response.StatusCode != status {
		c.t.Errorf("HTTP %d, want %d", response.StatusCode, status)
	}
	return parseReply(c.t, response.Body)
}

func (c *cluster) load(table string, body io.Reader, headers ...string) reply {
	c.t.Helper()
	return c.send(c.request(table, body, headers...), http.StatusOK)
}

func TestStreamLoad(t *testing.T) {
	c := start(t, "bi", "etl")
	rows := func() io.Reader { return strings.NewReader("1\ta\n2\tb\n") }

	first := c.load("d/t", rows(), "label", "a1")
	first.has(t, "Status", "Success", "Message", "OK", "Label", "a1", "TwoPhaseCommit", "false",
		"NumberTotalRows", "2", "NumberLoadedRows", "2", "NumberFilteredRows", "0", "LoadBytes", "8")
	const fields = "BeginTxnTimeMs Comment CommitAndPublishTimeMs Label LoadBytes LoadTimeMs Message NumberFilteredRows " +
		"NumberLoadedRows NumberTotalRows NumberUnselectedRows ReadDataTimeMs ReceiveDataTimeMs Status StreamLoadPutTimeMs " +
		"TwoPhaseCommit TxnId WriteDataTimeMs"
	if got := strings.Join(slices.Sorted(maps.Keys(first)), " "); got != fields {
		t.Errorf("fields: %s", got)
	}
	c.load("d/t", rows(), "label", "a1", "cloud_cluster", "etl").has(t,
		"Status", "Label Already Exists", "ExistingJobStatus", "FINISHED", "NumberLoadedRows", "0", "Message",
		"errCode = 2, detailMessage = Label [a1] has already been used, relate to txn ["+first["TxnId"]+"], status [VISIBLE].")

	post := c.request("d/t", rows(), "compute_group", "etl", "cloud_cluster", "nope")
	post.Method = http.MethodPost
	c.send(post, http.StatusOK).has(t, "Status", "Success")
	c.load("d/t", strings.NewReader("x\ta\n3\tc\n"), "max_filter_ratio", "0.5").has(t,
		"Status", "Success", "NumberLoadedRows", "1", "NumberFilteredRows", "1")

	fails := func(r reply, words string) {
		t.Helper()
		r.has(t, "Status", "Fail", "NumberLoadedRows", "0", "Message", words)
		if r["TxnId"] == "" || r["Label"] == "" {
			t.Errorf("connectors need TxnId and Label: %v", r)
		}
	}
	fails(c.load("nope/t", rows()), "unknown database 'nope'")
	fails(c.load("d/nope", rows()), "unknown table 'd.nope'")
	fails(c.load("d/t", rows(), "label", "a b"), "bad label")
	fails(c.load("d/t", rows(), "timeout", "0"), "timeout must be")
	fails(c.load("d/t", rows(), "format", "xls"), "format")
	fails(c.load("d/t", rows(), "cloud_cluster", "nope"), "the live groups are: bi, etl")
	fails(c.load("d/t", strings.NewReader("4\td\nx\ty\n")), "too many filtered rows")
	for _, user := range []string{"admin", "nobody"} {
		r := c.request("nope/t", rows(), "compute_group", "nope")
		r.SetBasicAuth(user, "wrong")
		fails(c.send(r, http.StatusOK), "Access denied for user '"+user+"'")
	}
	c.send(c.request("d/t", rows(), "Authorization", ""), http.StatusUnauthorized).has(t, "msg", "Unauthorized")

	stalled, more := io.Pipe()
	defer more.Close()
	fails(c.load("d/t", io.MultiReader(rows(), stalled), "timeout", "1"), "timeout of 1 seconds")

	c.wrap(func(string) hooked { return hooked{after: failWith(api.ErrOutcomeUnknown)} })
	fails(c.load("d/t", rows(), "label", "b1"), "again with the same label, b1")
	c.wrap(func(string) hooked { return hooked{} })
	c.load("d/t", rows(), "label", "b1").has(t, "Status", "Label Already Exists")
	c.connect("d").want("SELECT k, count(*) FROM t GROUP BY k ORDER BY k", "1|3;2|3;3|1")
}

func TestEarlyFailureReachesASender(t *testing.T) {
	curl := servers.Program(t, "curl")
	c := start(t, "main")
	// More than an unauthenticated caller may have discarded.
	body := append([]byte("x\ty\n"), bytes.Repeat([]byte("1\tabcdefghijklm\n"), 5<<20)...)
	file := filepath.Join(t.TempDir(), "rows.tsv")
	check(t, os.WriteFile(file, body, 0o600))

	for _, test := range []struct{ table, password, words string }{
		{"d/t", password, "too many filtered rows"}, {"d/nope", password, "unknown table"}, {"d/t", "wrong", "Access denied"},
	} {
		request := func() *http.Request {
			r := c.request(test.table, bytes.NewReader(body))
			r.SetBasicAuth("admin", test.password)
			return r
		}
		c.send(request(), http.StatusOK).has(t, "Status", "Fail", "Message", test.words)
		for _, expect := range []string{"Expect:", "Expect: 100-continue"} {
			out, err := exec.CommandContext(t.Context(), curl, "-q", "-s", "--noproxy", "*", "-u", "admin:"+test.password,
				"-H", expect, "-T", file, request().URL.String()).Output()
			if err != nil {
				t.Errorf("curl with %q for %q: %v", expect, test.words, err)
			}
			parseReply(t, bytes.NewReader(out)).has(t, "Status", "Fail", "Message", test.words)
		}

		// Some clients read nothing until they have sent everything.
		conn := must(net.Dial("tcp", c.http))
		err := request().Write(conn)
		if test.password == password {
			check(t, err)
			response, err := http.ReadResponse(bufio.NewReader(conn), nil)
			check(t, err)
			parseReply(t, response.Body).has(t, "Message", test.words)
			response.Body.Close()
		}
		conn.Close()
	}
	c.connect("d").want("SELECT count(*) FROM t", "0")
}

func TestStrangersCannotSendForEver(t *testing.T) {
	conn := must(net.Dial("tcp", start(t).http))
	defer conn.Close()
	must(fmt.Fprintf(conn, "PUT /api/d/t/_stream_load HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n", int64(1)<<40))
	block := make([]byte, 1<<20)
	for range 256 {
		if _, err := conn.Write(block); err != nil {
			return
		}
	}
	t.Error("256 MB were taken without a login")
}

func TestCutBodyLoadsNothing(t *testing.T) {
	c := start(t, "main")
	for i, rest := range []string{"Content-Length: 100\r\n\r\n1\ta\n", "Transfer-Encoding: chunked\r\n\r\n4\r\n1\ta\n\r\n"} {
		label := fmt.Sprint("cut", i)
		began := make(chan struct{}, 1)
		c.wrap(func(string) hooked {
			return hooked{before: func(context.Context) error { began <- struct{}{}; return nil }}
		})
		conn := must(net.Dial("tcp", c.http))
		must(fmt.Fprintf(conn, "PUT /api/d/t/_stream_load HTTP/1.1\r\nHost: x\r\nlabel: %s\r\nAuthorization: %s\r\n%s",
			label, c.request("d/t", nil).Header.Get("Authorization"), rest))
		await(t, began, "the load")
		time.Sleep(50 * time.Millisecond) // let it read the row
		check(t, conn.(*net.TCPConn).CloseWrite())
		if answer := must(io.ReadAll(conn)); !bytes.Contains(answer, []byte(`"Status": "Fail"`)) {
			t.Errorf("reply: %s", answer)
		}
		conn.Close()
		c.wrap(func(string) hooked { return hooked{} })
		c.load("d/t", strings.NewReader("2\tb\n"), "label", label).has(t, "Status", "Success")
	}
	c.connect("d").want("SELECT k FROM t", "2;2")
}

func TestHealthAndMetrics(t *testing.T) {
	c := start(t)
	get := func(path string, status int, words string) {
		t.Helper()
		response, err := http.Get("http://" + c.http + path)
		check(t, err)
		defer response.Body.Close()
		if body := must(io.ReadAll(response.Body)); response.StatusCode != status || !bytes.Contains(body, []byte(words)) {
			t.Errorf("%s: %d %s", path, response.StatusCode, body)
		}
	}
	get("/metrics", http.StatusOK, "up 1")
	get("/api/health", http.StatusServiceUnavailable, "live node")
	leave := c.join("main")
	get("/api/health", http.StatusOK, "success")
	leave()
	get("/api/health", http.StatusServiceUnavailable, "live node")

	s := c.connect("d")
	c.stopEtcd()
	get("/api/health", http.StatusServiceUnavailable, "etcd")
	s.want("SELECT 1 + 1", "2")
}
