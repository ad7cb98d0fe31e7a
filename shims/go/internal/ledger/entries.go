package ledger

import (
	"fmt"
	"maps"
	"slices"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"

	"berth.local/shims/go/internal/shimpb"
)

const nodeRemoved = "its node was removed"

// SubmitAllocations enters a request as the server will apply it, and sends it.
func (l *Ledger) SubmitAllocations(request *si.AllocationRequest) {
	for i, entry := range request.Allocations {
		if reason := l.enterAllocation(entry); reason != "" {
			l.owe(&shimpb.Notice{Kind: &shimpb.Notice_Allocations{Allocations: &si.AllocationResponse{
				RejectedAllocations: []*si.RejectedAllocation{{
					ApplicationID: entry.ApplicationID, AllocationKey: entry.AllocationKey, Reason: reason,
				}},
			}}})
			request.Allocations[i] = &si.Allocation{AllocationKey: ownKey}
		}
	}
	for _, entry := range request.GetReleases().GetAllocationsToRelease() {
		l.enterRelease(entry)
	}
	l.sendAllocations(request)
	l.endFailedApplications()
}

// SubmitTakeBack makes allocations pending again. Each entry that is sent names
// one that the shim knows of, since one that matched more could take back a
// placement that is still on its way here.
func (l *Ledger) SubmitTakeBack(entries []*si.AllocationRelease) {
	exact, again := &shimpb.TakeBack{}, &si.AllocationRequest{}
	for _, entry := range entries {
		for _, w := range l.matches(entry) {
			if w.node == "" || w.foreign {
				continue
			}
			exact.Allocations = append(exact.Allocations, w.release(si.TerminationType_STOPPED_BY_RM, entry.Message))
			for len(w.versions) > 1 {
				w.foldVersion()
			}
			w.versions[0].node, w.versions[0].number = "", l.next()+1
			w.beginAnew(l.next())
			again.Allocations = append(again.Allocations, w.replayEntry(0))
			if !w.app.live() {
				// Its replay waits for the application, and that ask is rejected.
				again.Releases = &si.AllocationReleasesRequest{AllocationsToRelease: append(
					again.GetReleases().GetAllocationsToRelease(), w.release(si.TerminationType_STOPPED_BY_RM, ""))}
			}
		}
	}
	l.send(&shimpb.Request{Kind: &shimpb.Request_TakeBack{TakeBack: exact}})
	// The server only frees a placeholder that it has begun to release, of which the
	// shim may not have heard yet. For the rest, this changes nothing.
	if len(again.Allocations) > 0 {
		l.sendAllocations(again)
	}
}

// SubmitApplications enters a request and sends it. An entry that the ledger
// rules out goes without its id. So the server cannot take it either, and its
// rejection, which nobody sees, marks the time for ours.
func (l *Ledger) SubmitApplications(request *si.ApplicationRequest) {
	for i, entry := range request.New {
		if reason := l.addApplication(entry); reason != "" {
			l.owe(applicationNotice(&si.ApplicationResponse{
				Rejected: []*si.RejectedApplication{{ApplicationID: entry.ApplicationID, Reason: reason}},
			}))
			request.New[i] = &si.AddApplicationRequest{}
		}
	}
	for _, entry := range request.Remove {
		if app := l.findApp(entry.PartitionName, entry.ApplicationID); app.live() {
			l.removeApplication(app)
		}
	}
	l.sendApplications(request)
}

// SubmitNodes is as SubmitApplications.
func (l *Ledger) SubmitNodes(request *si.NodeRequest) {
	l.releaseLateReplays(request.Nodes)
	for i, entry := range request.Nodes {
		if reason := l.enterNode(entry); reason != "" {
			l.owe(nodeNotice(&si.NodeResponse{Rejected: []*si.RejectedNode{{NodeID: entry.NodeID, Reason: reason}}}))
			request.Nodes[i] = &si.NodeInfo{}
		}
	}
	l.sendNodes(request.Nodes)
	l.endFailedApplications()
}

// releaseLateReplays is for the work that the removals among these entries are to
// end, but that may never have got to its node. Its ask would then outlive the
// node, unknown to the shim.
func (l *Ledger) releaseLateReplays(entries []*si.NodeInfo) {
	var releases []*si.AllocationRelease
	for _, entry := range entries {
		id, name := entry.NodeID, entry.Attributes[nodePartition]
		if entry.Action != si.NodeInfo_DECOMISSION || l.findNode(name, id) == nil {
			continue
		}
		for _, w := range slices.SortedFunc(maps.Keys(l.ensurePartition(name).residents[id]), byArrival) {
			if !w.foreign && slices.ContainsFunc(w.versions, func(v version) bool { return v.node == id && !w.findsItsNode(v) }) {
				releases = append(releases, w.release(si.TerminationType_STOPPED_BY_RM, nodeRemoved))
			}
		}
	}
	if len(releases) > 0 {
		l.SubmitAllocations(&si.AllocationRequest{Releases: &si.AllocationReleasesRequest{AllocationsToRelease: releases}})
	}
}

// findFault keeps plainly bad changes out of the ledger. Only so many can be
// undone, and none once their subject has gone.
func findFault(size *si.Resource, mayBeZero bool) string {
	for name, amount := range size.GetResources() {
		if amount.GetValue() < 0 {
			return fmt.Sprintf("the quantity of %q is negative", name)
		}
		mayBeZero = mayBeZero || amount.GetValue() > 0
	}
	if !mayBeZero {
		return "it has no positive quantity"
	}
	return ""
}

// enterAllocation returns why not, if the entry alone rules it out.
func (l *Ledger) enterAllocation(entry *si.Allocation) string {
	id := entry.ApplicationID
	_, foreign := entry.AllocationTags["foreign"]
	if reason := findFault(entry.ResourcePerAlloc, foreign); reason != "" {
		return reason
	}
	if foreign {
		id = ""
	}
	// Without its application an ask is rejected, and so replaces nothing.
	if app := l.findApp(entry.PartitionName, id); app != nil && !foreign && app.work[entry.AllocationKey] != nil &&
		(entry.NodeID != "" || app.live()) {
		l.cancelWait(app.work[entry.AllocationKey])
	}
	app := l.ensurePartition(entry.PartitionName).ensureApp(id)
	w := app.work[entry.AllocationKey]
	if w == nil {
		w = &work{
			app: app, key: entry.AllocationKey, serial: l.newSerial(), since: l.next(),
			created: l.now().Unix(), foreign: foreign,
		}
		app.work[w.key] = w
	} else if w.node == "" && entry.NodeID != "" {
		w.started = l.now()
	}
	// Folding changes an entry, which must have been sent by then.
	if len(w.versions) > undoDepth && w.versions[0].number < l.next() {
		w.foldVersion()
	}
	added := version{number: l.next(), entry: entry}
	if entry.NodeID != w.node {
		added.node = entry.NodeID
	}
	w.versions = append(w.versions, added)
	w.relocate()
	return ""
}

// cancelWait follows the server, where a later entry replaces a replay that
// waits for its node or its application.
func (l *Ledger) cancelWait(w *work) {
	last := &w.versions[len(w.versions)-1]
	if last.node == "" || w.app.live() && w.app.partition.nodes[last.node] != nil {
		return
	}
	if len(w.versions) == 1 {
		w.erase()
		return
	}
	last.node, last.entry = "", w.versions[len(w.versions)-2].entry
	w.relocate()
	// The node that it was to leave may have been removed while it waited.
	if slices.ContainsFunc(l.removals, func(r removal) bool { return r.node == w.node && r.number > last.number }) {
		l.stop(w, nodeRemoved)
	}
}

func (l *Ledger) matches(entry *si.AllocationRelease) []*work {
	app := l.findApp(entry.PartitionName, entry.ApplicationID)
	switch {
	case app == nil:
		return nil
	case entry.AllocationKey == "" && app.id != "":
		return app.allWork()
	case app.work[entry.AllocationKey] != nil:
		return []*work{app.work[entry.AllocationKey]}
	}
	return nil
}

func (l *Ledger) enterRelease(entry *si.AllocationRelease) {
	kind := entry.TerminationType
	for _, w := range l.matches(entry) {
		if kind == si.TerminationType_TIMEOUT && w.node == "" {
			continue
		}
		w.app.noteReleased()
		switch {
		case kind == si.TerminationType_PLACEHOLDER_REPLACED && w.recall == kind:
			l.addStandIn(w)
			w.erase()
		case kind == si.TerminationType_TIMEOUT, kind == si.TerminationType_PREEMPTED_BY_SCHEDULER:
			w.erase()
		default:
			l.stop(w, "released by the resource manager")
		}
	}
}

func (a *application) noteReleased() { a.released = a.state != "Resuming" }

// stop erases work, with the answer that the server gives for what is placed.
func (l *Ledger) stop(w *work, message string) {
	if w.node != "" && !w.foreign {
		l.owe(releasedNotice(w.release(si.TerminationType_STOPPED_BY_RM, message)))
	}
	w.erase()
}

// addApplication returns why not, if the ledger alone rules it out.
func (l *Ledger) addApplication(entry *si.AddApplicationRequest) string {
	if entry.ApplicationID == "" {
		return "its applicationID is empty"
	}
	app := l.ensurePartition(entry.PartitionName).ensureApp(entry.ApplicationID)
	if app.live() {
		return fmt.Sprintf("application %q already exists", app.id)
	}
	app.life = life{request: entry, serial: l.newSerial(), since: l.next()}
	l.awaitedApps.add(app.id, awaited{partition: app.partition.name, serial: app.serial, number: app.since})
	return ""
}

func (l *Ledger) removeApplication(app *application) {
	for _, w := range app.allWork() {
		l.stop(w, "its application was removed")
	}
	l.retire(app)
}

// enterNode returns why not, if the ledger alone rules it out.
func (l *Ledger) enterNode(entry *si.NodeInfo) string {
	id, name := entry.NodeID, entry.Attributes[nodePartition]
	if id == "" {
		return "its nodeID is empty"
	}
	// The other actions ignore any amounts.
	sized := entry.Action == si.NodeInfo_CREATE || entry.Action == si.NodeInfo_CREATE_DRAIN || entry.Action == si.NodeInfo_UPDATE
	if reason := findFault(entry.SchedulableResource, true); sized && reason != "" {
		return reason
	}
	n := l.findNode(name, id)
	switch entry.Action {
	case si.NodeInfo_CREATE, si.NodeInfo_CREATE_DRAIN:
		if n != nil {
			return fmt.Sprintf("node %q already exists", id)
		}
		n = &node{
			info:   &si.NodeInfo{NodeID: id, Attributes: entry.Attributes, SchedulableResource: entry.SchedulableResource},
			serial: l.newSerial(), since: l.next(), drained: entry.Action == si.NodeInfo_CREATE_DRAIN,
		}
		l.ensurePartition(name).nodes[id] = n
		l.awaitedNodes.add(id, awaited{partition: name, serial: n.serial, number: n.since})
	case si.NodeInfo_DECOMISSION:
		if n != nil {
			l.removeNode(l.ensurePartition(name), id)
		}
	case si.NodeInfo_UPDATE, si.NodeInfo_DRAIN_NODE, si.NodeInfo_DRAIN_TO_SCHEDULABLE:
		if n == nil {
			return fmt.Sprintf("node %q is unknown", id)
		}
		if entry.Action != si.NodeInfo_UPDATE {
			n.drained = entry.Action == si.NodeInfo_DRAIN_NODE
			break
		}
		if len(n.updates) == undoDepth {
			n.foldUpdate()
		}
		n.updates = append(n.updates, nodeUpdate{l.next(), entry})
	default:
		return fmt.Sprintf("action %d is unknown", entry.Action)
	}
	return ""
}

func (l *Ledger) removeNode(p *partition, id string) {
	delete(p.nodes, id)
	l.removals = append(l.removals, removal{l.next(), id})
	for _, w := range slices.SortedFunc(maps.Keys(p.residents[id]), byArrival) {
		w.app.noteReleased()
		l.stop(w, nodeRemoved)
	}
}

// endFailedApplications ends each of l.failing that has no placeholder left, as
// the server that knew it to be Failing would have.
func (l *Ledger) endFailedApplications() {
	for _, serial := range slices.Sorted(maps.Keys(l.failing)) {
		app := l.failing[serial]
		if slices.ContainsFunc(app.allWork(), (*work).placeholder) {
			continue
		}
		l.removeApplication(app)
		l.owe(l.stateNotice(app.id, "Failed", "ResourceReservationTimeout: the gang was not placed in time"))
		l.sendApplications(&si.ApplicationRequest{
			// Its rejection is the notice that lets the update through.
			New:    []*si.AddApplicationRequest{{}},
			Remove: []*si.RemoveApplicationRequest{{ApplicationID: app.id, PartitionName: app.partition.name}},
		})
	}
}
