// Package randomsql writes seeded random tables and queries that Cistern and MySQL should answer alike.
package randomsql

import (
	"math/rand/v2"
	"regexp"
)

// A Family is one kind of query, with the tables that it reads.
type Family struct {
	Name     string
	Ordered  bool     // every query fixes the order of its rows
	Settings []string // for MySQL's session
	Tables   func(*rand.Rand) (statements []string)
	Query    func(*rand.Rand) Query
}

// Query is one question in both dialects.
type Query struct{ Cistern, MySQL string }

// Families are all that there are.
var Families = []Family{Expressions, Joins, subqueries, analytic, aggregates, scalarTypes}

// dialects matches text that is «one thing here¦and another in MySQL», innermost first.
var dialects = regexp.MustCompile("«([^«¦]*)¦([^«»]*)»")

func inBoth(text string) Query {
	q := Query{text, text}
	for dialects.MatchString(q.Cistern) || dialects.MatchString(q.MySQL) {
		q = Query{dialects.ReplaceAllString(q.Cistern, "$1"), dialects.ReplaceAllString(q.MySQL, "$2")}
	}
	return q
}
