package mysqlwire

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/stmt"

	"github.com/cistern-db/cistern/fe/session"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// unknownType describes what is known only once there are values. MySQL calls that text too.
var unknownType = types.Type{Kind: types.Varchar, Length: types.MaxVarcharLength}

// HandleStmtPrepare returns the library's own type as the statement's handle,
// since only from that does it take the columns' definitions.
func (c *client) HandleStmtPrepare(text string) (parameters, columns int, handle any, _ error) {
	defer c.socket.watch()()
	p, err := c.session.Prepare(c.ctx, text)
	if err != nil {
		return 0, 0, nil, wireError(err)
	}
	described := &stmt.PreparedStmt{RawParamFields: slices.Repeat([][]byte{field("?", unknownType).Dump()}, p.Parameters)}
	for _, column := range p.Columns {
		if column.Type.Kind == types.Null && p.Parameters > 0 {
			column.Type = unknownType
		}
		described.RawColumnFields = append(described.RawColumnFields, field(column.Name, column.Type).Dump())
	}
	c.prepared[described] = p
	return p.Parameters, len(p.Columns), described, nil
}

func (c *client) HandleStmtExecute(handle any, _ string, arguments []any) (*mysql.Result, error) {
	defer c.socket.watch()()
	values := make([]ast.Literal, len(arguments))
	for i, argument := range arguments {
		var err error
		if values[i], err = literalOf(argument); err != nil {
			return nil, wireError(sqlerr.New(sqlerr.WrongArguments, "Incorrect arguments to EXECUTE: parameter %d: %v", i+1, err))
		}
	}
	result, _, err := c.answer(appendBinaryRow, func(rows session.Rows) (session.Result, error) {
		return c.session.ExecutePrepared(c.ctx, c.prepared[handle.(*stmt.PreparedStmt)], values, rows)
	})
	return result, err
}

func (c *client) HandleStmtClose(handle any) error {
	described := handle.(*stmt.PreparedStmt)
	c.session.Release(c.prepared[described])
	delete(c.prepared, described)
	return nil
}

// literalOf spells a parameter as the library has decoded it.
func literalOf(argument any) (ast.Literal, error) {
	switch a := argument.(type) {
	case nil:
		return ast.Literal{Kind: ast.Null}, nil
	case float32:
		return finite(float64(a))
	case float64:
		return finite(a)
	case mysql.TypedBytes:
		return typedLiteral(a)
	default: // an integer of some width
		return ast.Literal{Kind: ast.Integer, Text: fmt.Sprint(a)}, nil
	}
}

func finite(f float64) (ast.Literal, error) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return ast.Literal{}, fmt.Errorf("%v is not a finite number", f)
	}
	return session.FloatLiteral(f), nil
}

func typedLiteral(a mysql.TypedBytes) (_ ast.Literal, err error) {
	kind, text := ast.String, a.Bytes
	switch a.Type {
	case mysql.MYSQL_TYPE_DECIMAL, mysql.MYSQL_TYPE_NEWDECIMAL:
		kind = ast.Decimal
		_, err = strconv.ParseFloat(string(text), 64)
	case mysql.MYSQL_TYPE_DATE, mysql.MYSQL_TYPE_NEWDATE: // some drivers send a time of day with it
		kind = ast.Date
		text, err = mysql.FormatBinaryDate(min(len(text), dateBytes), text)
	case mysql.MYSQL_TYPE_DATETIME, mysql.MYSQL_TYPE_TIMESTAMP:
		kind = ast.Timestamp
		text, err = mysql.FormatBinaryDateTime(len(text), text)
	case mysql.MYSQL_TYPE_TIME:
		kind = ast.Time
		text, err = mysql.FormatBinaryTime(len(text), text)
	}
	if err != nil {
		return ast.Literal{}, errors.New("its bytes are no value of its type")
	}
	return ast.Literal{Kind: kind, Text: string(text)}, nil
}
