// Package ledger makes a series of servers look like one that never fails.
//
// A Ledger knows what the shim has said and what it has been told, and nothing
// else counts: a placement that was lost on the wire never happened. It follows
// the same rules as the C++ one in shims/ledger, less the older dialect, which
// the interface module no longer has.
//
// Requests are numbered as the server numbers them. A record's since is the
// request that began it, so a notice with a lower handled is about an earlier
// holder of its name.
package ledger

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"

	"berth.local/shims/go/internal/shimpb"
)

const (
	nodePartition = "si/node-partition"
	creationTime  = "creationTime"
	startedTag    = "berth.io/started"
	// ownKey starts the keys of allocations that the shim never sees.
	ownKey = "berth-stand-in-"
	// A change may yet be rejected, so undoDepth are kept apart from the rest.
	undoDepth = 4
)

// A Sink takes a Ledger's requests in their order, and drops them while there
// is no server.
type Sink interface {
	// Add must not keep the request.
	Add(request *shimpb.Request)
	// AwaitApplications holds back all later requests until each of these has
	// been accepted or rejected.
	AwaitApplications(ids []string)
}

// A version is one entry that the shim sent for a piece of work.
type version struct {
	number uint64
	entry  *si.Allocation
	// Where it puts the work, until that has been echoed.
	node string
}

// work is an ask, an allocation, or work of another scheduler.
type work struct {
	app     *application
	key     string
	serial  uint64
	since   uint64
	created int64
	// When it ceased to be pending. Zero for work that came as a replay, whose
	// own tags say that.
	started time.Time
	// Never empty. The first has the terms; the others change size and node.
	versions []version
	// Where the shim knows it to be.
	placedOn string
	// Where it is once all versions have been applied. Empty if it is pending.
	node    string
	foreign bool
	// Whether the shim has heard that it lacks a node.
	reported bool
	// Whether the server has placed it, unheard, where a replay takes it from.
	placedUnheard bool
	// The release that the shim has been asked to confirm, if any.
	recall si.TerminationType
}

// life is what an application has from its creation to its end.
type life struct {
	request  *si.AddApplicationRequest
	accepted bool
	serial   uint64
	since    uint64
	// The last that the shim was told.
	state string
	// Changes of state up to this request only retrace old ones.
	quietUntil uint64
	// Whether work has left in a way that completes an empty application.
	released bool
	// Whether a placeholder has left, so that the rest are no whole gang.
	thinned bool
}

// An application without a life only holds work that names it: foreign work,
// under the empty id, and entries that wait for it or for their rejection.
type application struct {
	life
	partition *partition
	id        string
	work      map[string]*work
}

type nodeUpdate struct {
	number uint64
	info   *si.NodeInfo
}

type node struct {
	info    *si.NodeInfo
	updates []nodeUpdate
	serial  uint64
	since   uint64
	drained bool
}

type partition struct {
	// As responses write it.
	name  string
	nodes map[string]*node
	apps  map[string]*application
	// By work.node, which need not be known.
	residents map[string]map[*work]bool
}

// awaited is a node or application that the server has yet to answer.
type awaited struct {
	partition string
	serial    uint64
	number    uint64
	// Whether the shim has had its answer from an earlier server.
	answered bool
}

// An awaitedMap is by id, oldest first. Answers name no partition.
type awaitedMap struct {
	byID map[string][]awaited
	size int
}

// owed is an answer that follows from the ledger alone. The shim gets it when
// the server has handled that request, or after a break.
type owed struct {
	number uint64
	notice *shimpb.Notice
}

// A Ledger takes each request through a Submit method, each notice through
// Begin, Sift and End just before it is delivered, and starts each connection
// with Replay. It keeps the requests, which nobody may change afterwards.
//
// It is not safe for concurrent use, and does no I/O.
type Ledger struct {
	rm   string
	sink Sink
	now  func() time.Time

	sent    uint64
	handled uint64
	serials uint64
	// The requests that opened the nodes after the last replay.
	openingFirst, openingLast uint64

	partitions   map[string]*partition
	awaitedNodes awaitedMap
	awaitedApps  awaitedMap
	owed         []owed
	// Of nodes, until the server has handled them.
	removals []removal
	// Confirmed, in that order; and replayed but not yet recalled, by key.
	confirmed []*standIn
	standing  map[string]*standIn
	// Applications that were Failing at a break, which the server does not know.
	failing map[uint64]*application
}

// New returns an empty ledger for the resource manager rm.
func New(rm string, sink Sink, now func() time.Time) *Ledger {
	return &Ledger{
		rm: rm, sink: sink, now: now,
		partitions: map[string]*partition{},
		standing:   map[string]*standIn{},
		failing:    map[uint64]*application{},
	}
}

// SkipNumber counts a request that goes round the ledger.
func (l *Ledger) SkipNumber() { l.sent++ }

// Unanswered counts the answers that wait for a server. Only they can grow
// while the cluster does not.
func (l *Ledger) Unanswered() int {
	return len(l.owed) + l.awaitedNodes.size + l.awaitedApps.size
}

// next is the number of the request being made.
func (l *Ledger) next() uint64 { return l.sent + 1 }

func (l *Ledger) newSerial() uint64 {
	l.serials++
	return l.serials
}

func (l *Ledger) send(request *shimpb.Request) {
	l.sent++
	l.sink.Add(request)
}

func (l *Ledger) sendAllocations(request *si.AllocationRequest) {
	l.send(&shimpb.Request{Kind: &shimpb.Request_Allocations{Allocations: request}})
}

func (l *Ledger) sendApplications(request *si.ApplicationRequest) {
	l.send(&shimpb.Request{Kind: &shimpb.Request_Applications{Applications: request}})
}

func (l *Ledger) sendNodes(nodes []*si.NodeInfo) {
	l.send(&shimpb.Request{Kind: &shimpb.Request_Nodes{Nodes: &si.NodeRequest{Nodes: nodes}}})
}

func releasing(releases ...*si.AllocationRelease) *si.AllocationRequest {
	return &si.AllocationRequest{Releases: &si.AllocationReleasesRequest{AllocationsToRelease: releases}}
}

func releasedNotice(releases ...*si.AllocationRelease) *shimpb.Notice {
	return &shimpb.Notice{Kind: &shimpb.Notice_Allocations{Allocations: &si.AllocationResponse{Released: releases}}}
}

func applicationNotice(response *si.ApplicationResponse) *shimpb.Notice {
	return &shimpb.Notice{Kind: &shimpb.Notice_Applications{Applications: response}}
}

func nodeNotice(response *si.NodeResponse) *shimpb.Notice {
	return &shimpb.Notice{Kind: &shimpb.Notice_Nodes{Nodes: response}}
}

func (l *Ledger) stateNotice(id, state, message string) *shimpb.Notice {
	return applicationNotice(&si.ApplicationResponse{Updated: []*si.UpdatedApplication{{
		ApplicationID: id, State: state, Message: message, StateTransitionTimestamp: l.now().UnixNano(),
	}}})
}

// owe adds an answer to the request being made.
func (l *Ledger) owe(notice *shimpb.Notice) {
	if n := len(l.owed); n > 0 && l.owed[n-1].number == l.next() {
		if last, more := l.owed[n-1].notice.GetAllocations(), notice.GetAllocations(); last != nil && more != nil {
			last.RejectedAllocations = append(last.RejectedAllocations, more.RejectedAllocations...)
			last.Released = append(last.Released, more.Released...)
			return
		}
	}
	l.owed = append(l.owed, owed{l.next(), notice})
}

func (l *Ledger) qualify(name string) string {
	if strings.HasPrefix(name, "[") {
		return name
	}
	return "[" + l.rm + "]" + cmp.Or(name, "default")
}

func (l *Ledger) ensurePartition(name string) *partition {
	name = l.qualify(name)
	if l.partitions[name] == nil {
		l.partitions[name] = &partition{
			name: name, nodes: map[string]*node{}, apps: map[string]*application{},
			residents: map[string]map[*work]bool{},
		}
	}
	return l.partitions[name]
}

func (l *Ledger) dropEmptyPartitions() {
	maps.DeleteFunc(l.partitions, func(_ string, p *partition) bool { return len(p.nodes)+len(p.apps) == 0 })
}

func (l *Ledger) findApp(partition, id string) *application {
	if p := l.partitions[l.qualify(partition)]; p != nil {
		return p.apps[id]
	}
	return nil
}

func (l *Ledger) findNode(partition, id string) *node {
	if p := l.partitions[l.qualify(partition)]; p != nil {
		return p.nodes[id]
	}
	return nil
}

// retire ends an application. Its work stays until the server has rejected it.
func (l *Ledger) retire(app *application) {
	delete(l.failing, app.serial)
	app.life = life{}
	app.dropIfUnused()
}

func (m *awaitedMap) add(id string, entry awaited) {
	if m.byID == nil {
		m.byID = map[string][]awaited{}
	}
	m.byID[id] = append(m.byID[id], entry)
	m.size++
}

func (m *awaitedMap) take(id string, handled uint64) (awaited, bool) {
	list := m.byID[id]
	if len(list) == 0 || list[0].number > handled {
		return awaited{}, false
	}
	if m.byID[id] = list[1:]; len(list) == 1 {
		delete(m.byID, id)
	}
	m.size--
	return list[0], true
}

func (p *partition) ensureApp(id string) *application {
	if p.apps[id] == nil {
		p.apps[id] = &application{partition: p, id: id, work: map[string]*work{}}
	}
	return p.apps[id]
}

func (a *application) live() bool { return a != nil && a.request != nil }

func (a *application) dropIfUnused() {
	if !a.live() && len(a.work) == 0 {
		delete(a.partition.apps, a.id)
	}
}

func byArrival(a, b *work) int { return cmp.Compare(a.serial, b.serial) }

func (a *application) allWork() []*work { return slices.SortedFunc(maps.Values(a.work), byArrival) }

// foldUpdate makes the oldest update part of info.
func (n *node) foldUpdate() {
	update := n.updates[0].info
	n.updates = n.updates[1:]
	if update.SchedulableResource != nil {
		n.info.SchedulableResource = update.SchedulableResource
	}
	for name := range update.Attributes {
		if name != nodePartition {
			n.info.Attributes = update.Attributes
		}
	}
}

func (w *work) placeholder() bool { return w.versions[0].entry.Placeholder }

// foldVersion makes one of the first two versions.
func (w *work) foldVersion() {
	first, second := w.versions[0], &w.versions[1]
	first.entry.ResourcePerAlloc = second.entry.ResourcePerAlloc
	second.entry = first.entry
	second.node = cmp.Or(second.node, first.node)
	w.versions = w.versions[1:]
}

// findsItsNode tells a replay that found its node, or would. One that had to wait
// for it may have been rejected by the time that the node came.
func (w *work) findsItsNode(v version) bool {
	n := w.app.partition.nodes[v.node]
	return n != nil && n.since <= v.number
}

// beginAnew is for work that has lost its room, and that request since begins again.
func (w *work) beginAnew(since uint64) {
	w.since, w.placedOn, w.recall = since, "", 0
	w.placedUnheard, w.reported, w.started = false, false, time.Time{}
	w.relocate()
}

// relocate follows a change of placedOn or of the versions.
func (w *work) relocate() {
	target := w.placedOn
	for _, v := range w.versions {
		target = cmp.Or(v.node, target)
	}
	w.moveTo(target)
}

func (w *work) moveTo(target string) {
	residents := w.app.partition.residents
	if delete(residents[w.node], w); len(residents[w.node]) == 0 {
		delete(residents, w.node)
	}
	if w.node = target; target == "" {
		return
	}
	if residents[target] == nil {
		residents[target] = map[*work]bool{}
	}
	residents[target][w] = true
}

func (w *work) erase() {
	w.moveTo("")
	if w.placeholder() && w.placedOn != "" {
		w.app.thinned = true
	}
	delete(w.app.work, w.key)
	w.app.dropIfUnused()
}

func (w *work) release(kind si.TerminationType, message string) *si.AllocationRelease {
	return &si.AllocationRelease{
		PartitionName: w.app.partition.name, ApplicationID: w.app.id, AllocationKey: w.key,
		TerminationType: kind, Message: message,
	}
}
