package ledger

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"google.golang.org/protobuf/proto"

	"berth.local/shims/go/internal/shimpb"
)

// Replay sends all that the ledger holds to a server that has had sent requests,
// none of them from the ledger. It returns the answers that the last server left
// owing.
func (l *Ledger) Replay(sent uint64) []*shimpb.Notice {
	l.sent = sent
	l.dropEmptyPartitions()
	var nodes []*node
	var apps []*application
	for _, p := range l.partitions {
		nodes = slices.AppendSeq(nodes, maps.Values(p.nodes))
		apps = slices.AppendSeq(apps, maps.Values(p.apps))
	}
	slices.SortFunc(nodes, func(a, b *node) int { return cmp.Compare(a.serial, b.serial) })
	slices.SortFunc(apps, func(a, b *application) int { return cmp.Compare(a.serial, b.serial) })

	// 1. What is owed for the past.
	past, unanswered := l.settleAnswers(nodes, apps)
	past = append(past, l.takeOwed(func(owed) bool { return true })...)
	var placed, pending []*work
	for _, app := range apps {
		if app.state == "Resuming" || app.state == "Failing" {
			past = append(past, l.finishTimeout(app)...)
		}
		for _, w := range app.work {
			if w.node != "" {
				placed = append(placed, w)
			} else {
				pending = append(pending, w)
			}
		}
	}
	apps = slices.DeleteFunc(apps, func(app *application) bool { return !app.live() })

	// 2. What takes room, on drained nodes.
	l.replayNodes(nodes, unanswered)
	l.replayApplications(apps)
	inBatches(l.raiseStandIns(), func(batch []*si.Allocation) {
		l.sendAllocations(&si.AllocationRequest{Allocations: batch})
	})
	l.replayWork(placed)
	l.retraceCompleting(apps)

	// 3. An application may wait for a user look-up, and its work with it. Even a
	// drained node takes a pinned ask, so the asks wait too.
	ids := make([]string, len(apps))
	for i, app := range apps {
		ids[i] = app.id
	}
	l.sink.AwaitApplications(ids)
	l.replayWork(pending)
	l.openNodes(nodes)

	l.handled, l.removals = 0, nil
	l.endFailedApplications()
	return past
}

// inBatches hands over the entries in order, about 1 MiB at a time.
func inBatches[T proto.Message](entries []T, send func(batch []T)) {
	const batchBytes, overhead = 1 << 20, 8
	start, bytes := 0, 0
	for i, entry := range entries {
		size := proto.Size(entry) + overhead
		if bytes > 0 && bytes+size > batchBytes {
			send(entries[start:i])
			start, bytes = i, 0
		}
		bytes += size
	}
	if bytes > 0 {
		send(entries[start:])
	}
}

// settleAnswers accepts what was removed before its answer came, since that
// verdict no longer matters. It also returns the serials that await theirs.
func (l *Ledger) settleAnswers(nodes []*node, apps []*application) (notices []*shimpb.Notice, unanswered map[uint64]bool) {
	live, unanswered := map[uint64]bool{}, map[uint64]bool{}
	for _, n := range nodes {
		live[n.serial] = true
	}
	for _, app := range apps {
		live[app.serial] = true
	}
	settle := func(m *awaitedMap, accept func(id string) *shimpb.Notice) {
		for _, id := range slices.Sorted(maps.Keys(m.byID)) {
			for _, entry := range m.byID[id] {
				unanswered[entry.serial] = !entry.answered
				if !entry.answered && !live[entry.serial] {
					notices = append(notices, accept(id))
				}
			}
		}
		*m = awaitedMap{}
	}
	settle(&l.awaitedNodes, func(id string) *shimpb.Notice {
		return nodeNotice(&si.NodeResponse{Accepted: []*si.AcceptedNode{{NodeID: id}}})
	})
	settle(&l.awaitedApps, func(id string) *shimpb.Notice {
		return applicationNotice(&si.ApplicationResponse{Accepted: []*si.AcceptedApplication{{ApplicationID: id}}})
	})
	return notices, unanswered
}

// finishTimeout is for a gang that the last server said had timed out. That
// server may have got no further.
func (l *Ledger) finishTimeout(app *application) (notices []*shimpb.Notice) {
	fails := app.state == "Failing"
	if fails {
		l.failing[app.serial] = app
	}
	app.request.PlaceholderAsk = nil
	var releases []*si.AllocationRelease
	for _, w := range app.allWork() {
		if w.recall != 0 || !fails && !w.placeholder() {
			continue
		}
		w.recall = si.TerminationType_TIMEOUT
		releases = append(releases, w.release(w.recall, "the placeholders timed out"))
		if w.node == "" {
			w.erase()
		}
	}
	if len(releases) > 0 {
		notices = append(notices, releasedNotice(releases...))
	}
	if !fails && len(app.work) == 0 {
		app.state = "Accepted"
		notices = append(notices, l.stateNotice(app.id, app.state, "goes on without placeholders"))
	}
	return notices
}

// replayNodes sends a change that may yet be rejected in a request of its own,
// so that its rejection undoes nothing else. So does replayWork.
func (l *Ledger) replayNodes(nodes []*node, unanswered map[uint64]bool) {
	entries := make([]*si.NodeInfo, len(nodes))
	for i, n := range nodes {
		for len(n.updates) > 0 && n.updates[0].number < l.handled {
			n.foldUpdate()
		}
		n.info.Action = si.NodeInfo_CREATE_DRAIN
		entries[i] = n.info
	}
	rest := nodes
	inBatches(entries, func(batch []*si.NodeInfo) {
		for _, n := range rest[:len(batch)] {
			n.since = l.next()
			l.awaitedNodes.add(n.info.NodeID, awaited{n.info.Attributes[nodePartition], n.serial, n.since, !unanswered[n.serial]})
		}
		rest = rest[len(batch):]
		l.sendNodes(batch)
	})
	for _, n := range nodes {
		for i := range n.updates {
			n.updates[i].number = l.next()
			l.sendNodes([]*si.NodeInfo{n.updates[i].info})
		}
	}
}

func (l *Ledger) replayApplications(apps []*application) {
	const force = "application.create.force"
	entries := make([]*si.AddApplicationRequest, len(apps))
	for i, app := range apps {
		entry := app.request
		if app.accepted {
			tags := map[string]string{force: "true"}
			for name, value := range entry.Tags {
				if !strings.EqualFold(name, force) {
					tags[name] = value
				}
			}
			entry.Tags = tags
		}
		if app.thinned && entry.PlaceholderAsk != nil {
			entry.PlaceholderAsk = app.remainingGang()
		}
		entries[i] = entry
	}
	inBatches(entries, func(batch []*si.AddApplicationRequest) {
		for _, app := range apps[:len(batch)] {
			app.since, app.quietUntil = l.next(), 0
			l.awaitedApps.add(app.id, awaited{app.partition.name, app.serial, app.since, app.accepted})
		}
		apps = apps[len(batch):]
		l.sendApplications(&si.ApplicationRequest{New: batch})
	})
}

// remainingGang is the placeholderAsk of a gang that has lost placeholders, and
// so would never again add up to its own.
func (a *application) remainingGang() *si.Resource {
	total := map[string]*si.Quantity{}
	for _, w := range a.work {
		if !w.placeholder() {
			continue
		}
		for name, amount := range w.versions[len(w.versions)-1].entry.GetResourcePerAlloc().GetResources() {
			sum := total[name].GetValue()
			total[name] = &si.Quantity{Value: sum + min(max(amount.GetValue(), 0), math.MaxInt64-sum)}
		}
	}
	return &si.Resource{Resources: total}
}

// replayEntry is a copy of version i, with the work's age, start and node.
func (w *work) replayEntry(i int) *si.Allocation {
	entry := proto.CloneOf(w.versions[i].entry)
	entry.NodeID = w.versions[i].node
	if w.foreign {
		entry.NodeID = cmp.Or(entry.NodeID, w.node)
	} else if i == 0 {
		entry.NodeID = cmp.Or(entry.NodeID, w.placedOn)
	}
	if entry.AllocationTags == nil {
		entry.AllocationTags = map[string]string{}
	}
	if _, given := entry.AllocationTags[creationTime]; !given {
		entry.AllocationTags[creationTime] = strconv.FormatInt(w.created, 10)
	}
	// Or else the time that it waited would count against its time limit.
	if !w.started.IsZero() && entry.NodeID != "" {
		entry.AllocationTags[startedTag] = strconv.FormatInt(w.started.Unix(), 10)
	}
	return entry
}

func (l *Ledger) replayWork(all []*work) {
	slices.SortFunc(all, byArrival)
	entries := make([]*si.Allocation, len(all))
	for i, w := range all {
		// A move to an unknown node is rejected only after a while.
		for len(w.versions) > 1 && w.versions[1].number < l.handled && (w.versions[1].node == "" || w.foreign) {
			w.foldVersion()
		}
		entries[i] = w.replayEntry(0)
	}
	rest := all
	inBatches(entries, func(batch []*si.Allocation) {
		for _, w := range rest[:len(batch)] {
			w.since, w.versions[0].number, w.placedUnheard = l.next(), l.next(), false
		}
		rest = rest[len(batch):]
		l.sendAllocations(&si.AllocationRequest{Allocations: batch})
	})
	for _, w := range all {
		for i := 1; i < len(w.versions); i++ {
			w.versions[i].number = l.next()
			l.sendAllocations(&si.AllocationRequest{Allocations: []*si.Allocation{w.replayEntry(i)}})
		}
	}
}

// retraceCompleting gives an application that has had its last release something
// to release. Nothing else makes it Completing, and so Completed.
func (l *Ledger) retraceCompleting(apps []*application) {
	var entries []*si.Allocation
	var quiet []*application
	for _, app := range apps {
		completing := app.state == "Completing"
		if !completing && !(app.released && len(app.work) == 0) {
			continue
		}
		entry := &si.Allocation{
			PartitionName: app.partition.name, ApplicationID: app.id, AllocationKey: ownKey,
			ResourcePerAlloc: &si.Resource{Resources: map[string]*si.Quantity{"vcore": {Value: 1}}},
		}
		running := false
		for _, w := range app.allWork() {
			// While placeholders remain, it has to be an allocation.
			entry.NodeID = cmp.Or(w.node, entry.NodeID)
			running = running || w.node != "" && !w.placeholder()
		}
		if running {
			continue
		}
		if entries = append(entries, entry); completing {
			quiet = append(quiet, app)
		}
	}
	inBatches(entries, func(batch []*si.Allocation) {
		releases := make([]*si.AllocationRelease, len(batch))
		for i, entry := range batch {
			releases[i] = &si.AllocationRelease{
				PartitionName: entry.PartitionName, ApplicationID: entry.ApplicationID, AllocationKey: ownKey,
			}
		}
		request := releasing(releases...)
		request.Allocations = batch
		l.sendAllocations(request)
	})
	for _, app := range quiet {
		app.quietUntil = l.sent
	}
}

func (l *Ledger) openNodes(nodes []*node) {
	var entries []*si.NodeInfo
	for _, n := range nodes {
		if !n.drained {
			entries = append(entries, &si.NodeInfo{
				NodeID: n.info.NodeID, Action: si.NodeInfo_DRAIN_TO_SCHEDULABLE,
				Attributes: map[string]string{nodePartition: n.info.Attributes[nodePartition]},
			})
		}
	}
	l.openingFirst = l.next()
	inBatches(entries, l.sendNodes)
	l.openingLast = l.sent
}
