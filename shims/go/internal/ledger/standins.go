package ledger

import (
	"fmt"
	"maps"
	"slices"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
)

// A standIn is a placeholder that the shim has given up for a real ask, whose
// placement has not come yet. Only the server knows whose the room is then. If
// it fails, the stand-in holds the room on the next server, which replaces it
// like any placeholder.
//
// Forgetting one costs the ask its room at worst; keeping one too long could
// overfill the node. So in doubt they are forgotten.
type standIn struct {
	entry      *si.Allocation
	appSerial  uint64
	nodeSerial uint64
	// Of the confirmation.
	number uint64
}

// HasStandIns says whether a replay has left room held for replacements that
// the break cut short.
func (l *Ledger) HasStandIns() bool { return len(l.standing) > 0 }

// ReleaseStandIns frees that room, once the server has had time to use it.
func (l *Ledger) ReleaseStandIns() {
	var releases []*si.AllocationRelease
	for _, key := range slices.Sorted(maps.Keys(l.standing)) {
		entry := l.standing[key].entry
		releases = append(releases, &si.AllocationRelease{
			PartitionName: entry.PartitionName, ApplicationID: entry.ApplicationID, AllocationKey: key,
		})
	}
	clear(l.standing)
	inBatches(releases, func(batch []*si.AllocationRelease) { l.sendAllocations(releasing(batch...)) })
}

func (l *Ledger) addStandIn(placeholder *work) {
	n := placeholder.app.partition.nodes[placeholder.node]
	if n == nil || len(placeholder.versions) > 1 {
		return
	}
	l.confirmed = append(l.confirmed, &standIn{
		entry:     placeholder.replayEntry(0),
		appSerial: placeholder.app.serial, nodeSerial: n.serial, number: l.next(),
	})
}

// dropAnsweredStandIns forgets those whose answer, if they had one, has passed.
func (l *Ledger) dropAnsweredStandIns() {
	for len(l.confirmed) > 0 && l.confirmed[0].number < l.handled {
		l.confirmed = l.confirmed[1:]
	}
}

// dropStandInsFor forgets those whose room the placement may have taken.
func (l *Ledger) dropStandInsFor(placement *si.Allocation) {
	i := 0
	for ; i < len(l.confirmed) && l.confirmed[i].number <= l.handled; i++ {
		entry := l.confirmed[i].entry
		if !placement.Placeholder && entry.NodeID == placement.NodeID &&
			entry.ApplicationID == placement.ApplicationID && entry.TaskGroupName == placement.TaskGroupName {
			copy(l.confirmed[1:], l.confirmed[:i])
			l.confirmed = l.confirmed[1:]
			return
		}
	}
	l.confirmed = l.confirmed[i:]
}

// raiseStandIns returns the replays of those that are still of use.
func (l *Ledger) raiseStandIns() (entries []*si.Allocation) {
	for _, s := range l.confirmed {
		s.entry.AllocationKey = fmt.Sprint(ownKey, l.newSerial())
		l.standing[s.entry.AllocationKey] = s
	}
	l.confirmed = nil
	for _, key := range slices.Sorted(maps.Keys(l.standing)) {
		s := l.standing[key]
		app := l.findApp(s.entry.PartitionName, s.entry.ApplicationID)
		n := l.findNode(s.entry.PartitionName, s.entry.NodeID)
		if app.live() && app.serial == s.appSerial && n != nil && n.serial == s.nodeSerial {
			entries = append(entries, s.entry)
		} else {
			delete(l.standing, key)
		}
	}
	return entries
}

func (l *Ledger) confirmStandIn(s *standIn, release *si.AllocationRelease) {
	delete(l.standing, release.AllocationKey)
	if release.TerminationType == si.TerminationType_PLACEHOLDER_REPLACED {
		s.number = l.next()
		l.confirmed = append(l.confirmed, s)
	}
	if release.TerminationType != si.TerminationType_STOPPED_BY_RM {
		l.sendAllocations(releasing(release))
	}
}
