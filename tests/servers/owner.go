package servers

import "context"

// Owner is the test, or the part of a benchmark, that servers end with.
type Owner interface {
	Helper()
	Context() context.Context
	TempDir() string
	Cleanup(func())
	// These do not return.
	Fatal(args ...any)
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
}
