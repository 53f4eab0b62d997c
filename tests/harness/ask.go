package harness

import (
	"context"
	"database/sql"
	"strings"
)

// Querier is a sql.DB, a sql.Conn or a sql.Tx.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Ask returns the names of a query's columns, and its rows as text, with NULL as "NULL".
func Ask(ctx context.Context, db Querier, query string) (names []string, rows [][]string, _ error) {
	result, err := db.QueryContext(ctx, query)
	if err != nil {
		return nil, nil, err
	}
	defer result.Close()
	if names, err = result.Columns(); err != nil {
		return nil, nil, err
	}
	values, targets := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range values {
		targets[i] = &values[i]
	}
	for result.Next() {
		if err := result.Scan(targets...); err != nil {
			return nil, nil, err
		}
		row := make([]string, len(names))
		for i, v := range values {
			if row[i] = v.String; !v.Valid {
				row[i] = "NULL"
			}
		}
		rows = append(rows, row)
	}
	return names, rows, result.Err()
}

// Answer is Ask in one line: values are joined by spaces, and rows by "; ".
func Answer(ctx context.Context, db Querier, query string) (string, error) {
	_, rows, err := Ask(ctx, db, query)
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = strings.Join(row, " ")
	}
	return strings.Join(lines, "; "), err
}
