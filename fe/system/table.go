// Package system builds the rows of SHOW and of information_schema. Each
// listing is a table that the engine filters and sorts like any other.
package system

import (
	"time"

	"github.com/cistern-db/cistern/fe/variable"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/types"
)

type row = []types.Value

var (
	null     = types.NullValue()
	textType = variable.Text("").Type
)

func text(s string) types.Value { return types.Value{Text: s} }

func number[T int | int64 | uint8 | uint16 | uint32](n T) types.Value {
	return types.IntValue(int64(n))
}

// moment returns t as a DATETIME on the clocks of a zone.
func moment(t time.Time, zone *time.Location) types.Value {
	_, offset := t.In(zone).Zone()
	return types.IntValue((t.Unix() + int64(offset)) * 1e6)
}

func either(condition bool, yes, no string) types.Value {
	if condition {
		return text(yes)
	}
	return text(no)
}

func column(name string, t types.Type) types.Column {
	return types.Column{Name: name, Type: t, Nullable: true}
}

func texts(names ...string) []types.Column {
	columns := make([]types.Column, len(names))
	for i, name := range names {
		columns[i] = column(name, textType)
	}
	return columns
}

func listing(columns []types.Column, rows []row) *bind.Table {
	for i := range columns {
		columns[i].ID = int32(i + 1)
	}
	return &bind.Table{Schema: types.Schema{Columns: columns}, Rows: rows}
}

// pick returns some columns of t. Each pair is a column's name and its new name.
func pick(t *bind.Table, pairs ...[2]string) *bind.Table {
	columns, rows := make([]types.Column, len(pairs)), make([]row, len(t.Rows))
	for i, pair := range pairs {
		from := t.Schema.Find(pair[0])
		columns[i] = column(pair[1], t.Schema.Columns[from].Type)
		for r := range rows {
			rows[r] = append(rows[r], t.Rows[r][from])
		}
	}
	return listing(columns, rows)
}

// Pairs lists two columns of text.
func Pairs(first, second string, pairs ...[2]string) *bind.Table {
	rows := make([]row, len(pairs))
	for i, pair := range pairs {
		rows[i] = row{text(pair[0]), text(pair[1])}
	}
	t := listing(texts(first, second), rows)
	t.Schema.Columns[1].Type = types.Of(types.String) // a table's definition can be long
	return t
}

// Record lists one row of text. Each pair is a column's name and its value.
func Record(pairs ...[2]string) *bind.Table {
	columns, values := make([]types.Column, len(pairs)), make(row, len(pairs))
	for i, pair := range pairs {
		columns[i], values[i] = column(pair[0], types.Of(types.String)), text(pair[1])
	}
	return listing(columns, []row{values})
}

// Lines lists one column of text.
func Lines(name string, lines []string) *bind.Table {
	rows := make([]row, len(lines))
	for i, line := range lines {
		rows[i] = row{text(line)}
	}
	return listing([]types.Column{column(name, types.Of(types.String))}, rows)
}
