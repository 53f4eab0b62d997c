package ast

// UserName is 'name'@'host'. Host is empty if it is not stated, and the zero value is the session's account.
type UserName struct{ Name, Host string }

// UserSpec is an account and what a statement says of it. What is nil is not stated.
type UserSpec struct {
	UserName
	Password *string
}

// CreateUser is CREATE USER.
type CreateUser struct {
	Users       []UserSpec
	IfNotExists bool
	Roles       []string // of DEFAULT ROLE
	Comment     string
}

// AlterUser is ALTER USER or SET PASSWORD.
type AlterUser struct {
	User     UserSpec
	IfExists bool
	Comment  *string
}

// DropUser is DROP USER.
type DropUser struct {
	Users    []UserName
	IfExists bool
}

// CreateRole is CREATE ROLE.
type CreateRole struct {
	Names       []string
	IfNotExists bool
	Comment     string
}

// DropRole is DROP ROLE.
type DropRole struct {
	Names    []string
	IfExists bool
}

// Level is the kind of thing that privileges are held on.
type Level uint8

// The levels.
const (
	OnWarehouse Level = iota
	OnDatabase
	OnTable
	OnGroup
	OnAnything // REVOKE ALL PRIVILEGES, GRANT OPTION FROM
)

// Grant is GRANT or REVOKE of privileges.
type Grant struct {
	Revoke     bool
	Privileges []string // in upper case, with one space between words
	Level      Level
	Database   string // empty: the session's
	Name       string // of the table or the group
	Users      []UserName
	Roles      []string
}

// GrantRoles is GRANT or REVOKE of roles.
type GrantRoles struct {
	Revoke bool
	Roles  []string
	Users  []UserName
}

// SetUserProperties is SET PROPERTY.
type SetUserProperties struct {
	User       UserName
	Properties [][2]string
}

// ShowUserProperties is SHOW PROPERTY.
type ShowUserProperties struct {
	User UserName
	Like *string
}

// ShowGrants is SHOW GRANTS.
type ShowGrants struct {
	All  bool
	User UserName
}

// ShowRoles is SHOW ROLES.
type ShowRoles struct{}

// ShowPrivileges is SHOW PRIVILEGES.
type ShowPrivileges struct{}

// FlushPrivileges is FLUSH PRIVILEGES.
type FlushPrivileges struct{}

func (*CreateUser) statement()         {}
func (*AlterUser) statement()          {}
func (*DropUser) statement()           {}
func (*CreateRole) statement()         {}
func (*DropRole) statement()           {}
func (*Grant) statement()              {}
func (*GrantRoles) statement()         {}
func (*SetUserProperties) statement()  {}
func (*ShowUserProperties) statement() {}
func (*ShowGrants) statement()         {}
func (*ShowRoles) statement()          {}
func (*ShowPrivileges) statement()     {}
func (*FlushPrivileges) statement()    {}
