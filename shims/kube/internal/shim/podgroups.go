package shim

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	"berth.local/shims/kube/internal/plugins"
	"berth.local/shims/kube/internal/translate"
)

// groupStores has a cache.Store for each kind of PodGroup that the API server has.
type groupStores struct{ sync.Map }

// watchGroups returns once the groups of this kind are known. If the kind is not
// served, it looks again from time to time, since its definition may come later.
func (s *Shim) watchGroups(kind schema.GroupVersionResource) error {
	start := func() (bool, error) {
		if served, err := plugins.Serves(s.client, kind); !served {
			return false, err
		}
		informer := dynamicinformer.NewFilteredDynamicInformer(s.dynamic, kind, "", 0, cache.Indexers{}, nil).Informer()
		s.listers.groups.Store(kind, informer.GetStore())
		synced, err := handle(s, informer, func(group *unstructured.Unstructured, _ bool) {
			s.retryAll(func(a *application) bool {
				return a.identity.Namespace == group.GetNamespace() && a.identity.Group == translate.GroupName{Kind: kind, Name: group.GetName()}
			})
		})
		if err == nil {
			go informer.RunWithContext(s.ctx)
			cache.WaitForCacheSync(s.ctx.Done(), synced)
		}
		return err == nil, err
	}
	started, err := start()
	if !started && err == nil {
		go wait.Until(func() {
			if !started {
				// An API server that is down is asked again.
				started, _ = start()
			}
		}, 10*time.Second, s.ctx.Done())
	}
	return err
}

func (s *Shim) groupOf(identity translate.Identity) (translate.Group, error) {
	name := identity.Group
	if name.Name == "" {
		return translate.Group{}, nil
	}
	store, served := s.listers.groups.Load(name.Kind)
	if !served {
		return translate.Group{}, fmt.Errorf("it waits for PodGroup %s, and the API server has no PodGroups of %s", name.Name, name.Kind.GroupVersion())
	}
	object, exists, _ := store.(cache.Store).GetByKey(identity.Namespace + "/" + name.Name)
	if !exists {
		return translate.Group{}, fmt.Errorf("it waits for PodGroup %s to be created", name.Name)
	}
	return translate.GroupOf(name.Kind, object.(*unstructured.Unstructured))
}

func (s *Shim) reconcileGang(a *application) {
	if a.isPodGroup() {
		s.reconcilePodGroup(a)
		return
	}
	s.showPlaceholders(a)
	if a.taskGroups.cued {
		a.taskGroups.cued = false
		for t := range a.tasks {
			t.report.restart()
		}
	}
}

// reconcilePodGroup has as many members as the group lacks ask together, each by a
// placeholder that is judged as the pod itself. Only when all are placed do their
// real asks follow, so no timeout can leave some of them to start alone.
func (s *Shim) reconcilePodGroup(a *application) {
	lacking := a.group.Least
	var free, chosen []*task
	for _, t := range oldestFirst(a.tasks) {
		switch {
		case t.pod.DeletionTimestamp != nil:
		case t.hasStarted() || t.booking != nil && t.reservation != nil:
			lacking--
		case t.placeholder != nil:
			chosen = append(chosen, t)
		case t.obstacle == "":
			free = append(free, t)
		}
	}
	alone := lacking <= 0 || a.group.Least <= 1
	if alone || len(chosen) != lacking {
		for _, t := range chosen {
			s.withdraw(t)
		}
		free, chosen = append(chosen, free...), nil
	}
	a.shortage = ""
	switch {
	case alone:
		for _, t := range free {
			if t.booking == nil {
				s.ask(t)
			}
		}
		return
	case len(chosen) > 0:
		if !slices.ContainsFunc(chosen, func(t *task) bool { return t.reservation == nil }) {
			for _, t := range chosen {
				s.ask(t)
			}
			s.changedGangs.Insert(a)
		}
	case len(free) < lacking:
		a.shortage = fmt.Sprintf("PodGroup %s needs %d pods to start together, and has %d that could",
			a.identity.Group.Name, a.group.Least, a.group.Least-lacking+len(free))
	default:
		chosen, free = free[:lacking], free[lacking:]
		for _, t := range chosen {
			s.withdraw(t)
			entry := s.entryOf(t, s.taints.all())
			entry.Placeholder = true
			t.placeholder = s.book(fmt.Sprintf("%s+%d", t.pod.Name, s.nextNumber()), &booking{entry: entry, size: s.sizeOf(t.pod), app: a, task: t})
			t.report.restart()
		}
	}
	for _, t := range free {
		s.withdraw(t)
	}
}
