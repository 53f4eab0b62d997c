package plan

import "github.com/cistern-db/cistern/sql/types"

// IDs hands out ids that a plan does not use.
type IDs struct {
	column ColumnID
	shared SharedID
}

// NewIDs returns the ids that root leaves free.
func NewIDs(root Node) *IDs {
	ids := &IDs{}
	Walk(root, func(n Node) {
		for _, c := range Defined(n) {
			ids.column = max(ids.column, c.ID)
		}
		switch n := n.(type) {
		case *With:
			ids.shared = max(ids.shared, n.ID)
		case *Recursive:
			ids.shared = max(ids.shared, n.ID)
		}
	})
	return ids
}

// Column returns a new column.
func (ids *IDs) Column(name string, t types.Type) Column {
	ids.column++
	return Column{ID: ids.column, Name: name, Type: t}
}

// Shared returns a new id for a With.
func (ids *IDs) Shared() SharedID {
	ids.shared++
	return ids.shared
}

// Defined returns the columns that n makes, rather than passes on from an input.
func Defined(n Node) []Column {
	switch n := n.(type) {
	case *Scan:
		return n.Columns
	case *Window:
		return n.Columns
	case *Values, *Project, *Aggregate, *Expand, *Union, *Recursive, *Read:
		return n.Output()
	case *Draw:
		return []Column{n.Column}
	case *Join:
		if n.Kind == Mark {
			return []Column{n.Mark}
		}
	}
	return nil
}
