package ast

import "github.com/cistern-db/cistern/sql/types"

// Collate is Arg COLLATE Collation.
//
// Throughout a statement, a collation is zero only where none was written.
type Collate struct {
	Arg       Expr
	Collation types.Collation
}

func (*Collate) expr() {}
