package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
)

// owner is a servers.Owner for one measurement.
type owner struct {
	dir      string
	cleanups []func()
}

type fatal struct{ error }

// owning calls do, and then ends the servers that it has started.
func (p *peers) owning(do func(*owner) error) (err error) {
	o := &owner{dir: p.dir}
	defer func() {
		for _, cleanup := range slices.Backward(o.cleanups) {
			cleanup()
		}
		switch cause := recover().(type) {
		case nil:
		case fatal:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	return do(o)
}

func (*owner) Helper()                            {}
func (*owner) Context() context.Context           { return context.Background() }
func (o *owner) Cleanup(f func())                 { o.cleanups = append(o.cleanups, f) }
func (*owner) Fatal(args ...any)                  { panic(fatal{errors.New(fmt.Sprint(args...))}) }
func (*owner) Fatalf(format string, args ...any)  { panic(fatal{fmt.Errorf(format, args...)}) }
func (o *owner) Skipf(format string, args ...any) { o.Fatalf(format, args...) }

// TempDir lies beside the other data, so that all sync to the same disk.
func (o *owner) TempDir() string {
	dir, err := os.MkdirTemp(o.dir, "server-")
	if err != nil {
		o.Fatal(err)
	}
	o.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
