package main

import (
	"fmt"
	"log/slog"
	"net"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/be/metrics"
	"github.com/cistern-db/cistern/be/rpc"
	"github.com/cistern-db/cistern/fe"
	"github.com/cistern-db/cistern/fe/admin"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/member"
)

type feCommand struct {
	clusterFlags
	listenFlags
	frontFlags
	AdminPasswordFile string `type:"path" default:"cistern-admin-password" placeholder:"cistern-admin-password" help:"Where the first start keeps a random password."`
}

func (c *feCommand) Run(p *process) error {
	front, err := p.bindFront(c.listenFlags, c.frontFlags)
	if err != nil {
		return err
	}
	if err := p.connect(c.Store, c.Etcd, ""); err != nil {
		return err
	}
	if _, err := front.start(p, c.AdminPasswordFile, localNodes{}); err != nil {
		return err
	}
	if c.Zone != "" {
		p.tell("Zone", c.Zone)
	}
	p.serve("")
	return nil
}

type frontFlags struct {
	MySQLPort     uint16 `name:"mysql-port" default:"9030" help:"Port of the MySQL protocol; 0 picks a free one."`
	HTTPPort      uint16 `name:"http-port" default:"8030" help:"Port of Stream Load, health and metrics; 0 picks a free one."`
	AdminPassword string `placeholder:"P" help:"Password that the first start gives to admin, instead of a random one."`
}

// front is a front end whose ports are bound. That comes first, so that a port
// in use is reported before anything is created.
type front struct {
	mysql, http net.Listener
	password    string
}

func (p *process) bindFront(l listenFlags, flags frontFlags) (f front, err error) {
	f.password = flags.AdminPassword
	if f.mysql, err = p.listen(l, flags.MySQLPort, "--mysql-port"); err != nil {
		return f, err
	}
	f.http, err = p.listen(l, flags.HTTPPort, "--http-port")
	return f, err
}

// localNodes are the compute nodes in this process, and their addresses, by group.
type localNodes struct {
	nodes map[string]api.Node
	addrs map[string]string
}

func (l localNodes) dialer(remote api.Dialer) api.Dialer {
	return func(m member.Node) (api.Node, error) {
		if node := l.nodes[m.Group]; node != nil && m.Addr == l.addrs[m.Group] {
			return node, nil
		}
		return remote(m)
	}
}

func (f front) start(p *process, passwordFile string, local localNodes) (admin.Login, error) {
	warehouse, err := meta.Open(p.ctx, p.etcd, p.bucket)
	if err != nil {
		return admin.Login{}, err
	}
	p.onExit(func() { warehouse.Close() })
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
	server, err := fe.Start(p.ctx, fe.Config{
		Warehouse: warehouse, Dial: local.dialer(pool.Dial), MySQL: f.mysql, HTTP: f.http,
		Version: version, Metrics: metrics.Handler(local.nodes),
	})
	if err != nil {
		return login, err
	}
	p.onExit(func() { server.Close() })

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
