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

// dialects matches text that is «one thing here¦and another in MySQL».
var dialects = regexp.MustCompile("«(.*?)¦(.*?)»")

func inBoth(text string) Query {
	return Query{dialects.ReplaceAllString(text, "$1"), dialects.ReplaceAllString(text, "$2")}
}
