package berth

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
)

// pods has the node of each member that is bound or assumed.
type pods map[string]string

// An affineShim binds a member when it hears of the allocation, and stops its
// victims at once.
type affineShim struct {
	callback
	rule func(key, node string, others pods) bool
	// Assume fails on this node.
	broken string

	mu            sync.Mutex
	cache, bound  pods
	victims       int
	unschedulable bool
}

func (s *affineShim) Predicates(args *si.PredicatesArgs) error {
	if !s.rule(args.AllocationKey, args.NodeID, s.cache) {
		return errors.New("affinity")
	}
	return nil
}

func (s *affineShim) PreemptionPredicates(args *si.PreemptionPredicatesArgs) *si.PreemptionPredicatesResponse {
	return &si.PreemptionPredicatesResponse{Success: s.rule(args.AllocationKey, args.NodeID, s.cache), Index: args.StartIndex}
}

func (s *affineShim) Assume(key, node string) error {
	if node == s.broken {
		return errors.New("no volume")
	}
	if s.cache[key] != "" {
		s.r.t.Errorf("%s is assumed twice", key)
	}
	s.cache[key] = node
	return nil
}

func (s *affineShim) Forget(key, node string) {
	if s.cache[key] != node {
		s.r.t.Errorf("%s was not assumed on %s", key, node)
	}
	delete(s.cache, key)
}

func (s *affineShim) UpdateAllocation(response *si.AllocationResponse) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !maps.Equal(s.cache, s.bound) {
		s.r.t.Errorf("the cache has %v, and %v are bound", s.cache, s.bound)
	}
	for _, entry := range response.New {
		if entry.Placeholder {
			s.cache[entry.AllocationKey], s.bound[entry.AllocationKey] = entry.NodeID, entry.NodeID
		}
	}
	for _, entry := range response.Released {
		if entry.TerminationType == si.TerminationType_PREEMPTED_BY_SCHEDULER {
			s.victims++
			if err := s.r.UpdateAllocation(newRelease("hog", entry.AllocationKey, entry.TerminationType)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *affineShim) UpdateContainerSchedulingState(*si.UpdateContainerSchedulingStateRequest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unschedulable = true
}

// A node's zone is the last letter of its id.
func zone(node string) byte { return node[len(node)-1] }

func nearTheDriver(key, node string, others pods) bool {
	return key == "m0" || others["m0"] != "" && zone(others["m0"]) == zone(node)
}

func apart(_, node string, others pods) bool {
	return !slices.Contains(slices.Collect(maps.Values(others)), node)
}

func (s *affineShim) begin(t *testing.T, size int, nodes ...string) {
	s.r = newRecorder(t, Options{Addresses: []string{newServer(t).address}})
	s.cache, s.bound = pods{}, pods{}
	_, err := s.r.RegisterResourceManager(&si.RegisterResourceManagerRequest{RmID: "rm", Config: `partitions: [{name: default,
  queues: [{name: root, submitacl: "*", queues: [{name: a, resources: {guaranteed: {vcore: 99}}}, {name: b}]}]}]`}, s)
	must(t, err)
	for _, node := range nodes {
		must(t, s.r.UpdateNode(newNode(node, size)))
	}
}

// fill runs tasks of one core in the queue without a guarantee.
func (s *affineShim) fill(tasks int, nodes ...string) {
	must(s.r.t, s.r.UpdateApplication(newApplication("hog", "b")))
	request := &si.AllocationRequest{RmID: "rm"}
	for _, node := range nodes {
		for i := range tasks {
			request.Allocations = append(request.Allocations, &si.Allocation{
				ApplicationID: "hog", AllocationKey: fmt.Sprint(node, "-", i), NodeID: node, ResourcePerAlloc: cores(1),
			})
		}
	}
	must(s.r.t, s.r.UpdateAllocation(request))
}

// submit sends the members m0, m1 and so on, old enough to preempt.
func (s *affineShim) submit(sizes ...int) {
	total := 0
	request := &si.AllocationRequest{RmID: "rm"}
	for i, size := range sizes {
		total += size
		request.Allocations = append(request.Allocations, &si.Allocation{
			ApplicationID: "job", AllocationKey: fmt.Sprint("m", i), ResourcePerAlloc: cores(size),
			Placeholder: true, TaskGroupName: "w", PreemptionPolicy: &si.PreemptionPolicy{AllowPreemptOther: true},
			AllocationTags: map[string]string{"creationTime": "1700000000"},
		})
	}
	application := newApplication("job", "a")
	application.New[0].PlaceholderAsk = cores(total)
	must(s.r.t, s.r.UpdateApplication(application))
	must(s.r.t, s.r.UpdateAllocation(request))
}

// await returns what is bound and how many were stopped, once the condition holds.
func (s *affineShim) await(condition func() bool) (bound pods, victims int) {
	s.r.t.Helper()
	if !eventually(func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		bound, victims = maps.Clone(s.bound), s.victims
		return condition()
	}) {
		s.r.t.Fatalf("waited in vain, with %v bound and %d victims", bound, victims)
	}
	return bound, victims
}

func (s *affineShim) awaitBound(count int) (pods, int) {
	s.r.t.Helper()
	return s.await(func() bool { return len(s.bound) >= count })
}

func expectZone(t *testing.T, bound pods, want byte) {
	t.Helper()
	for _, node := range bound {
		if zone(node) != want {
			t.Fatalf("%v are not all in zone %c", bound, want)
		}
	}
}

func TestWorkersShareTheDriversZone(t *testing.T) {
	s := &affineShim{rule: nearTheDriver}
	s.begin(t, 2, "1a", "2b", "3a", "4b", "5a", "6b")
	s.submit(1, 2, 2)
	bound, _ := s.awaitBound(3)
	expectZone(t, bound, zone(bound["m0"]))
}

func TestDriverMovesToTheOneZoneThatHoldsTheGang(t *testing.T) {
	s := &affineShim{rule: nearTheDriver}
	s.begin(t, 2, "1a", "2b", "3c", "4a", "5b", "6c", "7c")
	s.submit(2, 2, 2)
	bound, _ := s.awaitBound(3)
	expectZone(t, bound, 'c')
}

func TestGangPreemptsOnlyInTheZoneThatHoldsIt(t *testing.T) {
	s := &affineShim{rule: nearTheDriver}
	nodes := []string{"1a", "2b", "3b"}
	s.begin(t, 2, nodes...)
	s.fill(2, nodes...)
	s.submit(2, 2)
	bound, victims := s.awaitBound(2)
	expectZone(t, bound, 'b')
	if victims != 4 {
		t.Errorf("%d tasks were stopped", victims)
	}
}

func TestFourThatExcludeEachOtherBindNoneOnThreeNodes(t *testing.T) {
	s := &affineShim{rule: apart}
	s.begin(t, 8, "1", "2", "3")
	s.submit(1, 1, 1, 1)
	if bound, _ := s.await(func() bool { return s.unschedulable }); len(bound) > 0 {
		t.Fatalf("%v are bound", bound)
	}
	must(t, s.r.UpdateNode(newNode("4", 8)))
	bound, _ := s.awaitBound(4)
	if nodes := slices.Sorted(maps.Values(bound)); !slices.Equal(nodes, []string{"1", "2", "3", "4"}) {
		t.Errorf("%v are bound", bound)
	}
}

func TestTwoThatExcludeEachOtherStopOnlyWhatTheyNeed(t *testing.T) {
	s := &affineShim{rule: apart}
	s.begin(t, 4, "1", "2")
	s.fill(4, "1", "2")
	s.submit(2, 2)
	if bound, victims := s.awaitBound(2); victims != 4 || bound["m0"] == bound["m1"] {
		t.Errorf("%d tasks were stopped for %v", victims, bound)
	}
}

func TestFailureToAssumeRefusesTheNode(t *testing.T) {
	s := &affineShim{rule: apart, broken: "2"}
	s.begin(t, 2, "1", "2", "3")
	s.submit(2, 2)
	if bound, _ := s.awaitBound(2); !maps.Equal(bound, pods{"m0": "1", "m1": "3"}) {
		t.Errorf("%v are bound", bound)
	}
}
