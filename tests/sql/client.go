package sql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/cistern-db/cistern/tests/script"
)

// mysqlSettings give MySQL the defaults of Cistern. The collation compares by bytes and without padding.
var mysqlSettings = []string{
	"SET NAMES utf8mb4 COLLATE utf8mb4_0900_bin",
	"SET collation_server = utf8mb4_0900_bin, sql_mode = 'STRICT_ALL_TABLES,ONLY_FULL_GROUP_BY', time_zone = '+00:00', group_concat_max_len = 16777216",
}

// A client is a session of Cistern's or of MySQL's.
type client struct {
	t    *testing.T
	conn *sql.Conn
}

// connect returns a new session in an empty database d. The databases that it makes last as long as the test.
func connect(t *testing.T, db *sql.DB, settings ...string) client {
	t.Helper()
	db.SetMaxIdleConns(0)
	conn, err := db.Conn(t.Context())
	check(t, err)
	c := client{t, conn}
	before := c.ask("SHOW DATABASES").rows
	t.Cleanup(func() {
		for _, row := range c.ask("SHOW DATABASES").rows {
			if !slices.ContainsFunc(before, func(old []string) bool { return old[0] == row[0] }) {
				c.run("DROP DATABASE `" + row[0] + "`")
			}
		}
		conn.Close()
	})
	c.run(append(slices.Clip(settings), "CREATE DATABASE d", "USE d")...)
	return c
}

// An answer is rows or a refusal.
type answer struct {
	names, types []string
	rows         [][]string
	refusal      *mysql.MySQLError
}

func (c client) run(statements ...string) {
	c.t.Helper()
	for _, text := range statements {
		if a := c.ask(text); a.refusal != nil {
			c.t.Fatalf("%.300s: %v", text, a.refusal)
		}
	}
}

// refused ends the test unless err is nil or the server's own: a lost connection is a crash.
func (c client) refused(text string, err error) *mysql.MySQLError {
	refusal, ok := errors.AsType[*mysql.MySQLError](err)
	if err != nil && !ok {
		c.t.Fatalf("%.3000s: %v", text, err)
	}
	return refusal
}

// affect answers with the number of rows that a statement changed.
func (c client) affect(text string) answer {
	result, err := c.conn.ExecContext(context.Background(), text)
	if err != nil {
		return answer{refusal: c.refused(text, err)}
	}
	n, err := result.RowsAffected()
	check(c.t, err)
	return answer{types: []string{"BIGINT"}, rows: [][]string{{fmt.Sprint(n)}}}
}

// ask does not use the test's context, which has ended before its databases are dropped.
func (c client) ask(text string) (a answer) {
	rows, err := c.conn.QueryContext(context.Background(), text)
	if err != nil {
		return answer{refusal: c.refused(text, err)}
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	check(c.t, err)
	values, targets := make([]sql.NullString, len(columns)), make([]any, len(columns))
	for i, column := range columns {
		a.names, a.types, targets[i] = append(a.names, column.Name()), append(a.types, column.DatabaseTypeName()), &values[i]
	}
	for rows.Next() {
		check(c.t, rows.Scan(targets...))
		cells := slices.Repeat([]string{script.Null}, len(columns))
		for i, v := range values {
			if v.Valid {
				cells[i] = v.String
			}
		}
		a.rows = append(a.rows, cells)
	}
	if err := rows.Err(); err != nil {
		return answer{refusal: c.refused(text, err)}
	}
	return a
}

func (a answer) result() *script.Result {
	if a.refusal != nil {
		return &script.Result{Code: a.refusal.Number}
	}
	return &script.Result{Rows: a.rows}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
