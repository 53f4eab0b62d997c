package table

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
)

// ErrPanic marks a bug.
var ErrPanic = errors.New("internal error")

// Contain is deferred to make a panic fail one request instead of the node.
func Contain(err *error) {
	if cause := recover(); cause != nil {
		slog.Error("a request panicked", "cause", cause, "stack", string(debug.Stack()))
		*err = fmt.Errorf("%w: %v", ErrPanic, cause)
	}
}
