package ingest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// scratch is the target of a field that no column takes.
const scratch = -1

// mapping says where each column of a table gets its values.
type mapping struct {
	columns  []types.Column
	targets  []int               // by field: a column, or scratch
	defaults map[int]types.Value // by column, for those that no field feeds
	// lenient stores NULL for a value that does not fit, and cuts long text.
	lenient bool
	zone    *time.Location
}

func newMapping(schema *types.Schema, targets []int, lenient bool, now time.Time) (*mapping, error) {
	m := &mapping{columns: schema.Columns, targets: targets, defaults: map[int]types.Value{}, lenient: lenient, zone: now.Location()}
	for i, c := range schema.Columns {
		if slices.Contains(targets, i) {
			continue
		}
		v, ok := convert.DefaultOf(c, now)
		if !ok {
			return nil, sqlerr.New(sqlerr.NoDefault, "column `%s` is NOT NULL and has no default, but no field has its name", c.Name)
		}
		m.defaults[i] = v
	}
	return m, nil
}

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

// byColumnsHeader maps the names of the columns header, where unknown ones are scratch.
func byColumnsHeader(schema *types.Schema, names []string) ([]int, error) {
	targets, err := byName(schema, names, exactly(schema))
	if err == nil && allScratch(targets) {
		err = errors.New("no name is a column of the table")
	}
	if err != nil {
		return nil, sqlerr.New(sqlerr.WrongArguments, "header columns: %v", err)
	}
	return targets, nil
}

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

var errNull = errors.New("NULL or empty, but the column is NOT NULL")

// null returns NULL, if c takes it.
func null(c *types.Column) (types.Value, error) {
	if !c.Nullable {
		return types.Value{}, errNull
	}
	return types.NullValue(), nil
}

// value returns what c stores for a text that is not NULL. An error filters the row.
func (m *mapping) value(c *types.Column, text []byte) (types.Value, error) {
	v, err := convert.ParseIn(c.Type, text, m.zone)
	switch {
	case err == nil || !m.lenient:
		return v, err
	case errors.Is(err, convert.ErrTooLong) && c.Type.Length > 0:
		return convert.Parse(c.Type, convert.Fit(c.Type, text))
	case c.Nullable && !c.Type.IsString():
		return types.NullValue(), nil
	}
	return v, err
}
