package harness

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/go-sql-driver/mysql"
)

// Client speaks to a front end as admin.
type Client struct {
	MySQL, HTTP string // host:port
}

// Client returns a client of a running front end, good until it is restarted.
func (p *Process) Client() Client { return Client{MySQL: p.MySQL, HTTP: p.HTTP} }

// DB returns a pool of connections that start in use: "", "db", "@group" or
// "db@group". The caller closes it.
func (c Client) DB(use string) (*sql.DB, error) {
	config := mysql.NewConfig()
	config.Net, config.Addr, config.User, config.Passwd, config.DBName = "tcp", c.MySQL, "admin", Password, use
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
	req, err := http.NewRequestWithContext(ctx, http.MethodPut, c.LoadURL(database, table), body)
	if err != nil {
		return reply, err
	}
	req.SetBasicAuth("admin", Password)
	for name, value := range headers {
		req.Header.Set(name, value)
	}
	text, err := fetch(req)
	if err != nil {
		return reply, err
	}
	return reply, json.Unmarshal(text, &reply)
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
