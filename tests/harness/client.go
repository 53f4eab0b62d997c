package harness

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"

	"github.com/go-sql-driver/mysql"
)

// Client speaks to a front end.
type Client struct {
	MySQL, HTTP string // host:port
	User        string // empty for admin; its password is Password
}

func (c Client) user() string { return cmp.Or(c.User, "admin") }

// Client returns a client of a running front end, good until it is restarted.
func (p *Process) Client() Client { return Client{MySQL: p.MySQL, HTTP: p.HTTP} }

// DB returns a pool of connections that start in use: "", "db", "@group" or
// "db@group". The caller closes it.
func (c Client) DB(use string) (*sql.DB, error) {
	config := mysql.NewConfig()
	config.Net, config.Addr, config.User, config.Passwd, config.DBName = "tcp", c.MySQL, c.user(), Password, use
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

// Reply is Stream Load's answer.
type Reply struct {
	TxnID                                                 int64 `json:"TxnId"`
	Label, Status, Message                                string
	NumberTotalRows, NumberLoadedRows, NumberFilteredRows int64
	LoadBytes, LoadTimeMs                                 int64
}

// Err returns nil if the load succeeded.
func (r Reply) Err() error {
	if r.Status == "Success" {
		return nil
	}
	return fmt.Errorf("load %s: %s: %s", r.Label, r.Status, r.Message)
}

// LoadURL returns where a table takes Stream Loads.
func (c Client) LoadURL(database, table string) string {
	return fmt.Sprintf("http://%s/api/%s/%s/_stream_load", c.HTTP, database, table)
}

// transport ignores $HTTP_PROXY.
var transport = &http.Transport{MaxIdleConnsPerHost: 64, WriteBufferSize: 256 << 10}

// Load sends a Stream Load. It fails only if there is no reply: see Reply.Err.
func (c Client) Load(ctx context.Context, database, table string, headers map[string]string, body io.Reader) (Reply, error) {
	var reply Reply
	text, err := c.put(ctx, c.LoadURL(database, table), headers, body)
	if err != nil {
		return reply, err
	}
	return reply, json.Unmarshal(text, &reply)
}

// EndLoad sends the second phase of a load: "commit" or "abort".
func (c Client) EndLoad(ctx context.Context, database, operation string, headers map[string]string) error {
	all := map[string]string{"txn_operation": operation}
	maps.Copy(all, headers)
	text, err := c.put(ctx, fmt.Sprintf("http://%s/api/%s/_stream_load_2pc", c.HTTP, database), all, nil)
	var reply struct{ Status, Msg string }
	if err == nil {
		err = json.Unmarshal(text, &reply)
	}
	if err == nil && reply.Status != "Success" {
		err = fmt.Errorf("%s: %s: %s", operation, reply.Status, reply.Msg)
	}
	return err
}

func (c Client) put(ctx context.Context, url string, headers map[string]string, body io.Reader) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPut, url, body)
	if err != nil {
		return nil, err
	}
	req.SetBasicAuth(c.user(), Password)
	for name, value := range headers {
		req.Header.Set(name, value)
	}
	return fetch(req)
}

// Get returns a page of the HTTP port, such as /metrics.
func (c Client) Get(ctx context.Context, path string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+c.HTTP+path, nil)
	if err != nil {
		return "", err
	}
	text, err := fetch(req)
	return string(text), err
}

func fetch(req *http.Request) ([]byte, error) {
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", req.URL.Path, resp.Status, text)
	}
	return text, err
}
