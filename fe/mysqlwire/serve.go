// Package mysqlwire speaks MySQL's client protocol for sessions: login,
// commands, prepared statements and result sets. It knows no SQL.
package mysqlwire

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"runtime/debug"
	"sync"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/server"
	"github.com/go-mysql-org/go-mysql/stmt"

	"github.com/cistern-db/cistern/fe/drain"
	"github.com/cistern-db/cistern/fe/session"
	"github.com/cistern-db/cistern/fe/variable"
)

const (
	// maxLoginPacket leaves room for the 64 KB of attributes that a client may send.
	maxLoginPacket = 128 << 10
	writeBuffer    = 64 << 10
	acceptPause    = 50 * time.Millisecond
)

// Serve accepts clients until the gate closes, and then hangs up on each once it is idle and has no
// transaction. When ctx ends it closes every connection. It returns once their statements have stopped.
func Serve(ctx context.Context, l net.Listener, gate *drain.Gate, host *session.Host) error {
	defer l.Close()
	defer context.AfterFunc(ctx, func() { _ = l.Close() })()
	defer context.AfterFunc(gate.Closed(), func() { _ = l.Close() })()

	protocol := server.NewServerWithAuth(host.Version(), textCollation, mysql.AUTH_NATIVE_PASSWORD, nil, nil, passwordChecker{})
	protocol.MaxAllowedPacket = maxLoginPacket
	protocol.SetCursorsEnabled(false) // its cursors hold a whole result; clients then take the rows as they stream
	if err := errors.Join(
		protocol.SetCapability(mysql.CLIENT_MULTI_STATEMENTS),
		protocol.SetCapability(mysql.CLIENT_FOUND_ROWS),
		protocol.SetCapability(mysql.CLIENT_LOCAL_FILES),
		protocol.SetInitialStatus(mysql.SERVER_STATUS_AUTOCOMMIT),
	); err != nil {
		return err
	}

	var clients sync.WaitGroup
	defer clients.Wait()
	for {
		raw, err := l.Accept()
		switch {
		case err == nil:
			clients.Go(func() { serveClient(ctx, gate, protocol, host, raw) })
		case ctx.Err() != nil || gate.Closed().Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return err
		default: // such as too many open files, which passes
			slog.Warn("cannot accept a MySQL client", "error", err)
			time.Sleep(acceptPause)
		}
	}
}

func serveClient(ctx context.Context, gate *drain.Gate, protocol *server.Server, host *session.Host, raw net.Conn) {
	defer raw.Close()
	leave, ok := gate.Enter()
	if !ok {
		return
	}
	defer leave()
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = raw.Close() })
	defer func() {
		if p := recover(); p != nil {
			slog.Error("MySQL connection failed", "panic", p, "stack", string(debug.Stack()))
		}
	}()

	c := &client{ctx: ctx, host: host, socket: &socket{Conn: raw, hangUp: hangUp}, prepared: map[*stmt.PreparedStmt]*session.Prepared{}}
	defer func() {
		if c.session != nil {
			c.session.Close()
		}
	}()
	if c.logIn(protocol) != nil {
		return
	}
	c.conn.MaxAllowedPacket = variable.MaxPacket
	for !c.conn.Closed() {
		c.socket.muted = false
		c.socket.writeTimeout = c.session.Variables().WriteTimeout()
		if raw.SetReadDeadline(time.Now().Add(c.session.Variables().IdleTimeout())) != nil {
			return
		}
		if c.socket.idleUntil = nil; !c.session.InTransaction() {
			c.socket.idleUntil = gate.Closed()
		}
		if c.conn.HandleCommand() != nil {
			return
		}
	}
}
