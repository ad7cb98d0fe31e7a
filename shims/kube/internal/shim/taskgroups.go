package shim

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/uuid"

	"berth.local/shims/kube/internal/plugins"
	"berth.local/shims/kube/internal/translate"
)

// How long Berth keeps the room of placeholders by default.
const defaultPlaceholderTimeout = 15 * time.Minute

// taskGroups are a gang by YuniKorn's annotations. Its placeholders exist in Berth
// and in the plugins' picture of the nodes, and are not pods.
type taskGroups struct {
	groups []*taskGroup
	// The pod that declared them.
	first *v1.Pod
	asked bool
	// Whether Berth has said of any placeholder that it lacks only a node, since that was last acted on.
	cued bool
}

type taskGroup struct {
	translate.TaskGroup
	placeholders sets.Set[*booking]
	// The pods that stand for placeholders to an autoscaler.
	shown []types.NamespacedName
}

// planTaskGroups completes the application's request. Members that run need no
// placeholder, and a gang that started longer ago than its timeout needs none at all.
func (s *Shim) planTaskGroups(a *application, tasks []*task) {
	a.taskGroups = taskGroups{}
	index := slices.IndexFunc(tasks, func(t *task) bool { return len(t.says.TaskGroups.Groups) > 0 })
	if index < 0 {
		return
	}
	first, running := tasks[index], map[string]int{}
	terms := first.says.TaskGroups
	var age time.Duration
	for _, t := range tasks {
		if t.isBound() {
			running[translate.TaskGroupName(t.pod)]++
			age = max(age, time.Since(translate.Started(t.pod)))
		}
	}
	if len(running) > 0 {
		terms.Hard, terms.Timeout = false, cmp.Or(terms.Timeout, defaultPlaceholderTimeout)-age
		if terms.Timeout < time.Second {
			return
		}
	}
	total := translate.Amounts{}
	for _, group := range terms.Groups {
		if group.MinMember -= running[group.Name]; group.MinMember > 0 {
			a.taskGroups.groups = append(a.taskGroups.groups, &taskGroup{TaskGroup: group, placeholders: sets.Set[*booking]{}})
			total.Add(s.sizeOf(group.Template(first.pod)), group.MinMember)
		}
	}
	a.taskGroups.first = first.pod
	a.added.PlaceholderAsk, a.added.ExecutionTimeoutMilliSeconds = total.Wire(), terms.Timeout.Milliseconds()
	if a.added.GangSchedulingStyle = "Soft"; terms.Hard {
		a.added.GangSchedulingStyle = "Hard"
	}
}

// askForTaskGroups goes with the application's first ask or replay, so that pods
// which are all gated hold no room.
func (s *Shim) askForTaskGroups(a *application) {
	if a.taskGroups.asked {
		return
	}
	a.taskGroups.asked = true
	for _, group := range a.taskGroups.groups {
		for range group.MinMember {
			pod := group.Template(a.taskGroups.first)
			pod.Name, pod.UID = fmt.Sprintf("%s+%d", group.Name, s.nextNumber()), uuid.NewUUID()
			entry := translate.Ask(pod, s.surroundingsOf(pod, s.taints.all()))
			entry.Placeholder = true
			b := s.book(pod.Name, &booking{entry: entry, size: s.sizeOf(pod), app: a, template: plugins.NewSubject(pod)})
			s.placeholders[pod.UID] = b
			group.placeholders.Insert(b)
		}
	}
}

// named returns an empty group if there is none.
func (g taskGroups) named(name string) *taskGroup {
	for _, group := range g.groups {
		if group.Name == name {
			return group
		}
	}
	return &taskGroup{}
}

// on returns a placeholder on that node or, for the empty name, one that is pending.
func (g *taskGroup) on(node string) *booking {
	for b := range g.placeholders {
		if b.node == node {
			return b
		}
	}
	return nil
}

func (s *Shim) forgetPlaceholder(b *booking) {
	s.plugins.Unwatch(b.template)
	s.plugins.Remove(b.template.Pod.UID)
	delete(s.placeholders, b.template.Pod.UID)
	b.app.taskGroups.named(b.entry.TaskGroupName).placeholders.Delete(b)
	s.changedGangs.Insert(b.app)
}

func (s *Shim) dropTaskGroups(a *application) {
	for _, group := range a.taskGroups.groups {
		for b := range group.placeholders {
			s.release(b)
		}
	}
	s.showPlaceholders(a)
}

// showPlaceholders keeps a pod for each member that lacks only a node and has no
// pod of its own for an autoscaler to see.
func (s *Shim) showPlaceholders(a *application) {
	if s.options.PlaceholderImage == "" {
		return
	}
	wanted := map[string]int{}
	for t := range a.tasks {
		if !t.isBound() && t.booking != nil {
			wanted[t.booking.entry.TaskGroupName]--
		}
	}
	for _, group := range a.taskGroups.groups {
		for b := range group.placeholders {
			if b.lacksNode && b.node == "" {
				wanted[group.Name]++
			}
		}
		count := max(0, wanted[group.Name])
		for len(group.shown) < count {
			pod := group.PlaceholderPod(a.taskGroups.first, s.options.PlaceholderImage)
			group.shown = append(group.shown, nameOf(pod))
			s.shown.Insert(nameOf(pod))
			s.writer.ShowPlaceholder(pod, fmt.Sprintf("It stands for a member of task group %s of application %s, which lacks nodes", group.Name, a.id))
		}
		for _, name := range group.shown[count:] {
			s.shown.Delete(name)
			s.writer.DeletePlaceholder(name.Namespace, name.Name)
		}
		group.shown = group.shown[:count]
	}
}
