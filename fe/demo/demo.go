// Package demo fills a warehouse with made-up sales, through its public ports,
// and says what to try on them.
package demo

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/go-sql-driver/mysql"

	"github.com/cistern-db/cistern/fe/admin"
)

// Target is a running front end.
type Target struct {
	MySQL, HTTP string // host:port
	Login       admin.Login
	Groups      []string
}

// Load creates and fills demo.sales, unless it has rows. A load is all or
// nothing, so a start that was cut short is made good by the next.
func Load(ctx context.Context, to Target) error {
	if to.Login.Password == "" {
		return errors.New("the password of admin is not known here: give it with --admin-password")
	}
	config := mysql.NewConfig()
	config.Net, config.Addr, config.User, config.Passwd = "tcp", to.MySQL, admin.User, to.Login.Password
	config.DBName = "@" + to.Groups[0]
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	for _, statement := range []string{"CREATE DATABASE IF NOT EXISTS demo", createSales} {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	var rows int64
	if err := db.QueryRowContext(ctx, "SELECT COUNT(*) FROM demo.sales").Scan(&rows); err != nil || rows > 0 {
		return err
	}
	return streamLoad(ctx, to)
}

func (t Target) loadURL() string { return "http://" + t.HTTP + "/api/demo/sales/_stream_load" }

func streamLoad(ctx context.Context, to Target) error {
	body, sink := io.Pipe()
	defer body.Close()
	go func() { sink.CloseWithError(writeSales(sink)) }()
	req, err := http.NewRequestWithContext(ctx, http.MethodPut, to.loadURL(), body)
	if err != nil {
		return err
	}
	req.SetBasicAuth(admin.User, to.Login.Password)
	req.Header.Set("column_separator", ",")
	req.Header.Set("compute_group", to.Groups[0])
	// Not the default transport, which would hand the password to $HTTP_PROXY.
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	var reply struct{ Status, Message string }
	if err := json.NewDecoder(resp.Body).Decode(&reply); err != nil {
		return fmt.Errorf("reading the load's reply (%s): %w", resp.Status, err)
	}
	if reply.Status != "Success" {
		return errors.New(reply.Message)
	}
	return nil
}
