// Cistern is a data warehouse that separates storage from compute.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/cistern-db/cistern/meta/release"
	_ "github.com/cistern-db/cistern/sql/function/compat" // the functions that have no kernel
)

var version = "0.1.0-dev" // a build may set it with -ldflags

type commands struct {
	Up      upCommand      `cmd:"" help:"Run a whole warehouse in this process."`
	FE      feCommand      `cmd:"" name:"fe" help:"Run a front end: the MySQL and HTTP ports."`
	BE      beCommand      `cmd:"" name:"be" help:"Run a compute node."`
	Reset   resetCommand   `cmd:"" name:"reset-admin-password" help:"Give admin a new password."`
	Version versionCommand `cmd:"" help:"Print the version."`
}

type versionCommand struct{}

func (versionCommand) Run() error {
	_, err := fmt.Printf("cistern %s\nstored formats: %v\npeer protocols: %v\n", version, release.This.Formats, release.This.Protocols)
	return err
}

func main() {
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	command := kong.Parse(&commands{},
		kong.Name("cistern"),
		kong.Description("A data warehouse that separates storage from compute."),
		kong.DefaultEnvars("CISTERN"),
	)
	running, fail := context.WithCancelCause(ctx)
	p := &process{ctx: running, fail: fail}
	err := command.Run(p)
	err = cmp.Or(context.Cause(running), err)
	p.close()
	if ctx.Err() == nil { // a start that was interrupted has not failed
		command.FatalIfErrorf(err)
	}
}
