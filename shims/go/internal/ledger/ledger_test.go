package ledger

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"berth.local/shims/go/internal/shimpb"
)

// A rig is a Ledger whose server is played by the test. It starts with the
// accepted node n (request 1) and application app (request 2).
type rig struct {
	*testing.T
	ledger   *Ledger
	now      time.Time
	requests []*shimpb.Request
	sent     []string
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, now: time.Unix(1000, 0)}
	r.ledger = New("rm", r, func() time.Time { return r.now })
	r.nodes(nodeEntry("n", "CREATE", 8))
	r.apps(`new { applicationID: "app" }`)
	r.hear(1, nodeAccepted, "accepted n")
	r.hear(2, appAccepted, "accepted app")
	r.sent = nil
	return r
}

const (
	nodeAccepted = `nodes { accepted { nodeID: "n" } }`
	appAccepted  = `applications { accepted { applicationID: "app" } }`
)

func size(n int) string { return fmt.Sprintf(`{ resources { key: "vcore" value { value: %d } } }`, n) }

func nodeEntry(id, action string, n int) string {
	return fmt.Sprintf(`nodes { nodeID: %q action: %s schedulableResource %s }`, id, action, size(n))
}

func ask(key string, n int, more string) string {
	return fmt.Sprintf(`allocations { applicationID: "app" allocationKey: %q resourcePerAlloc %s %s }`, key, size(n), more)
}

func release(key, kind string) string {
	return fmt.Sprintf(`releases { allocationsToRelease { applicationID: "app" allocationKey: %q terminationType: %s } }`, key, kind)
}

func news(list, key, more string) string {
	return fmt.Sprintf(`allocations { %s { applicationID: "app" allocationKey: %q %s } }`, list, key, more)
}

func placed(key string) string         { return news("new", key, `nodeID: "n"`) }
func released(key, kind string) string { return news("released", key, "terminationType: "+kind) }

func is(state string) string {
	return fmt.Sprintf(`applications { updated { applicationID: "app" state: %q } }`, state)
}

func parse[M proto.Message](r *rig, text string, message M) M {
	if err := prototext.Unmarshal([]byte(text), message); err != nil {
		r.Fatal(err)
	}
	return message
}

func (r *rig) nodes(text string) { r.ledger.SubmitNodes(parse(r, text, &si.NodeRequest{})) }
func (r *rig) apps(text string) {
	r.ledger.SubmitApplications(parse(r, text, &si.ApplicationRequest{}))
}
func (r *rig) work(text string) { r.ledger.SubmitAllocations(parse(r, text, &si.AllocationRequest{})) }

func (r *rig) Add(request *shimpb.Request) {
	r.requests = append(r.requests, proto.CloneOf(request))
	add := func(words ...any) { r.sent = append(r.sent, fmt.Sprint(len(r.requests), " ", fmt.Sprint(words...))) }
	for _, e := range request.GetNodes().GetNodes() {
		add(e.Action, " ", e.NodeID, "=", e.SchedulableResource.GetResources()["vcore"].GetValue())
	}
	for _, e := range request.GetApplications().GetNew() {
		add("add ", e.ApplicationID, " ", e.Tags)
	}
	for _, e := range request.GetApplications().GetRemove() {
		add("remove ", e.ApplicationID)
	}
	for _, e := range request.GetAllocations().GetAllocations() {
		add(e.AllocationKey, "=", e.ResourcePerAlloc.GetResources()["vcore"].GetValue(), "@", e.NodeID)
	}
	for _, e := range request.GetAllocations().GetReleases().GetAllocationsToRelease() {
		add("release ", e.AllocationKey)
	}
}

func (r *rig) AwaitApplications([]string) { r.sent = append(r.sent, "await") }

func (r *rig) expectTold(notices []*shimpb.Notice, want []string) {
	r.Helper()
	var told []string
	for _, n := range notices {
		for _, e := range n.GetNodes().GetAccepted() {
			told = append(told, "accepted "+e.NodeID)
		}
		for _, e := range n.GetNodes().GetRejected() {
			told = append(told, "rejected "+e.NodeID)
		}
		for _, e := range n.GetApplications().GetAccepted() {
			told = append(told, "accepted "+e.ApplicationID)
		}
		for _, e := range n.GetApplications().GetRejected() {
			told = append(told, "rejected "+e.ApplicationID)
		}
		for _, e := range n.GetApplications().GetUpdated() {
			told = append(told, e.State)
		}
		for _, e := range n.GetAllocations().GetNew() {
			told = append(told, "new "+e.AllocationKey)
		}
		for _, e := range n.GetAllocations().GetRejectedAllocations() {
			told = append(told, "rejected "+e.AllocationKey)
		}
		for _, e := range n.GetAllocations().GetReleased() {
			told = append(told, e.TerminationType.String()+" "+e.AllocationKey)
		}
	}
	if !slices.Equal(told, want) {
		r.Errorf("the shim was told %q, not %q", told, want)
	}
}

// hear and reconnect check what the shim is told.
func (r *rig) hear(handled uint64, text string, want ...string) {
	r.Helper()
	notices := r.ledger.Begin(handled)
	if notice := parse(r, text, &shimpb.Notice{}); r.ledger.Sift(notice) {
		notices = append(notices, notice)
	}
	r.expectTold(append(notices, r.ledger.End()...), want)
}

func (r *rig) reconnect(want ...string) {
	r.Helper()
	r.requests, r.sent = nil, nil
	r.expectTold(r.ledger.Replay(0), want)
}

func (r *rig) readmit() {
	r.Helper()
	r.hear(1, nodeAccepted)
	r.hear(2, appAccepted)
}

func (r *rig) expectSent(line string) {
	r.Helper()
	if !slices.Contains(r.sent, line) {
		r.Errorf("%q is not among %q", line, r.sent)
	}
}

func TestReplayHasItsOrderAndNoEcho(t *testing.T) {
	r := newRig(t)
	r.work(ask("waits", 1, "") + ask("runs", 2, "") + ask("other", 1, `nodeID: "n" allocationTags { key: "foreign" }`))
	r.hear(3, is("Accepted"), "Accepted")
	r.hear(3, placed("runs"), "new runs")
	r.now = r.now.Add(time.Hour)
	r.reconnect()
	want := []string{
		"1 CREATE_DRAIN n=8", "2 add app map[application.create.force:true]", "3 runs=2@n", "3 other=1@n",
		"await", "4 waits=1@", "5 DRAIN_TO_SCHEDULABLE n=0",
	}
	if !slices.Equal(r.sent, want) {
		t.Fatalf("sent %q", r.sent)
	}
	if age := r.requests[3].GetAllocations().Allocations[0].AllocationTags[creationTime]; age != "1000" {
		t.Errorf("creationTime is %q", age)
	}
	r.readmit()
	r.hear(3, placed("runs"))
	r.hear(3, is("Accepted"))
	r.hear(5, placed("waits"), "new waits")
}

func TestReplaySaysWhenPlacedWorkStarted(t *testing.T) {
	r := newRig(t)
	r.work(ask("placed", 1, "") + ask("replayed", 1, `nodeID: "n"`))
	r.now = r.now.Add(time.Hour)
	r.hear(3, placed("replayed"), "new replayed")
	r.hear(3, placed("placed"), "new placed")
	r.now = r.now.Add(time.Hour)
	r.reconnect()
	for i, want := range []string{"4600", ""} {
		entry := r.requests[2].GetAllocations().Allocations[i]
		if got := entry.AllocationTags[startedTag]; got != want {
			t.Errorf("%s started at %q", entry.AllocationKey, got)
		}
	}
}

func TestWorkAtItsTimeLimitIsRecalledOnceAndStaysUntilConfirmed(t *testing.T) {
	r := newRig(t)
	r.work(ask("a", 1, ""))
	r.hear(3, placed("a"), "new a")
	r.hear(3, released("a", "TIMEOUT"), "TIMEOUT a")
	r.reconnect()
	if !slices.Contains(r.sent, "3 a=1@n") {
		t.Fatalf("sent %q", r.sent)
	}
	r.readmit()
	r.hear(4, released("a", "TIMEOUT"))
	r.work(release("a", "TIMEOUT"))
	r.reconnect()
	if slices.Contains(r.sent, "3 a=1@n") {
		t.Errorf("sent %q", r.sent)
	}
}

func TestNewsOfAnEarlierHolderOfAKeyIsHidden(t *testing.T) {
	r := newRig(t)
	r.work(ask("a", 1, ""))
	r.work(release("a", "STOPPED_BY_RM"))
	r.work(ask("a", 2, ""))
	r.hear(3, placed("a"))
	if err := r.ledger.CheckWanted("app", "a", "n"); err != errNoAsk {
		t.Errorf("a proposal for the old ask gives %v", err)
	}
	r.hear(4, released("a", "STOPPED_BY_RM"))
	r.hear(5, placed("a"), "new a")
}

func TestPlacementThatCrossesAReplayOnItsNodeIsTheEcho(t *testing.T) {
	r := newRig(t)
	r.work(ask("a", 1, ""))
	r.work(ask("a", 1, `nodeID: "n"`))
	r.hear(3, placed("a"), "new a")
}

func TestLaterEntryReplacesAReplayThatWaitsForItsNode(t *testing.T) {
	r := newRig(t)
	r.work(ask("a", 1, ""))
	r.work(ask("a", 1, `nodeID: "absent"`) + ask("b", 1, `nodeID: "absent"`))
	r.work(ask("a", 1, "") + ask("b", 1, ""))
	r.hear(5, placed("a"), "new a")
	r.hear(5, placed("b"), "new b")
}

func TestLaterEntryReplacesAReplayThatWaitsForItsApplication(t *testing.T) {
	r := newRig(t)
	for _, cores := range []int{1, 2} {
		r.work(strings.Replace(ask("a", cores, `nodeID: "n"`), `"app"`, `"late"`, 1))
	}
	r.hear(4, `allocations { rejectedAllocations { applicationID: "late" allocationKey: "a" } }`, "rejected a")
	r.reconnect()
	if sent := strings.Join(r.sent, ","); strings.Contains(sent, " a=") {
		t.Errorf("the replay sends %s", sent)
	}
}

func TestNoEntryOutlivesTheRejectionsOfARejectedApplication(t *testing.T) {
	r := newRig(t)
	r.apps(`new { applicationID: "late" }`)
	for i, node := range []string{"", `nodeID: "n"`, `nodeID: "n"`} {
		r.work(strings.Replace(ask("a", i+1, node), `"app"`, `"late"`, 1))
	}
	r.hear(6, `applications { rejected { applicationID: "late" } }`, "rejected late")
	// The second replay has replaced the first.
	for range 2 {
		r.hear(6, `allocations { rejectedAllocations { applicationID: "late" allocationKey: "a" } }`, "rejected a")
	}
	r.reconnect()
	if sent := strings.Join(r.sent, ","); strings.Contains(sent, " a=") {
		t.Errorf("the replay sends %s", sent)
	}
}

func TestReplayIsEchoedThoughAReleaseCrossedItAndItsResize(t *testing.T) {
	r := newRig(t)
	r.work(ask("a", 1, ""))
	r.work(ask("a", 1, `nodeID: "n"`))
	r.work(ask("a", 2, ""))
	r.hear(3, released("a", "STOPPED_BY_RM"))
	r.hear(4, placed("a"), "new a")
}

func TestAskIsPlacedWhileItsReplayWaitsForANode(t *testing.T) {
	r := newRig(t)
	r.work(ask("a", 1, ""))
	r.work(ask("a", 1, `nodeID: "absent"`))
	r.hear(4, placed("a"), "new a")
}

func TestMoveThatWaitsOutlivesTheNodeThatItLeaves(t *testing.T) {
	r := newRig(t)
	r.work(ask("a", 1, ""))
	r.hear(3, placed("a"), "new a")
	r.work(ask("a", 1, `nodeID: "late"`))
	r.nodes(nodeEntry("n", "DECOMISSION", 8))
	r.hear(5, released("a", "STOPPED_BY_RM"), "STOPPED_BY_RM a")
	r.nodes(nodeEntry("late", "CREATE", 8))
	r.hear(6, news("new", "a", `nodeID: "late"`), "new a")
}

func TestEntryAfterTheRemovalThatAPlacementCrossedIsANewAsk(t *testing.T) {
	r := newRig(t)
	r.work(ask("a", 1, ""))
	r.nodes(nodeEntry("n", "DECOMISSION", 8) + nodeEntry("m", "CREATE", 8))
	r.work(ask("a", 2, ""))
	r.hear(3, placed("a"), "new a", "STOPPED_BY_RM a")
	r.hear(4, released("a", "STOPPED_BY_RM"))
	r.hear(5, news("new", "a", `nodeID: "m"`), "new a")
}

func TestRecallOfAPlacementThatAReplayHasHiddenIsHeard(t *testing.T) {
	r := newRig(t)
	r.work(ask("a", 1, ""))
	r.work(ask("a", 1, `nodeID: "n"`))
	r.hear(3, news("new", "a", `nodeID: "other"`))
	r.hear(3, released("a", "PREEMPTED_BY_SCHEDULER"), "PREEMPTED_BY_SCHEDULER a")
}

func TestTimeoutOfAPlacementThatAReplayHasHiddenIsHeard(t *testing.T) {
	r := newRig(t)
	r.work(ask("a", 1, ""))
	r.work(ask("a", 1, `nodeID: "n"`))
	r.hear(3, news("new", "a", `nodeID: "other"`))
	r.hear(3, released("a", "TIMEOUT"), "TIMEOUT a")
}

func TestRejectionUndoesTheEntryOfTheRequestThatItNames(t *testing.T) {
	r := newRig(t)
	r.work(ask("a", 9, ""))
	r.work(ask("a", 1, `nodeID: "n"`))
	r.hear(4, news("rejectedAllocations", "a", "")+"origins { request: 3 }", "rejected a")
	r.reconnect()
	r.expectSent("3 a=1@n")
}

func TestLateRejectionOfAReplayIsNotThatOfTheAskThatReplacedIt(t *testing.T) {
	r := newRig(t)
	r.work(ask("a", 1, `nodeID: "absent"`))
	r.work(ask("a", 2, ""))
	r.hear(4, news("rejectedAllocations", "a", "")+"origins { request: 3 }")
	r.hear(4, placed("a"), "new a")
}

func TestAskIsNewIfTheNodeThatAWaitingMoveWouldLeaveHasGone(t *testing.T) {
	r := newRig(t)
	r.work(ask("a", 1, `nodeID: "n"`))
	r.hear(3, placed("a"), "new a")
	r.work(ask("a", 1, `nodeID: "absent"`))
	r.nodes(nodeEntry("n", "DECOMISSION", 0))
	r.work(ask("a", 2, ""))
	r.nodes(nodeEntry("n", "CREATE", 8) + nodeEntry("n", "DECOMISSION", 0))
	r.reconnect("accepted n", "STOPPED_BY_RM a")
	r.expectSent("2 a=2@")
}

func TestAskIsPlacedThoughTheNodeOfItsReplayIsOnItsWay(t *testing.T) {
	r := newRig(t)
	r.work(ask("a", 1, ""))
	r.work(ask("a", 1, `nodeID: "late"`))
	r.nodes(nodeEntry("late", "CREATE", 8))
	r.hear(4, placed("a"), "new a")
}

func TestReplayThatMayHaveMissedItsNodeIsReleasedBeforeThatGoes(t *testing.T) {
	r := newRig(t)
	r.work(ask("a", 1, ""))
	r.work(ask("a", 1, `nodeID: "late"`))
	r.nodes(nodeEntry("late", "CREATE", 8))
	r.nodes(nodeEntry("late", "DECOMISSION", 0))
	r.expectSent("6 release a")
	r.expectSent("7 DECOMISSION late=0")
}

func TestRejectedReplayBringsNoEarlierEntryBack(t *testing.T) {
	for node, notice := range map[string]string{"": released("a", "TIMEOUT"), "n": is("Completed")} {
		r := newRig(t)
		r.work(ask("a", 1, fmt.Sprintf("nodeID: %q", node)))
		r.work(ask("a", 1, `nodeID: "absent"`))
		r.ledger.Begin(3)
		r.ledger.Sift(parse(r, notice, &shimpb.Notice{}))
		r.hear(4, news("rejectedAllocations", "a", "")+"origins { request: 4 }", "rejected a")
		r.reconnect()
		if sent := strings.Join(r.sent, ","); strings.Contains(sent, " a=") {
			t.Errorf("after %s, the replay sends %s", notice, sent)
		}
	}
}

func TestAskWithoutItsApplicationLeavesAWaitingReplayAlone(t *testing.T) {
	r := newRig(t)
	r.hear(2, is("Completed"), "Completed")
	r.work(ask("a", 1, `nodeID: "n"`))
	r.work(ask("a", 2, ""))
	r.hear(4, news("rejectedAllocations", "a", "")+"origins { request: 4 }", "rejected a")
	r.apps(`new { applicationID: "app" }`)
	r.hear(5, placed("a"), "new a")
}

func TestCompletionIsHeardThoughNoRequestHasFollowedTheReplay(t *testing.T) {
	r := newRig(t)
	r.hear(2, is("Completing"), "Completing")
	r.reconnect()
	r.hear(1, nodeAccepted)
	r.hear(2, appAccepted)
	r.hear(3, is("Completing"))
	r.hear(3, is("Completed"), "Completed")
}

func TestPlacementThatCrossesItsNodesRemovalIsReleased(t *testing.T) {
	r := newRig(t)
	r.work(ask("a", 1, ""))
	r.nodes(nodeEntry("n", "DECOMISSION", 0) + nodeEntry("n", "CREATE", 8))
	r.ledger.Begin(3)
	if err := r.ledger.CheckWanted("app", "a", "n"); err != errNoNode {
		t.Errorf("a proposal for the old node gives %v", err)
	}
	r.hear(3, placed("a"), "new a", "STOPPED_BY_RM a")
	r.hear(4, released("a", "STOPPED_BY_RM"))
}

func TestAnswersThatWereLostComeOnce(t *testing.T) {
	r := newRig(t)
	r.work(ask("a", 1, ""))
	r.hear(3, placed("a"), "new a")
	r.work(release("a", "STOPPED_BY_RM") + ask("b", 1, `nodeID: "n"`))
	r.nodes(nodeEntry("brief", "CREATE", 1) + nodeEntry("brief", "DECOMISSION", 1) +
		nodeEntry("m", "CREATE", 1) + nodeEntry("n", "CREATE", 1))
	r.reconnect("accepted brief", "STOPPED_BY_RM a", "rejected n")
	r.reconnect()
	r.hear(1, `nodes { accepted { nodeID: "n" } accepted { nodeID: "m" } }`, "accepted m")
	r.hear(3, placed("b"), "new b")
}

func TestRejectedChangesAreUndone(t *testing.T) {
	r := newRig(t)
	r.work(ask("a", 1, ""))
	r.work(ask("a", 2, ""))
	r.work(ask("a", 999, ""))
	r.nodes(nodeEntry("n", "UPDATE", 6))
	r.nodes(nodeEntry("n", "UPDATE", 999))
	r.hear(5, news("rejectedAllocations", "a", ""), "rejected a")
	r.hear(7, `nodes { rejected { nodeID: "n" } }`, "rejected n")
	r.reconnect()
	r.expectSent("1 CREATE_DRAIN n=6")
	r.expectSent("3 a=2@")
}

func TestPlainlyBadChangeIsRejectedEvenIfItsSubjectGoes(t *testing.T) {
	r := newRig(t)
	r.work(ask("a", 1, ""))
	r.work(ask("a", 0, "") + release("a", "STOPPED_BY_RM"))
	r.nodes(nodeEntry("n", "UPDATE", -1) + nodeEntry("n", "DECOMISSION", 0))
	r.reconnect("rejected a", "rejected n")
}

func TestTakeBackThatCrossesARecallAsksAgain(t *testing.T) {
	r := newRig(t)
	r.work(ask("a", 1, ""))
	r.hear(3, placed("a"), "new a")
	r.ledger.SubmitTakeBack([]*si.AllocationRelease{{ApplicationID: "app"}})
	r.expectSent("5 a=1@")
	r.hear(3, released("a", "PREEMPTED_BY_SCHEDULER"))
	r.hear(5, placed("a"), "new a")
}

func TestVictimStaysChargedAndIsRecalledOnce(t *testing.T) {
	r := newRig(t)
	r.work(ask("a", 1, ""))
	r.hear(3, placed("a"), "new a")
	r.hear(3, released("a", "PREEMPTED_BY_SCHEDULER"), "PREEMPTED_BY_SCHEDULER a")
	r.reconnect()
	r.expectSent("3 a=1@n")
	r.hear(4, released("a", "PREEMPTED_BY_SCHEDULER"))
}

func TestStandInKeepsTheRoomOfAReplacementThatWasCutShort(t *testing.T) {
	r := newRig(t)
	r.work(ask("p", 1, "placeholder: true") + ask("real", 1, ""))
	r.hear(3, placed("p"), "new p")
	r.hear(3, released("p", "PLACEHOLDER_REPLACED"), "PLACEHOLDER_REPLACED p")
	r.work(release("p", "PLACEHOLDER_REPLACED"))
	r.reconnect()
	key := r.requests[2].GetAllocations().Allocations[0].AllocationKey
	r.expectSent("3 " + key + "=1@n")
	r.readmit()
	r.hear(3, placed(key))
	r.hear(4, released(key, "PLACEHOLDER_REPLACED"))
	r.expectSent("6 release " + key)
	r.hear(6, placed("real"), "new real")
	if r.reconnect(); r.ledger.HasStandIns() {
		t.Error("the stand-in outlived the placement")
	}
}

func TestFailingGangStillFails(t *testing.T) {
	r := newRig(t)
	r.work(ask("p", 1, "placeholder: true") + ask("q", 1, "placeholder: true"))
	r.hear(3, placed("p"), "new p")
	r.hear(3, is("Failing"), "Failing")
	r.reconnect("TIMEOUT p", "TIMEOUT q")
	r.readmit()
	r.hear(3, is("Running"))
	r.work(release("p", "TIMEOUT"))
	r.expectSent("6 remove app")
	r.hear(6, `applications { rejected {} }`, "Failed")
}

func TestCompletingApplicationStillCompletes(t *testing.T) {
	r := newRig(t)
	r.work(ask("a", 1, ""))
	r.work(release("a", "STOPPED_BY_RM"))
	r.hear(4, is("Completing"), "Completing")
	r.reconnect()
	r.expectSent("3 release " + ownKey)
	r.readmit()
	r.hear(3, is("Accepted"))
	r.hear(3, is("Completing"))
	r.hear(4, is("Completed"), "Completed")
}
