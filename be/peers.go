package be

import (
	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/be/rpc"
	"github.com/cistern-db/cistern/meta/member"
)

// openPeers sets n.dial. It does no I/O.
func (n *Node) openPeers() (err error) {
	if n.peers, err = rpc.NewPool(n.warehouse.Secret()); err != nil {
		return err
	}
	if n.dial = n.peers.Dial; n.config.Local != nil {
		n.dial = n.config.Local(n.dial)
	}
	n.crew.Dial = n.peer
	return nil
}

// peer returns the node of this group at an address.
func (n *Node) peer(addr string) (api.Node, error) {
	return n.dial(member.Node{Group: n.config.Group, Addr: addr})
}
