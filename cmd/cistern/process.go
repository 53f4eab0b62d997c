package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/store"
)

// process is what a command has opened so far.
type process struct {
	ctx      context.Context // ends with SIGINT, SIGTERM or fail
	fail     func(error)     // ends the process, with an error
	etcd     *etcd.Conn
	bucket   store.Bucket
	closers  []func()
	greeting strings.Builder
}

// part returns a process within p, for what may be closed before the rest.
func (p *process) part() *process {
	return &process{ctx: p.ctx, fail: p.fail, etcd: p.etcd, bucket: p.bucket}
}

// onExit is defer for the whole command.
func (p *process) onExit(f func()) { p.closers = append(p.closers, f) }

func (p *process) close() {
	for _, f := range slices.Backward(p.closers) {
		f()
	}
}

// tell adds a line to the ready message.
func (p *process) tell(name, value string) { fmt.Fprintf(&p.greeting, "%-9s %s\n", name, value) }

// serve prints the ready message and waits for a signal.
func (p *process) serve(hints string) {
	fmt.Printf("%sCistern %s is ready.\n%s", &p.greeting, version, hints)
	<-p.ctx.Done()
	slog.Info("shutting down")
}

type listenFlags struct {
	Listen string `default:"127.0.0.1" placeholder:"127.0.0.1" help:"Address to listen on; 0.0.0.0 for all."`
}

// listen names the flag to change if the port is taken.
func (p *process) listen(f listenFlags, port uint16, flag string) (net.Listener, error) {
	host := strings.Trim(f.Listen, "[]")
	if host == "" { // as from an unset shell variable; it would open every address
		return nil, errors.New("--listen is empty: name an address, or 0.0.0.0 for all")
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(int(port))))
	if err != nil {
		return nil, fmt.Errorf("%w (choose another address with --listen, or port with %s)", err, flag)
	}
	p.onExit(func() { listener.Close() })
	return listener, nil
}

// reachable returns a listener's address, with host in place of "all addresses".
func reachable(addr net.Addr, host string) string {
	if tcp := addr.(*net.TCPAddr); tcp.IP.IsUnspecified() {
		return net.JoinHostPort(host, strconv.Itoa(tcp.Port))
	}
	return addr.String()
}

// clusterFlags say where a warehouse lives.
type clusterFlags struct {
	Etcd  []string `required:"" placeholder:"URL" help:"Endpoints of etcd."`
	Store string   `required:"" placeholder:"URL" help:"file:///dir or s3://bucket/prefix?endpoint=URL&region=R."`
	Zone  string   `help:"Name of this process's availability zone."`
}

// connect opens the store, and etcd: at the endpoints or else embedded in dir.
func (p *process) connect(storeURL string, endpoints []string, dir string) (err error) {
	if p.bucket, err = store.Open(p.ctx, storeURL); err != nil {
		return fmt.Errorf("--store: %w", err)
	}
	if len(endpoints) == 0 && dir != "" {
		p.etcd, err = etcd.Embed(dir)
	} else {
		p.etcd, err = etcd.Dial(p.ctx, endpoints)
	}
	if err != nil {
		return err
	}
	p.onExit(func() { p.etcd.Close() })
	return nil
}
