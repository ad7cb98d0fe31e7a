// Package shim keeps Berth's books equal to the cluster, and carries out what Berth
// decides.
//
// Informers and Berth's callbacks only note what has changed. One loop then compares
// each changed thing with what Berth has of it, and sends the difference. All of
// them hold one lock, under which nothing waits for a server.
package shim

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"

	berth "berth.local/shims/go"
	"berth.local/shims/kube/internal/plugins"
	"berth.local/shims/kube/internal/translate"
	"berth.local/shims/kube/internal/writes"
)

// Options are the administrator's choices.
type Options struct {
	// Where Berth's gRPC port is, and the URL of its HTTP port.
	Address, URL   string
	RmID           string
	SchedulerNames []string
	// Where the ConfigMaps are. Each overrides those before it.
	Namespace  string
	ConfigMaps []string
	TrustUser  bool
	// Empty if no placeholder pod is to be created.
	PlaceholderImage string
	Binds            int
}

// What a start has got to.
type phase int

const (
	// Running pods are being replayed, and all nodes are closed.
	replaying phase = iota
	// Only gangs that had started in part have asked, so that they get their room back.
	resuming
	scheduling
)

const (
	longestResuming = 2 * time.Second
	// Work that may touch many pods is done no more often.
	reviewInterval = 200 * time.Millisecond
)

// A Shim runs once.
type Shim struct {
	options Options
	client  kubernetes.Interface
	dynamic dynamic.Interface

	ctx              context.Context
	fail             context.CancelCauseFunc
	wake, wakeReview signal
	connected, open  atomic.Bool
	factory          informers.SharedInformerFactory
	listers          listers
	writer           *writes.Writer

	mu      sync.Mutex
	phase   phase
	rules   translate.Rules
	plugins *plugins.Plugins
	out     outbox

	nodes  map[string]*node
	taints taintCounts
	types  resourceTypes
	tasks  map[types.UID]*task
	// The tasks of ours that have a node, by namespace, and those that have none.
	running  map[string]sets.Set[*task]
	waiting  sets.Set[*task]
	apps     map[translate.Identity]*application
	appsByID map[string]*application
	bookings map[string]*booking
	// The task groups' placeholders, by the UID of their templates.
	placeholders map[types.UID]*booking
	// The names of the placeholder pods that should exist.
	shown sets.Set[types.NamespacedName]
	// The namespaces that had disruption budgets when last looked at.
	budgeted sets.Set[string]
	// Makes the keys of placeholders unique.
	lastNumber int
	// How to undo each assumption.
	assumed []func()

	changedNodes   sets.Set[string]
	changedApps    sets.Set[*application]
	changedTasks   sets.Set[*task]
	changedGangs   sets.Set[*application]
	changedBudgets sets.Set[string]
	// A budget is new or has new terms, which cannot wait for the next review.
	budgetEdited bool
}

// A signal wakes one goroutine, and never blocks the sender.
type signal chan struct{}

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// New calls no server. Call plugins.MatchServer before Run.
func New(client kubernetes.Interface, dynamic dynamic.Interface, options Options) *Shim {
	return &Shim{
		options: options, client: client, dynamic: dynamic,
		wake: make(signal, 1), wakeReview: make(signal, 1),
		rules: translate.Rules{TrustUser: options.TrustUser},
		types: resourceTypes{offered: sets.Set[string]{}, unoffered: sets.Set[string]{}},
		nodes: map[string]*node{}, tasks: map[types.UID]*task{}, waiting: sets.Set[*task]{}, running: map[string]sets.Set[*task]{},
		apps: map[translate.Identity]*application{}, appsByID: map[string]*application{},
		bookings: map[string]*booking{}, placeholders: map[types.UID]*booking{}, shown: sets.Set[types.NamespacedName]{},
		changedNodes: sets.Set[string]{}, changedApps: sets.Set[*application]{}, changedTasks: sets.Set[*task]{},
		changedGangs: sets.Set[*application]{}, changedBudgets: sets.Set[string]{}, budgeted: sets.Set[string]{},
	}
}

// Ready says why pods are not being scheduled, or nil if they are.
func (s *Shim) Ready() error {
	switch {
	case !s.connected.Load():
		return fmt.Errorf("not registered with Berth at %s; the log says why", s.options.Address)
	case !s.open.Load():
		return fmt.Errorf("still reading the cluster")
	}
	return nil
}

// Alive returns unless the shim is stuck.
func (s *Shim) Alive() {
	s.mu.Lock()
	defer s.mu.Unlock()
}

// Run schedules until the context ends, or returns why it cannot go on.
func (s *Shim) Run(ctx context.Context) error {
	s.ctx, s.fail = context.WithCancelCause(ctx)
	defer s.fail(nil)
	adapter, err := berth.New(berth.Options{
		Addresses: []string{s.options.Address}, MaxBackoff: time.Second,
		OnLost: func(_ string, err error) { s.fail(fmt.Errorf("the registration with Berth has ended: %w", err)) },
		OnConnection: func(address string, err error) {
			if s.connected.Store(err == nil); err == nil {
				slog.Info("registered with Berth", "address", address)
			} else {
				slog.Warn("no session with Berth", "address", address, "cause", err)
			}
		},
	})
	if err != nil {
		return err
	}
	defer adapter.Stop()
	context.AfterFunc(s.ctx, adapter.Stop)
	s.out = outbox{scheduler: adapter, rmID: s.options.RmID, fail: s.fail}

	s.startWriter()
	if err = s.register(adapter); err == nil {
		err = s.watch()
	}
	if err != nil {
		s.fail(err)
	} else {
		go s.whenever(s.wakeReview, reviewInterval, s.review)
		go s.reportReasons()
		s.wake.send()
		s.whenever(s.wake, 0, s.reconcile)
	}
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(s.ctx)
}

// whenever does the work under the lock after each signal, and then pauses.
func (s *Shim) whenever(woken signal, pause time.Duration, work func()) {
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-woken:
		}
		s.mu.Lock()
		work()
		s.out.flush()
		s.mu.Unlock()
		time.Sleep(pause)
	}
}

// change is how all but the loops get at the state.
func (s *Shim) change(note func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	note()
	s.wake.send()
}

func (s *Shim) after(delay time.Duration, note func()) *time.Timer {
	return time.AfterFunc(delay, func() { s.change(note) })
}

func (s *Shim) reconcile() {
	if s.budgetEdited {
		s.reviewBudgets()
	}
	opening := s.reconcileNodes()
	for again := true; again; again = s.advance() {
		for len(s.changedTasks)+len(s.changedApps)+len(s.changedGangs) > 0 {
			tasks := oldestFirst(take(&s.changedTasks))
			for _, t := range tasks {
				s.assign(t)
			}
			for a := range take(&s.changedApps) {
				s.reconcileApplication(a)
			}
			for _, t := range tasks {
				s.reconcileTask(t)
				s.out.flushIfLarge()
			}
			for a := range take(&s.changedGangs) {
				s.reconcileGang(a)
			}
		}
	}
	s.openNodes(opening)
}

// advance moves a start on, and says whether that has left work to do. Requests
// keep their order, so a replay that has been sent counts before any later placement.
func (s *Shim) advance() bool {
	if s.phase == scheduling {
		if !s.open.Swap(true) {
			slog.Info("scheduling", "nodes", len(s.nodes), "pods", len(s.tasks))
		}
		return false
	}
	for _, a := range s.apps {
		if s.phase == replaying && a.state == adding {
			return false
		}
	}
	if s.phase == replaying {
		// No victim may be chosen before the budgets are known.
		s.reviewBudgets()
		if len(s.changedTasks) > 0 {
			return true
		}
		s.after(longestResuming, s.beginScheduling)
		s.phase = resuming
		for name := range s.nodes {
			s.changedNodes.Insert(name)
		}
		s.wake.send()
	}
	for _, b := range s.bookings {
		if b.entry.Placeholder && b.node == "" {
			return false
		}
	}
	s.beginScheduling()
	return true
}

func (s *Shim) beginScheduling() {
	if s.phase != scheduling {
		s.phase = scheduling
		s.changedTasks.Insert(s.waiting.UnsortedList()...)
	}
}

func (s *Shim) review() {
	s.reviewRefusals()
	s.reviewBudgets()
	if len(s.changedTasks) > 0 {
		s.wake.send()
	}
}

// take empties a set, and returns what it had.
func take[T comparable](set *sets.Set[T]) sets.Set[T] {
	taken := *set
	if len(taken) == 0 {
		return nil
	}
	*set = sets.Set[T]{}
	return taken
}

func nameOf(pod *v1.Pod) types.NamespacedName {
	return types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}
}

// A backoff doubles from a second to a minute.
type backoff struct{ last time.Duration }

func (b *backoff) next() time.Duration {
	b.last = min(max(2*b.last, time.Second), time.Minute)
	return b.last
}
