package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var ownerAndGuest = under(`{name: owner, submitacl: "*", resources: {guaranteed: {vcore: 4}}, properties: {preemption.delay: 1s}},
	{name: guest, submitacl: "*"}`)

// fill gives each guest a node of two cores. The last is the youngest, and so the
// cheapest victim.
func (c *cluster) fill(guests ...[]option) {
	c.setQueues(ownerAndGuest)
	c.addNodes(slices.Repeat([]string{"cpu=2"}, len(guests))...)
	c.run()
	for i, options := range guests {
		if i > 0 {
			// A replay gives a start to the second.
			time.Sleep(1100 * time.Millisecond)
		}
		c.place(fmt.Sprint("guest", i+1), "cpu=2", append(options, queue("guest"))...)
	}
}

func TestVictimStopsGracefullyAndHearsForWhom(t *testing.T) {
	c := prepare(t, "")
	c.fill(nil, []option{spec("terminationGracePeriodSeconds: 77")})
	c.submit("claimant", "cpu=2", queue("owner"))
	c.expectPods(isTerminating, "guest2")
	victim := c.pod("guest2")
	mark := conditionOf(victim, v1.DisruptionTarget)
	equal(c, fmt.Sprint(*victim.DeletionGracePeriodSeconds, " ", mark.Status, " ", mark.Reason), "77 True PreemptionByScheduler")
	c.expectEvent(c.namespace, "guest2", "Preempted", c.namespace+"/claimant", "root.owner")
	c.waits("claimant", "Waiting", "stop")
	c.expectMetric(`berth_kube_stopped_pods_total{reason="Preempted"} 1`)
	c.checkBooks()
	c.finish("guest2")
	c.boundTo(victim.Spec.NodeName, "claimant")
}

func TestPreemptionPoliciesOfPriorityClasses(t *testing.T) {
	c := prepare(t, "")
	c.addPriorityClasses()
	c.fill(nil, []option{spec("priorityClassName: precious")})
	c.submit("polite", "cpu=2", queue("owner"), spec("priorityClassName: polite"))
	c.waits("polite", "Unschedulable", "allowPreemptOther")
	c.expectPods(isTerminating)
	c.finish("polite")
	c.submit("claimant", "cpu=2", queue("owner"))
	c.expectPods(isTerminating, "guest1")
}

func TestVictimIsChosenThatThePredicatesNeedGone(t *testing.T) {
	c := start(t, ownerAndGuest, "cpu=2")
	c.place("rival", "cpu=1", queue("guest"), labels("role=rival"))
	c.place("bystander", "cpu=1", queue("guest"))
	c.submit("claimant", "cpu=1", queue("owner"), affinity("podAntiAffinity", "rival", v1.LabelHostname))
	c.eventually(func() error { return contains(fmt.Sprint(c.namesOf(isTerminating)), "rival") })
	c.finish(c.namesOf(isTerminating)...)
	c.bound("claimant")
}

func TestDisruptionBudgetIsHonouredWhileThereIsAnotherChoice(t *testing.T) {
	c := prepare(t, "")
	c.fill(nil, []option{labels("role=database")})
	c.apply(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: database}, spec: {minAvailable: 1, selector: {matchLabels: {role: database}}}}`)
	// Kubernetes keeps no order between the watches of budgets and of pods.
	c.expectMetric("berth_kube_protected_pods 1")
	c.submit("first", "cpu=2", queue("owner"))
	c.expectPods(isTerminating, "guest1")
	c.finish("guest1")
	c.bound("first")
	c.submit("second", "cpu=2", queue("owner"))
	c.expectPods(isTerminating, "guest2")
}

func TestBudgetThatCanSpareAPodDoesNotProtectIt(t *testing.T) {
	c := prepare(t, "")
	c.apply(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {maxUnavailable: 1, selector: {matchLabels: {role: web}}}}`)
	c.fill(nil, []option{labels("role=web")}, []option{labels("role=web")})
	c.expectMetric("berth_kube_protected_pods 2")
	c.kubectl("", "patch", "pdb", "web", "--subresource=status", `--patch={"status":{"disruptionsAllowed":1}}`)
	c.expectMetric("berth_kube_protected_pods 1")
	c.submitAll(numbered("claimant", 2), "cpu=2", queue("owner"))
	c.expectPods(isTerminating, "guest1", "guest3")
}

func TestRoomOfATerminatingPodIsWaitedForInsteadOfPreempting(t *testing.T) {
	c := prepare(t, "")
	c.fill(nil, nil)
	check(t, c.pods.Delete(ctx, "guest1", metav1.DeleteOptions{}))
	c.submit("claimant", "cpu=2", queue("owner"))
	c.waits("claimant", "Waiting", "stop")
	c.expectPods(isTerminating, "guest1")
	node := c.pod("guest1").Spec.NodeName
	c.finish("guest1")
	c.boundTo(node, "claimant")
}

func TestPodGroupsDisruptionMode(t *testing.T) {
	for mode, victims := range map[string]int{"all": 2, "single": 1} {
		t.Run(mode, func(t *testing.T) {
			c := start(t, ownerAndGuest, "cpu=1", "cpu=1")
			c.submitAll(numbered("m", 2), "cpu=1", queue("guest"), nativeGroupWith(c, 2, "disruptionMode: {"+mode+": {}}"))
			c.bound("m1", "m2")
			c.submit("claimant", "cpu=1", queue("owner"))
			c.waits("claimant", "Waiting", "stop")
			equal(c, len(c.namesOf(isTerminating)), victims)
		})
	}
}

func TestGangPreemptsForAllItsMembers(t *testing.T) {
	forEachKind(t, allKinds, 3, func(c *cluster, joins option) {
		c.fill(nil, nil)
		c.submitAll(numbered("m", 3), "cpu=1", queue("owner"), joins)
		c.expectPods(isTerminating, "guest1", "guest2")
		c.finish("guest1")
		c.waits("m1", "Waiting", "stop")
		c.expectPods(isBound, "guest2")
		c.finish("guest2")
		c.bound(numbered("m", 3)...)
	})
}

func TestCancelledApplicationLosesItsRunningAndWaitingPods(t *testing.T) {
	c := start(t, ownerAndGuest, "cpu=2")
	c.place("runs", "cpu=2", queue("guest"), app("job"))
	c.submit("waits", "cpu=2", queue("guest"), app("job"))
	c.waits("waits", "Unschedulable")
	c.administer("cancel", "job")
	c.expectPods(isTerminating, "runs")
	c.expectPods(func(pod *v1.Pod) bool { return pod.Status.Phase == v1.PodFailed }, "waits")
	for _, name := range []string{"runs", "waits"} {
		c.expectEvent(c.namespace, name, "Cancelled", "an administrator")
	}
}
