package meta

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/cistern-db/cistern/store"
)

// errorLogFolder holds the logs of loads' bad rows. Clean-up removes them by the time in their names.
const errorLogFolder = "errors/"

var errorLogName = regexp.MustCompile(`^[0-9]{1,12}-[A-Z2-7]{26,64}$`)

// ErrNoErrorLog says that a name is not that of a log, or no longer.
var ErrNoErrorLog = errors.New("there is no such error log, or it has expired")

// PutErrorLog stores a log, and returns a name that nobody can guess.
func (w *Warehouse) PutErrorLog(ctx context.Context, log string) (name string, err error) {
	name = fmt.Sprintf("%d-%s", time.Now().Unix(), rand.Text())
	return name, w.bucket.Put(ctx, errorLogFolder+name, []byte(log))
}

// ErrorLog returns the log of a name, which may come from anyone.
func (w *Warehouse) ErrorLog(ctx context.Context, name string) ([]byte, error) {
	if !errorLogName.MatchString(name) {
		return nil, ErrNoErrorLog
	}
	log, err := w.bucket.Get(ctx, errorLogFolder+name)
	if errors.Is(err, store.ErrNotFound) {
		return nil, ErrNoErrorLog
	}
	return log, err
}
