package mysqlwire

import (
	"cmp"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/cistern-db/cistern/fe/session"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// filePause is the longest that a client may take over one packet of a file.
const filePause = time.Minute

// uploader lets a statement ask the client for a file.
type uploader struct {
	session.Rows
	*client
	// unwatch stops the watch of the socket, so that the file can be read.
	unwatch func()
}

// Upload implements session.Uploader.
func (u uploader) Upload(name string) (io.ReadCloser, error) {
	if !u.conn.HasCapability(mysql.CLIENT_LOCAL_FILES) {
		return nil, sqlerr.New(sqlerr.LocalFilesOff, "Loading local data is disabled; this must be enabled on the client, as with mysql --local-infile")
	}
	u.unwatch()
	if err := writePacket(u.conn, append([]byte{mysql.LocalInFile_HEADER}, name...)); err != nil {
		return nil, err
	}
	return &infile{client: u.client}, u.conn.Flush()
}

// infile is the packets of a file, up to an empty one.
type infile struct {
	*client
	mu           sync.Mutex // a node may leave a Read behind
	packet, left []byte
	err          error
}

func (f *infile) Read(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.left) == 0 && f.err == nil {
		f.next()
	}
	if len(f.left) == 0 {
		return 0, f.err
	}
	n := copy(p, f.left)
	f.left = f.left[n:]
	return n, nil
}

func (f *infile) next() {
	err := f.socket.SetReadDeadline(time.Now().Add(filePause))
	packet, readErr := f.conn.ReadPacketReuseMem(f.packet[:0])
	switch err = cmp.Or(readErr, err); {
	case err != nil:
		f.err = fmt.Errorf("the client stopped sending the file: %v", err) //nolint:errorlint // it must not pass for io.EOF
		f.socket.hangUp()
	case len(packet) == 0:
		f.err = io.EOF
	default:
		f.packet, f.left = packet, packet
	}
}

// Close discards the rest, because a client reads no answer until it has sent all.
func (f *infile) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for f.err == nil {
		f.next()
	}
	f.left, f.err = nil, io.ErrClosedPipe
	return nil
}
