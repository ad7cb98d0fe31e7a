package berth

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
)

const (
	loadNodes, nodeCores = 9, 8
	// Of the one ask that fits no node.
	oversizeCores = 99
	forever       = 100 * time.Hour
	loadQueues    = `
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        properties: {preemption.delay: 10ms}
        queues:
          - {name: low}
          - {name: high, resources: {guaranteed: {vcore: 24}}}
          - {name: gangs, resources: {guaranteed: {vcore: 16}}}
          - {name: services, resources: {guaranteed: {vcore: 8}}}
`
)

type task struct {
	app         string
	cores       int
	length      time.Duration
	placeholder bool
	// Whether its predicate refuses a third of the nodes.
	picky   bool
	node    string
	ends    time.Time
	release si.TerminationType
}

type gang struct {
	size, placed int
	// Real members that have yet to end.
	left int
}

// A load is a shim that keeps a small cluster full of short tasks, of bursts that
// preempt them, and of gangs. It has no recovery of its own, and fails the test on
// hearing anything that a scheduler which never fails would not say.
type load struct {
	t          *testing.T
	adapter    *Adapter
	predicates bool

	mu        sync.Mutex
	random    *rand.Rand
	serial    int
	nextBurst time.Time
	// By key, which is never used twice.
	tasks map[string]*task
	gangs map[string]*gang
	// The gang of which some placeholders have come, and not all.
	arriving string
	used     map[string]int
	states   map[string]string
	// Nodes, applications and releases.
	unanswered map[string]bool

	placements, preemptions, replacements, refusals int
}

func startLoad(t *testing.T, adapter *Adapter, predicates bool, seed uint64) *load {
	l := &load{
		t: t, adapter: adapter, predicates: predicates, random: rand.New(rand.NewPCG(seed, 0)),
		tasks: map[string]*task{}, gangs: map[string]*gang{}, used: map[string]int{},
		states: map[string]string{}, unanswered: map[string]bool{},
	}
	_, err := adapter.RegisterResourceManager(&si.RegisterResourceManagerRequest{RmID: "rm", Config: loadQueues}, l)
	must(t, err)
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range loadNodes {
		l.unanswered[fmt.Sprint("node-", i)] = true
		l.sent(adapter.UpdateNode(newNode(fmt.Sprint("node-", i), nodeCores)))
	}
	for _, name := range []string{"low", "high", "services"} {
		l.unanswered[name] = true
		l.sent(adapter.UpdateApplication(newApplication(name, name)))
	}
	for _, n := range []int{1, 2, 3, oversizeCores} {
		l.ask(task{app: "services", cores: n, length: forever})
	}
	return l
}

func (l *load) check(ok bool, format string, arguments ...any) bool {
	if !ok {
		l.t.Errorf(format, arguments...)
	}
	return ok
}

func (l *load) sent(err error) { l.check(err == nil, "cannot send: %v", err) }

func (l *load) between(low, high int) int { return low + l.random.IntN(high-low+1) }

func (l *load) lasting(low, high int) time.Duration {
	return time.Duration(l.between(low, high)) * time.Millisecond
}

func (l *load) ask(wanted task) {
	l.serial++
	key := fmt.Sprint("task-", l.serial)
	lot := l.between(0, 3)
	wanted.release = si.TerminationType_STOPPED_BY_RM
	l.tasks[key] = &wanted
	entry := &si.Allocation{
		ApplicationID: wanted.app, AllocationKey: key, ResourcePerAlloc: cores(wanted.cores), Placeholder: wanted.placeholder,
		PreemptionPolicy: &si.PreemptionPolicy{AllowPreemptSelf: true, AllowPreemptOther: true},
	}
	// A real ask that no placeholder suits would wait long in a full cluster.
	if g := l.gangs[wanted.app]; g != nil {
		entry.TaskGroupName, lot = "members", g.size
	}
	wanted.picky = l.predicates && lot == 3
	l.sent(l.adapter.UpdateAllocation(&si.AllocationRequest{RmID: "rm", Allocations: []*si.Allocation{entry}}))
}

func (l *load) forget(key string) {
	ended := l.tasks[key]
	delete(l.tasks, key)
	l.used[ended.node] -= ended.cores
}

// step ends the tasks that are due, and with more asks for new ones.
func (l *load) step(more bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	counts := map[string]int{}
	for _, key := range slices.Sorted(maps.Keys(l.tasks)) {
		one := l.tasks[key]
		if one.node == "" || time.Now().Before(one.ends) {
			counts[one.app]++
			continue
		}
		l.forget(key)
		l.sent(l.adapter.UpdateAllocation(newRelease(one.app, key, one.release)))
		if one.release == si.TerminationType_STOPPED_BY_RM {
			l.unanswered[key] = true
		}
		if g := l.gangs[one.app]; g != nil && !one.placeholder {
			if g.left--; g.left == 0 {
				defer l.removeGang(one.app)
			}
		}
	}
	if !more {
		return
	}
	for range 60 - counts["low"] {
		l.ask(task{app: "low", cores: l.between(1, 2), length: l.lasting(100, 900)})
	}
	if counts["high"] == 0 && time.Now().After(l.nextBurst) {
		l.nextBurst = time.Now().Add(300 * time.Millisecond)
		for range 6 {
			l.ask(task{app: "high", cores: l.between(1, 4), length: l.lasting(20, 100)})
		}
	}
	if len(l.gangs) < 3 {
		id, size := fmt.Sprint("gang-", l.serial), l.between(2, 5)
		l.gangs[id], l.unanswered[id] = &gang{size: size, left: size}, true
		request := newApplication(id, "gangs")
		request.New[0].PlaceholderAsk = cores(size)
		l.sent(l.adapter.UpdateApplication(request))
		for range size {
			l.ask(task{app: id, cores: 1, length: forever, placeholder: true})
		}
	}
}

// A real ask that was placed elsewhere leaves its placeholder behind.
func (l *load) removeGang(id string) {
	for key, one := range l.tasks {
		if one.app == id {
			l.forget(key)
			l.unanswered[key] = true
		}
	}
	delete(l.gangs, id)
	l.sent(l.adapter.UpdateApplication(&si.ApplicationRequest{RmID: "rm", Remove: []*si.RemoveApplicationRequest{{ApplicationID: id}}}))
}

// books are as server.books. Outstanding is what is still to be placed, ended or
// answered, and is empty once all is at rest.
func (l *load) books() (books map[string]string, outstanding []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	books, outstanding = map[string]string{}, slices.Collect(maps.Keys(l.unanswered))
	for i := range loadNodes {
		books[fmt.Sprint("node-", i)] = "open"
	}
	for key, one := range l.tasks {
		if one.node != "" {
			books[key] = one.node
		}
		if one.app != "services" || one.node == "" && one.cores != oversizeCores {
			outstanding = append(outstanding, one.app+"/"+key+"@"+one.node)
		}
	}
	return books, outstanding
}

func (l *load) refuses(key, node string) bool {
	return l.tasks[key] != nil && l.tasks[key].picky && node < "node-3"
}

func (l *load) noteAnswer(id string) {
	l.check(l.unanswered[id], "%s is answered twice", id)
	delete(l.unanswered, id)
}

func (l *load) notePlacement(key, node string) {
	one := l.tasks[key]
	if !l.check(one != nil && one.node == "", "%s is placed twice", key) {
		return
	}
	one.node, one.ends = node, time.Now().Add(one.length)
	l.placements++
	l.used[node] += one.cores
	l.check(l.used[node] <= nodeCores, "%s is overfilled", node)
	l.check(!l.refuses(key, node), "%s is on %s, which refused it", key, node)
	l.check(l.arriving == "" || l.arriving == one.app, "%s is placed in part", l.arriving)
	if l.arriving = ""; !one.placeholder {
		return
	}
	g := l.gangs[one.app]
	if g.placed++; g.placed < g.size {
		l.arriving = one.app
		return
	}
	for range g.size {
		l.ask(task{app: one.app, cores: 1, length: l.lasting(10, 80)})
	}
}

func (l *load) noteRelease(key string, kind si.TerminationType) {
	one := l.tasks[key]
	switch {
	case kind == si.TerminationType_STOPPED_BY_RM:
		l.noteAnswer(key)
	case one == nil:
		l.check(l.unanswered[key], "%s is long gone", key)
	default:
		l.check(one.node != "", "%s is recalled before it is placed", key)
		l.check(one.release == si.TerminationType_STOPPED_BY_RM, "%s is recalled twice", key)
		one.release, one.ends = kind, time.Now().Add(l.lasting(0, 20))
		if kind == si.TerminationType_PREEMPTED_BY_SCHEDULER {
			l.preemptions++
		} else if kind == si.TerminationType_PLACEHOLDER_REPLACED {
			l.replacements++
		}
	}
}

func (l *load) UpdateAllocation(response *si.AllocationResponse) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.check(len(response.RejectedAllocations) == 0, "%v", response)
	for _, entry := range response.New {
		l.notePlacement(entry.AllocationKey, entry.NodeID)
	}
	for _, entry := range response.Released {
		l.noteRelease(entry.AllocationKey, entry.TerminationType)
	}
	return nil
}

func (l *load) UpdateApplication(response *si.ApplicationResponse) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.check(len(response.Rejected) == 0, "%v", response)
	for _, entry := range response.Accepted {
		l.noteAnswer(entry.ApplicationID)
	}
	for _, entry := range response.Updated {
		before := l.states[entry.ApplicationID]
		l.check(before != entry.State && (before == "") == (entry.State == "Accepted"), "it was %q: %v", before, entry)
		l.states[entry.ApplicationID] = entry.State
	}
	return nil
}

func (l *load) UpdateNode(response *si.NodeResponse) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.check(len(response.Rejected) == 0, "%v", response)
	for _, entry := range response.Accepted {
		l.noteAnswer(entry.NodeID)
	}
	return nil
}

func (l *load) Predicates(args *si.PredicatesArgs) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.refuses(args.AllocationKey, args.NodeID) {
		return nil
	}
	l.refusals++
	return errors.New("tainted")
}

func (l *load) PreemptionPredicates(args *si.PreemptionPredicatesArgs) *si.PreemptionPredicatesResponse {
	l.mu.Lock()
	defer l.mu.Unlock()
	return &si.PreemptionPredicatesResponse{Success: !l.refuses(args.AllocationKey, args.NodeID), Index: args.StartIndex}
}

func (l *load) SendEvent([]*si.EventRecord)                                              {}
func (l *load) UpdateContainerSchedulingState(*si.UpdateContainerSchedulingStateRequest) {}
