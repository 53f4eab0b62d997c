package ast

import "github.com/cistern-db/cistern/sql/types"

// Expr is one of the pointer types in this file.
type Expr interface{ expr() }

// LiteralKind is how a Literal was spelled.
type LiteralKind uint8

// The kinds of literal.
const (
	Null      LiteralKind = iota
	Bool                  // Text is 1 or 0
	Integer               // digits, perhaps after a minus sign
	Decimal               // the same with a point
	Float                 // the same with an exponent
	String                // Text has no quotes or escapes
	Date                  // DATE 'Text'
	Timestamp             // TIMESTAMP 'Text'
	Time                  // TIME 'Text'
	Bytes                 // _binary 'Text'
	Bits                  // a hexadecimal or bit literal; Text is its bytes
)

// Literal is a constant.
type Literal struct {
	Kind LiteralKind
	Text string
	// Parameter means that it stands for a ?, so it is never a column's position.
	Parameter bool
	Collation types.Collation // of a String after the name of a character set
}

// Column names a column or an alias. The fields of Table may be empty.
type Column struct {
	Table TableName
	Name  string
}

// VariableScope says whose variable is meant.
type VariableScope uint8

// The scopes.
const (
	Session VariableScope = iota // @@x, @@session.x, @@local.x
	Global                       // @@global.x
	User                         // @x
)

// Variable is a system or user variable. Name is in lower case.
type Variable struct {
	Scope VariableScope
	Name  string
}

// Op is an operator.
type Op uint8

// The operators.
const (
	Add Op = iota
	Sub
	Mul
	Div
	IntDiv
	Mod
	Eq
	Ne
	Lt
	Le
	Gt
	Ge
	NullSafeEq
	Xor

	And
	Or

	Neg
	Not // also of NOT IN, NOT LIKE, NOT BETWEEN and IS NOT
	IsNull
	IsTrue
	IsFalse
)

// Binary applies an operator from Add to Xor.
type Binary struct {
	Op          Op
	Left, Right Expr
}

// Logic is a chain of And or of Or, flat however long it is.
type Logic struct {
	Op   Op
	Args []Expr
}

// Unary applies an operator from Neg to IsFalse.
type Unary struct {
	Op  Op
	Arg Expr
}

// Between is Arg BETWEEN Low AND High.
type Between struct {
	Arg, Low, High Expr
}

// In is Arg IN (List).
type In struct {
	Arg  Expr
	List []Expr
}

// Like is Arg LIKE Pattern ESCAPE Escape. Escape is one character, or empty.
type Like struct {
	Arg, Pattern Expr
	Escape       string
}

// Case is CASE. Operand and Else may be nil.
type Case struct {
	Operand Expr
	Whens   []When
	Else    Expr
}

// When is one arm of a Case.
type When struct {
	Match, Result Expr
}

// Cast is CAST or CONVERT.
type Cast struct {
	Arg  Expr
	Type types.Type
}

// Call is a call of a function, whose Name is in lower case. EXTRACT and the
// other forms with keywords are calls too. COUNT(*) has Star and no Args.
type Call struct {
	Name     string
	Args     []Expr
	Distinct bool
	Star     bool
	// Only GROUP_CONCAT has these.
	OrderBy   []OrderItem
	Separator *string
}

// Interval is INTERVAL Count Unit, with the unit in lower case.
type Interval struct {
	Count Expr
	Unit  string
}

func (*Literal) expr()  {}
func (*Column) expr()   {}
func (*Variable) expr() {}
func (*Binary) expr()   {}
func (*Logic) expr()    {}
func (*Unary) expr()    {}
func (*Between) expr()  {}
func (*In) expr()       {}
func (*Like) expr()     {}
func (*Case) expr()     {}
func (*Cast) expr()     {}
func (*Call) expr()     {}
func (*Interval) expr() {}
