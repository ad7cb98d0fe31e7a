package plugins

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/backend/queue"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// A change is an event of the kind by which kube-scheduler retries its pods.
type change struct {
	event      fwk.ClusterEvent
	old, fresh any
}

// A listener stands in for kube-scheduler's queue, to hear of volumes and devices
// after the plugins have. Reserve and Cancel may call it too, so it must not take
// the caller's lock.
type listener struct {
	queue.SchedulingQueue
	plugins *Plugins
}

func (l listener) MoveAllToActiveOrBackoffQueue(_ klog.Logger, event fwk.ClusterEvent, old, fresh any, _ queue.PreEnqueueCheck) {
	switch event.Resource {
	case fwk.Node, fwk.Pod, fwk.AssignedPod, fwk.UnscheduledPod, fwk.TargetPod:
		// ChangeNode, Put and Remove note these.
	default:
		l.plugins.note(change{event, old, fresh})
	}
}

func (p *Plugins) note(c change) {
	p.changesMu.Lock()
	p.changes, p.stale = append(p.changes, c), true
	p.changesMu.Unlock()
	p.onChange()
}

// catchUp drops the verdicts from before the last change.
func (p *Plugins) catchUp() {
	p.changesMu.Lock()
	defer p.changesMu.Unlock()
	if p.stale {
		p.stale = false
		p.forgetVerdicts()
	}
}

type refusedClass struct {
	example *v1.Pod
	// The empty name stands for any plugin.
	plugins sets.Set[string]
	pods    sets.Set[types.UID]
}

// Watch has Outdated name the pod, once, after a change that may end the refusal.
func (p *Plugins) Watch(subject Subject, refusal *Refusal) {
	class := p.refused[subject.Class]
	if class == nil {
		class = &refusedClass{subject.Pod, sets.Set[string]{}, sets.Set[types.UID]{}}
		p.refused[subject.Class] = class
	}
	class.plugins.Insert(refusal.status.Plugin())
	class.pods.Insert(subject.Pod.UID)
}

// SuitsSomeNode says whether any node would take the pod if it had the room. If none
// would, it has watched the pod for all their refusals.
func (p *Plugins) SuitsSomeNode(subject Subject) bool {
	p.catchUp()
	if c := p.cycleOf(subject); !c.status.IsSuccess() {
		p.Watch(subject, &Refusal{c.status})
		return false
	}
	nodes, _ := p.snapshot.List()
	for _, info := range nodes {
		refusal := p.Suits(subject, info.Node().Name, nil)
		if refusal == nil {
			return true
		}
		p.Watch(subject, refusal)
	}
	return len(nodes) == 0
}

// WatchLikeItsClass is Watch, for a pod whose class is being watched.
func (p *Plugins) WatchLikeItsClass(subject Subject) {
	if class := p.refused[subject.Class]; class != nil {
		class.pods.Insert(subject.Pod.UID)
	}
}

// Unwatch is for a pod that no longer waits.
func (p *Plugins) Unwatch(subject Subject) {
	if class := p.refused[subject.Class]; class != nil {
		if class.pods.Delete(subject.Pod.UID); len(class.pods) == 0 {
			delete(p.refused, subject.Class)
		}
	}
}

// Outdated returns the watched pods that are worth trying again, by the word of
// the plugins that refused them. It also says whether a DeviceClass has changed.
func (p *Plugins) Outdated() (pods []types.UID, deviceClasses bool) {
	p.changesMu.Lock()
	changes := p.changes
	p.changes = nil
	p.changesMu.Unlock()
	for _, c := range changes {
		deviceClasses = deviceClasses || c.event.Resource == fwk.DeviceClass
		for name, class := range p.refused {
			if p.mayEnd(c, class) {
				pods = append(pods, class.pods.UnsortedList()...)
				delete(p.refused, name)
			}
		}
	}
	return pods, deviceClasses
}

func (p *Plugins) mayEnd(c change, class *refusedClass) bool {
	// Berth may give a new node the place in its records of one that has refused.
	if c.event.Resource == fwk.Node && c.event.ActionType == fwk.Add {
		return true
	}
	for plugin := range class.plugins {
		if plugin == "" && c.event.Resource != fwk.AssignedPod {
			return true
		}
		for _, wanted := range p.hints[plugin] {
			if !framework.MatchClusterEvents(wanted.Event, c.event) {
				continue
			}
			if wanted.QueueingHintFn == nil {
				return true
			}
			if hint, err := wanted.QueueingHintFn(p.log, class.example, c.old, c.fresh); err != nil || hint == fwk.Queue {
				return true
			}
		}
	}
	return false
}
