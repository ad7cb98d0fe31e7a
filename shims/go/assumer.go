package berth

import "errors"

// An Assumer is a callback whose predicates may depend on the other members of a
// gang, as pod affinity and spreading do. The adapter uses these methods if the
// callback has them. Without them, predicates see a member only once it is in
// UpdateAllocation, which is too late to take it back.
type Assumer interface {
	// Assume has both predicates take the ask for placed on the node, while they
	// are asked about later members. It must not be bound. An error is a refusal
	// of the node, and leaves nothing to forget.
	Assume(allocationKey, nodeID string) error
	// Forget undoes Assume, last first. Each is undone before any call but those
	// of the predicates, even if the gang is then placed, and even after Stop.
	Forget(allocationKey, nodeID string)
}

var errNoAssumer = errors.New("the shim has not offered to assume")

type askOnNode interface {
	GetAllocationKey() string
	GetNodeID() string
}

// assumptions are the members that the shim takes for placed.
type assumptions struct {
	session *session
	members []askOnNode
}

func (a *assumptions) add(member askOnNode) error {
	s := a.session
	if s.assumer == nil {
		return errNoAssumer
	}
	verdict := s.call(func() error { return s.assumer.Assume(member.GetAllocationKey(), member.GetNodeID()) })
	if verdict == nil {
		a.members = append(a.members, member)
	}
	return verdict
}

// forget goes on when the session is over, since the shim's cache may outlive it.
func (a *assumptions) forget() {
	for i := len(a.members) - 1; i >= 0; i-- {
		a.session.assumer.Forget(a.members[i].GetAllocationKey(), a.members[i].GetNodeID())
	}
	a.members = nil
}
