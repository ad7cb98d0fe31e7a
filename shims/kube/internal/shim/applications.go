package shim

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"berth.local/shims/kube/internal/translate"
)

// Berth's messages. That of a gang starts with the reason that its pods get.
const (
	gangTimedOut = "ResourceReservationTimeout"
	cancelled    = "an administrator has cancelled the application"
)

// Whether Berth has an application.
type standing int

const (
	absent standing = iota
	adding
	accepted
)

type application struct {
	identity translate.Identity
	id       string
	tasks    sets.Set[*task]

	state standing
	// What it was last added with.
	added      *si.AddApplicationRequest
	limits     map[string]string
	originator types.UID
	topology   translate.Topology
	// Whether it has had work, and so completes by itself.
	used bool
	// Whether it is a gang that had started in part when it was added.
	resumes bool

	// Why its pods may not ask, by the shim's word and by Berth's.
	fault, rejection string
	pauses           backoff
	pausing          bool
	timer            *time.Timer

	group translate.Group
	// Says how many members its PodGroup lacks, if any.
	shortage   string
	taskGroups taskGroups
}

func (a *application) isPodGroup() bool { return a.identity.Group.Name != "" }
func (a *application) isGang() bool     { return a.isPodGroup() || len(a.taskGroups.groups) > 0 }

// assign puts a task in its application. That stays the same once it has a node.
func (s *Shim) assign(t *task) {
	a := t.app
	if t.gone {
		s.leave(t)
		return
	}
	if a != nil && t.hasStarted() || !s.isOurs(t.pod) || translate.IsPlaceholder(t.pod) {
		return
	}
	queue := t.says.Queue
	t.says, t.fault = translate.ApplicationOf(t.pod, s.rules)
	if a != nil && a.identity == t.says.Identity {
		if queue != t.says.Queue {
			s.retry(a)
		}
		return
	}
	s.leave(t)
	if a = s.apps[t.says.Identity]; a == nil {
		a = &application{identity: t.says.Identity, id: t.says.Name, tasks: sets.Set[*task]{}}
		if s.appsByID[a.id] != nil {
			a.id = fmt.Sprintf("%s~%.5x", a.id, sha256.Sum256(fmt.Appendf(nil, "%q", a.identity)))
		}
		s.apps[a.identity], s.appsByID[a.id] = a, a
	}
	// A new job does not inherit the terms of an earlier one of its name, which is completing.
	if len(a.tasks) == 0 && a.state == accepted &&
		(a.isGang() || len(t.says.TaskGroups.Groups) > 0 || t.says.Queue != a.added.QueueName || t.says.User != a.added.Ugi.User ||
			t.says.Topology != a.topology) {
		s.remove(a)
	}
	t.app = a
	if a.tasks.Insert(t); a.state != accepted || a.topology.Or(t.says.Topology) != a.topology {
		s.changedApps.Insert(a)
	}
}

func (s *Shim) leave(t *task) {
	a := t.app
	if a == nil {
		return
	}
	s.withdraw(t)
	if a.tasks.Delete(t); len(a.tasks) == 0 {
		s.changedApps.Insert(a)
	}
	if t.app = nil; a.isGang() {
		s.changedGangs.Insert(a)
	}
}

// retry has an application looked at again, even if it has been rejected.
func (s *Shim) retry(a *application) {
	a.pausing = false
	s.changedApps.Insert(a)
}

func (s *Shim) touchTasks(a *application) {
	maps.Copy(s.changedTasks, a.tasks)
}

func (s *Shim) reconcileApplication(a *application) {
	if a.state == adding || s.apps[a.identity] != a {
		return
	}
	if len(a.tasks) == 0 {
		// A gang must not keep its room, nor pass its terms on to the next job of its name.
		if a.state == accepted && (!a.used || a.isGang()) {
			s.remove(a)
		}
		if a.state == absent {
			delete(s.apps, a.identity)
			delete(s.appsByID, a.id)
		}
		return
	}

	namespace, err := s.listers.namespaces.Get(a.identity.Namespace)
	if err != nil {
		// Its informer is behind that of the pods.
		return
	}
	limits, fault := translate.NamespaceTags(namespace)
	group, groupFault := s.groupOf(a.identity)
	text := ""
	if fault = cmp.Or(fault, groupFault); fault != nil {
		text = fault.Error()
	}
	differs := (group.Least > 1) != (a.group.Least > 1) || group.StopsWhole != a.group.StopsWhole ||
		topologyOf(group, oldestFirst(a.tasks)) != a.topology
	if a.state == accepted && differs && !slices.ContainsFunc(a.tasks.UnsortedList(), (*task).hasStarted) {
		s.remove(a)
	}
	if text != a.fault || group != a.group {

		a.fault, a.group = text, group
		s.touchTasks(a)
	}
	if a.state == absent && !a.pausing {
		s.add(a, limits)
	} else if a.state == accepted && fault == nil && !maps.Equal(limits, a.limits) {
		s.passOnLimits(a, limits)
	}
}

// topologyOf takes each level from the group, or else from the first pod that names one.
func topologyOf(group translate.Group, tasks []*task) translate.Topology {
	topology := translate.Topology{Required: group.Level}
	for _, t := range tasks {
		topology = topology.Or(t.says.Topology)
	}
	return topology
}

func (s *Shim) add(a *application, limits map[string]string) {
	// Running pods go first, so that a restart leaves the application as it was.
	tasks := slices.DeleteFunc(oldestFirst(a.tasks), func(t *task) bool { return !t.isBound() && (t.failure != "" || t.fault != nil) })
	if len(tasks) == 0 {
		return
	}
	first := tasks[max(0, slices.IndexFunc(tasks, (*task).isBound))]
	a.added = &si.AddApplicationRequest{
		ApplicationID: a.id, PartitionName: partition, QueueName: first.says.Queue, Tags: maps.Clone(limits),
		Ugi: &si.UserGroupInformation{User: first.says.User, Groups: first.says.Groups},
	}
	if a.group.StopsWhole {
		a.added.Tags[translate.DisruptionTag] = "all"
	} else if first.says.Disruption != "" {
		a.added.Tags[translate.DisruptionTag] = first.says.Disruption
	}
	a.topology = topologyOf(a.group, oldestFirst(a.tasks))
	a.topology.AddTo(a.added.Tags)
	if a.group.Least > 1 {
		// The shim counts the members, and sends them in one request.
		a.added.PlaceholderAsk = translate.Amounts{"pods": 1}.Wire()
	}
	s.planTaskGroups(a, tasks)
	if a.originator = ""; first.says.Named && !a.isPodGroup() {
		a.originator = first.pod.UID
	}
	a.state, a.limits, a.used, a.resumes = adding, limits, false, a.isGang() && first.isBound()
	s.out.addApplication(a.added)
}

// passOnLimits changes the limits of a dynamic queue, which Berth takes from each
// application that arrives there. So one arrives, and leaves at once.
func (s *Shim) passOnLimits(a *application, limits map[string]string) {
	a.limits = limits
	id := a.id + "~limits"
	if s.appsByID[id] == nil {
		s.out.addApplication(&si.AddApplicationRequest{
			ApplicationID: id, PartitionName: partition, QueueName: a.added.QueueName, Ugi: a.added.Ugi, Tags: limits,
		})
		s.out.removeApplication(id)
	}
}

func (s *Shim) remove(a *application) {
	s.noteEnded(a)
	s.out.removeApplication(a.id)
}

// noteEnded is for an application that Berth no longer has. If it has pods, it is added again.
func (s *Shim) noteEnded(a *application) {
	for t := range a.tasks {
		if b := cmp.Or(t.booking, t.placeholder); b != nil {
			s.lose(b)
		}
	}
	s.dropTaskGroups(a)
	a.state = absent
	s.changedApps.Insert(a)
}

func (s *Shim) noteAnswer(id, rejection string) {
	a := s.appsByID[id]
	if a == nil || a.state != adding {
		return
	}
	a.state, a.rejection = accepted, rejection
	if rejection != "" {
		// Its queues may also change through Berth's own API, unseen from here.
		a.state, a.pausing = absent, true
		if a.timer != nil {
			a.timer.Stop()
		}
		a.timer = s.after(a.pauses.next(), func() { s.retry(a) })
	}
	s.changedApps.Insert(a)
	s.touchTasks(a)
}

func (s *Shim) noteState(id, state, message string) {
	a := s.appsByID[id]
	if a == nil || a.state != accepted {
		return
	}
	switch a.used = true; state {
	case "Failing":
		s.failWaiting(a, message)
	case "Completed", "Failed":
		s.noteEnded(a)
	}
}

// failWaiting is for a hard gang that has timed out, or a cancelled application.
func (s *Shim) failWaiting(a *application, message string) {
	reason, cause := "Cancelled", "Berth says: "+message
	if strings.HasPrefix(message, gangTimedOut) {
		reason, cause = gangTimedOut, "The gang was not placed in time, and its gangSchedulingStyle is Hard"
	}
	for t := range a.tasks {
		if !t.isBound() {
			t.failure = cause
			s.changedTasks.Insert(t)
			s.writer.Fail(t.pod, reason, cause)
		}
	}
}
