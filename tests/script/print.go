package script

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Print returns the text that Parse reads as records.
func Print(records []*Record) string {
	paragraphs := make([]string, len(records))
	for i, r := range records {
		paragraphs[i] = strings.Join(r.lines(), "\n") + "\n"
	}
	return strings.Join(paragraphs, "\n")
}

func (r *Record) lines() []string {
	if r.Kind == "" {
		return r.Comments
	}
	header, body := string(r.Kind), slices.Clone(r.SQL)
	for _, o := range r.Options {
		header += " " + string(o)
	}
	if r.MySQL != nil {
		body = append(append(body, mysqlMark), r.MySQL...)
	}
	switch {
	case r.Want == nil:
	case r.Kind == Values:
		for i, cell := range r.Want.Rows[0] {
			body[i] += valueMark + printCell(cell)
		}
	case r.Want.Code != 0:
		body = append(body, resultMark, fmt.Sprint(errorMark, r.Want.Code))
	default:
		body = append(body, resultMark)
		for _, row := range r.Want.Rows {
			body = append(body, PrintRow(row))
		}
	}
	return slices.Concat(r.Comments, []string{header}, body)
}

// PrintRow returns a row as a file holds it.
func PrintRow(row []string) string {
	cells := make([]string, len(row))
	for i, cell := range row {
		cells[i] = printCell(cell)
	}
	return strings.Join(cells, cellMark)
}

func printCell(cell string) string {
	switch {
	case cell == Null:
		return "NULL"
	case cell == "", cell == "NULL", cell[0] == '"', strings.HasPrefix(cell, errorMark), cell != strings.TrimSpace(cell), !utf8.ValidString(cell),
		strings.ContainsFunc(cell, func(r rune) bool { return r == '|' || !strconv.IsPrint(r) }):
		return strings.ReplaceAll(strconv.Quote(cell), cellMark[:2], ` \x7c`)
	default:
		return cell
	}
}
