package shim

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"berth.local/shims/kube/internal/translate"
)

// A kubelet fails a pod at its activeDeadlineSeconds, which tells its Job more than
// a deletion does. So the kubelet gets this long to act first.
const kubeletsTurn = time.Minute

// stopIfAsked is for a bound pod that is on the books. `unfinished` is the message
// of a preemption that an earlier run began, if any.
func (s *Shim) stopIfAsked(t *task, unfinished string) {
	pod, b := t.pod, t.booking
	if t.stopBegun || t.app == nil || pod.DeletionTimestamp != nil {
		return
	}
	switch {
	case unfinished != "" || b.ending == si.TerminationType_PREEMPTED_BY_SCHEDULER:
		s.writer.Preempt(pod, cmp.Or(unfinished, b.message))
	case b.ending == si.TerminationType_TIMEOUT && b.message == cancelled:
		s.writer.Expire(pod, "Cancelled", b.message)
	case b.ending == si.TerminationType_TIMEOUT:
		var delay time.Duration
		if deadline, has := translate.Deadline(pod); has {
			if left := time.Until(translate.Started(pod).Add(deadline)); left < kubeletsTurn {
				delay = left + kubeletsTurn
			}
		}
		message := b.message
		time.AfterFunc(delay, func() { s.writer.Expire(pod, "TimeLimitExceeded", message) })
	default:
		return
	}
	t.stopBegun = true
}

// noteRunning is for a bound pod of ours that has changed.
func (s *Shim) noteRunning(t *task) {
	namespace := t.pod.Namespace
	if s.running[namespace] == nil {
		s.running[namespace] = sets.Set[*task]{}
	}
	if s.running[namespace].Insert(t); t.gone {
		s.running[namespace].Delete(t)
	}
	if len(s.running[namespace]) == 0 {
		delete(s.running, namespace)
	}
	s.changedBudgets.Insert(namespace)
	s.wakeReview.send()
}

// reviewBudgets protects all pods of a disruption budget but as many as it can
// spare, so that no plan with several victims passes it unawares.
func (s *Shim) reviewBudgets() {
	s.budgetEdited = false
	for namespace := range take(&s.changedBudgets) {
		// A lister cannot fail.
		budgets, _ := s.listers.budgets.PodDisruptionBudgets(namespace).List(labels.Everything())
		if len(budgets) == 0 && !s.budgeted.Has(namespace) {
			continue
		}
		if s.budgeted.Insert(namespace); len(budgets) == 0 {
			s.budgeted.Delete(namespace)
		}
		tasks := slices.SortedFunc(maps.Keys(s.running[namespace]), firstToGo)
		protected := sets.Set[*task]{}
		for _, budget := range budgets {
			protected.Insert(beyondBudget(budget, tasks)...)
		}
		for _, t := range tasks {
			if t.protected != protected.Has(t) {
				t.protected = !t.protected
				s.changedTasks.Insert(t)
			}
		}
	}
}

// firstToGo puts the pods that are going first, since a budget's status may not count
// them yet, and then those that Berth would choose.
func firstToGo(a, b *task) int {
	rank := func(t *task) int64 {
		if t.stopBegun || t.pod.DeletionTimestamp != nil {
			return -1 << 32
		}
		return int64(translate.Priority(t.pod))
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), translate.Started(b.pod).Compare(translate.Started(a.pod)), cmp.Compare(a.pod.Name, b.pod.Name))
}

func beyondBudget(budget *policyv1.PodDisruptionBudget, tasks []*task) []*task {
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	if err != nil {
		return nil
	}
	covered := slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return !selector.Matches(labels.Set(t.pod.Labels)) })
	return covered[min(len(covered), max(0, int(budget.Status.DisruptionsAllowed))):]
}
