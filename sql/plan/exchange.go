package plan

import "github.com/cistern-db/cistern/sql/types"

// Exchange moves rows between the nodes of a group, which all run the same plan.
// The root runs on the first node alone, and the input of an Exchange on every node.
type Exchange struct {
	Input Node
	Kind  ExchangeKind
	Keys  []*Expr // of a Shuffle
	// FromFirst means that Input runs on the first node alone.
	FromFirst bool
	// Ordered keeps the order of a divided table's morsels. A node that is held
	// back for it must hold back no other, so no Exchange may stream into this one, unless it is FromFirst.
	Ordered bool
	// Limit, if positive, is how many leading rows of each node are needed.
	Limit int64
	// Filters are the dynamic filters, made above and used below, that each
	// receiver makes of its own rows. Below, only their union may be used.
	Filters []PartialFilter
}

// ExchangeKind says where an Exchange sends a row.
type ExchangeKind uint8

// The kinds.
const (
	Gather    ExchangeKind = iota // to the first node
	Broadcast                     // to every node
	Shuffle                       // to the node that its Keys choose
)

func (k ExchangeKind) String() string { return [...]string{"Gather", "Broadcast", "Shuffle"}[k] }

// PartialFilter is a join's dynamic filter, of keys of some type.
type PartialFilter struct {
	ID   DynamicID
	Type types.Type
}

// Output implements Node.
func (n *Exchange) Output() []Column { return n.Input.Output() }
