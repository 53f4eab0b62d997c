package main

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/cistern-db/cistern/fe/admin"
	"github.com/cistern-db/cistern/meta"
)

type resetCommand struct {
	Data          string   `type:"path" default:"cistern-data" placeholder:"cistern-data" help:"Folder of a cistern up, which must be stopped."`
	Store         string   `placeholder:"URL" help:"Use this store instead of a folder under --data."`
	Etcd          []string `placeholder:"URL" help:"Use this etcd instead of an embedded one."`
	AdminPassword string   `placeholder:"P" help:"The new password, instead of a random one."`
}

func (c *resetCommand) Run(p *process) error {
	if len(c.Etcd) == 0 || c.Store == "" {
		if _, err := os.Stat(c.Data); err != nil {
			return fmt.Errorf("name the warehouse with --data, or with --etcd and --store: %w", err)
		}
	}
	folder := url.URL{Scheme: "file", Path: filepath.Join(c.Data, "store")}
	if err := p.connect(cmp.Or(c.Store, folder.String()), c.Etcd, filepath.Join(c.Data, "etcd")); err != nil {
		return err
	}
	warehouse, err := meta.Open(p.ctx, p.etcd, p.bucket)
	if err != nil {
		return err
	}
	defer warehouse.Close()
	password, err := admin.Reset(p.ctx, warehouse, c.AdminPassword)
	if err != nil {
		return err
	}
	if c.AdminPassword != "" {
		password = "as given"
	}
	_, err = fmt.Printf("The password of %s is now %s\n", admin.User, password)
	return err
}
