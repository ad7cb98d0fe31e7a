package shim

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"google.golang.org/protobuf/proto"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"berth.local/shims/kube/internal/plugins"
	"berth.local/shims/kube/internal/translate"
	"berth.local/shims/kube/internal/writes"
)

// A task is a pod that has a node, or is ours to find one for.
type task struct {
	pod  *v1.Pod
	gone bool
	// Only while the pod has no node.
	subject plugins.Subject

	// Nil for another scheduler's pod.
	app *application
	// What the pod says of its application, and what is wrong with that.
	says  translate.Application
	fault error

	booking *booking
	// Holds the room of a PodGroup's member until all members have some.
	placeholder *booking
	keys        int
	// What the pod looked like when it asked.
	askedAs *si.Allocation
	class   plugins.Class

	// From its placement until its binding begins.
	reservation *plugins.Reservation
	reservedOn  string
	// From then until the binding has failed, or the informer shows it.
	abortBinding func()

	// Why it may not ask, if that is so.
	obstacle string
	// What went wrong last, while it pauses after that.
	setback string
	pauses  backoff
	// Why it will never run, if that is so.
	failure string
	// Whether Berth would not take it as its application's running work.
	unreplayable bool
	protected    bool
	stopBegun    bool

	report report
}

func (t *task) isBound() bool { return t.pod.Spec.NodeName != "" }

// hasStarted includes a pod that is being bound.
func (t *task) hasStarted() bool { return t.isBound() || t.abortBinding != nil }

func oldestFirst(tasks sets.Set[*task]) []*task {
	list := tasks.UnsortedList()
	slices.SortFunc(list, func(a, b *task) int {
		return cmp.Or(a.pod.CreationTimestamp.Compare(b.pod.CreationTimestamp.Time),
			cmp.Compare(a.pod.Name, b.pod.Name), cmp.Compare(a.pod.UID, b.pod.UID))
	})
	return list
}

func (s *Shim) isOurs(pod *v1.Pod) bool {
	return slices.Contains(s.options.SchedulerNames, pod.Spec.SchedulerName)
}

func (s *Shim) notePod(pod *v1.Pod, deleted bool) {
	bound, ours := pod.Spec.NodeName != "", s.isOurs(pod)
	if ours && translate.IsPlaceholder(pod) {
		if !deleted && pod.DeletionTimestamp == nil && !s.shown.Has(nameOf(pod)) {
			s.writer.DeletePlaceholder(pod.Namespace, pod.Name)
		}
		ours = false
	}
	t := s.tasks[pod.UID]
	deleted = deleted || !bound && (!ours || pod.DeletionTimestamp != nil)
	if t == nil {
		if deleted {
			return
		}
		t = &task{}
		s.tasks[pod.UID] = t
	}
	t.pod, t.gone = pod, deleted
	s.changedTasks.Insert(t)
	if bound && ours {
		s.noteRunning(t)
	}

	old := t.subject
	if deleted || bound {
		t.subject = plugins.Subject{}
		s.waiting.Delete(t)
	} else {
		t.subject = plugins.NewSubject(pod)
		s.waiting.Insert(t)
	}
	if old.Pod != nil && old.Class != t.subject.Class {
		s.plugins.Unwatch(old)
	}
	if deleted {
		delete(s.tasks, pod.UID)
		s.plugins.Remove(pod.UID)
	} else if bound {
		s.plugins.Put(pod)
	}
}

func (s *Shim) reconcileTask(t *task) {
	switch {
	case t.gone:
		s.withdraw(t)
	case t.isBound():
		s.reconcileRunning(t)
	default:
		s.reconcileWaiting(t)
	}
	if t.app != nil && t.app.isGang() {
		s.changedGangs.Insert(t.app)
	}
}

// withdraw takes a pod off Berth's books and, unless it is bound, off its node.
func (s *Shim) withdraw(t *task) {
	s.release(t.booking)
	s.dropPlacement(t)
}

func (s *Shim) dropPlacement(t *task) {
	s.release(t.placeholder)
	if t.reservation != nil {
		t.reservation.Cancel()
	}
	if t.abortBinding != nil {
		t.abortBinding()
	}
	if t.reservedOn != "" && !t.isBound() {
		s.plugins.Remove(t.pod.UID)
	}
	t.reservation, t.reservedOn = nil, ""
}

// setBack withdraws a pod, which asks again after a pause.
func (s *Shim) setBack(t *task, cause string) {
	s.withdraw(t)
	t.setback, t.report.due = cause, time.Time{}
	s.changedTasks.Insert(t)
	s.after(t.pauses.next(), func() {
		if t.setback = ""; !t.gone {
			s.changedTasks.Insert(t)
		}
	})
}

func (s *Shim) reconcileWaiting(t *task) {
	if t.abortBinding != nil {
		// A victim that has not started has nothing to stop.
		if t.booking != nil && t.booking.ending != 0 {
			t.abortBinding()
		}
		return
	}
	if obstacle := s.obstacleOf(t); obstacle != t.obstacle {
		t.obstacle = obstacle
		t.report.restart()
	}
	if t.obstacle != "" {
		s.withdraw(t)
		return
	}
	// Berth changes nothing of an ask but its size. Taints that have come since are
	// left to the predicates.
	if now := s.entryOf(t, nil); t.class != t.subject.Class || !proto.Equal(now, t.askedAs) {
		s.withdraw(t)
		t.class, t.askedAs = t.subject.Class, now
	}
	if t.booking == nil && !t.app.isPodGroup() {
		s.ask(t)
	}
}

// obstacleOf says why a pod that waits may not ask, or nothing.
func (s *Shim) obstacleOf(t *task) string {
	a := t.app
	switch {
	case t.failure != "":
		return t.failure
	case t.fault != nil:
		return t.fault.Error()
	case a.fault != "":
		return a.fault
	case a.rejection != "":
		return "Berth has rejected its application: " + a.rejection
	case a.state != accepted || s.phase != scheduling && !a.resumes:
		return "It waits for Berth to take its application"
	case t.says.Topology.Required != "" && t.says.Topology.Required != a.topology.Required:
		return "It requires the topology level " + t.says.Topology.Required + ", unlike its PodGroup or the first pods of its application"
	case t.setback != "":
		return t.setback
	}
	if refusal := s.plugins.Admit(t.subject); refusal != nil {
		s.plugins.Watch(t.subject, refusal)
		return refusal.Error()
	}
	return ""
}

func (s *Shim) ask(t *task) {
	s.askForTaskGroups(t.app)
	t.booking = s.book(t.nextKey(), &booking{entry: s.entryOf(t, s.taints.all()), size: s.sizeOf(t.pod), app: t.app, task: t})
	if t.reservation == nil {
		t.report.restart()
	}
}

// entryOf has the size too, so that two can be compared.
func (s *Shim) entryOf(t *task, taints []translate.Taint) *si.Allocation {
	entry := translate.Ask(t.pod, s.surroundingsOf(t.pod, taints))
	entry.ResourcePerAlloc = s.sizeOf(t.pod).Wire()
	entry.Originator = t.app.originator == t.pod.UID
	if t.app.isPodGroup() {
		// A group of its own ties it to its own placeholder.
		entry.TaskGroupName = t.pod.Name
		t.app.group.Apply(entry)
	}
	return entry
}

func (s *Shim) reconcileRunning(t *task) {
	s.dropPlacement(t)
	t.abortBinding, t.askedAs = nil, nil
	pod, a := t.pod, t.app
	// What no queue takes still has its room. It is never forced into one, since
	// anyone who may create pods can give them a node and name any queue.
	if a != nil && (a.rejection != "" || t.unreplayable) {
		a = nil
	}
	if b := t.booking; b != nil && (b.node != pod.Spec.NodeName || b.app != a) {
		s.release(b)
	}
	if !s.isKnown(pod.Spec.NodeName) || a != nil && a.state != accepted {
		return
	}

	size, b := s.sizeOf(pod), t.booking
	changed := b == nil || !maps.Equal(size, b.size)
	if b == nil {
		b = &booking{entry: translate.Foreign(pod), app: a, task: t, node: pod.Spec.NodeName}
		if a != nil {
			s.askForTaskGroups(a)
			b.entry = s.entryOf(t, nil)
			delete(b.entry.AllocationTags, translate.SelectorTag)
			b.entry.AllocationTags[translate.StartedTag] = strconv.FormatInt(translate.Started(pod).Unix(), 10)
		}
	}
	unfinished := writes.UnfinishedPreemption(pod)
	if a != nil {
		for tag, is := range map[string]bool{
			translate.StoppingTag: pod.DeletionTimestamp != nil || unfinished != "", translate.ProtectedTag: t.protected,
		} {
			if (b.entry.AllocationTags[tag] == "true") != is {
				b.entry.AllocationTags[tag], changed = strconv.FormatBool(is), true
			}
		}
	}
	if changed {
		key := b.entry.AllocationKey
		if key == "" {
			key = t.nextKey()
		}
		b.size = size
		t.booking = s.book(key, b)
	}
	s.stopIfAsked(t, unfinished)
}
