package shim

import (
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	appslisters "k8s.io/client-go/listers/apps/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	policylisters "k8s.io/client-go/listers/policy/v1"
	schedulinglisters "k8s.io/client-go/listers/scheduling/v1"
	"k8s.io/client-go/tools/cache"

	"berth.local/shims/kube/internal/plugins"
	"berth.local/shims/kube/internal/translate"
	"berth.local/shims/kube/internal/writes"
)

type listers struct {
	namespaces corelisters.NamespaceLister
	daemonSets appslisters.DaemonSetLister
	budgets    policylisters.PodDisruptionBudgetLister
	classes    schedulinglisters.PriorityClassLister
	groups     groupStores
}

// handle calls `note` under the lock for each object that comes, changes or goes.
func handle[T metav1.Object](s *Shim, informer cache.SharedInformer, note func(object T, deleted bool)) (cache.InformerSynced, error) {
	registration, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(object any) { s.change(func() { note(object.(T), false) }) },
		UpdateFunc: func(old, object any) {
			s.change(func() {
				// After a gap in the watch, another object may have the name.
				if old.(T).GetUID() != object.(T).GetUID() {
					note(old.(T), true)
				}
				note(object.(T), false)
			})
		},
		DeleteFunc: func(object any) {
			if last, missed := object.(cache.DeletedFinalStateUnknown); missed {
				object = last.Obj
			}
			s.change(func() { note(object.(T), true) })
		},
	})
	if err != nil {
		return nil, err
	}
	return registration.HasSynced, nil
}

// watch returns once the whole cluster has been noted.
func (s *Shim) watch() error {
	factory := s.factory
	var err error
	if s.plugins, err = plugins.New(s.ctx, s.client, factory, s.wakeReview.send); err != nil {
		return err
	}
	core, daemonSets := factory.Core().V1(), factory.Apps().V1().DaemonSets()
	budgets, classes := factory.Policy().V1().PodDisruptionBudgets(), factory.Scheduling().V1().PriorityClasses()
	s.listers.namespaces = core.Namespaces().Lister()
	s.listers.daemonSets, s.listers.budgets, s.listers.classes = daemonSets.Lister(), budgets.Lister(), classes.Lister()

	var all []cache.InformerSynced
	await := func(synced cache.InformerSynced, fault error) {
		all, err = append(all, synced), errors.Join(err, fault)
	}
	await(handle(s, core.Nodes().Informer(), s.noteNode))
	await(handle(s, core.Pods().Informer(), s.notePod))
	await(handle(s, core.Namespaces().Informer(), func(namespace *v1.Namespace, _ bool) {
		s.retryAll(func(a *application) bool { return a.identity.Namespace == namespace.Name })
	}))
	await(handle(s, daemonSets.Informer(), func(set *appsv1.DaemonSet, _ bool) {
		s.touchWaiting(func(pod *v1.Pod) bool { return metav1.IsControlledBy(pod, set) })
	}))
	await(handle(s, classes.Informer(), func(class *schedulingv1.PriorityClass, _ bool) {
		s.touchWaiting(func(pod *v1.Pod) bool { return pod.Spec.PriorityClassName == class.Name })
	}))
	await(handle(s, budgets.Informer(), func(budget *policyv1.PodDisruptionBudget, _ bool) {
		s.changedBudgets.Insert(budget.Namespace)
		s.budgetEdited = s.budgetEdited || budget.Generation != budget.Status.ObservedGeneration
		s.wakeReview.send()
	}))
	if err != nil {
		return err
	}
	factory.Start(s.ctx.Done())
	if err := errors.Join(s.watchGroups(translate.NativeGroups), s.watchGroups(translate.PluginGroups)); err != nil {
		return err
	}
	factory.WaitForCacheSync(s.ctx.Done())
	cache.WaitForCacheSync(s.ctx.Done(), all...)
	return errors.Join(s.plugins.WaitForSync(), s.ctx.Err())
}

func (s *Shim) startWriter() {
	s.factory = plugins.NewInformerFactory(s.client)
	s.writer = writes.New(s.ctx, s.client, s.factory.Core().V1().Pods().Lister(), s.options.Binds)
}

func (s *Shim) retryAll(concerned func(*application) bool) {
	for _, a := range s.apps {
		if concerned(a) {
			s.retry(a)
		}
	}
}

func (s *Shim) touchWaiting(concerned func(*v1.Pod) bool) {
	for t := range s.waiting {
		if concerned(t.pod) {
			s.changedTasks.Insert(t)
		}
	}
}

func (s *Shim) touchAll() {
	for _, t := range s.tasks {
		s.changedTasks.Insert(t)
	}
}

func (s *Shim) surroundingsOf(pod *v1.Pod, taints []translate.Taint) translate.Surroundings {
	around := translate.Surroundings{Taints: taints}
	if name := pod.Spec.PriorityClassName; name != "" {
		// One that has been deleted is nil.
		around.Class, _ = s.listers.classes.Get(name)
	}
	// Anyone can name an owner, and a DaemonSet's pods may preempt whatever the guarantees.
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && owner.Kind == "DaemonSet" {
		set, err := s.listers.daemonSets.DaemonSets(pod.Namespace).Get(owner.Name)
		around.OfDaemonSet = err == nil && set.UID == owner.UID
	}
	return around
}
