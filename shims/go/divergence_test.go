package berth

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
)

// fickle is a shim that reuses a few names as fast as it can, so that its requests
// cross the server's notices in every way.
type fickle struct {
	t       *testing.T
	adapter *Adapter
	random  *rand.Rand
	// The nodes and applications that it has, and the answers that they are due.
	has map[string]bool
	due int

	mu      sync.Mutex
	answers int
	// Where it last heard each allocation to be.
	heard map[string]string
}

// Every ask fits at once, so that what is placed does not depend on order.
const ampleCores = 9000

func (f *fickle) changeNode() {
	id := fmt.Sprint("n", f.random.IntN(3))
	request := newNode(id, ampleCores+f.random.IntN(9))
	entry := request.Nodes[0]
	switch entry.Action = si.NodeInfo_ActionFromRM(1 + f.random.IntN(6)); entry.Action {
	case si.NodeInfo_CREATE, si.NodeInfo_CREATE_DRAIN:
		f.has[id] = true
		f.due++
	case si.NodeInfo_DECOMISSION:
		f.has[id] = false
	default:
		if !f.has[id] {
			f.due++
		}
	}
	must(f.t, f.adapter.UpdateNode(request))
}

func (f *fickle) changeApplication(id string) {
	request := newApplication(id, "a")
	if f.has[id] = f.random.IntN(3) > 0; f.has[id] {
		f.due++
	} else {
		request.New, request.Remove = nil, []*si.RemoveApplicationRequest{{ApplicationID: id}}
	}
	must(f.t, f.adapter.UpdateApplication(request))
}

func (f *fickle) changeWork(app string) {
	key, node := fmt.Sprint(app, "-", f.random.IntN(5)), fmt.Sprint("n", f.random.IntN(3))
	entry := &si.Allocation{ApplicationID: app, AllocationKey: key, ResourcePerAlloc: cores(f.random.IntN(4))}
	request := &si.AllocationRequest{RmID: "rm", Allocations: []*si.Allocation{entry}}
	switch lot := f.random.IntN(16); {
	case lot == 0:
		request = newRelease(app, "", si.TerminationType_STOPPED_BY_RM)
	case lot < 4:
		request = newRelease(app, key, si.TerminationType_STOPPED_BY_RM)
	// Any other replay would wait for 2 s.
	case lot < 6 && f.has[app] && f.has[node]:
		entry.NodeID = node
	}
	must(f.t, f.adapter.UpdateAllocation(request))
}

type nodeBooks struct {
	NodeID              string
	Schedulable         bool
	Capacity, Allocated map[string]int
}

// booksAtRest waits until the shim has heard all that follows from its requests.
func (f *fickle) booksAtRest(s *server) (nodes map[string]nodeBooks, placed map[string]string) {
	atRest := eventually(func() bool {
		probe := newNode("probe", 0)
		probe.Nodes = append(probe.Nodes, &si.NodeInfo{NodeID: "probe", Action: si.NodeInfo_DECOMISSION})
		must(f.t, f.adapter.UpdateNode(probe))
		f.due++
		if !eventually(func() bool {
			f.mu.Lock()
			defer f.mu.Unlock()
			return f.answers == f.due
		}) {
			f.t.Fatal("an answer is lost, or has come twice")
		}
		var list []nodeBooks
		var root struct{ PendingResource map[string]int }
		s.get("nodes", &list)
		s.get("queues", &root)
		nodes = map[string]nodeBooks{}
		for _, node := range list {
			maps.DeleteFunc(node.Allocated, func(_ string, amount int) bool { return amount == 0 })
			nodes[node.NodeID] = node
		}
		before := placed
		placed = s.books()
		return nodes["home"].Schedulable && maps.Equal(before, placed) && root.PendingResource["vcore"] == 0
	})
	if !atRest {
		f.t.Fatal("the server did not come to rest")
	}
	return nodes, placed
}

func (f *fickle) count(answers int) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.answers += answers
	return nil
}

func (f *fickle) UpdateApplication(r *si.ApplicationResponse) error {
	return f.count(len(r.Accepted) + len(r.Rejected))
}

func (f *fickle) UpdateNode(r *si.NodeResponse) error {
	return f.count(len(r.Accepted) + len(r.Rejected))
}

func (f *fickle) UpdateAllocation(r *si.AllocationResponse) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, entry := range r.New {
		f.heard[entry.AllocationKey] = entry.NodeID
	}
	for _, entry := range r.Released {
		delete(f.heard, entry.AllocationKey)
	}
	return nil
}

// Predicates refuses a third of the pairs of key and node.
func (f *fickle) Predicates(args *si.PredicatesArgs) error {
	if args.NodeID != "home" && (args.AllocationKey[len(args.AllocationKey)-1]+args.NodeID[1])%3 == 0 {
		return errors.New("no")
	}
	return nil
}

func (f *fickle) PreemptionPredicates(*si.PreemptionPredicatesArgs) *si.PreemptionPredicatesResponse {
	return nil
}
func (f *fickle) SendEvent([]*si.EventRecord)                                              {}
func (f *fickle) UpdateContainerSchedulingState(*si.UpdateContainerSchedulingStateRequest) {}

func TestFailoverGivesTheBooksThatTheServerHad(t *testing.T) {
	for _, predicates := range []bool{false, true} {
		t.Run(fmt.Sprint("predicates=", predicates), func(t *testing.T) { runFickle(t, predicates) })
	}
}

func runFickle(t *testing.T, predicates bool) {
	s := newServer(t)
	adapter, err := New(Options{
		Addresses: []string{s.address}, NoPredicates: !predicates,
		MaxBackoff: 100 * time.Millisecond, OnConnection: func(string, error) {},
	})
	must(t, err)
	defer adapter.Stop()
	f := &fickle{
		t: t, adapter: adapter, random: rand.New(rand.NewPCG(seed(t), 0)),
		has: map[string]bool{}, heard: map[string]string{}, due: 1,
	}
	_, err = adapter.RegisterResourceManager(&si.RegisterResourceManagerRequest{RmID: "rm", Config: queues("a")}, f)
	must(t, err)
	must(t, adapter.UpdateNode(newNode("home", ampleCores)))

	for round := 0; round < 25 && !t.Failed(); round++ {
		killedAt := f.random.IntN(400)
		for step := range 200 {
			switch app, lot := fmt.Sprint("app", f.random.IntN(2)), f.random.IntN(20); {
			case lot < 3:
				f.changeNode()
			case lot == 3:
				f.changeApplication(app)
			default:
				f.changeWork(app)
			}
			if f.random.IntN(10) == 0 {
				time.Sleep(time.Duration(f.random.IntN(500)) * time.Microsecond)
			}
			if step == killedAt {
				s.kill()
				s.start()
			}
		}
		nodes, placed := f.booksAtRest(s)
		s.kill()
		s.start()
		if newNodes, newPlaced := f.booksAtRest(s); !reflect.DeepEqual(nodes, newNodes) || !maps.Equal(placed, newPlaced) {
			t.Errorf("round %d: the books were\n%v %v\nand are\n%v %v", round, nodes, placed, newNodes, newPlaced)
		}
		maps.DeleteFunc(placed, func(_, node string) bool { return node == "open" })
		f.mu.Lock()
		if !maps.Equal(placed, f.heard) {
			t.Errorf("round %d: the server has %v, and the shim has heard of %v", round, placed, f.heard)
		}
		f.mu.Unlock()
	}
}
