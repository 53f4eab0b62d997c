package sql

import (
	"database/sql"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/tests/servers"
)

const null = `\N`

// peers hold the same tables.
type peers struct {
	engine *engine
	mysql  *sql.DB
}

func startPeers(t *testing.T) peers {
	p := peers{engine: &engine{random: rand.New(rand.NewPCG(1, 1))}, mysql: servers.MySQL(t)}
	p.mysql.SetMaxOpenConns(1)
	// This collation compares by bytes and without padding, as Cistern does.
	for _, s := range []string{"CREATE DATABASE d COLLATE utf8mb4_0900_bin", "USE d", "SET NAMES utf8mb4 COLLATE utf8mb4_0900_bin", "SET sql_mode = ''"} {
		_, err := p.mysql.Exec(s)
		check(t, err)
	}
	return p
}

func (p peers) exec(t *testing.T, text string) {
	t.Helper()
	_, err := p.mysql.Exec(text)
	check(t, err)
	p.engine.exec(t, text)
}

func (p peers) expected(text string) ([][]string, error) {
	rows, err := p.mysql.Query(text)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	var all [][]string
	for rows.Next() {
		values, targets := make([]sql.NullString, len(names)), make([]any, len(names))
		for i := range values {
			targets[i] = &values[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		cells := slices.Repeat([]string{null}, len(names))
		for i, v := range values {
			if v.Valid {
				cells[i] = v.String
			}
		}
		all = append(all, cells)
	}
	return all, rows.Err()
}

// differ returns the first difference between two answers, or nil.
func differ(got, want [][]string, columns []plan.Column) error {
	if len(got) != len(want) {
		return fmt.Errorf("%d rows, MySQL has %d", len(got), len(want))
	}
	for i := range got {
		for j, c := range columns {
			if !same(got[i][j], want[i][j], c.Type) {
				return fmt.Errorf("row %d, column %d (%s): got %q, MySQL has %q", i+1, j+1, c.Type, got[i], want[i])
			}
		}
	}
	return nil
}

// same compares values, not spellings: MySQL pads and trims zeros by rules of its own.
func same(got, want string, t types.Type) bool {
	switch {
	case got == want || got == null || want == null:
		return got == want
	case t.Class() == types.Approximate:
		x, errX := strconv.ParseFloat(got, 64)
		y, errY := strconv.ParseFloat(want, 64)
		return errX == nil && errY == nil && math.Abs(x-y) <= 1e-12*math.Abs(y)
	case t.IsNumeric():
		x, okX := new(big.Rat).SetString(got)
		y, okY := new(big.Rat).SetString(want)
		return okX && okY && x.Cmp(y) == 0
	default:
		trim := func(s string) string { return strings.TrimSuffix(strings.TrimRight(s, "0"), ".") }
		return t.Kind == types.DateTime && strings.Contains(got, ".") && trim(got) == want
	}
}
