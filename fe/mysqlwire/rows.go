package mysqlwire

import (
	"context"
	"math"
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/server"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

const (
	// textCollation is utf8mb4_bin. MariaDB's clients do not know utf8mb4_0900_bin,
	// and its number does not fit the greeting.
	textCollation   = 46
	binaryCollation = 63
	bytesPerChar    = 4
	floatingScale   = 31 // "no fixed number of decimals"

	nullCell     = 0xfb
	maxShortCell = 250 // the longest text whose length takes one byte
)

// rowWriter streams one result set. It holds the header back until there is a
// row, so a statement that fails before then is a plain error to every driver.
type rowWriter struct {
	conn    *server.Conn
	socket  *socket
	encode  rowEncoder
	set     *mysql.Resultset // nil for a statement without rows
	started bool
	packet  []byte
}

// rowEncoder appends one row to a packet.
type rowEncoder func(packet []byte, fields []*mysql.Field, columns []*vector.Vector, row int) []byte

func appendTextRow(packet []byte, _ []*mysql.Field, columns []*vector.Vector, row int) []byte {
	for _, v := range columns {
		packet = appendCell(packet, v, row)
	}
	return packet
}

func (w *rowWriter) Describe(columns []plan.Column) {
	w.set = &mysql.Resultset{Streaming: mysql.StreamingSelect}
	for _, c := range columns {
		w.set.Fields = append(w.set.Fields, field(c.Name, c.Type))
	}
}

func (w *rowWriter) start() error {
	if w.started {
		return nil
	}
	w.started = true
	w.packet = make([]byte, headerLength, 1024)
	return w.conn.WriteValue(&mysql.Result{Resultset: w.set})
}

func (w *rowWriter) Write(ctx context.Context, b *vector.Batch) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	defer w.socket.waitUntil(ctx)()
	if err := w.start(); err != nil {
		return err
	}
	for row := range b.Len {
		if w.socket.behind != nil {
			return ctx.Err()
		}
		w.packet = w.encode(w.packet[:headerLength], w.set.Fields, b.Columns, row)
		if err := w.conn.WritePacket(w.packet); err != nil {
			return err
		}
	}
	return nil
}

// finish returns what makes the library end the result set, if there is one.
func (w *rowWriter) finish() (*mysql.Resultset, error) {
	if w.set == nil {
		return nil, nil
	}
	err := w.start()
	w.set.StreamingDone = true
	return w.set, err
}

// appendCell formats in place, after one byte for the length, which nearly always suffices.
func appendCell(packet []byte, v *vector.Vector, row int) []byte {
	if v.IsNull(row) {
		return append(packet, nullCell)
	}
	at := len(packet)
	packet = convert.AppendText(append(packet, 0), v, row)
	n := len(packet) - at - 1
	if n <= maxShortCell {
		packet[at] = byte(n)
		return packet
	}
	var length [9]byte
	return slices.Replace(packet, at, at+1, mysql.AppendLengthEncodedInteger(length[:0], uint64(n))...)
}

// wireTypes has each kind's protocol type and, where the kind fixes it, its display width.
var wireTypes = [...]struct {
	code  uint8
	width uint32
}{
	types.Null:      {mysql.MYSQL_TYPE_NULL, 0},
	types.Boolean:   {mysql.MYSQL_TYPE_TINY, 1},
	types.TinyInt:   {mysql.MYSQL_TYPE_TINY, 4},
	types.SmallInt:  {mysql.MYSQL_TYPE_SHORT, 6},
	types.Int:       {mysql.MYSQL_TYPE_LONG, 11},
	types.BigInt:    {mysql.MYSQL_TYPE_LONGLONG, 20},
	types.MediumInt: {mysql.MYSQL_TYPE_INT24, 9},
	types.LargeInt:  {mysql.MYSQL_TYPE_NEWDECIMAL, 1 + types.MaxPrecision},
	types.Float:     {mysql.MYSQL_TYPE_FLOAT, 12},
	types.Double:    {mysql.MYSQL_TYPE_DOUBLE, 22},
	types.Decimal:   {mysql.MYSQL_TYPE_NEWDECIMAL, 0},
	types.Date:      {mysql.MYSQL_TYPE_DATE, 10},
	types.DateTime:  {mysql.MYSQL_TYPE_DATETIME, 19},
	types.Time:      {mysql.MYSQL_TYPE_TIME, 10},
	types.JSON:      {mysql.MYSQL_TYPE_JSON, math.MaxUint32},
	types.Enum:      {mysql.MYSQL_TYPE_STRING, 0},
	types.Set:       {mysql.MYSQL_TYPE_STRING, 0},
	types.Char:      {mysql.MYSQL_TYPE_STRING, 0},
	types.Varchar:   {mysql.MYSQL_TYPE_VAR_STRING, 0},
	types.String:    {mysql.MYSQL_TYPE_BLOB, (types.MaxTextBytes - 1) * bytesPerChar}, // as MEDIUMTEXT
}

// field describes a column as MySQL does; drivers derive precision from the length.
func field(name string, t types.Type) *mysql.Field {
	wire := wireTypes[t.Kind]
	f := &mysql.Field{
		Name: []byte(name), Type: wire.code, ColumnLength: wire.width, Decimal: t.Scale,
		Charset: binaryCollation, Flag: mysql.BINARY_FLAG,
	}
	if t.Unsigned {
		f.Flag, f.ColumnLength = f.Flag|mysql.UNSIGNED_FLAG, uint32(t.Digits())
	}
	point := uint32(min(t.Scale, 1))
	switch t.Kind {
	case types.Float, types.Double:
		f.Decimal = floatingScale
	case types.Decimal:
		f.ColumnLength = 1 + uint32(t.Precision) + point // the 1 is the sign
	case types.JSON:
		f.Flag |= mysql.BLOB_FLAG
	case types.Enum:
		f.Charset, f.Flag, f.ColumnLength = textCollation, mysql.ENUM_FLAG, t.LongestList()*bytesPerChar
	case types.Set:
		f.Charset, f.Flag, f.ColumnLength = textCollation, mysql.SET_FLAG, t.LongestList()*bytesPerChar
	case types.DateTime, types.Time:
		f.ColumnLength += point + uint32(t.Scale)
	case types.Char, types.Varchar:
		f.Charset, f.Flag, f.ColumnLength = textCollation, 0, t.Length*bytesPerChar
	case types.String:
		f.Charset, f.Flag = textCollation, mysql.BLOB_FLAG
	}
	switch {
	case t.Binary:
		f.Charset, f.Flag, f.ColumnLength = binaryCollation, f.Flag|mysql.BINARY_FLAG, f.ColumnLength/bytesPerChar
	case t.Year:
		f.Type, f.Flag = mysql.MYSQL_TYPE_YEAR, mysql.UNSIGNED_FLAG|mysql.ZEROFILL_FLAG
	case t.Bits > 0:
		f.Type, f.Flag, f.ColumnLength = mysql.MYSQL_TYPE_BIT, mysql.UNSIGNED_FLAG, uint32(t.Bits)
	case t.Zoned:
		f.Type = mysql.MYSQL_TYPE_TIMESTAMP
	}
	return f
}
