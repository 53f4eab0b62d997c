package main

import (
	"database/sql"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
)

// drain runs a query and receives every row.
func drain(db *sql.DB, text string) error {
	rows, err := db.Query(text)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		continue // Next itself receives the row
	}
	return rows.Err()
}

// approximate marks a cell that DuckDB gave as a DOUBLE.
const approximate = "~"

// fetch returns a query's rows as text.
func fetch(db *sql.DB, text string) ([][]string, error) {
	rows, err := db.Query(text)
	if err != nil {
		return nil, fmt.Errorf("%.60q: %w", text, err)
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	values, targets := make([]any, len(names)), make([]any, len(names))
	for i := range values {
		targets[i] = &values[i]
	}
	var all [][]string
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		row := make([]string, len(values))
		for i, value := range values {
			switch v := value.(type) {
			case []byte:
				row[i] = string(v)
			case time.Time:
				row[i] = v.Format(time.DateTime)
			case bool:
				row[i] = map[bool]string{false: "0", true: "1"}[v]
			case float64:
				row[i] = approximate + fmt.Sprint(v)
			default:
				row[i] = fmt.Sprint(v)
			}
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

func agree(ours, theirs [][]string) error {
	if len(ours) != len(theirs) {
		return fmt.Errorf("%d rows from Cistern, %d from DuckDB", len(ours), len(theirs))
	}
	for i, row := range ours {
		// Rows that tie under ORDER BY may come in either order. Tests elsewhere check order.
		at := slices.IndexFunc(theirs[i:], func(other []string) bool { return slices.EqualFunc(row, other, sameCell) })
		if at < 0 {
			column := 0
			for column < min(len(row), len(theirs[i])) && sameCell(row[column], theirs[i][column]) {
				column++
			}
			return fmt.Errorf("row %d, from column %d: Cistern has %q, DuckDB %q", i+1, column+1, row[column:], theirs[i][column:])
		}
		theirs[i], theirs[i+at] = theirs[i+at], theirs[i]
	}
	return nil
}

// quotientError is what rounding quotients to six decimals, as MySQL does, can
// grow to when a query multiplies them by 100 or adds a hundred of them.
const quotientError = 5e-5

// sameCell is exact, except against a DOUBLE: a sum of those depends on its
// order, and a quotient of decimals is a DOUBLE in DuckDB but a rounded DECIMAL here.
func sameCell(ours, theirs string) bool {
	if double, ok := strings.CutPrefix(theirs, approximate); ok {
		digits, isDouble := strings.CutPrefix(ours, approximate)
		x, errX := strconv.ParseFloat(digits, 64)
		y, errY := strconv.ParseFloat(double, 64)
		tolerance := 1e-10 * math.Abs(y)
		if _, fraction, _ := strings.Cut(digits, "."); !isDouble {
			tolerance += max(math.Pow10(-len(fraction)), quotientError) // ROUND of a DOUBLE may break an exact tie either way
		}
		return errX == nil && errY == nil && math.Abs(x-y) <= tolerance
	}
	x, okX := new(big.Rat).SetString(ours)
	y, okY := new(big.Rat).SetString(theirs)
	return ours == theirs || ours+" 00:00:00" == theirs || okX && okY && x.Cmp(y) == 0
}
