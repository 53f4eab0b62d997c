package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cistern-db/cistern/be"
	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe/demo"
)

type upCommand struct {
	Data   string   `type:"path" default:"cistern-data" placeholder:"cistern-data" help:"Folder for the store, etcd, the caches and the password."`
	Groups []string `default:"main" help:"Compute groups to start, with one node each."`
	Store  string   `placeholder:"URL" help:"Use this store instead of a folder under --data."`
	Etcd   []string `placeholder:"URL" help:"Use this etcd instead of an embedded one."`
	Demo   bool     `help:"Load sample data, and print commands to try."`
	listenFlags
	frontFlags
	nodeFlags
}

func (c *upCommand) Validate() error {
	if len(c.Groups) == 0 {
		return errors.New("--groups names no group")
	}
	for i, group := range c.Groups {
		if err := be.CheckGroup(group); err != nil {
			return fmt.Errorf("--groups: %w", err)
		}
		// Some file systems would give both names one cache folder.
		if slices.ContainsFunc(c.Groups[:i], func(g string) bool { return strings.EqualFold(g, group) }) {
			return fmt.Errorf("--groups names %s twice", group)
		}
	}
	return nil
}

func (c *upCommand) Run(p *process) error {
	front, err := p.bindFront(c.listenFlags, c.frontFlags)
	if err != nil {
		return err
	}
	sizes, err := c.apply(filepath.Join(c.Data, "cache"), len(c.Groups))
	if err != nil {
		return err
	}
	folder := url.URL{Scheme: "file", Path: filepath.Join(c.Data, "store")}
	if err := p.connect(cmp.Or(c.Store, folder.String()), c.Etcd, filepath.Join(c.Data, "etcd")); err != nil {
		return err
	}
	local := localNodes{nodes: map[string]api.Node{}, addrs: map[string]string{}}
	for _, group := range c.Groups {
		if err := c.startNode(p, sizes, group, local); err != nil {
			return err
		}
	}
	login, err := front.start(p, filepath.Join(c.Data, "admin-password"), local)
	if err != nil {
		return err
	}
	p.tell("Groups", strings.Join(c.Groups, ", "))
	p.tell("Data", c.Data)

	hints := ""
	if c.Demo {
		target := demo.Target{
			MySQL: reachable(front.mysql.Addr(), "127.0.0.1"), HTTP: reachable(front.http.Addr(), "127.0.0.1"),
			Login: login, Groups: c.Groups,
		}
		if err := demo.Load(p.ctx, target); err != nil {
			return fmt.Errorf("--demo: %w", err)
		}
		hints = demo.Commands(target)
	}
	p.serve(hints)
	return nil
}

func (c *upCommand) startNode(p *process, config be.Config, group string, local localNodes) error {
	config.Group, config.CacheDir = group, filepath.Join(c.Data, "cache", group)
	node, err := p.openNode(config)
	if err != nil {
		return err
	}
	addr := ""
	if len(c.Etcd) > 0 { // other front ends will find the node in the same etcd
		listener, err := p.listen(c.listenFlags, 0, "--listen")
		if err != nil {
			return err
		}
		if addr, err = p.offer(node, group, listener); err != nil {
			return err
		}
	}
	local.nodes[group], local.addrs[group] = node, addr
	return node.Join(p.ctx, addr)
}
