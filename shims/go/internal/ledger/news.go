package ledger

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"

	"berth.local/shims/go/internal/shimpb"
)

var (
	errNoAsk  = errors.New("the shim no longer has that ask")
	errNoNode = errors.New("the shim no longer has that node")
)

// Begin returns the ledger's own answers that go before a notice. A release
// comes before the change of state that it causes, and the rejection of a second
// create after the answer to the first.
func (l *Ledger) Begin(handled uint64) []*shimpb.Notice {
	l.handled = handled
	l.dropAnsweredStandIns()
	for len(l.removals) > 0 && l.removals[0].number <= handled {
		l.removals = l.removals[1:]
	}
	return l.takeOwed(func(o owed) bool {
		return o.number < handled || o.number == handled && o.notice.GetAllocations() != nil
	})
}

// End returns those that go after it.
func (l *Ledger) End() []*shimpb.Notice {
	return l.takeOwed(func(o owed) bool { return o.number <= l.handled })
}

func (l *Ledger) takeOwed(due func(owed) bool) (notices []*shimpb.Notice) {
	for len(l.owed) > 0 && due(l.owed[0]) {
		notices = append(notices, l.owed[0].notice)
		l.owed[0] = owed{}
		l.owed = l.owed[1:]
	}
	return notices
}

// Sift enters the notice begun, and removes from it what the shim must not hear:
// echoes of a replay, repeats, and news of what it has since removed. It returns
// whether anything is left.
func (l *Ledger) Sift(notice *shimpb.Notice) bool {
	switch kind := notice.Kind.(type) {
	case *shimpb.Notice_Allocations:
		defer l.dropEmptyPartitions()
		r := kind.Allocations
		// This module sends no counted asks, so all origins are of this list.
		origins := notice.Origins
		siftRejection := func(rejection *si.RejectedAllocation) bool {
			var origin *shimpb.Origin
			if len(origins) > 0 {
				origin, origins = origins[0], origins[1:]
			}
			return l.siftRejection(rejection, origin)
		}
		return keep(&r.New, l.siftPlacement)+keep(&r.RejectedAllocations, siftRejection)+
			keep(&r.Released, l.siftRelease) > 0
	case *shimpb.Notice_Applications:
		defer l.dropEmptyPartitions()
		r := kind.Applications
		return keep(&r.Accepted, func(e *si.AcceptedApplication) bool { return l.siftAppAnswer(e.ApplicationID, true) })+
			keep(&r.Rejected, func(e *si.RejectedApplication) bool { return l.siftAppAnswer(e.ApplicationID, false) })+
			keep(&r.Updated, l.siftUpdate) > 0
	case *shimpb.Notice_Nodes:
		defer l.dropEmptyPartitions()
		r := kind.Nodes
		return keep(&r.Accepted, func(e *si.AcceptedNode) bool { return l.siftNodeAnswer(e.NodeID, true) })+
			keep(&r.Rejected, func(e *si.RejectedNode) bool { return l.siftNodeAnswer(e.NodeID, false) }) > 0
	case *shimpb.Notice_Unschedulable:
		return l.siftUnschedulable(kind.Unschedulable)
	}
	return true
}

// CheckWanted says why the shim need not be asked about an ask and node, if so.
func (l *Ledger) CheckWanted(app, key, node string) error {
	err := errNoAsk
	for _, p := range l.partitions {
		if _, err = l.wanted(p.apps[app], key, node); err == nil {
			break
		}
	}
	return err
}

// TakeProposed enters a member of a proposal as placed, or says why not.
func (l *Ledger) TakeProposed(member *si.Allocation) error {
	w, err := l.wanted(l.findApp(member.PartitionName, member.ApplicationID), member.AllocationKey, member.NodeID)
	if err == nil {
		l.place(w, member)
	}
	return err
}

// keep filters a list, and returns its new length.
func keep[T any](list *[]T, wanted func(T) bool) int {
	kept := (*list)[:0]
	for _, entry := range *list {
		if wanted(entry) {
			kept = append(kept, entry)
		}
	}
	*list = kept
	return len(kept)
}

// knownWork is nil if the server had not yet heard of it.
func (l *Ledger) knownWork(app *application, key string) *work {
	if app == nil || app.work[key] == nil || app.work[key].since > l.handled {
		return nil
	}
	return app.work[key]
}

func (l *Ledger) knowsNode(p *partition, id string) bool {
	return p.nodes[id] != nil && p.nodes[id].since <= l.handled
}

func (l *Ledger) wanted(app *application, key, node string) (*work, error) {
	w := l.knownWork(app, key)
	if w == nil || w.node != "" || !app.live() {
		return nil, errNoAsk
	}
	if !l.knowsNode(app.partition, node) {
		return nil, errNoNode
	}
	return w, nil
}

func (l *Ledger) place(w *work, placement *si.Allocation) {
	l.dropStandInsFor(placement)
	if w.node == "" {
		w.started = l.now()
	}
	w.placedOn = placement.NodeID
	w.relocate()
}

func (l *Ledger) siftPlacement(placement *si.Allocation) bool {
	w := l.knownWork(l.findApp(placement.PartitionName, placement.ApplicationID), placement.AllocationKey)
	if w == nil || !w.app.live() || placement.NodeID == "" {
		return false
	}
	// For work that has a node, it is news only as the echo of the shim's entry.
	echoed := slices.IndexFunc(w.versions, func(v version) bool {
		return v.number <= l.handled && v.node == placement.NodeID
	})
	if first := slices.IndexFunc(w.versions, func(v version) bool { return v.node != "" }); echoed < 0 && first >= 0 &&
		w.versions[first].node == placement.NodeID {
		// It has crossed that entry, which then moves nothing and has no echo.
		echoed = first
	}
	// A replay onto an unknown node leaves an ask pending, and may be rejected.
	pending := w.placedOn == "" && !slices.ContainsFunc(w.versions, w.findsItsNode)
	if !pending && echoed < 0 {
		w.placedUnheard = true
		return false
	}
	for i := 0; i <= echoed; i++ {
		w.versions[i].node = ""
	}
	l.place(w, placement)
	if w.node == placement.NodeID && !l.knowsNode(w.app.partition, w.node) {
		// The node's removal crossed it, and ends it.
		release := releasedNotice(w.release(si.TerminationType_STOPPED_BY_RM, nodeRemoved))
		l.owed = slices.Insert(l.owed, 0, owed{l.handled, release})
		w.app.noteReleased()
		l.endWithItsNode(w)
	}
	return true
}

type removal struct {
	number uint64
	node   string
}

// endWithItsNode keeps what the shim has sent since the removal, as a new ask.
func (l *Ledger) endWithItsNode(w *work) {
	i := slices.IndexFunc(l.removals, func(r removal) bool { return r.node == w.node })
	later := slices.IndexFunc(w.versions, func(v version) bool { return i >= 0 && v.number > l.removals[i].number })
	if later < 0 {
		w.erase()
		return
	}
	w.versions = w.versions[later:]
	w.beginAnew(w.versions[0].number)
}

func (l *Ledger) siftRelease(release *si.AllocationRelease) bool {
	if s := l.standing[release.AllocationKey]; s != nil {
		l.confirmStandIn(s, release)
		return false
	}
	w := l.knownWork(l.findApp(release.PartitionName, release.ApplicationID), release.AllocationKey)
	if w == nil {
		return false
	}
	placed := w.placedOn != ""
	// Only TIMEOUT can also be for an ask.
	if kind := release.TerminationType; kind != si.TerminationType_STOPPED_BY_RM &&
		(placed || w.placedUnheard || kind != si.TerminationType_TIMEOUT) {
		if w.recall != 0 {
			return false
		}
		w.recall = release.TerminationType
		return true
	}
	// A later entry for the key has begun it anew, or a move that waits will.
	if i := slices.IndexFunc(w.versions, func(v version) bool { return v.number > l.handled || v.node != "" }); i >= 0 {
		w.versions = w.versions[i:]
		w.beginAnew(w.versions[0].number)
		return placed
	}
	w.app.thinned = w.app.thinned || w.placeholder()
	w.erase()
	return true
}

// siftRejection undoes the entry. If the origin names no request, the last entry
// handled with that key is meant.
func (l *Ledger) siftRejection(rejection *si.RejectedAllocation, origin *shimpb.Origin) bool {
	request := origin.GetRequest()
	if strings.HasPrefix(rejection.AllocationKey, ownKey) {
		return false
	}
	var subject *work
	index, superseded := 0, false
	for _, id := range []string{rejection.ApplicationID, ""} {
		for _, p := range l.partitions {
			if p.apps[id] == nil || p.apps[id].work[rejection.AllocationKey] == nil ||
				request != 0 && p.apps[id] != l.findApp(origin.Partition, id) {
				continue
			}
			w := p.apps[id].work[rejection.AllocationKey]
			superseded = superseded || w.since > request
			for i, v := range w.versions {
				meant := v.number == request || request == 0 && v.number <= l.handled
				if meant && (subject == nil || v.number >= subject.versions[index].number) {
					subject, index = w, i
				}
			}
		}
		if subject != nil {
			break
		}
	}
	if subject == nil {
		return !superseded
	}
	first := index
	if l.lacksApp(subject) && subject.versions[index].entry.NodeID != "" {
		// A replay that has waited for its application has replaced those before it.
		first = 0
	}
	if index+1-first == len(subject.versions) {
		subject.erase()
		return true
	}
	subject.versions = slices.Delete(subject.versions, first, index+1)
	subject.relocate()
	if l.isVoid(subject) {
		subject.erase()
	}
	return true
}

// isVoid tells entries that the server, which lacks their application, cannot
// have. They are left over where a replay was replaced, and so never rejected.
func (l *Ledger) isVoid(w *work) bool {
	return l.lacksApp(w) && w.node == "" && w.versions[len(w.versions)-1].number <= l.handled
}

// lacksApp is as of the notice begun.
func (l *Ledger) lacksApp(w *work) bool {
	return !w.foreign && (!w.app.live() || w.app.since > l.handled)
}

func (l *Ledger) siftAppAnswer(id string, accepted bool) bool {
	expected, ok := l.awaitedApps.take(id, l.handled)
	if !ok {
		return !accepted && id != ""
	}
	if app := l.findApp(expected.partition, id); app != nil && app.serial == expected.serial {
		if !accepted {
			l.retire(app)
			return true
		}
		app.accepted = true
	}
	return !expected.answered
}

// couldEnter tells apart applications that have one id in several partitions.
func (a *application) couldEnter(state string) bool {
	switch state {
	case "Accepted":
		return a.state == "" && len(a.work) > 0
	case "Completing":
		return a.state != state && len(a.work) == 0
	case "Completed":
		return a.state == "Completing"
	case "Failed":
		return a.state == "Failing"
	}
	return a.state != state && a.state != "" && len(a.work) > 0
}

func (l *Ledger) siftUpdate(update *si.UpdatedApplication) bool {
	state := update.State
	var subject *application
	inUse := false
	for _, name := range slices.Sorted(maps.Keys(l.partitions)) {
		app := l.partitions[name].apps[update.ApplicationID]
		inUse = inUse || app.live()
		if app.live() && app.accepted && app.since <= l.handled && (subject == nil || app.couldEnter(state)) {
			subject = app
		}
	}
	if state == "Expired" {
		return !inUse
	}
	// On a new server, an application goes through its states again.
	if subject == nil || l.handled <= subject.quietUntil && state != "Completed" ||
		state == subject.state || l.failing[subject.serial] != nil ||
		state == "Accepted" && subject.state != "" && subject.state != "Resuming" {
		return false
	}
	if subject.state = state; state == "Completed" || state == "Failed" {
		l.retire(subject)
	}
	return true
}

func (l *Ledger) siftNodeAnswer(id string, accepted bool) bool {
	if expected, ok := l.awaitedNodes.take(id, l.handled); ok {
		if n := l.findNode(expected.partition, id); accepted || n == nil || n.serial != expected.serial {
			return !expected.answered
		}
		delete(l.ensurePartition(expected.partition).nodes, id)
		return true
	}
	if accepted || id == "" || l.openingFirst <= l.handled && l.handled <= l.openingLast {
		return false
	}
	for _, p := range l.partitions {
		if n := p.nodes[id]; n != nil {
			n.updates = slices.DeleteFunc(n.updates, func(u nodeUpdate) bool { return u.number == l.handled })
		}
	}
	return true
}

func (l *Ledger) siftUnschedulable(report *si.UpdateContainerSchedulingStateRequest) bool {
	for _, p := range l.partitions {
		if w := l.knownWork(p.apps[report.ApplicationID], report.AllocationKey); w != nil && w.node == "" && !w.reported {
			w.reported = true
			return true
		}
	}
	return false
}
