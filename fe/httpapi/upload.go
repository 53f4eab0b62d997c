package httpapi

import (
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	// What is discarded for a caller that has not logged in: enough for one that
	// reads while it sends to see the reply, and for most that send first.
	strangerBytes = 64 << 20
	strangerTime  = 5 * time.Second
	drainPause    = 10 * time.Second // the longest silence while discarding
	drainStep     = 64 << 10
)

// upload is the body of a load.
//
// A load may fail while its body is still arriving. Closing the socket then
// resets it, which can destroy the reply on its way, and some clients read
// nothing until they have sent everything. So the reply goes out at once, and
// the rest of the body is read and discarded, within limits.
type upload struct {
	body    io.Reader
	control *http.ResponseController
	ended   atomic.Bool // a node's last Read may overlap the reply
	waited  atomic.Int64

	deadline time.Time // of reading
	trusted  bool
}

func newUpload(w http.ResponseWriter, r *http.Request) *upload {
	u := &upload{body: r.Body, control: http.NewResponseController(w), deadline: time.Now().Add(strangerTime)}
	u.ended.Store(r.ContentLength == 0)
	_ = u.control.EnableFullDuplex() // HTTP/1 always allows it
	return u
}

func (u *upload) Read(p []byte) (int, error) {
	start := time.Now()
	n, err := u.body.Read(p)
	u.waited.Add(int64(time.Since(start)))
	if errors.Is(err, io.EOF) {
		u.ended.Store(true)
	}
	return n, err
}

// trust lets a caller that has logged in send any amount until the deadline.
func (u *upload) trust(deadline time.Time) {
	u.trusted, u.deadline = true, deadline
	_ = u.control.SetReadDeadline(deadline)
}

// answer sends the reply, and discards what is left of the body.
func answer[T envelope | loadReply | phaseReply](w http.ResponseWriter, u *upload, status int, reply T) {
	if u.ended.Load() {
		writeJSON(w, status, reply)
		return
	}
	w.Header().Set("Connection", "close")
	writeJSON(w, status, reply)
	for n := 0; u.trusted || n < strangerBytes; n += drainStep {
		_ = u.control.SetReadDeadline(time.Now().Add(min(drainPause, time.Until(u.deadline))))
		if _, err := io.CopyN(io.Discard, u.body, drainStep); err != nil {
			return
		}
	}
}
