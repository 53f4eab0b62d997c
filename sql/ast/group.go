package ast

// CreateGroup is CREATE COMPUTE GROUP.
type CreateGroup struct {
	Name        string
	IfNotExists bool
	Properties  map[string]string
}

// DropGroup is DROP COMPUTE GROUP.
type DropGroup struct {
	Name     string
	IfExists bool
}

// AlterGroup is ALTER COMPUTE GROUP ... SET.
type AlterGroup struct {
	Name       string
	Properties map[string]string
}

// SuspendGroup is ALTER COMPUTE GROUP ... SUSPEND, or RESUME.
type SuspendGroup struct {
	Name   string
	Resume bool
}

// SwitchGroup is ALTER COMPUTE GROUP ... SWITCH TO or, without To, SWITCH BACK.
type SwitchGroup struct{ Name, To string }

// FailoverZone is ALTER SYSTEM FAILOVER ZONE, or RECOVER ZONE.
type FailoverZone struct {
	Zone    string
	Recover bool
}

// FinalizeUpgrade is ALTER SYSTEM FINALIZE UPGRADE.
type FinalizeUpgrade struct{}

func (*CreateGroup) statement()     {}
func (*DropGroup) statement()       {}
func (*AlterGroup) statement()      {}
func (*SuspendGroup) statement()    {}
func (*SwitchGroup) statement()     {}
func (*FailoverZone) statement()    {}
func (*FinalizeUpgrade) statement() {}
