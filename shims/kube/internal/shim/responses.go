package shim

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	v1 "k8s.io/api/core/v1"

	berth "berth.local/shims/go"
	"berth.local/shims/kube/internal/writes"
)

// A callback is the shim as Berth's adapter sees it.
type callback struct{ *Shim }

var _ berth.Assumer = callback{}

func (c callback) UpdateNode(response *si.NodeResponse) error {
	for _, rejected := range response.Rejected {
		slog.Error("Berth has rejected a node", "node", rejected.NodeID, "cause", rejected.Reason)
	}
	return nil
}

func (c callback) UpdateApplication(response *si.ApplicationResponse) error {
	c.change(func() {
		for _, a := range response.Accepted {
			c.noteAnswer(a.ApplicationID, "")
		}
		for _, a := range response.Rejected {
			c.noteAnswer(a.ApplicationID, cmp.Or(a.Reason, "it gave no reason"))
		}
		for _, a := range response.Updated {
			c.noteState(a.ApplicationID, a.State, a.Message)
		}
	})
	return nil
}

func (c callback) UpdateAllocation(response *si.AllocationResponse) error {
	c.change(func() {
		for _, placed := range response.New {
			if b := c.pending(placed.AllocationKey); b != nil {
				c.notePlaced(b, placed.NodeID)
			}
		}
		for _, rejected := range response.RejectedAllocations {
			if b := c.bookings[rejected.AllocationKey]; b != nil {
				c.noteRejected(b, rejected.Reason)
			}
		}
		for _, released := range response.Released {
			if b := c.bookings[released.AllocationKey]; b != nil {
				c.noteReleased(b, released)
			}
		}
	})
	return nil
}

func (c callback) UpdateContainerSchedulingState(state *si.UpdateContainerSchedulingStateRequest) {
	c.change(func() {
		b := c.pending(state.AllocationKey)
		if b == nil || state.State != si.UpdateContainerSchedulingStateRequest_FAILED {
			return
		}
		if b.lacksNode = true; b.task != nil {
			b.task.report.restart()
		} else {
			b.app.taskGroups.cued = true
			c.changedGangs.Insert(b.app)
		}
	})
}

func (callback) SendEvent([]*si.EventRecord) {}

func (s *Shim) notePlaced(b *booking, node string) {
	b.node = node
	subject, t := b.subject(), b.task
	s.plugins.Unwatch(subject)
	if b.app.isGang() {
		s.changedGangs.Insert(b.app)
	}
	if !s.isKnown(node) {
		s.lose(b)
		return
	}
	if t == nil {
		s.plugins.PutOn(subject, node)
		return
	}
	if t.reservation == nil {
		// The cluster may have changed since the predicates were asked.
		reservation, refusal := s.plugins.Reserve(subject, node)
		if refusal != nil {
			s.setBack(t, fmt.Sprintf("Node %s was chosen, and then refused it: %v", node, refusal))
			return
		}
		t.reservation, t.reservedOn = reservation, node
	}
	if b == t.booking {
		s.bind(t)
	}
}

func (s *Shim) bind(t *task) {
	pod, node, reservation := t.pod, t.reservedOn, t.reservation
	abort, cancel := context.WithCancel(s.ctx)
	t.reservation, t.abortBinding = nil, cancel
	go func() {
		defer cancel()
		err := s.writer.Bind(abort, pod, node, reservation.Prepare)
		if err == nil || s.ctx.Err() != nil {
			return
		}
		s.mu.Lock()
		boundThere := t.pod.Spec.NodeName == node
		s.mu.Unlock()
		if !boundThere {
			reservation.Cancel()
		}
		s.change(func() {
			if t.abortBinding = nil; t.gone || t.isBound() {
				return
			}
			cause := fmt.Sprintf("Binding it to node %s failed: %v", node, err)
			slog.Warn("a placement is taken back", "pod", nameOf(pod), "node", node, "cause", err)
			s.writer.Event(writes.Reference(pod), v1.EventTypeWarning, "FailedBinding", cause)
			s.setBack(t, cause)
		})
	}()
}

func (s *Shim) noteRejected(b *booking, reason string) {
	switch t := b.task; {
	case t == nil:
		// Its other placeholders would wait for this one in vain.
		a := b.app
		s.remove(a)
		a.state = adding
		s.noteAnswer(a.id, fmt.Sprintf("task group %s: %s", b.entry.TaskGroupName, reason))
	case !t.isBound():
		s.setBack(t, "Berth has rejected it: "+reason)
	default:
		slog.Warn("Berth has rejected a running pod", "pod", nameOf(t.pod), "cause", reason)
		if b.app != nil {
			t.unreplayable = true
			s.lose(b)
		}
	}
}

func (s *Shim) noteReleased(b *booking, released *si.AllocationRelease) {
	b.ending, b.message = released.TerminationType, released.Message
	switch {
	case b.ending == si.TerminationType_PLACEHOLDER_REPLACED:
		s.release(b)
	case b.ending == si.TerminationType_STOPPED_BY_RM || b.entry.Placeholder || b.node == "":
		s.lose(b)
	default:
		// Its room stays charged until the pod has gone.
		s.changedTasks.Insert(b.task)
	}
}
