package script

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	mysqlMark  = "---- mysql"
	resultMark = "----"
	errorMark  = "error "
	valueMark  = " => "
	cellMark   = " | "
)

// Parse reads the records of a file. Its errors begin with a line number.
func Parse(text string) ([]*Record, error) {
	var records []*Record
	lines := append(strings.Split(text, "\n"), "")
	for at := 0; at < len(lines); at++ {
		n := slices.Index(lines[at:], "")
		if n == 0 {
			continue
		}
		r := &Record{Line: at + 1}
		if err := r.parse(lines[at : at+n]); err != nil {
			return nil, fmt.Errorf("%d: %w", r.Line, err)
		}
		records, at = append(records, r), at+n
	}
	return records, nil
}

func (r *Record) parse(lines []string) (err error) {
	for ; len(lines) > 0 && strings.HasPrefix(lines[0], "#"); lines = lines[1:] {
		r.Comments = append(r.Comments, lines[0])
		r.Line++
	}
	if len(lines) == 0 {
		return nil
	}
	if err := r.parseHeader(lines[0]); err != nil {
		return err
	}
	body, result, recorded := cut(lines[1:], resultMark)
	r.SQL, r.MySQL, _ = cut(body, mysqlMark)
	switch {
	case len(r.SQL) == 0 && (r.Kind != Statement || len(r.MySQL) == 0):
		return errors.New("the record has no SQL")
	case r.MySQL != nil && r.Has(Derived):
		return errors.New("MySQL does not run a derived record, so it takes no spelling for MySQL")
	case recorded && r.Kind != Query:
		return fmt.Errorf("only a query takes %s", resultMark)
	case recorded:
		r.Want, err = parseResult(result)
	case r.Kind == Values:
		err = r.parseValues()
	}
	return err
}

func (r *Record) parseHeader(line string) error {
	kind, rest, _ := strings.Cut(line, " ")
	if r.Kind = Kind(kind); r.Kind != Statement && r.Kind != Query && r.Kind != Values {
		return fmt.Errorf("%q is no kind of record", kind)
	}
	for word := range strings.FieldsSeq(rest) {
		o := Option(word)
		if !slices.Contains(options, o) || r.Kind != Query && o != Derived && (r.Kind != Values || o != Exact) {
			return fmt.Errorf("%q is no option of %s", word, kind)
		}
		r.Options = append(r.Options, o)
	}
	return nil
}

func cut(lines []string, mark string) (before, after []string, found bool) {
	if i := slices.Index(lines, mark); i >= 0 {
		return lines[:i], lines[i+1:], true
	}
	return lines, nil, false
}

func parseResult(lines []string) (*Result, error) {
	if len(lines) == 1 && strings.HasPrefix(lines[0], errorMark) {
		code, err := strconv.ParseUint(lines[0][len(errorMark):], 10, 16)
		return &Result{Code: uint16(code)}, err
	}
	result := new(Result)
	for _, line := range lines {
		row, err := parseCells(strings.Split(line, cellMark))
		if err != nil {
			return nil, err
		}
		result.Rows = append(result.Rows, row)
	}
	return result, nil
}

// parseValues leaves Want nil unless every expression has its value.
func (r *Record) parseValues() error {
	var cells []string
	for i, line := range r.SQL {
		if expression, cell, ok := strings.Cut(line, valueMark); ok {
			r.SQL[i], cells = expression, append(cells, cell)
		}
	}
	row, err := parseCells(cells)
	if len(row) == len(r.SQL) {
		r.Want = &Result{Rows: [][]string{row}}
	}
	return err
}

func parseCells(cells []string) (_ []string, err error) {
	for i, cell := range cells {
		if cell == "NULL" {
			cells[i] = Null
		} else if strings.HasPrefix(cell, `"`) {
			if cells[i], err = strconv.Unquote(cell); err != nil {
				return nil, fmt.Errorf("the cell %s: %w", cell, err)
			}
		}
	}
	return cells, nil
}
