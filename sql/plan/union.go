package plan

// A Branch is an input whose columns From become another node's columns, one
// for one and with equal types.
type Branch struct {
	Input Node
	From  []ColumnID
}

// Union yields the rows of every branch in turn: UNION ALL. The other set
// operations are bound as groups and joins.
type Union struct {
	Columns  []Column
	Branches []Branch
}

// SharedID names rows that are computed once and read many times.
type SharedID int32

// With computes Definition once, for the Reads of ID within Input, and yields Input's rows.
type With struct {
	ID         SharedID
	Name       string
	Definition Node
	Input      Node
}

// Recursive yields Anchor's rows, then runs Step until it adds no row. A Read of
// ID within Step gives the rows that the previous round added. With Distinct, a
// row that was yielded before is not added. More than MaxRounds is error 3636.
type Recursive struct {
	ID           SharedID
	Name         string
	Columns      []Column
	Anchor, Step Branch
	Distinct     bool
	Carried      int // how many leading Columns Distinct does not look at
	MaxRounds    int64
}

// Read yields shared rows. From names each of Columns among the output of the
// With's Definition, or among the Recursive's Columns.
type Read struct {
	ID      SharedID
	Name    string
	Columns []Column
	From    []ColumnID
	Dynamic []DynamicUse
}

// Output implements Node.
func (n *Union) Output() []Column { return n.Columns }

// Output implements Node.
func (n *With) Output() []Column { return n.Input.Output() }

// Output implements Node.
func (n *Recursive) Output() []Column { return n.Columns }

// Output implements Node.
func (n *Read) Output() []Column { return n.Columns }
