package shim

import (
	"fmt"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
)

const partition = "default"

// An outbox gathers entries into requests, and keeps the order among their kinds.
// Berth applies a request whole before it places anything.
type outbox struct {
	scheduler api.SchedulerAPI
	rmID      string
	// A request that is not taken leaves the books wrong, and only a new start mends that.
	fail func(error)

	nodes       []*si.NodeInfo
	allocations []*si.Allocation
	releases    []*si.AllocationRelease
}

func (o *outbox) node(info *si.NodeInfo) {
	if o.flushAllocations(); len(o.nodes) >= 1000 {
		o.flushNodes()
	}
	o.nodes = append(o.nodes, info)
}

func (o *outbox) allocation(entry *si.Allocation) {
	o.flushNodes()
	o.allocations = append(o.allocations, entry)
}

func (o *outbox) release(entry *si.Allocation, kind si.TerminationType) {
	o.flushNodes()
	o.releases = append(o.releases, &si.AllocationRelease{
		PartitionName: partition, ApplicationID: entry.ApplicationID, AllocationKey: entry.AllocationKey, TerminationType: kind,
	})
}

func (o *outbox) addApplication(add *si.AddApplicationRequest) {
	o.flush()
	o.check(o.scheduler.UpdateApplication(&si.ApplicationRequest{RmID: o.rmID, New: []*si.AddApplicationRequest{add}}))
}

func (o *outbox) removeApplication(id string) {
	o.flush()
	o.check(o.scheduler.UpdateApplication(&si.ApplicationRequest{
		RmID: o.rmID, Remove: []*si.RemoveApplicationRequest{{ApplicationID: id, PartitionName: partition}},
	}))
}

// flushIfLarge must not be called between the members of a gang.
func (o *outbox) flushIfLarge() {
	if len(o.allocations)+len(o.releases) >= 2000 {
		o.flush()
	}
}

func (o *outbox) flush() {
	o.flushNodes()
	o.flushAllocations()
}

func (o *outbox) flushNodes() {
	if len(o.nodes) > 0 {
		o.check(o.scheduler.UpdateNode(&si.NodeRequest{RmID: o.rmID, Nodes: o.nodes}))
		o.nodes = nil
	}
}

func (o *outbox) flushAllocations() {
	if len(o.allocations)+len(o.releases) > 0 {
		o.check(o.scheduler.UpdateAllocation(&si.AllocationRequest{
			RmID: o.rmID, Allocations: o.allocations, Releases: &si.AllocationReleasesRequest{AllocationsToRelease: o.releases},
		}))
		o.allocations, o.releases = nil, nil
	}
}

func (o *outbox) check(err error) {
	if err != nil {
		o.fail(fmt.Errorf("cannot send to Berth: %w", err))
	}
}
