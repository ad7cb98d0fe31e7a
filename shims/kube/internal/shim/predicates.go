package shim

import (
	"errors"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"k8s.io/apimachinery/pkg/types"

	"berth.local/shims/kube/internal/plugins"
)

var (
	errWithdrawn = errors.New("the pod no longer waits")
	errOtherNode = errors.New("the pod has its room on another node")
)

// A plugin that could not judge is asked again after this long.
const faultPause = 10 * time.Second

// pending returns nil unless the key is that of an ask which is still wanted.
func (s *Shim) pending(key string) *booking {
	if b := s.bookings[key]; b != nil && b.node == "" && b.subject().Pod != nil {
		return b
	}
	return nil
}

func (c callback) Predicates(args *si.PredicatesArgs) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	b := c.pending(args.AllocationKey)
	switch {
	case b == nil:
		return errWithdrawn
	case b.task != nil && b.task.reservation != nil:
		if b.task.reservedOn != args.NodeID {
			return errOtherNode
		}
		return nil
	case args.Allocate:
		return c.verdict(b, c.plugins.Fits(b.subject(), args.NodeID))
	}
	var replaced []types.UID
	if !b.entry.Placeholder {
		if placeholder := b.app.taskGroups.named(b.entry.TaskGroupName).on(args.NodeID); placeholder != nil {
			replaced = append(replaced, placeholder.template.Pod.UID)
		}
	}
	return c.verdict(b, c.plugins.Suits(b.subject(), args.NodeID, replaced))
}

func (c callback) PreemptionPredicates(args *si.PreemptionPredicatesArgs) *si.PreemptionPredicatesResponse {
	c.mu.Lock()
	defer c.mu.Unlock()
	b := c.pending(args.AllocationKey)
	if b == nil {
		return &si.PreemptionPredicatesResponse{}
	}
	var victims []types.UID
	for index, key := range args.PreemptAllocationKeys {
		if victim := c.bookings[key]; victim != nil && victim.task != nil {
			victims = append(victims, victim.task.pod.UID)
		} else if victim != nil {
			victims = append(victims, victim.template.Pod.UID)
		}
		if index < int(args.StartIndex) {
			continue
		}
		refusal := c.plugins.Suits(b.subject(), args.NodeID, victims)
		if c.verdict(b, refusal) == nil {
			return &si.PreemptionPredicatesResponse{Success: true, Index: int32(index)}
		}
		if !refusal.IsResolvable() {
			break
		}
	}
	return &si.PreemptionPredicatesResponse{}
}

func (c callback) Assume(key, node string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	b := c.pending(key)
	if b == nil {
		return errWithdrawn
	}
	c.assumed = append(c.assumed, c.plugins.Suppose(b.subject(), node))
	return nil
}

func (c callback) Forget(string, string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := len(c.assumed) - 1
	c.assumed[last]()
	c.assumed = c.assumed[:last]
	c.wakeReview.send()
}

// verdict arranges for a refusal to be taken back when it may no longer hold.
func (s *Shim) verdict(b *booking, refusal *plugins.Refusal) error {
	if refusal == nil {
		return nil
	}
	s.plugins.Watch(b.subject(), refusal)
	if refusal.IsFault() && !b.retrying {
		b.retrying = true
		s.after(faultPause, func() {
			b.retrying = false
			s.askAgain(b)
		})
	}
	return refusal
}

// askAgain has Berth forget what the predicates have said of an ask. It takes nil too.
func (s *Shim) askAgain(b *booking) {
	if b != nil && s.pending(b.entry.AllocationKey) == b {
		s.out.allocation(b.entry)
	}
}

// reviewRefusals retries the pods that a change may have helped.
func (s *Shim) reviewRefusals() {
	if len(s.assumed) > 0 {
		return
	}
	outdated, deviceClasses := s.plugins.Outdated()
	if deviceClasses {
		s.touchAll()
	}
	// Berth would ask about each node for each pod, so one pod of a class goes first.
	helped := map[plugins.Class]bool{}
	for _, uid := range outdated {
		t := s.tasks[uid]
		switch {
		case t == nil:
			s.askAgain(s.placeholders[uid])
		case t.isBound():
		case t.obstacle != "":
			s.changedTasks.Insert(t)
		case t.app != nil && t.app.isGang():
			s.askAgain(t.placeholder)
			s.askAgain(t.booking)
		default:
			if _, known := helped[t.subject.Class]; !known {
				helped[t.subject.Class] = s.plugins.SuitsSomeNode(t.subject)
			}
			if helped[t.subject.Class] {
				s.askAgain(t.booking)
			} else {
				s.plugins.WatchLikeItsClass(t.subject)
			}
		}
		s.out.flushIfLarge()
	}
}
