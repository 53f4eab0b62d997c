package fe_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cistern-db/cistern/meta/catalog"
)

func TestPurgeIsEvictedWhileAnEarlierOneWaits(t *testing.T) {
	y := newYard(t)
	defer y.warehouse.Pin()()
	for _, name := range []string{"first", "second"} {
		secret := "Zq81-" + name
		cached := func() bool {
			return slices.ContainsFunc(must(filepath.Glob(filepath.Join(y.dirs[0], "*"))), func(file string) bool {
				data, _ := os.ReadFile(file) // it may just have been evicted
				return bytes.Contains(data, []byte(secret))
			})
		}
		y.on[0].run("CREATE TABLE "+name+" (v VARCHAR(40))", "INSERT INTO "+name+" VALUES ('"+secret+"')")
		y.on[0].want("SELECT * FROM "+name, secret)
		y.eventually("the value is in the cache", cached)
		y.on[0].run("TRUNCATE TABLE " + name)
		table := must(y.warehouse.Snapshot(t.Context())).Database("d").Table(name)
		check(t, y.warehouse.Commit(t.Context(), catalog.Change{Forget: &catalog.Forget{Table: table.ID}}))
		y.eventually("the "+name+" table's value has been evicted", func() bool { return !cached() })
	}
}
