package types

// Collation is MySQL's number for a collation. Package collate gives it a name and a meaning.
// Zero is no collation: such text compares by bytes.
type Collation uint16
