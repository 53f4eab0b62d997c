package mysqlwire

import (
	"context"
	"errors"
	"net"
	"os"
	"sync/atomic"
	"time"
)

const (
	// watchDelay spares quick statements the goroutine and system calls of a watch.
	watchDelay = 20 * time.Millisecond
	// maxReadAhead bounds what a watch keeps of commands that were sent early.
	maxReadAhead = 64 << 10
)

// socket is a client's connection, with the hooks that the library lacks.
type socket struct {
	net.Conn
	hangUp       func() // ends the connection and its statement
	login        *login // sees all traffic until the client is in
	writeTimeout time.Duration
	muted        bool        // drops writes
	ahead        []byte      // read by a watch, and not yet by the library
	behind       []byte      // taken from the library, and not yet sent
	stopped      atomic.Bool // writes must not wait
	// idleUntil, if set, ends the next read, which is the wait for a command.
	idleUntil context.Context
}

func (s *socket) Read(p []byte) (int, error) {
	if len(s.ahead) > 0 {
		n := copy(p, s.ahead)
		s.ahead = s.ahead[n:]
		return n, nil
	}
	if s.idleUntil != nil {
		return s.readIdle(p)
	}
	n, err := s.Conn.Read(p)
	if s.login != nil {
		s.login.received = append(s.login.received, p[:n]...)
	}
	return n, err
}

// readIdle drops a command that crosses the hang-up, which then has certainly not run.
func (s *socket) readIdle(p []byte) (int, error) {
	stop := context.AfterFunc(s.idleUntil, s.hangUp)
	s.idleUntil = nil
	n, err := s.Conn.Read(p)
	if !stop() {
		return 0, net.ErrClosed
	}
	return n, err
}

func (s *socket) Write(p []byte) (int, error) {
	switch {
	case s.muted:
		return len(p), nil
	case s.login != nil:
		return s.Conn.Write(s.login.sending(p))
	}
	unsent := p
	if s.behind != nil {
		unsent, s.behind = append(s.behind, p...), nil
	}
	if err := s.SetWriteDeadline(time.Now().Add(s.writeTimeout)); err != nil {
		return 0, err
	}
	// Checked after the deadline is set, which could otherwise undo waitUntil's.
	if !s.stopped.Load() {
		n, err := s.Conn.Write(unsent)
		if err == nil {
			return len(p), nil
		}
		if !s.stopped.Load() || !errors.Is(err, os.ErrDeadlineExceeded) {
			return 0, err
		}
		unsent = unsent[n:]
	}
	s.behind = append([]byte{}, unsent...)
	return len(p), nil
}

// waitUntil makes writes wait for the client only while ctx lasts, up to the
// call of done. What they cannot send goes before the next write, so a query
// that is stopped lets go of its memory at once, and the connection stays sound.
func (s *socket) waitUntil(ctx context.Context) (done func()) {
	fired := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(fired)
		s.stopped.Store(true)
		_ = s.SetWriteDeadline(time.Unix(1, 0))
	})
	return func() {
		if !stop() {
			<-fired
			s.stopped.Store(false)
		}
	}
}

// watch hangs up if the client does, which only a read can tell. Nothing else
// may read until stop has returned.
func (s *socket) watch() (stop func()) {
	s.idleUntil = nil
	_ = s.SetReadDeadline(time.Time{})
	done := make(chan struct{})
	timer := time.AfterFunc(watchDelay, func() {
		defer close(done)
		var buffer [512]byte
		for len(s.ahead) < maxReadAhead {
			n, err := s.Conn.Read(buffer[:])
			s.ahead = append(s.ahead, buffer[:n]...)
			if err != nil {
				if !errors.Is(err, os.ErrDeadlineExceeded) {
					s.hangUp()
				}
				return
			}
		}
	})
	return func() {
		if !timer.Stop() {
			_ = s.SetReadDeadline(time.Unix(1, 0))
			<-done
		}
	}
}
