package chores_test

import (
	"testing"
	"time"

	"github.com/cistern-db/cistern/be/chores"
	"github.com/cistern-db/cistern/fe/session"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/store/storetest"
	"github.com/cistern-db/cistern/tests/inprocess"
)

func TestFrontEndStandsInForNodes(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	c := inprocess.NewCluster(t, storetest.NewMemory(), session.Variant{})
	defer chores.StandIn(c.Meta)()
	db, err := c.DB("")
	check(err)
	defer db.Close()
	for _, statement := range []string{
		`CREATE DATABASE d PROPERTIES ("history_retention_seconds"="4")`,
		`CREATE TABLE d.t (day DATE NOT NULL) PARTITION BY RANGE(day) () PROPERTIES ("dynamic_partition.enable"="true",
			"dynamic_partition.time_unit"="YEAR", "dynamic_partition.end"="1", "dynamic_partition.prefix"="p")`,
	} {
		_, err := db.ExecContext(t.Context(), statement)
		check(err)
	}
	table := func() *catalog.Table { return c.Meta.Latest().Table(catalog.Name{Database: "d", Name: "t"}) }
	further := table().Schema
	further.Properties = map[string]string{"dynamic_partition.enable": "true", "dynamic_partition.time_unit": "YEAR", "dynamic_partition.end": "3", "dynamic_partition.prefix": "p"}
	check(c.Meta.Commit(t.Context(), catalog.Change{AlterTable: c.Meta.Latest().Alter(table(), further)}))

	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		checkpoint, err := c.Meta.Checkpointed(t.Context())
		check(err)
		if partitions := len(table().Schema.Partitioning.Partitions); checkpoint > 0 && partitions == 4 {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("the checkpoint is at %d, and there are %d partitions", checkpoint, partitions)
		}
	}
}
