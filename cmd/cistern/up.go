package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cistern-db/cistern/fe/demo"
	"github.com/cistern-db/cistern/meta/member"
)

type upCommand struct {
	Data   string   `type:"path" default:"cistern-data" placeholder:"cistern-data" help:"Folder for the store, etcd, the caches and the password."`
	Groups []string `default:"main" help:"Compute groups to start, with one node each, besides those made by CREATE COMPUTE GROUP."`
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
		if err := member.CheckGroup(group); err != nil {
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
	local := &localNodes{process: p, caches: filepath.Join(c.Data, "cache")}
	if local.sizes, err = c.apply(local.caches, len(c.Groups)); err != nil {
		return err
	}
	folder := url.URL{Scheme: "file", Path: filepath.Join(c.Data, "store")}
	if err := p.connect(cmp.Or(c.Store, folder.String()), c.Etcd, filepath.Join(c.Data, "etcd")); err != nil {
		return err
	}
	if len(c.Etcd) > 0 { // other front ends will find the nodes in the same etcd
		local.listen = &c.listenFlags
	}
	p.onExit(local.close)
	for _, group := range c.Groups {
		if err := local.Start(p.ctx, group); err != nil {
			return err
		}
	}
	login, err := front.start(p, filepath.Join(c.Data, "admin-password"), local)
	if err != nil {
		return err
	}
	p.tell("Groups", strings.Join(local.groups(), ", "))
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
