package system

import (
	"slices"
	"strings"

	"github.com/cistern-db/cistern/fe/access"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/types"
)

// The tables of information_schema about privileges.
const (
	userPrivilegesName   = "USER_PRIVILEGES"
	schemaPrivilegesName = "SCHEMA_PRIVILEGES"
	tablePrivilegesName  = "TABLE_PRIVILEGES"
)

func longTexts(names ...string) *bind.Table {
	columns := texts(names...)
	for i := range columns {
		columns[i].Type = types.Of(types.String)
	}
	return listing(columns, nil)
}

// Grants is SHOW GRANTS. As in Doris, an account's row includes what its roles give it.
func (c Catalog) Grants(accounts ...*catalog.Account) *bind.Table {
	t := longTexts("UserIdentity", "Comment", "Password", "Roles", "GlobalPrivs", "CatalogPrivs", "DatabasePrivs", "TablePrivs",
		"ColPrivs", "ResourcePrivs", "CloudClusterPrivs", "CloudStagePrivs", "StorageVaultPrivs", "WorkloadGroupPrivs", "ComputeGroupPrivs")
	for _, a := range accounts {
		r := grantCells(access.Of(c.State, a.Name).Grants())
		r["UserIdentity"], r["Comment"], r["Password"] = text(access.Identity(a)), text(a.Comment), text("Yes")
		r["Roles"] = text(strings.Join(access.RolesOf(a), ","))
		r.addTo(t)
	}
	return t
}

// Roles is SHOW ROLES.
func (c Catalog) Roles() *bind.Table {
	t := longTexts("Name", "Comment", "Users", "GlobalPrivs", "CatalogPrivs", "DatabasePrivs", "TablePrivs",
		"ResourcePrivs", "CloudClusterPrivs", "CloudStagePrivs", "StorageVaultPrivs", "WorkloadGroupPrivs", "ComputeGroupPrivs")
	members := map[string][]string{}
	for _, a := range c.State.Accounts() {
		for _, role := range access.RolesOf(a) {
			members[role] = append(members[role], access.Identity(a))
		}
	}
	for _, role := range access.Roles(c.State) {
		r := grantCells(role.Grants)
		r["Name"], r["Comment"], r["Users"] = text(role.Name), text(role.Comment), text(strings.Join(members[role.Name], ", "))
		r.addTo(t)
	}
	return sorted(t)
}

func grantCells(grants catalog.Grants) cells {
	lists := map[string][]string{}
	for _, g := range grants {
		column, prefix := "GlobalPrivs", ""
		switch on := g.On; {
		case on.Group != "":
			column, prefix = "ComputeGroupPrivs", on.Group+": "
		case on.Table != "":
			column, prefix = "TablePrivs", "internal."+on.Database+"."+on.Table+": "
		case on.Database != "":
			column, prefix = "DatabasePrivs", "internal."+on.Database+": "
		}
		var names []string
		for _, p := range access.Each(g.Privileges) {
			names = append(names, p.Name)
		}
		lists[column] = append(lists[column], prefix+strings.Join(names, ","))
	}
	lists["CloudClusterPrivs"] = lists["ComputeGroupPrivs"]
	r := cells{}
	for column, list := range lists {
		if list != nil {
			r[column] = text(strings.Join(list, "; "))
		}
	}
	return r
}

// Properties is SHOW PROPERTY.
func Properties(a *catalog.Account) *bind.Table {
	return Pairs("Key", "Value", [2]string{"default_cloud_cluster", a.DefaultGroup}, [2]string{access.DefaultGroupKey, a.DefaultGroup})
}

// Privileges is SHOW PRIVILEGES.
func Privileges() *bind.Table {
	t := longTexts("Privilege", "Context", "Comment")
	for _, p := range access.Privileges {
		t.Rows = append(t.Rows, row{text(p.Name), text(p.Context), text(p.Comment)})
	}
	return t
}

// privileges returns a table about privileges, under MySQL's names for them.
func (c Catalog) privileges(name string) *bind.Table {
	t, accounts := empty(name), []*catalog.Account{c.Rights.Account()}
	if c.Rights.ManagesAccounts() {
		accounts = c.Rights.State().Accounts()
	}
	for _, a := range accounts {
		grants := access.Of(c.Rights.State(), a.Name).Grants()
		if name == userPrivilegesName && grants.On(catalog.Target{}) == 0 {
			grants = catalog.Grants{{}}
		}
		for _, g := range grants {
			if privilegeTable(g.On) != name {
				continue
			}
			for _, privilege := range mysqlNames(g.Privileges) {
				cells{
					"GRANTEE": text(access.Identity(a)), "TABLE_CATALOG": text(catalogName), "TABLE_SCHEMA": text(g.On.Database),
					"TABLE_NAME": text(g.On.Table), "PRIVILEGE_TYPE": text(privilege),
					"IS_GRANTABLE": either(g.Privileges&(catalog.MayGrant|catalog.MayAdmin) != 0, "YES", "NO"),
				}.addTo(t)
			}
		}
	}
	return t
}

func privilegeTable(on catalog.Target) string {
	switch {
	case on.Group != "":
		return ""
	case on.Table != "":
		return tablePrivilegesName
	case on.Database != "":
		return schemaPrivilegesName
	default:
		return userPrivilegesName
	}
}

func mysqlNames(held catalog.Privileges) (names []string) {
	if held&catalog.MayAdmin != 0 {
		held = ^catalog.Privileges(0)
	}
	for _, p := range access.Each(held) {
		names = append(names, p.MySQL...)
	}
	if slices.Sort(names); names == nil {
		return []string{"USAGE"} // MySQL's word for none
	}
	return names
}

// columnPrivileges is PRIVILEGES of information_schema.COLUMNS.
func (c Catalog) columnPrivileges(e entry) types.Value {
	var names []string
	if c.Rights.Need(catalog.MaySelect, e.database, e.Name) == nil {
		names = append(names, "select")
	}
	if e.isStored() && c.Rights.Need(catalog.MayLoad, e.database, e.Name) == nil {
		names = append(names, "insert")
	}
	return text(strings.Join(names, ","))
}
