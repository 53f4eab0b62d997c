package ingest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cistern-db/cistern/sql/types"
)

// scratch is the target of a field that no column takes.
const scratch = -1

func byPosition(schema *types.Schema) []int {
	targets := make([]int, len(schema.Columns))
	for i := range targets {
		targets[i] = i
	}
	return targets
}

// exactly finds a name's column, ignoring case and outer spaces.
func exactly(schema *types.Schema) func(name string) int {
	return func(name string) int { return schema.Find(strings.TrimSpace(name)) }
}

// loosely also finds "Unit Price" as unit_price, if no other column fits as well.
func loosely(schema *types.Schema) func(name string) int {
	bare := strings.NewReplacer(" ", "", "_", "", "-", "")
	columns := map[string]int{}
	for i, c := range schema.Columns {
		key := strings.ToLower(bare.Replace(c.Name))
		if _, clash := columns[key]; clash {
			i = scratch
		}
		columns[key] = i
	}
	return func(name string) int {
		if i, ok := columns[strings.ToLower(bare.Replace(name))]; ok && i != scratch {
			return i
		}
		return exactly(schema)(name)
	}
}

func byName(schema *types.Schema, names []string, find func(string) int) ([]int, error) {
	targets, taken := make([]int, len(names)), make([]bool, len(schema.Columns))
	for i, name := range names {
		column := find(name)
		if targets[i] = column; column == scratch {
			continue
		}
		if taken[column] {
			return nil, fmt.Errorf("column `%s` is named twice", schema.Columns[column].Name)
		}
		taken[column] = true
	}
	return targets, nil
}

func allScratch(targets []int) bool { return slices.Max(targets) == scratch }

// byHeaderLine maps the names in a file: by name if all are known, and
// otherwise by position if none contradicts its own.
func byHeaderLine(schema *types.Schema, names []string) ([]int, error) {
	targets, err := byName(schema, names, loosely(schema))
	unknown := slices.Index(targets, scratch)
	if err != nil || unknown < 0 {
		return targets, err
	}
	mismatch := fmt.Sprintf("name %d, %s, is not a column", unknown+1, excerpt(names[unknown]))
	if len(names) != len(schema.Columns) {
		return nil, fmt.Errorf("%s, and the line has %s where the table has %s",
			mismatch, plural(len(names), "name"), plural(len(schema.Columns), "column"))
	}
	for i, column := range targets {
		if column != scratch && column != i {
			return nil, fmt.Errorf("%s, and name %d, %s, is column %d of the table", mismatch, i+1, excerpt(names[i]), column+1)
		}
	}
	return byPosition(schema), nil
}
