package e2e

import (
	"fmt"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"berth.local/shims/kube/internal/lab"
)

// A gangKind declares a gang of `count` members of one core, and returns what makes a pod a member.
type gangKind func(c *cluster, count int) option

const podGroupDefinition = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
	metadata: {name: podgroups.scheduling.x-k8s.io, annotations: {api-approved.kubernetes.io: "unapproved, for tests"}},
	spec: {group: scheduling.x-k8s.io, scope: Namespaced, names: {kind: PodGroup, plural: podgroups},
	versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`

func pluginGroup(c *cluster, count int) option {
	c.kubectl(podGroupDefinition, "apply", "-f", "-")
	c.eventually(func() error {
		_, err := plane.Tool(fmt.Sprintf(`{apiVersion: scheduling.x-k8s.io/v1alpha1, kind: PodGroup, metadata: {name: gang, namespace: %s}, spec: {minMember: %d}}`,
			c.namespace, count), "kubectl", "apply", "-f", "-")
		return err
	})
	return labels("scheduling.x-k8s.io/pod-group=gang")
}

func nativeGroupWith(c *cluster, count int, more string) option {
	if !plane.HasPodGroups() {
		c.Skip("this release has no PodGroup")
	}
	c.apply(fmt.Sprintf(`{apiVersion: scheduling.k8s.io/v1beta1, kind: PodGroup, metadata: {name: gang}, spec: {schedulingPolicy: {gang: {minCount: %d}}, %s}}`, count, more))
	return spec("schedulingGroup: {podGroupName: gang}")
}

func nativeGroup(c *cluster, count int) option { return nativeGroupWith(c, count, "") }

func member(group, groups string) option {
	return func(pod *v1.Pod) {
		app("gang")(pod)
		pod.Annotations[yunikorn+"task-group-name"], pod.Annotations[yunikorn+"task-groups"] = group, groups
	}
}

func taskGroup(_ *cluster, count int) option {
	return member("workers", fmt.Sprintf(`[{"name":"workers","minMember":%d,"minResource":{"cpu":"1"}}]`, count))
}

func forEachKind(t *testing.T, kinds []string, count int, test func(c *cluster, joins option)) {
	all := map[string]gangKind{"PodGroup": nativeGroup, "scheduler-plugins": pluginGroup, "task-groups": taskGroup}
	for _, name := range kinds {
		t.Run(name, func(t *testing.T) {
			c := prepare(t, "")
			test(c, all[name](c, count))
		})
	}
}

var (
	podGroups = []string{"PodGroup", "scheduler-plugins"}
	allKinds  = []string{"PodGroup", "scheduler-plugins", "task-groups"}
)

func TestGangStartsWholeOrNotAtAll(t *testing.T) {
	forEachKind(t, allKinds, 3, func(c *cluster, joins option) {
		c.addNodes("cpu=2")
		c.run()
		members := numbered("m", 3)
		c.submitAll(members, "cpu=1", joins)
		for _, name := range members {
			c.waits(name, "Unschedulable", "gang")
		}
		// It holds nothing meanwhile.
		c.place("single", "cpu=2")
		c.finish("single")
		c.addNode(lab.Node("more", "cpu=2", ""))
		c.bound(members...)
		c.place("extra", "cpu=1", joins)
		equal(c, len(c.namesOf(func(*v1.Pod) bool { return true })), 4)
	})
}

func TestPodGroupWaitsForItsMembersAndKeepsTheirAffinities(t *testing.T) {
	forEachKind(t, podGroups, 3, func(c *cluster, joins option) {
		// Only zone c has a node for each.
		c.addZones("a", "a", "b", "c", "c", "c")
		c.run()
		apart := func(pod *v1.Pod) {
			affinity("podAffinity", "member", "zone")(pod)
			affinity("podAntiAffinity", "member", v1.LabelHostname)(pod)
		}
		c.submitAll(numbered("m", 2), "cpu=1", joins, labels("role=member"), apart)
		c.waits("m1", "Waiting", "PodGroup gang needs 3 pods to start together, and has 2")
		c.submit("m3", "cpu=1", joins, labels("role=member"), apart)
		equal(c, fmt.Sprint(slices.Sorted(slices.Values(c.bound(numbered("m", 3)...)))), "[n4 n5 n6]")
	})
}

func TestPodWaitsForItsPodGroup(t *testing.T) {
	c := start(t, "", "cpu=2")
	c.submit("m1", "cpu=1", labels("scheduling.x-k8s.io/pod-group=gang"))
	c.waits("m1", "Waiting", "waits for PodGroup gang")
	c.submit("m2", "cpu=1", pluginGroup(c, 2))
	c.bound("m1", "m2")
}

func TestPodGroupThatLosesAMemberWithdraws(t *testing.T) {
	forEachKind(t, podGroups, 3, func(c *cluster, joins option) {
		c.addNodes("cpu=2")
		c.run()
		c.submitAll(numbered("m", 3), "cpu=1", joins)
		c.waits("m1", "Unschedulable")
		c.finish("m3")
		c.waits("m1", "Waiting", "needs 3 pods")
		c.expectPods(isBound)
		c.held = 2
	})
}

const driverAndWorkers = `[{"name":"driver","minMember":1,"minResource":{"cpu":"1"}},
	{"name":"workers","minMember":2,"minResource":{"cpu":"2"},"labels":{"role":"worker"},"affinity":{"podAntiAffinity":
	{"requiredDuringSchedulingIgnoredDuringExecution":[{"topologyKey":"kubernetes.io/hostname","labelSelector":{"matchLabels":{"role":"worker"}}}]}}}]`

func TestTaskGroupsKeepRoomForPodsThatComeLater(t *testing.T) {
	c := start(t, "", "cpu=3", "cpu=2")
	c.place("driver", "cpu=1", member("driver", driverAndWorkers))
	c.submit("other", "cpu=1")
	c.waits("other", "Unschedulable")
	c.expectPods(func(*v1.Pod) bool { return true }, "driver", "other")
	c.placeholders = 2
	c.checkBooks()

	c.submitAll(numbered("w", 2), "cpu=2", member("workers", ""), labels("role=worker"), affinity("podAntiAffinity", "worker", v1.LabelHostname))
	equal(c, len(sets.New(c.bound("w1", "w2")...)), 2)
	c.placeholders = 0
}

func TestDeletedGangGivesUpItsRoom(t *testing.T) {
	c := start(t, "", "cpu=3", "cpu=2")
	c.place("driver", "cpu=1", member("driver", driverAndWorkers))
	c.finish("driver")
	c.place("other", "cpu=3")
}

func TestPlaceholderPodsStandOnlyForMissingMembersThatLackNodes(t *testing.T) {
	c := prepare(t, "placeholderPods: true")
	c.kubectl("", "label", "namespace", c.namespace, "pod-security.kubernetes.io/enforce=baseline")
	c.addNodes("cpu=3")
	c.run()
	placeholders := func(count int) {
		t.Helper()
		c.eventually(func() error {
			all := c.namesOf(func(pod *v1.Pod) bool { return pod.Labels["berth.io/placeholder"] == "true" })
			marked := c.namesOf(func(pod *v1.Pod) bool {
				return slices.Contains(all, pod.Name) && conditionOf(pod, v1.PodScheduled).Reason == "Unschedulable" &&
					pod.Spec.Containers[0].Resources.Requests.Cpu().Value() == 2
			})
			if len(all) != count || len(marked) != count {
				return fmt.Errorf("the placeholder pods are %v, of which %v are marked; wanted %d", all, marked, count)
			}
			return nil
		})
	}
	c.submit("driver", "cpu=1", member("driver", driverAndWorkers))
	c.waits("driver", "Unschedulable")
	placeholders(2)
	c.submit("w1", "cpu=2", member("workers", ""))
	c.waits("w1", "Unschedulable")
	placeholders(1)
	c.addNode(lab.Node("more", "cpu=2", ""))
	c.bound("driver", "w1")
	placeholders(0)
	c.placeholders = 1
}

func TestGangsTimeoutFollowsItsStyle(t *testing.T) {
	c := start(t, "", "cpu=2")
	style := func(name string) option {
		return annotation(yunikorn+"schedulingPolicyParameters", "placeholderTimeoutInSeconds=1 gangSchedulingStyle="+name)
	}
	c.submit("hard", "cpu=1", taskGroup(c, 3), style("Hard"), app("hard"))
	c.expectPods(func(pod *v1.Pod) bool { return pod.Status.Phase == v1.PodFailed }, "hard")
	equal(c, c.pod("hard").Status.Reason, "ResourceReservationTimeout")
	c.place("soft", "cpu=1", taskGroup(c, 3), style("Soft"), app("soft"))

	c.submit("garbled", "cpu=1", member("workers", `[{"name":`))
	c.waits("garbled", "Waiting", "annotation yunikorn.apache.org/task-groups")
	c.held = 1
}
