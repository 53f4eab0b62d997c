package types

// Collation is MySQL's number for a collation. Package collate gives it a name and a meaning.
// Zero is no collation: such text compares by bytes.
type Collation uint16

// Coercibility is how readily text gives up its collation to other text: the least value holds most firmly.
// Zero is not stated. MySQL numbers the rest from 0.
type Coercibility uint8

// The coercibilities.
const (
	Explicit  Coercibility = iota + 1 // of COLLATE
	Unsettled                         // of text joined from two collations, neither of which wins
	Implicit                          // of a column
	SystemConstant
	Coercible // of a literal
	Numeric
	Ignorable // of NULL
)

func (c Coercibility) String() string {
	return [...]string{"", "EXPLICIT", "NONE", "IMPLICIT", "SYSCONST", "COERCIBLE", "NUMERIC", "IGNORABLE"}[c]
}
