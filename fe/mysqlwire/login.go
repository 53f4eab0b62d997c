package mysqlwire

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/binary"
	"errors"
	"log/slog"
	"net"
	"slices"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/server"

	"github.com/cistern-db/cistern/fe/access"
	"github.com/cistern-db/cistern/fe/session"
	"github.com/cistern-db/cistern/fe/variable"
	"github.com/cistern-db/cistern/meta/catalog"
)

const (
	headerLength = 4
	saltLength   = 20
	// refusalTime is the part of a login's time that is kept for saying why it failed.
	refusalTime = time.Second
)

// login is one handshake. The library checks only clear-text passwords and
// keeps the salt and the client's choice of method to itself, so login reads
// both from the traffic and checks against the account's hashes.
//
// An unknown user goes through the same exchange as a wrong password.
type login struct {
	ctx      context.Context
	client   *client
	id       uint32 // of the connection
	idErr    error  // why it has none
	received []byte // all that the client has sent
	sent     []byte // the last packet to the client
}

func (c *client) logIn(protocol *server.Server) error {
	deadline := time.Now().Add(variable.LoginTimeout)
	ctx, cancel := context.WithDeadline(c.ctx, deadline.Add(-refusalTime))
	defer cancel()
	if err := c.socket.SetDeadline(deadline); err != nil {
		return err
	}
	c.socket.login = &login{ctx: ctx, client: c}
	c.socket.login.id, c.socket.login.idErr = c.host.NewID(ctx)
	_, err := protocol.NewCustomizedConn(c.socket, c.socket.login, c)
	c.socket.login = nil
	return err
}

// sending notes a packet to the client and returns what to send for it. In the
// greeting, our id replaces the library's, which every process counts for itself.
func (l *login) sending(packet []byte) []byte {
	greeting := l.sent == nil
	l.sent = append(l.sent[:0], packet...)
	if greeting {
		_, afterVersion, _ := bytes.Cut(l.sent[headerLength:], []byte{0})
		binary.LittleEndian.PutUint32(afterVersion, l.id)
	}
	return l.sent
}

func (l *login) account(name string) (*catalog.Account, error) {
	if l.idErr != nil {
		return nil, l.idErr
	}
	return l.client.host.Account(l.ctx, name)
}

// GetCredential chooses the method: caching_sha2_password for a client that
// asks for it, since MySQL 9's have no other, and mysql_native_password for the rest.
func (l *login) GetCredential(string) (server.Credential, bool, error) {
	method := mysql.AUTH_NATIVE_PASSWORD
	if bytes.Contains(l.received, []byte(mysql.AUTH_CACHING_SHA2_PASSWORD+"\x00")) {
		method = mysql.AUTH_CACHING_SHA2_PASSWORD
	}
	// The library wants a password here, but only passwordChecker decides.
	return server.Credential{AuthPluginName: method, Passwords: []string{"unused"}}, true, nil
}

func (l *login) OnAuthSuccess(conn *server.Conn) error {
	conn.EnableWriteBuffering(writeBuffer)
	return nil
}

func (*login) OnAuthFailure(*server.Conn, error) {}

// salt returns the challenge in the greeting or method switch that was just sent.
func (l *login) salt() []byte {
	packet := l.sent[headerLength:]
	_, rest, _ := bytes.Cut(packet, []byte{0}) // past the method's name or the server's version
	if packet[0] == mysql.EOF_HEADER {
		return slices.Clone(rest[:saltLength])
	}
	// The greeting has a connection id, 8 bytes of salt, 19 of flags, and the other 12.
	return slices.Concat(rest[4:12], rest[31:43])
}

func (l *login) authenticate(conn *server.Conn, method string, proof []byte) error {
	salt := l.salt()
	sha2 := method == mysql.AUTH_CACHING_SHA2_PASSWORD
	if sha2 && l.sent[headerLength] != mysql.EOF_HEADER {
		// The greeting named the other method, so the client waits to be asked.
		err := writePacket(conn, slices.Concat([]byte{mysql.EOF_HEADER}, []byte(method), []byte{0}, salt, []byte{0}))
		if err != nil {
			return err
		}
		if proof, err = conn.ReadPacket(); err != nil {
			return err
		}
	}
	account, err := l.account(conn.GetUser())
	if err != nil {
		slog.Warn("cannot check a login", "error", err)
		return errors.New("cannot check the password: the catalog is unavailable")
	}
	host, _, _ := net.SplitHostPort(conn.RemoteAddr().String())
	empty := len(proof) <= 1 // no password is sent as nothing, or as one NUL
	if !access.Admits(account, conn.RemoteAddr().String()) || !proves(account, sha2, salt, proof, empty) {
		used := "YES"
		if empty {
			used = "NO"
		}
		return mysql.NewDefaultError(mysql.ER_ACCESS_DENIED_ERROR, conn.GetUser(), host, used)
	}
	if err := variable.CheckHandshake(conn.Charset()); err != nil {
		return wireError(err)
	}
	if sha2 && !empty {
		if err := writePacket(conn, []byte{mysql.MORE_DATE_HEADER, mysql.CACHE_SHA2_FAST_AUTH}); err != nil {
			return err
		}
	}
	l.client.conn = conn
	l.client.session = l.client.host.Open(session.Client{
		ID: l.id, User: account.Name, AccountID: account.ID, Address: conn.RemoteAddr().String(), HangUp: l.client.socket.hangUp,
		FoundRows: conn.HasCapability(mysql.CLIENT_FOUND_ROWS),
	})
	return nil
}

func proves(account *catalog.Account, sha2 bool, salt, proof []byte, empty bool) bool {
	switch {
	case empty:
		return account.Check("")
	case sha2:
		// proof is SHA256(password) XOR SHA256(SHA2Hash, salt).
		mask := sha256.Sum256(slices.Concat(account.SHA2Hash, salt))
		twice := sha256.Sum256(mysql.Xor(proof, mask[:]))
		return subtle.ConstantTimeCompare(twice[:], account.SHA2Hash) == 1
	default:
		return len(proof) == sha1.Size && mysql.CompareNativePassword(proof, account.NativeHash, salt)
	}
}

func writePacket(conn *server.Conn, payload []byte) error {
	return conn.WritePacket(append(make([]byte, headerLength), payload...))
}

// passwordChecker passes the library's server-wide hook on to a connection's login.
type passwordChecker struct{}

func (passwordChecker) Validate(string) bool { return true }

func (passwordChecker) Authenticate(conn *server.Conn, method string, proof []byte) error {
	return conn.Conn.Conn.(*socket).login.authenticate(conn, method, proof)
}
