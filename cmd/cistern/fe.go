package main

import (
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/cistern-db/cistern/be/chores"
	"github.com/cistern-db/cistern/be/metrics"
	"github.com/cistern-db/cistern/be/rpc"
	"github.com/cistern-db/cistern/fe"
	"github.com/cistern-db/cistern/fe/admin"
	"github.com/cistern-db/cistern/fe/groups"
	"github.com/cistern-db/cistern/fe/session"
	"github.com/cistern-db/cistern/meta"
)

type feCommand struct {
	clusterFlags
	listenFlags
	frontFlags
	DrainNotice       time.Duration `default:"2s" help:"How long a stopping front end fails its health check before it refuses work."`
	AdminPasswordFile string        `type:"path" default:"cistern-admin-password" placeholder:"cistern-admin-password" help:"Where the first start keeps a random password."`
}

func (c *feCommand) Run(p *process) error {
	front, err := p.bindFront(c.listenFlags, c.frontFlags)
	if err != nil {
		return err
	}
	front.zone, front.drainNotice = c.Zone, c.DrainNotice
	if err := p.connect(c.Store, c.Etcd, ""); err != nil {
		return err
	}
	if _, err := front.start(p, c.AdminPasswordFile, nil); err != nil {
		return err
	}
	if c.Zone != "" {
		p.tell("Zone", c.Zone)
	}
	p.serve("")
	return nil
}

type frontFlags struct {
	MySQLPort     uint16        `name:"mysql-port" default:"9030" help:"Port of the MySQL protocol; 0 picks a free one."`
	HTTPPort      uint16        `name:"http-port" default:"8030" help:"Port of Stream Load, health and metrics; 0 picks a free one."`
	AdminPassword string        `placeholder:"P" help:"Password that the first start gives to admin, instead of a random one."`
	DivideAll     bool          `hidden:"" help:"For tests: run queries on all nodes of a group, however small their tables."`
	DrainTimeout  time.Duration `default:"30s" help:"How long a stopping front end then waits for statements, transactions and loads."`
}

// front is a front end whose ports are bound. That comes first, so that a port
// in use is reported before anything is created.
type front struct {
	mysql, http               net.Listener
	password, zone            string
	drainNotice, drainTimeout time.Duration
	divideAll                 bool
}

func (p *process) bindFront(l listenFlags, flags frontFlags) (f front, err error) {
	f.password, f.drainTimeout, f.divideAll = flags.AdminPassword, flags.DrainTimeout, flags.DivideAll
	if f.mysql, err = p.listen(l, flags.MySQLPort, "--mysql-port"); err != nil {
		return f, err
	}
	f.http, err = p.listen(l, flags.HTTPPort, "--http-port")
	return f, err
}

func (f front) start(p *process, passwordFile string, local *localNodes) (admin.Login, error) {
	warehouse, err := meta.Open(p.ctx, p.etcd, p.bucket)
	if err != nil {
		return admin.Login{}, err
	}
	p.onExit(func() { warehouse.Close() })
	warehouse.OnUnreadable(p.fail)
	login, err := admin.Ensure(p.ctx, warehouse, f.password, passwordFile)
	if err != nil {
		return login, err
	}
	if login.GivenIsWrong {
		slog.Warn("--admin-password is not in effect: admin already exists with another password, which stays")
	}
	pool, err := rpc.NewPool(warehouse.Secret())
	if err != nil {
		return login, err
	}
	p.onExit(pool.Close)
	var runner groups.Local
	if local != nil {
		runner = local
		local.follow(warehouse)
	} else {
		p.onExit(chores.StandIn(warehouse))
	}
	server, err := fe.Start(p.ctx, fe.Config{
		Warehouse: warehouse, Dial: local.dialer(pool.Dial), MySQL: f.mysql, HTTP: f.http,
		Version: version, Variant: session.Variant{DivideAll: f.divideAll}, Zone: f.zone, Local: runner, Metrics: metrics.Handler(local.byGroup, metrics.Groups(warehouse, local.dialer(pool.Dial))),
	})
	if err != nil {
		return login, err
	}
	p.onExit(func() {
		if !server.Drain(f.drainNotice, f.drainTimeout) {
			slog.Warn("work is still running after --drain-timeout, and is ended")
		}
		server.Close()
	})

	p.tell("MySQL", f.mysql.Addr().String())
	p.tell("HTTP", f.http.Addr().String())
	p.tell("User", admin.User)
	switch {
	case login.Created && f.password == "":
		p.tell("Password", fmt.Sprintf("%s (shown once; kept in %s)", login.Password, login.File))
	case login.File != "":
		p.tell("Password", "in "+login.File)
	}
	return login, nil
}
