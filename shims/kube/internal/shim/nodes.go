package shim

import (
	"maps"
	"slices"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"berth.local/shims/kube/internal/translate"
)

type node struct {
	// Nil once it has been deleted.
	object *v1.Node
	// What Berth has. The capacity is nil until it has the node.
	capacity   translate.Amounts
	attributes map[string]string
	open       bool
}

// taintCounts are the taints of all nodes.
type taintCounts struct {
	counts map[translate.Taint]int
	// Nil after a change.
	list []translate.Taint
}

func (c *taintCounts) add(node *v1.Node, sign int) {
	if node == nil {
		return
	}
	if c.counts == nil {
		c.counts = map[translate.Taint]int{}
	}
	for _, taint := range translate.Taints(node) {
		if c.counts[taint] += sign; c.counts[taint] == 0 {
			delete(c.counts, taint)
		}
		c.list = nil
	}
}

func (c *taintCounts) all() []translate.Taint {
	if c.list == nil {
		c.list = slices.Collect(maps.Keys(c.counts))
	}
	return c.list
}

func (s *Shim) noteNode(object *v1.Node, deleted bool) {
	name := object.Name
	n := s.nodes[name]
	if n == nil {
		n = &node{}
		s.nodes[name] = n
	}
	if deleted {
		object = nil
	}
	if n.object != nil || object != nil {
		s.plugins.ChangeNode(n.object, object)
	}
	s.taints.add(n.object, -1)
	s.taints.add(object, 1)
	n.object = object
	s.changedNodes.Insert(name)
}

// isKnown says whether Berth has the node.
func (s *Shim) isKnown(name string) bool {
	n := s.nodes[name]
	return n != nil && n.capacity != nil
}

// reconcileNodes creates nodes closed. It returns those that openNodes should look
// at once their pods have been replayed.
func (s *Shim) reconcileNodes() (names []string) {
	cameOrWent := sets.Set[string]{}
	for _, name := range sets.List(take(&s.changedNodes)) {
		n := s.nodes[name]
		if n == nil {
			continue
		}
		if n.object == nil {
			if n.capacity != nil {
				s.out.node(&si.NodeInfo{NodeID: name, Action: si.NodeInfo_DECOMISSION})
			}
			delete(s.nodes, name)
			cameOrWent.Insert(name)
			continue
		}
		capacity, attributes := translate.AmountsOf(n.object.Status.Allocatable), translate.Attributes(n.object)
		if s.types.offer(capacity) {
			s.touchAll()
		}
		action := si.NodeInfo_UPDATE
		if n.capacity == nil {
			action = si.NodeInfo_CREATE_DRAIN
			cameOrWent.Insert(name)
		}
		if !maps.Equal(capacity, n.capacity) || !maps.Equal(attributes, n.attributes) {
			s.out.node(&si.NodeInfo{NodeID: name, Action: action, SchedulableResource: capacity.Wire(), Attributes: attributes})
		}
		n.capacity, n.attributes = capacity, attributes
		names = append(names, name)
	}
	if len(cameOrWent) == 0 {
		return names
	}
	for _, b := range s.bookings {
		if cameOrWent.Has(b.node) {
			s.lose(b)
		}
	}
	for _, t := range s.tasks {
		if cameOrWent.Has(t.pod.Spec.NodeName) {
			s.changedTasks.Insert(t)
		}
	}
	return names
}

func (s *Shim) openNodes(names []string) {
	for _, name := range names {
		n := s.nodes[name]
		if open := s.phase != replaying && !n.object.Spec.Unschedulable; open != n.open {
			action := si.NodeInfo_DRAIN_NODE
			if n.open = open; open {
				action = si.NodeInfo_DRAIN_TO_SCHEDULABLE
			}
			s.out.node(&si.NodeInfo{NodeID: name, Action: action})
		}
	}
}
