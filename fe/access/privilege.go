package access

import (
	"slices"
	"strings"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

const (
	// all is what ALL means.
	all = catalog.MaySelect | catalog.MayLoad | catalog.MayAlter | catalog.MayCreate | catalog.MayDrop
	// onData is what lets an account know of a table.
	onData = all | catalog.MayShowView
)

// Privilege describes one privilege.
type Privilege struct {
	Bit              catalog.Privileges
	Name             string // Doris's
	Context, Comment string
	// MySQL is the privileges of MySQL that it amounts to.
	MySQL []string
}

const dataLevels = "GLOBAL,DATABASE,TABLE"

// Privileges lists them all, in Doris's order.
var Privileges = []Privilege{
	{catalog.MayNode, "Node_priv", "GLOBAL", "To manage compute groups, zones and upgrades", nil},
	{catalog.MayAdmin, "Admin_priv", "GLOBAL", "To do anything, except to grant Node_priv", nil},
	{catalog.MayGrant, "Grant_priv", dataLevels + ",COMPUTE GROUP", "To pass on one's privileges and, if global, to manage accounts", nil},
	{catalog.MaySelect, "Select_priv", dataLevels, "To read rows and their history", []string{"SELECT"}},
	{catalog.MayLoad, "Load_priv", dataLevels, "To load, change and delete rows", []string{"INSERT", "UPDATE", "DELETE"}},
	{catalog.MayAlter, "Alter_priv", dataLevels, "To alter databases, tables and views", []string{"ALTER", "INDEX"}},
	{catalog.MayCreate, "Create_priv", dataLevels, "To create databases, tables and views", []string{"CREATE", "CREATE VIEW"}},
	{catalog.MayDrop, "Drop_priv", dataLevels, "To drop databases, tables and views", []string{"DROP"}},
	{catalog.MayUse, "Usage_priv", "COMPUTE GROUP", "To use a restricted compute group", nil},
	{catalog.MayShowView, "Show_view_priv", dataLevels, "To see the query of a view", []string{"SHOW VIEW"}},
}

// Each returns the privileges in a set.
func Each(set catalog.Privileges) []Privilege {
	return slices.DeleteFunc(slices.Clone(Privileges), func(p Privilege) bool { return set&p.Bit == 0 })
}

func (p Privilege) verb() string { return strings.ToUpper(strings.TrimSuffix(p.Name, "_priv")) }

func verbs(set catalog.Privileges) string {
	var names []string
	for _, p := range Each(set) {
		names = append(names, p.verb())
	}
	return strings.Join(names, ", ")
}

// named returns what a name in GRANT stands for. wider means that this is more than it says.
func named(name string) (_ catalog.Privileges, wider bool, _ error) {
	switch name {
	case "ALL", "ALL PRIVILEGES":
		return all, false, nil
	case "GRANT OPTION":
		return catalog.MayGrant, false, nil
	case "CLUSTER_USAGE_PRIV":
		return catalog.MayUse, false, nil
	}
	for _, p := range Privileges {
		if name == p.verb() || name == p.verb()+"_PRIV" {
			return p.Bit, false, nil
		}
		if slices.Contains(p.MySQL, name) {
			return p.Bit, len(p.MySQL) > 1, nil
		}
	}
	return 0, false, sqlerr.New(sqlerr.NotSupported, "There is no privilege %.64s; SHOW PRIVILEGES lists them", name)
}

// grantable returns the privileges that can be held on a target.
func grantable(on catalog.Target) catalog.Privileges {
	switch {
	case on.Group != "":
		return catalog.MayGrant | catalog.MayUse
	case on.Database != "":
		return catalog.MayGrant | onData
	default:
		return catalog.MayGrant | onData | catalog.MayAdmin | catalog.MayNode
	}
}
