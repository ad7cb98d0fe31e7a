package shim

import (
	"fmt"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"

	"berth.local/shims/kube/internal/plugins"
	"berth.local/shims/kube/internal/translate"
)

// A booking is an ask or allocation that Berth has. No key is used twice, so what
// Berth says of a key that has been released can simply be ignored.
type booking struct {
	entry *si.Allocation
	size  translate.Amounts
	// Nil for foreign work.
	app *application
	// Nil for a placeholder of a task group, which has a template instead.
	task     *task
	template plugins.Subject
	// Empty while it is pending.
	node string
	// Whether Berth has said that it lacks only a node.
	lacksNode bool
	// Whether it will be asked for again because a plugin failed.
	retrying bool
	// If Berth has asked for it to stop: how, and why.
	ending  si.TerminationType
	message string
}

func (b *booking) subject() plugins.Subject {
	if b.task == nil {
		return b.template
	}
	return b.task.subject
}

// nextKey is the same after a restart for most pods, which keeps their tokens.
func (t *task) nextKey() string {
	key := fmt.Sprintf("%s/%s/%.8s", t.pod.Namespace, t.pod.Name, t.pod.UID)
	if t.keys++; t.keys > 1 {
		key = fmt.Sprintf("%s.%d", key, t.keys)
	}
	return key
}

// book completes the entry and sends it.
func (s *Shim) book(key string, b *booking) *booking {
	b.entry.AllocationKey, b.entry.PartitionName = key, partition
	b.entry.ResourcePerAlloc, b.entry.NodeID = b.size.Wire(), b.node
	if b.app != nil {
		b.entry.ApplicationID = b.app.id
	}
	s.bookings[key] = b
	s.out.allocation(b.entry)
	return b
}

// release takes nil too. It confirms whatever Berth has asked for.
func (s *Shim) release(b *booking) {
	if b == nil {
		return
	}
	kind := b.ending
	if kind == si.TerminationType_UNKNOWN_TERMINATION_TYPE || b.node == "" {
		kind = si.TerminationType_STOPPED_BY_RM
	}
	s.out.release(b.entry, kind)
	delete(s.bookings, b.entry.AllocationKey)
	switch {
	case b.task == nil:
		s.forgetPlaceholder(b)
	case b.task.placeholder == b:
		b.task.placeholder = nil
	default:
		b.task.booking = nil
	}
}

// lose releases a booking, and has its pod start over.
func (s *Shim) lose(b *booking) {
	switch t := b.task; {
	case t == nil:
		s.release(b)
	case t.isBound():
		s.release(b)
		s.changedTasks.Insert(t)
	default:
		s.withdraw(t)
		s.changedTasks.Insert(t)
	}
}

func (s *Shim) nextNumber() int {
	s.lastNumber++
	return s.lastNumber
}
