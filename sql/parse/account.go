package parse

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cistern-db/cistern/sql/ast"
)

// accountStatement parses a statement about accounts, or returns nil with nothing used up.
func (p *parser) accountStatement() ast.Statement {
	switch {
	case p.is("GRANT", "REVOKE"):
		return p.grant()
	case !p.is("CREATE", "ALTER", "DROP", "SET", "SHOW", "FLUSH"):
		return nil
	case p.acceptPair("CREATE", "USER"):
		return p.createUser()
	case p.acceptPair("ALTER", "USER"):
		return p.alterUser()
	case p.acceptPair("DROP", "USER"):
		return &ast.DropUser{IfExists: p.ifExists(), Users: list(p, p.userName)}
	case p.acceptPair("CREATE", "ROLE"):
		s := &ast.CreateRole{IfNotExists: p.ifNotExists(), Names: list(p, p.nameOrString)}
		if p.accept("COMMENT") {
			s.Comment = p.string()
		}
		return s
	case p.acceptPair("DROP", "ROLE"):
		return &ast.DropRole{IfExists: p.ifExists(), Names: list(p, p.nameOrString)}
	case p.acceptPair("SET", "PASSWORD"):
		return p.setPassword()
	case p.acceptPair("SET", "PROPERTY"):
		return &ast.SetUserProperties{User: p.forUser(), Properties: list(p, p.userProperty)}
	case p.acceptPair("SHOW", "PROPERTY"):
		s := &ast.ShowUserProperties{User: p.forUser()}
		if p.accept("LIKE") {
			s.Like = new(p.string())
		}
		return s
	case p.acceptPair("SHOW", "GRANTS"):
		return &ast.ShowGrants{User: p.forUser()}
	case p.acceptPair("SHOW", "ALL"):
		p.expect("GRANTS")
		return &ast.ShowGrants{All: true}
	case p.acceptPair("SHOW", "ROLES"):
		return &ast.ShowRoles{}
	case p.acceptPair("SHOW", "PRIVILEGES"):
		return &ast.ShowPrivileges{}
	case p.acceptPair("FLUSH", "PRIVILEGES"):
		return &ast.FlushPrivileges{}
	}
	return nil
}

func (p *parser) forUser() ast.UserName {
	if p.accept("FOR") {
		return p.userName()
	}
	return ast.UserName{}
}

func (p *parser) userName() (u ast.UserName) {
	if p.is("CURRENT_USER") || p.is("USER") && p.peek().key == "(" {
		if p.advance(); p.accept("(") {
			p.expect(")")
		}
		return u
	}
	if u.Name = p.someName("the name of an account"); p.accept("@") {
		u.Host = strings.ToLower(p.someName("a host"))
	}
	return u
}

// someName is nameOrString where an empty one would mean something else.
func (p *parser) someName(what string) string {
	if p.is("?") {
		if name := p.stringParameter(); name != "" || p.parameters.values == nil {
			return name
		}
		p.wrongParameter(what)
	}
	if p.tok.value == "" {
		p.expected(what)
	}
	return p.nameOrString()
}

var unbuiltUserOptions = unbuilt{
	"REQUIRE": "REQUIRE", "WITH": "A limit on resources", "ACCOUNT": "ACCOUNT LOCK", "ACCOUNT_UNLOCK": "ACCOUNT_UNLOCK",
	"PASSWORD": "A password policy", "PASSWORD_HISTORY": "A password policy", "PASSWORD_EXPIRE": "A password policy",
	"FAILED_LOGIN_ATTEMPTS": "A password policy", "PASSWORD_LOCK_TIME": "A password policy",
	"DEFAULT": "DEFAULT ROLE outside CREATE USER, as all of an account's roles are always active,",
}

func (p *parser) createUser() ast.Statement {
	p.secret = true
	s := &ast.CreateUser{IfNotExists: p.ifNotExists(), Users: list(p, p.userSpec)}
	if p.acceptPair("DEFAULT", "ROLE") {
		s.Roles = list(p, p.nameOrString)
	}
	if p.accept("COMMENT") {
		s.Comment = p.string()
	}
	p.refuse("", unbuiltUserOptions)
	return s
}

func (p *parser) alterUser() ast.Statement {
	p.secret = true
	s := &ast.AlterUser{IfExists: p.ifExists(), User: p.userSpec()}
	if p.accept("COMMENT") {
		s.Comment = new(p.string())
	}
	if p.refuse("", unbuiltUserOptions); s.User.Password == nil && s.Comment == nil {
		p.expected("IDENTIFIED BY or COMMENT")
	}
	return s
}

func (p *parser) userSpec() ast.UserSpec {
	u := ast.UserSpec{UserName: p.userName()}
	policy := slices.Contains([]string{"EXPIRE", "HISTORY", "REUSE", "REQUIRE"}, p.peek().key)
	if p.is("PASSWORD") && !policy || p.is("WITH") && p.peek().key == "PASSWORD" {
		p.expected("IDENTIFIED BY 'password'")
	}
	if !p.accept("IDENTIFIED") {
		return u
	}
	if p.accept("WITH") { // every account can log in by both
		if method := strings.ToLower(p.nameOrString()); method != "mysql_native_password" && method != "caching_sha2_password" {
			p.unsupported("A method other than mysql_native_password and caching_sha2_password")
		}
	}
	if p.is("AS") || p.is("BY") && p.peek().key == "PASSWORD" {
		p.unsupported(hashedPassword)
	}
	p.expect("BY")
	u.Password = new(p.string())
	return u
}

const hashedPassword = "Giving a password as its hash, from which the hash for the other method of logging in cannot be made,"

// nativeHash is how Doris, and MySQL before 8, write a hashed password.
var nativeHash = regexp.MustCompile(`^\*[0-9A-Fa-f]{40}$`)

func (p *parser) setPassword() ast.Statement {
	p.secret = true
	u := ast.UserSpec{UserName: p.forUser()}
	if p.expect("="); p.acceptPair("PASSWORD", "(") {
		u.Password = new(p.string())
		p.expect(")")
	} else if u.Password = new(p.string()); nativeHash.MatchString(*u.Password) {
		p.unsupported(hashedPassword)
	}
	return &ast.AlterUser{User: u}
}

func (p *parser) userProperty() [2]string {
	key := p.string()
	p.expect("=")
	return [2]string{key, p.string()}
}

// grant parses GRANT and REVOKE. Only the word after the first list tells privileges from roles.
func (p *parser) grant() ast.Statement {
	revoke, to := p.advance().key == "REVOKE", "TO"
	if revoke {
		to = "FROM"
	}
	if p.is("ROLE") && p.peek().key != to && p.peek().key != "," {
		p.expected("the role's name without the word ROLE, as in 'name' " + to + " user")
	}
	names := list(p, p.privilegeOrRole)
	s := &ast.Grant{Revoke: revoke}
	for _, name := range names {
		s.Privileges = append(s.Privileges, strings.ToUpper(name))
	}
	switch all := strings.Join(s.Privileges, ","); {
	case p.is("("):
		p.unsupported("A privilege on columns")
	case p.accept("ON"):
		p.grantTarget(s)
	case revoke && (all == "ALL,GRANT OPTION" || all == "ALL PRIVILEGES,GRANT OPTION"):
		s.Level = ast.OnAnything
	default:
		if !p.accept(to) {
			p.expected("ON or " + to)
		}
		if p.is("ROLE") {
			p.unsupported("A role within a role")
		}
		return &ast.GrantRoles{Revoke: revoke, Roles: names, Users: list(p, p.userName)}
	}
	if p.expect(to); p.accept("ROLE") {
		s.Roles = list(p, p.nameOrString)
	} else {
		s.Users = list(p, p.userName)
	}
	if p.is("IDENTIFIED") {
		p.unsupported("GRANT ... IDENTIFIED BY, in place of CREATE USER,")
	}
	if !revoke && p.accept("WITH") {
		p.expect("GRANT", "OPTION")
		s.Privileges = append(s.Privileges, "GRANT OPTION")
	}
	return s
}

func (p *parser) privilegeOrRole() string {
	words := []string{p.nameOrString()}
	for p.tok.kind == word && !p.is("ON", "TO", "FROM") && len(words) < 3 {
		words = append(words, p.advance().value)
	}
	return strings.Join(words, " ")
}

func (p *parser) grantTarget(s *ast.Grant) {
	qualifies := p.peek().key == "."
	if !qualifies && p.acceptGroup() {
		if s.Level = ast.OnGroup; p.is("*", "%") {
			s.Name = p.advance().value
		} else {
			s.Name = p.someName("the name of a compute group")
		}
		return
	}
	if !qualifies {
		p.refuse("A privilege on a ", constructs("WORKLOAD GROUP, RESOURCE, STAGE, STORAGE VAULT, FUNCTION, PROCEDURE"))
		p.accept("TABLE")
	}
	var parts []string // "" is a star
	for more := true; more; more = len(parts) < 3 && p.accept(".") {
		if p.accept("*") {
			parts = append(parts, "")
			continue
		}
		if len(parts) > 0 && parts[len(parts)-1] == "" {
			p.expected("*")
		}
		parts = append(parts, p.someName("a name or *"))
	}
	if len(parts) == 3 {
		p.inCatalog(parts[:1])
		parts = parts[1:]
	}
	if s.Name = parts[len(parts)-1]; len(parts) == 2 {
		s.Database = parts[0]
	}
	switch {
	case s.Name != "":
		s.Level = ast.OnTable
	case len(parts) == 1 || s.Database != "":
		s.Level = ast.OnDatabase
	}
}

// beforePassword finds the words that a password follows, even if they are misspelt or the statement is not understood.
var beforePassword = regexp.MustCompile(`(?i)\b(IDENTIFIED\b|I\w{6,}\s+BY\b|PAS+W\w*[ =]*|FOR\s+\S+\s*=)`)
