package plan

// Write is a statement that changes the rows of one table.
type Write struct {
	Kind WriteKind
	// Rows yields every column of the table, hidden and generated ones too, in order and
	// of exactly its type. An AUTO_INCREMENT column is NULL where it is to be numbered.
	// For Update the old row's types.AddressField follows, and then a BOOLEAN that
	// says whether the two rows differ. For Delete the address is all.
	// An address may come more than once, and then its first row counts.
	Rows Node

	// MovesKeys says that an Update assigns a column of the key.
	MovesKeys bool
	// Set gives each column's value when InsertOrUpdate finds its key. It reads Old
	// and New, the row that is there and the one from Rows, and gives the key of one of them.
	Set      []*Expr
	Old, New []Column
	// Partitions, if set, are the only ones that may take rows, and that Overwrite empties.
	Partitions []string
}

// WriteKind says what a Write does. Without a key, the first five only add rows.
type WriteKind uint8

// The kinds.
const (
	Insert         WriteKind = iota // as the table's model says
	InsertNew                       // a key that is there is error 1062
	InsertIgnore                    // a key that is there keeps its row
	Replace                         // the whole row, in an AGGREGATE table too
	InsertOrUpdate                  // ON DUPLICATE KEY UPDATE
	Overwrite                       // Insert, in place of all rows
	Update
	Delete
)
