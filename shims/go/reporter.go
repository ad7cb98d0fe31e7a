package berth

import (
	"container/list"
	"sync"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"google.golang.org/protobuf/proto"

	"berth.local/shims/go/internal/shimpb"
)

// A reporter calls UpdateContainerSchedulingState and SendEvent on a goroutine of
// its own. A shim writes to its API server there, which must hold up no proposal.
type reporter struct {
	limit int
	wake  chan struct{}

	mu sync.Mutex
	// Of *si.UpdateContainerSchedulingStateRequest, oldest first.
	states list.List
	// By application, and then by key.
	byAsk  map[string]map[string]*list.Element
	events []*shimpb.Events
	bytes  int
}

func newReporter(limit int) *reporter {
	return &reporter{limit: limit, wake: make(chan struct{}, 1), byAsk: map[string]map[string]*list.Element{}}
}

// add queues an `unschedulable` or `events`. Past the limit, the oldest events
// go, and then the oldest of the rest.
func (r *reporter) add(notice *shimpb.Notice) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if state := notice.GetUnschedulable(); state != nil {
		app, key := state.ApplicationID, state.AllocationKey
		if r.takeState(r.byAsk[app][key]); r.byAsk[app] == nil {
			r.byAsk[app] = map[string]*list.Element{}
		}
		r.byAsk[app][key] = r.states.PushBack(state)
		r.bytes += proto.Size(state)
	} else {
		r.events = append(r.events, notice.GetEvents())
		r.bytes += proto.Size(notice.GetEvents())
	}
	for r.bytes > r.limit {
		if r.takeEvents() == nil {
			r.takeState(r.states.Front())
		}
	}
	signal(r.wake)
}

// withdraw drops the reports about asks that wait no longer.
func (r *reporter) withdraw(placed []*si.Allocation, released []*si.AllocationRelease) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, entry := range placed {
		r.takeState(r.byAsk[entry.GetApplicationID()][entry.GetAllocationKey()])
	}
	for _, entry := range released {
		r.takeStates(entry.GetApplicationID(), entry.GetAllocationKey())
	}
}

func (r *reporter) withdrawApplications(removed []*si.RemoveApplicationRequest) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, entry := range removed {
		r.takeStates(entry.GetApplicationID(), "")
	}
}

// run takes the two kinds in turn, so that neither starves the other.
func (r *reporter) run(callback api.ResourceManagerCallback, over <-chan struct{}) {
	for !isClosed(over) {
		r.mu.Lock()
		state := r.takeState(r.states.Front())
		events := r.takeEvents()
		r.mu.Unlock()
		if state != nil {
			callback.UpdateContainerSchedulingState(state)
		}
		if events != nil && !isClosed(over) {
			callback.SendEvent(events.Records)
		}
		if state == nil && events == nil {
			select {
			case <-r.wake:
			case <-over:
			}
		}
	}
}

// The methods below need mu. Those with a result give nil if there is nothing to take.

// An empty key means all, as in a release.
func (r *reporter) takeStates(app, key string) {
	if key != "" {
		r.takeState(r.byAsk[app][key])
		return
	}
	for _, element := range r.byAsk[app] {
		r.takeState(element)
	}
}

func (r *reporter) takeState(element *list.Element) *si.UpdateContainerSchedulingStateRequest {
	if element == nil {
		return nil
	}
	state := r.states.Remove(element).(*si.UpdateContainerSchedulingStateRequest)
	keys := r.byAsk[state.ApplicationID]
	if delete(keys, state.AllocationKey); len(keys) == 0 {
		delete(r.byAsk, state.ApplicationID)
	}
	r.bytes -= proto.Size(state)
	return state
}

func (r *reporter) takeEvents() (events *shimpb.Events) {
	if len(r.events) > 0 {
		events, r.events[0], r.events = r.events[0], nil, r.events[1:]
		r.bytes -= proto.Size(events)
	}
	return events
}
