package e2e

import (
	"fmt"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"berth.local/shims/kube/internal/lab"
)

// Each of these also lifts the refusal. Berth's own retry is far beyond the tests'
// patience, so the pod is bound only if the shim has passed on the change.

func (c *cluster) addZones(zones ...string) {
	for i, zone := range zones {
		c.addNode(lab.Node(fmt.Sprint("n", i+1), "cpu=4", "zone="+zone))
	}
}

func TestTaintsKeepPodsOffUntilTheyAreToleratedOrLifted(t *testing.T) {
	c := start(t, "", "cpu=4")
	c.patchNode("n1", `{"spec":{"taints":[{"key":"gpu","value":"a","effect":"NoSchedule"}]}}`)
	c.place("tolerant", "cpu=1", spec("tolerations: [{key: gpu, value: a}]"))
	c.submit("learner", "cpu=1")
	c.submit("other", "cpu=1", spec("tolerations: [{key: gpu, value: b}]"))
	c.waits("learner", "Unschedulable", "untolerated taint")
	c.patchPod("learner", `{"spec":{"tolerations":[{"key":"gpu","operator":"Exists"}]}}`)
	c.bound("learner")
	c.waits("other", "Unschedulable", "untolerated taint")
	c.patchNode("n1", `{"spec":{"taints":null}}`)
	c.bound("other")
}

func TestNodeAffinityThatNoSelectorCanSayIsKept(t *testing.T) {
	c := start(t, "")
	c.addZones("a", "b", "c")
	equal(c, c.place("selected", "cpu=1", spec("nodeSelector: {zone: b}")), "n2")
	c.submit("either", "cpu=1", spec(`affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
		{matchExpressions: [{key: zone, operator: In, values: [x]}]}, {matchExpressions: [{key: cores, operator: Gt, values: ["8"]}]}]}}}`))
	c.waits("either", "Unschedulable", "3 node(s) didn't match Pod's node affinity/selector")
	c.patchNode("n3", `{"metadata":{"labels":{"cores":"16"}}}`)
	c.boundTo("n3", "either")
}

func TestPodAffinityAndAntiAffinity(t *testing.T) {
	c := start(t, "")
	c.addZones("a", "b", "c")
	c.submit("follower", "cpu=1", affinity("podAffinity", "leader", "zone"))
	c.submitAll(numbered("loner", 3), "cpu=1", labels("role=loner"), affinity("podAntiAffinity", "loner", v1.LabelHostname))
	nodes := c.bound(numbered("loner", 3)...)
	equal(c, len(sets.New(nodes...)), 3)
	c.submit("fourth", "cpu=1", labels("role=loner"))
	c.waits("fourth", "Unschedulable", "3 node(s) didn't satisfy existing pods anti-affinity rules")
	c.waits("follower", "Unschedulable", "3 node(s) didn't match pod affinity rules")

	c.finish("loner2")
	c.boundTo(nodes[1], "fourth")
	c.submit("leader", "cpu=1", labels("role=leader"), spec("nodeSelector: {zone: c}"))
	c.boundTo("n3", "follower")
}

func TestTopologySpread(t *testing.T) {
	c := start(t, "")
	c.addNode(lab.Node("large", "cpu=16", "zone=a"))
	c.addNode(lab.Node("small", "cpu=1", "zone=b"))
	spread := spec("topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {role: web}}}]")
	c.submitAll(numbered("web", 3), "cpu=1", labels("role=web"), spread)
	equal(c, fmt.Sprint(slices.Sorted(slices.Values(c.bound(numbered("web", 3)...)))), "[large large small]")
	c.submit("fourth", "cpu=1", labels("role=web"), spread)
	c.waits("fourth", "Unschedulable", "1 node(s) didn't match pod topology spread constraints")
	c.addNode(lab.Node("more", "cpu=1", "zone=b"))
	c.boundTo("more", "fourth")
}

func TestHostPorts(t *testing.T) {
	c := start(t, "", "cpu=4")
	port := func(pod *v1.Pod) {
		pod.Spec.Containers[0].Ports = []v1.ContainerPort{{ContainerPort: 80, HostPort: 8080}}
	}
	c.place("first", "cpu=1", port)
	c.submit("second", "cpu=1", port)
	c.waits("second", "Unschedulable", "free ports")
	c.finish("first")
	c.bound("second")
}

func TestSchedulingGates(t *testing.T) {
	c := start(t, "", "cpu=4")
	c.submit("gated", "cpu=1", spec("schedulingGates: [{name: example.com/later}]"))
	c.place("later", "cpu=1")
	c.waits("gated", "SchedulingGated")
	c.expectMetric(`berth_kube_pods{state="held"} 1`)
	c.patchPod("gated", `{"spec":{"schedulingGates":null}}`)
	c.bound("gated")
}

func TestVolumeIsBoundOnTheNodeThatHasIt(t *testing.T) {
	c := start(t, "")
	c.addZones("a", "b", "c")
	c.submit("reader", "cpu=1", spec("volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"))
	c.waits("reader", "Waiting", `persistentvolumeclaim "data" not found`)
	c.apply(`{apiVersion: v1, kind: List, items: [
		{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: local}, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer},
		{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
		 spec: {storageClassName: local, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}},
		{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {storageClassName: local, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi},
		 local: {path: /disk}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [c]}]}]}}}}]}`)
	// The rest is the part of the volume controller.
	c.kubectl("", "patch", "pv", "disk", "--subresource=status", `--patch={"status":{"phase":"Available"}}`)
	c.eventually(func() error {
		volume, err := plane.Client.CoreV1().PersistentVolumes().Get(ctx, "disk", metav1.GetOptions{})
		if err == nil && volume.Spec.ClaimRef == nil {
			err = fmt.Errorf("the volume is not claimed")
		}
		return err
	})
	equal(c, isBound(c.pod("reader")), false)
	c.kubectl("", "patch", "pvc", "data", `--patch={"metadata":{"annotations":{"pv.kubernetes.io/bind-completed":"yes"}},"spec":{"volumeName":"disk"}}`)
	c.boundTo("n3", "reader")
}

// addDevice has a pool of its own, since no controller frees the claims of earlier tests.
func (c *cluster) addDevice(node string) {
	c.apply(fmt.Sprintf(`{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: %s},
		spec: {driver: gpu.example.com, nodeName: %[1]s, pool: {name: %[1]s.%s, generation: 1, resourceSliceCount: 1}, devices: [{name: card}]}}`, node, c.namespace))
}

func TestDevicesAreAllocatedToClaims(t *testing.T) {
	c := start(t, "", "cpu=4", "cpu=4", "cpu=4")
	c.apply(`{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {}}`)
	c.addDevice("n2")
	claim := func(name string) {
		c.apply(`{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: ` + name + `},
			spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}`)
	}
	for _, name := range []string{"first", "second"} {
		c.submit(name, "cpu=1", spec("resourceClaims: [{name: gpu, resourceClaimName: "+name+"}]"))
	}
	c.waits("first", "Waiting", "could not find ResourceClaim")
	claim("first")
	c.boundTo("n2", "first")
	allocated, err := plane.Client.ResourceV1().ResourceClaims(c.namespace).Get(ctx, "first", metav1.GetOptions{})
	check(t, err)
	equal(c, allocated.Status.Allocation.Devices.Results[0].Pool+" for "+allocated.Status.ReservedFor[0].Name, "n2."+c.namespace+" for first")

	claim("second")
	c.waits("second", "Unschedulable", "3 cannot allocate all claims")
	c.addDevice("n3")
	c.boundTo("n3", "second")
}

func TestDeviceClassServesAnExtendedResource(t *testing.T) {
	if !plane.HasPodGroups() {
		t.Skip("this release has the feature turned off")
	}
	c := start(t, "", "cpu=4", "cpu=4")
	c.submit("user", "cpu=1,example.com/gpu=1")
	c.waits("user", "Unschedulable")
	c.addDevice("n2")
	c.apply(`{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {extendedResourceName: example.com/gpu}}`)
	c.boundTo("n2", "user")
	c.kubectl("", "get", "resourceclaim", c.pod("user").Status.ExtendedResourceClaimStatus.ResourceClaimName)
}
