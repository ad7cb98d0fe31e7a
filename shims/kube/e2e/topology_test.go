package e2e

import (
	"fmt"
	"slices"
	"testing"

	"berth.local/shims/kube/internal/lab"
)

const (
	zoned         = `{partitions: [{name: default, placementrules: [{name: fixed, value: all}], queues: [{name: root, properties: {berth.io/topology: zone}, submitacl: "*", queues: [{name: all}]}]}]}`
	kueueRequired = "kueue.x-k8s.io/podset-required-topology"
)

func (c *cluster) expectNodes(pods []string, nodes string) {
	c.Helper()
	equal(c, fmt.Sprint(slices.Compact(slices.Sorted(slices.Values(c.bound(pods...))))), nodes)
}

// waitsForOneZone has nine members of one core, and nodes of four.
func waitsForOneZone(c *cluster, options ...option) {
	c.setQueues(zoned)
	c.addZones("a", "b", "a", "b")
	c.run()
	members := numbered("m", 9)
	c.submitAll(members, "cpu=1", options...)
	c.waits("m1", "Unschedulable", `zone "a"`)
	c.addNode(lab.Node("n5", "cpu=4", "zone=b"))
	c.expectNodes(members, "[n2 n4 n5]")
}

func TestGangKeepsToTheLevelThatKueuesAnnotationRequires(t *testing.T) {
	forEachKind(t, allKinds, 9, func(c *cluster, joins option) {
		waitsForOneZone(c, joins, annotation(kueueRequired, "zone"))
	})
}

func TestGangKeepsToItsPodGroupsTopologyConstraint(t *testing.T) {
	c := prepare(t, "")
	waitsForOneZone(c, nativeGroupWith(c, 9, "schedulingConstraints: {topology: [{key: zone}]}"))
}

func TestGangSpansAsFewOfThePreferredDomainsAsItCan(t *testing.T) {
	c := prepare(t, "")
	c.setQueues(zoned)
	c.addZones("a", "b", "c", "b", "c", "d")
	c.run()
	members := numbered("m", 16)
	c.submitAll(members, "cpu=1", pluginGroup(c, 16), annotation("kueue.x-k8s.io/podset-preferred-topology", "zone"))
	c.expectNodes(members, "[n2 n3 n4 n5]")
}

func TestPodThatRequiresALevelTooLateOrAnUnknownOneSaysSo(t *testing.T) {
	c := prepare(t, "")
	c.setQueues(zoned)
	c.addZones("a", "b")
	c.run()
	c.place("driver", "cpu=1", app("job"))
	c.submit("worker", "cpu=1", app("job"), annotation(kueueRequired, "zone"))
	c.waits("worker", "Waiting", "requires the topology level zone")
	c.submit("lost", "cpu=1", annotation(kueueRequired, "aisle"))
	c.waits("lost", "Waiting", "aisle")
	c.held = 2
}
