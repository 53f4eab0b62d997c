package parse

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

const (
	// maxWarmItems bounds the tables or patterns of a job, which the catalog keeps.
	maxWarmItems   = 1000
	maxWarmPattern = 1024
)

func (p *parser) warmUp() ast.Statement {
	if p.expect("UP"); !p.acceptGroup() {
		p.expected("COMPUTE GROUP")
	}
	s := &ast.WarmUp{Group: p.groupName()}
	p.expect("WITH")
	switch {
	case p.acceptGroup():
		s.From = p.groupName()
	case p.is("TABLE"):
		for more := true; more; more = p.accept("AND") {
			s.Tables = append(s.Tables, p.warmTable())
		}
		if p.is(",") {
			p.expected("AND TABLE before each further table")
		}
	default:
		p.expected("TABLE or COMPUTE GROUP")
	}
	if s.Force = p.accept("FORCE"); p.acceptPair("ON", "TABLES") {
		p.warmRules(s)
	}
	if p.accept("PROPERTIES") {
		p.warmMode(s, p.properties())
	}
	switch rules := len(s.Include) + len(s.Exclude); {
	case rules > 0 && (s.From == "" || !s.OnCommit):
		p.badWarmUp(`ON TABLES needs WITH COMPUTE GROUP and "sync_mode"="event_driven"`)
	case max(rules, len(s.Tables)) > maxWarmItems:
		p.badWarmUp("A warm-up may name at most %d tables, partitions or patterns", maxWarmItems)
	}
	return s
}

func (p *parser) badWarmUp(format string, args ...any) {
	p.fail(sqlerr.New(sqlerr.WrongArguments, format, args...))
}

func (p *parser) warmTable() ast.WarmTable {
	p.expect("TABLE")
	t := ast.WarmTable{Table: p.tableName()}
	if p.accept("PARTITION") {
		t.Partition = p.name()
	}
	return t
}

func (p *parser) warmRules(s *ast.WarmUp) {
	p.expect("(")
	for more := true; more; more = p.accept(",") {
		rules := &s.Include
		if p.accept("EXCLUDE") {
			rules = &s.Exclude
		} else if !p.accept("INCLUDE") {
			p.expected("INCLUDE or EXCLUDE")
		}
		pattern := p.string()
		if database, table, _ := strings.Cut(pattern, "."); database == "" || table == "" || len(pattern) > maxWarmPattern {
			p.badWarmUp("'%.200s' is not a pattern of database.table, such as 'sales.*'", pattern)
		}
		*rules = append(*rules, pattern)
	}
	p.closeList()
}

func (p *parser) warmMode(s *ast.WarmUp, properties map[string]string) {
	take := func(key, otherwise string) string {
		value, given := properties[key]
		if delete(properties, key); !given {
			return otherwise
		}
		return strings.ToLower(strings.TrimSpace(value))
	}
	mode := take("sync_mode", "once")
	switch mode {
	case "once":
	case "periodic":
		seconds, err := strconv.ParseInt(take("sync_interval_sec", ""), 10, 32)
		if s.Every = time.Duration(seconds) * time.Second; err != nil || seconds < 1 {
			p.badWarmUp(`A periodic warm-up needs "sync_interval_sec", a positive whole number of seconds`)
		}
	case "event_driven":
		if s.OnCommit = true; take("sync_event", "load") != "load" {
			p.badWarmUp(`"sync_event" can only be "load", which includes compaction and changes of schema`)
		}
	default:
		p.badWarmUp(`"sync_mode" is once, periodic or event_driven, not '%.64s'`, mode)
	}
	if len(properties) > 0 {
		p.badWarmUp(`A warm-up whose "sync_mode" is %s has no property '%.64s'`, mode, slices.Min(slices.Collect(maps.Keys(properties))))
	}
}

func (p *parser) cancelWarmUp() ast.Statement {
	if p.expect("UP", "JOB", "WHERE"); !p.accept("ID", "JOBID") {
		p.expected("ID")
	}
	p.expect("=")
	return &ast.CancelWarmUp{ID: p.count()}
}

func (p *parser) showWarmUpJobs() ast.Statement {
	if p.expect("UP"); !p.accept("JOB", "JOBS") {
		p.expected("JOB")
	}
	s := &ast.Show{Listing: ast.ShowWarmUpJobs}
	if p.accept("WHERE") {
		if p.is("ID") { // Doris's name for the column in this place
			p.tok.value = "JobId"
		}
		s.Where = p.expr()
	}
	if p.is("LIMIT") {
		s.Limit = p.limit()
	}
	return s
}
