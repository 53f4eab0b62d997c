package types

// Slice says which rows of a table are read. The zero value is all of them, at
// the statement's snapshot.
type Slice struct {
	// Version, if set, is the table's, whose columns are then the ones to read.
	Version uint64
	// Changes asks for the rows that the versions after Since, up to Version, added and deleted.
	Changes bool
	Since   uint64
	// Partitions, if set, are the only ones to read.
	Partitions []string
}

// ChangeColumns come first in changes().
var ChangeColumns = []Column{
	{ID: OpField, Name: "_op", Type: Type{Kind: Varchar, Length: 6}},
	{ID: VersionField, Name: "_version", Type: Of(BigInt)},
	{ID: TimeField, Name: "_time", Type: Type{Kind: DateTime, Scale: MaxTimeScale, Zoned: true}},
}
