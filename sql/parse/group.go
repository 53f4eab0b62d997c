package parse

import (
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// acceptGroup uses up COMPUTE GROUP, or its older name.
func (p *parser) acceptGroup() bool {
	if p.accept("COMPUTE") {
		p.expect("GROUP")
		return true
	}
	return p.accept("CLUSTER")
}

func (p *parser) groupName() string {
	name := p.nameOrString()
	if name == "" {
		p.fail(sqlerr.New(sqlerr.WrongArguments, "The name of a compute group cannot be empty"))
	}
	return name
}

func (p *parser) createGroup() ast.Statement {
	s := &ast.CreateGroup{IfNotExists: p.ifNotExists(), Name: p.groupName()}
	if p.accept("PROPERTIES") {
		s.Properties = p.properties()
	}
	return s
}

func (p *parser) dropGroup() ast.Statement {
	return &ast.DropGroup{IfExists: p.ifExists(), Name: p.groupName()}
}

func (p *parser) alterGroup() ast.Statement {
	name := p.groupName()
	switch {
	case p.acceptPair("SET", "PROPERTIES") || p.accept("SET", "PROPERTIES"):
		return &ast.AlterGroup{Name: name, Properties: p.properties()}
	case p.is("SUSPEND", "RESUME"):
		return &ast.SuspendGroup{Name: name, Resume: p.advance().key == "RESUME"}
	case p.accept("SWITCH"):
		if p.accept("BACK") {
			return &ast.SwitchGroup{Name: name}
		}
		if !p.accept("TO") {
			p.expected("TO or BACK")
		}
		return &ast.SwitchGroup{Name: name, To: p.groupName()}
	case p.is("RENAME"):
		p.refuseSystem("RENAME COMPUTE GROUP", insteadOfRename)
	}
	p.expected("SET, SUSPEND, RESUME or SWITCH")
	return nil
}

const insteadOfRename = "create a group of the new name, and send the old one's work there with ALTER COMPUTE GROUP old SWITCH TO new"

func (p *parser) alterSystem() ast.Statement {
	switch verb, object := p.tok.key, p.peek().key; {
	case p.accept("FAILOVER", "RECOVER"):
		p.expect("ZONE")
		s := &ast.FailoverZone{Recover: verb == "RECOVER", Zone: p.nameOrString()}
		if s.Zone == "" {
			p.fail(sqlerr.New(sqlerr.WrongArguments, "The name of a zone cannot be empty"))
		}
		return s
	case p.accept("FINALIZE"):
		p.expect("UPGRADE")
		return &ast.FinalizeUpgrade{}
	case verb == "RENAME":
		p.refuseSystem("RENAME COMPUTE GROUP", insteadOfRename)
	case object == "BACKEND" && verb == "ADD":
		p.refuseSystem("ADD BACKEND", "a node joins by itself, so start `cistern be --group NAME`")
	case object == "BACKEND" && p.is("DROP", "DROPP", "DECOMMISSION"):
		p.refuseSystem(verb+" BACKEND", "send the node SIGTERM, and it hands over its share and leaves")
	case (object == "FOLLOWER" || object == "OBSERVER") && p.is("ADD", "DROP"):
		p.refuseSystem(verb+" "+object, "a front end joins and leaves by itself, so start or stop `cistern fe`")
	}
	p.expected("FAILOVER ZONE, RECOVER ZONE or FINALIZE UPGRADE")
	return nil
}

// refuseSystem fails for one of Doris's statements that manage servers, and says what does its job.
func (p *parser) refuseSystem(construct, instead string) {
	p.fail(sqlerr.New(sqlerr.NotSupported, "%s is not supported: %s", construct, instead))
}
