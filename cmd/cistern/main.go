// Cistern is a data warehouse that separates storage from compute.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	_ "github.com/cistern-db/cistern/sql/function/compat" // the functions that have no kernel
)

const version = "0.1.0-dev"

type commands struct {
	Up      upCommand      `cmd:"" help:"Run a whole warehouse in this process."`
	FE      feCommand      `cmd:"" name:"fe" help:"Run a front end: the MySQL and HTTP ports."`
	BE      beCommand      `cmd:"" name:"be" help:"Run a compute node."`
	Version versionCommand `cmd:"" help:"Print the version."`
}

type versionCommand struct{}

func (versionCommand) Run() error {
	_, err := fmt.Println("cistern", version)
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
	p := &process{ctx: ctx}
	err := command.Run(p)
	p.close()
	if ctx.Err() == nil { // a start that was interrupted has not failed
		command.FatalIfErrorf(err)
	}
}
