package mysqlwire

import (
	"context"
	"encoding/binary"
	"fmt"
	"sync"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/server"
	"github.com/go-mysql-org/go-mysql/stmt"

	"github.com/cistern-db/cistern/fe/session"
	"github.com/cistern-db/cistern/fe/system"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// client answers the commands of one connection.
type client struct {
	ctx    context.Context // ends with the connection
	host   *session.Host
	socket *socket
	// Both are nil until the password has been checked.
	conn    *server.Conn
	session *session.Session

	prepared map[*stmt.PreparedStmt]*session.Prepared
}

var _ server.MultiResultHandler = (*client)(nil)

// wireError gives err its MySQL number and SQLSTATE.
func wireError(err error) error {
	if err == nil {
		return nil
	}
	return mysql.NewError(uint16(sqlerr.CodeOf(err)), err.Error())
}

func (c *client) UseDB(target string) error {
	ctx := c.ctx
	if c.socket.login != nil {
		ctx = c.socket.login.ctx
	}
	return wireError(c.session.Use(ctx, target))
}

func (c *client) HandleMultiQuery(text string, more func(*mysql.Result) error) (*mysql.Result, error) {
	unwatch := sync.OnceFunc(c.socket.watch())
	defer unwatch()
	for {
		result, rest, err := c.answer(appendTextRow, func(rows session.Rows) (session.Result, error) {
			return c.session.Execute(c.ctx, text, c.conn.HasCapability(mysql.CLIENT_MULTI_STATEMENTS), uploader{rows, c, unwatch})
		})
		if err != nil || rest == "" {
			return result, err
		}
		if err := more(result); err != nil {
			return nil, err
		}
		text = rest
	}
}

// answer runs a statement and sends its rows. The result is the packet that ends them.
func (c *client) answer(encode rowEncoder, run func(session.Rows) (session.Result, error)) (_ *mysql.Result, rest string, _ error) {
	rows := rowWriter{conn: c.conn, socket: c.socket, encode: encode}
	database := c.session.Database()
	done, err := run(&rows)
	c.copyStatus()
	if err != nil {
		return nil, "", wireError(err)
	}
	warnings := uint16(min(done.Warnings, 0xffff))
	c.conn.SetWarnings(warnings)
	result := &mysql.Result{AffectedRows: uint64(done.AffectedRows), InsertId: uint64(done.InsertID), Warnings: warnings}
	if now := c.session.Database(); now != database && now != "" && c.conn.HasCapability(mysql.CLIENT_SESSION_TRACK) {
		result.Status = mysql.SERVER_SESSION_STATE_CHANGED
		result.SessionTracking = &mysql.SessionTrackingInfo{Schema: now}
	}
	result.Resultset, err = rows.finish()
	return result, done.Rest, err
}

// copyStatus matters beyond display: some drivers send COMMIT and ROLLBACK only
// when the server says that a transaction is open.
func (c *client) copyStatus() {
	c.conn.UnsetStatus(mysql.SERVER_STATUS_AUTOCOMMIT | mysql.SERVER_STATUS_IN_TRANS | mysql.SERVER_STATUS_IN_TRANS_READONLY)
	if c.session.Variables().Autocommit() {
		c.conn.SetStatus(mysql.SERVER_STATUS_AUTOCOMMIT)
	}
	if c.session.InTransaction() {
		c.conn.SetInTransaction()
		if c.session.ReadOnly() {
			c.conn.SetStatus(mysql.SERVER_STATUS_IN_TRANS_READONLY)
		}
	}
}

// HandleQuery is never called on a server.MultiResultHandler.
func (*client) HandleQuery(string) (*mysql.Result, error) {
	return nil, mysql.NewDefaultError(mysql.ER_UNKNOWN_COM_ERROR)
}

func (c *client) HandleFieldList(table, pattern string) ([]*mysql.Field, error) {
	columns, err := c.session.Columns(c.ctx, table, pattern)
	if err != nil {
		return nil, wireError(err)
	}
	fields := make([]*mysql.Field, len(columns))
	for i, column := range columns {
		f := field(column.Name, column.Type)
		f.Schema, f.Table, f.OrgTable, f.OrgName = []byte(c.session.Database()), []byte(table), []byte(table), f.Name
		if !column.Nullable {
			f.Flag |= mysql.NOT_NULL_FLAG
		}
		// This reply has one more item, the default, which the library encodes wrongly.
		if text, ok := system.DefaultText(column); ok {
			f.Data = append(f.Dump(), mysql.PutLengthEncodedString([]byte(text))...)
		} else {
			f.Data = append(f.Dump(), nullCell)
		}
		fields[i] = f
	}
	return fields, nil
}

func (c *client) HandleOtherCommand(command byte, data []byte) error {
	switch command {
	case mysql.COM_RESET_CONNECTION:
		defer c.copyStatus()
		if err := c.conn.ResetStmts(); err != nil {
			return err
		}
		c.session.Reset()
		return nil
	case mysql.COM_PROCESS_KILL: // what mysql_kill() and older drivers send
		if len(data) != 4 {
			return mysql.NewDefaultError(mysql.ER_MALFORMED_PACKET)
		}
		_, err := c.session.Execute(c.ctx, fmt.Sprint("KILL ", binary.LittleEndian.Uint32(data)), false, nil)
		return wireError(err)
	case mysql.COM_SET_OPTION:
		switch string(data) {
		case "\x00\x00":
			c.conn.SetCapability(mysql.CLIENT_MULTI_STATEMENTS)
		case "\x01\x00":
			c.conn.UnsetCapability(mysql.CLIENT_MULTI_STATEMENTS)
		default:
			return mysql.NewDefaultError(mysql.ER_UNKNOWN_COM_ERROR)
		}
		return nil
	case mysql.COM_STATISTICS:
		return c.writeStatistics()
	default:
		return mysql.NewError(mysql.ER_UNKNOWN_COM_ERROR, fmt.Sprintf("protocol command %d is not supported", command))
	}
}

// writeStatistics answers with bare text, so the OK that the library adds is dropped.
func (c *client) writeStatistics() error {
	s := c.host.Status()
	text := fmt.Appendf(nil, "Uptime: %d  Threads: %d  Questions: %d", s.Uptime, s.Connected, s.Questions)
	if err := writePacket(c.conn, text); err != nil {
		return err
	}
	err := c.conn.Flush()
	c.socket.muted = err == nil
	return err
}
