package ast

import "github.com/cistern-db/cistern/sql/sqlerr"

const (
	// MaxDepth is how deeply expressions and queries may nest. Everything that
	// walks a statement or a plan recurses, and relies on it.
	MaxDepth = 1000
	// MaxColumnName is the most characters in the name of a column.
	MaxColumnName = 256
)

// ErrTooDeep refuses a statement beyond MaxDepth.
var ErrTooDeep = sqlerr.New(sqlerr.TooDeep,
	"The statement nests more than %d levels deep; each operator of a chain such as a+b+c is a level, apart from AND and OR", MaxDepth)
