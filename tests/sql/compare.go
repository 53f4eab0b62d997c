package sql

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/cistern-db/cistern/tests/script"
)

// A comparison says what must be the same in two results, beside their values.
type comparison struct{ order, spelling bool }

// differ returns the first difference between an answer and the right one, or nil.
func (c comparison) differ(got answer, want *script.Result) error {
	switch {
	case got.result().Code == want.Code && want.Code != 0:
		return nil
	case got.refusal != nil && want.Code == 0:
		return fmt.Errorf("want %d rows, got %w", len(want.Rows), got.refusal)
	case got.refusal != nil:
		return fmt.Errorf("want error %d, got %w", want.Code, got.refusal)
	case want.Code != 0:
		return fmt.Errorf("want error %d, got %d rows", want.Code, len(got.rows))
	case len(got.rows) != len(want.Rows):
		return fmt.Errorf("want %d rows, got %d: %.40q", len(want.Rows), len(got.rows), got.rows[:min(len(got.rows), 10)])
	case slices.ContainsFunc(want.Rows, func(row []string) bool { return len(row) != len(got.types) }):
		return fmt.Errorf("got %d columns, which is not what every row should have", len(got.types))
	}
	ours, theirs := slices.Clone(got.rows), slices.Clone(want.Rows)
	if !c.order {
		slices.SortFunc(ours, got.compareRows)
		slices.SortFunc(theirs, got.compareRows)
	}
	for i := range ours {
		for j, kind := range got.types {
			if x, y := ours[i][j], theirs[i][j]; x != y && (c.spelling || compareCells(x, y, kind) != 0) {
				return fmt.Errorf("row %d, column %d (%s): want %.200q, got %.200q in %.300s", i+1, j+1, kind, y, x, script.PrintRow(ours[i]))
			}
		}
	}
	return nil
}

func (a answer) compareRows(x, y []string) int {
	for i, kind := range a.types {
		if order := compareCells(x[i], y[i], kind); order != 0 {
			return order
		}
	}
	return 0
}

// compareCells compares values, not spellings: MySQL pads and trims zeros by rules of its own.
func compareCells(x, y, kind string) int {
	switch {
	case x == y:
	case kind == "DOUBLE" || kind == "FLOAT":
		a, errA := strconv.ParseFloat(x, 64)
		b, errB := strconv.ParseFloat(y, 64)
		if errA != nil || errB != nil {
			break // NULL, which sorts after every number
		} else if math.Abs(a-b) <= 1e-12*math.Abs(b) {
			return 0
		}
		return cmp.Compare(a, b)
	case kind == "DECIMAL" || strings.HasSuffix(kind, "INT"):
		a, okA := new(big.Rat).SetString(x)
		if b, okB := new(big.Rat).SetString(y); okA && okB {
			return a.Cmp(b)
		}
	case kind == "DATETIME" || kind == "TIMESTAMP":
		x, y = withoutZeros(x), withoutZeros(y)
	}
	return strings.Compare(x, y)
}

func withoutZeros(moment string) string {
	if !strings.Contains(moment, ".") {
		return moment
	}
	return strings.TrimSuffix(strings.TrimRight(moment, "0"), ".")
}
