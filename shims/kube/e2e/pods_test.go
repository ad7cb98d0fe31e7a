package e2e

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"berth.local/shims/kube/internal/lab"
)

var foreign = spec("schedulerName: default-scheduler")

func TestOnlyItsOwnPodsAreBoundAndOthersTakeRoom(t *testing.T) {
	c := start(t, "", "cpu=4")
	c.submit("theirs-running", "cpu=3", foreign, spec("nodeName: n1"))
	c.submit("theirs-waiting", "cpu=1", foreign)
	c.submit("large", "cpu=2")
	c.place("small", "cpu=1")
	c.waits("large", "Unschedulable", "1 Insufficient cpu")
	c.expectEvent(c.namespace, "small", "Scheduled", "n1")
	owner, _ := c.booked("small")
	equal(c, owner.QueueName, "root."+c.namespace)
	c.expectMetric(`berth_kube_pods{state="foreign"} 1`)
	c.expectMetric(`berth_kube_pods{state="waiting"} 1`)
	c.checkBooks()

	c.patchPod("theirs-running", `{"status":{"phase":"Succeeded"}}`, "status")
	c.bound("large")
	equal(c, c.pod("theirs-waiting").Spec.NodeName, "")
	c.ok(plane.Tool("", c.Probe...))
	c.ok(lab.Get(c.ShimAddress, "/healthz"))
}

func TestYuniKornsLabelsAndAnnotationsNameApplicationAndQueue(t *testing.T) {
	c := prepare(t, `{schedulerNames: [berth, yunikorn], queues: '`+under(`{name: a, submitacl: "*"}, {name: b, submitacl: "*"}`)+`'}`)
	c.addNodes("cpu=8")
	c.run()
	for name, options := range map[string][]option{
		"canonical": {app("canonical"), queue("b"), annotation(yunikorn+"app-id", "x"), annotation(yunikorn+"queue", "root.a")},
		"annotated": {annotation(yunikorn+"app-id", "annotated"), annotation(yunikorn+"queue", "root.b"), labels("applicationId=x,queue=root.a")},
		"legacy":    {labels("applicationId=legacy,spark-app-selector=x,queue=root.b")},
		"spark":     {labels("spark-app-selector=spark,queue=root.b")},
	} {
		c.place(name, "cpu=1", append(options, spec("schedulerName: yunikorn"))...)
		owner, _ := c.booked(name)
		equal(c, owner.ApplicationID+" in "+owner.QueueName, name+" in root.b")
	}
}

func TestMovingFromYuniKornKeepsRunningPodsAndTheirQuota(t *testing.T) {
	values, err := os.ReadFile("../../../examples/kubernetes/from-yunikorn.yaml")
	check(t, err)
	c := prepare(t, string(values))
	c.ok(plane.Client.CoreV1().ConfigMaps(lab.Release).Create(ctx, &v1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: "yunikorn-configs"},
		Data:       map[string]string{"queues.yaml": under(`{name: a, submitacl: "*", resources: {max: {vcore: 3}}}`)},
	}, create))
	c.addNodes("cpu=8")
	theirs := spec("schedulerName: yunikorn")
	c.submit("running", "cpu=2", theirs, queue("a"), spec("nodeName: n1"))
	c.submit("placeholder", "cpu=1", theirs, queue("a"), annotation("internal."+yunikorn+"placeholder", "true"))
	c.submitAll(numbered("pending", 2), "cpu=1", theirs, queue("a"))
	c.run()
	c.bound("pending1")
	c.waits("pending2", "Waiting", "has 3 of its maximum 3 in use")
	c.expectPods(func(*v1.Pod) bool { return true }, "pending1", "pending2", "running")
}

func TestPodStartsAfterItsApplicationHasCompleted(t *testing.T) {
	c := start(t, "", "cpu=1")
	c.place("first", "cpu=1")
	c.finish("first")
	c.eventually(func() error {
		var completed []application
		if err := c.read("applications/completed", &completed); err != nil || len(completed) > 0 {
			return err
		}
		return errors.New("it has not completed")
	})
	c.place("second", "cpu=1")
}

func TestRequestsAddUpAsKubernetesHasThemAndFollowAResize(t *testing.T) {
	c := start(t, "", "cpu=4")
	c.apply(`{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: boxed}, handler: boxed, overhead: {podFixed: {cpu: 250m}}}`)
	c.place("layered", "cpu=1", spec("runtimeClassName: boxed"), func(pod *v1.Pod) {
		sidecar := lab.Container("sidecar", "cpu=500m")
		sidecar.RestartPolicy = ptr.To(v1.ContainerRestartPolicyAlways)
		pod.Spec.InitContainers = []v1.Container{sidecar, lab.Container("setup", "cpu=2")}
	})
	// The sidecar runs beside the setup, which needs more than the main container.
	_, found := c.booked("layered")
	equal(c, found.Resource["vcore"], 500+2000+250)

	c.patchPod("layered", `{"spec":{"containers":[{"name":"main","resources":{"requests":{"cpu":"3"}}}]}}`, "resize")
	c.checkBooks()
	c.submit("next", "cpu=1")
	c.waits("next", "Unschedulable")
	c.patchPod("layered", `{"spec":{"containers":[{"name":"main","resources":{"requests":{"cpu":"1"}}}]}}`, "resize")
	c.bound("next")
}

func TestNamespaceQuotaHoldsPodsBackAndChangesLive(t *testing.T) {
	c := prepare(t, "")
	c.setQueues(`{partitions: [{name: default, queues: [{name: root, submitacl: "*", queues: [{name: research, parent: true}]}],
		placementrules: [{name: tag, value: namespace, create: true, parent: {name: tag, value: namespace.parentqueue}}]}]}`)
	c.annotateNamespace("parentqueue", "root.research")
	c.annotateNamespace("namespace.quota", `{"cpu":"2"}`)
	c.addNodes("cpu=8")
	c.run()
	c.place("first", "cpu=2")
	c.submit("second", "cpu=1")
	// No new node would help, so it is not Unschedulable.
	c.waits("second", "Waiting", "queue root.research."+c.namespace+" has 2 of its maximum 2 in use")
	c.expectEvent(c.namespace, "second", "FailedScheduling")
	check(t, contains(c.kubectl("", "describe", "pod", "second"), "has 2 of its maximum 2 in use"))

	c.annotateNamespace("namespace.quota", `{"cpu":"lots"}`)
	c.waits("second", "Waiting", "namespace.quota", "must be like")
	c.annotateNamespace("namespace.quota", `{"cpu":"3"}`)
	c.bound("second")
	c.submit("third", "cpu=1")
	c.waits("third", "Waiting", "maximum 3")
	c.annotateNamespace("namespace.quota", `{"cpu":"0"}`)
	c.waits("third", "Waiting", "maximum", " 0")
}

func TestQueuesAreReloadedAndBadOnesChangeNothing(t *testing.T) {
	quota := func(cores string) string {
		return under(`{name: a, submitacl: "*", resources: {max: {vcore: ` + cores + `}}}`)
	}
	c := prepare(t, "")
	c.setQueues(quota("some"))
	c.addNodes("cpu=8")
	c.submit("first", "cpu=1", queue("a"))
	check(t, c.Start())
	c.expectMetric("berth_kube_settings_refused 1")
	if _, err := lab.Get(c.ShimAddress, "/readyz"); err == nil || isBound(c.pod("first")) {
		t.Fatal("it has started without its queues")
	}

	c.setQueues(quota("1"))
	c.bound("first")
	c.submit("second", "cpu=1", queue("a"))
	c.submit("homeless", "cpu=1", queue("b"))
	c.setQueues(quota("many"))
	c.expectEvent(lab.Release, "berth-configs", "QueuesRefused", "many")
	c.waits("second", "Waiting", "maximum 1")
	c.waits("homeless", "Waiting", "no queue takes it")
	c.setQueues(under(`{name: a, submitacl: "*"}, {name: b, submitacl: "*"}`))
	c.bound("second", "homeless")
	c.expectMetric("berth_kube_settings_refused 0")
}

func (c *cluster) addPriorityClasses() {
	c.apply(`{apiVersion: v1, kind: List, items: [
		{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100},
		{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: polite}, value: 200, preemptionPolicy: Never},
		{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value: 0,
		 metadata: {name: precious, annotations: {yunikorn.apache.org/allow-preemption: "false"}}}]}`)
}

func TestHigherPriorityGoesFirst(t *testing.T) {
	c := start(t, "")
	c.addPriorityClasses()
	c.submit("early", "cpu=1")
	c.submit("urgent", "cpu=1", spec("priorityClassName: high"))
	c.waits("urgent", "Unschedulable")
	c.addNodes("cpu=1")
	c.expectPods(isBound, "urgent")
}

func TestDaemonSetsPodGetsItsNodeAndAPretenderDoesNot(t *testing.T) {
	c := start(t, "", "cpu=2", "cpu=1")
	c.apply(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {selector: {matchLabels: {a: b}},
		template: {metadata: {labels: {a: b}}, spec: {containers: [{name: main, image: none}]}}}}`)
	set, err := plane.Client.AppsV1().DaemonSets(c.namespace).Get(ctx, "agent", metav1.GetOptions{})
	check(t, err)
	forNode := func(owner types.UID) option {
		return func(pod *v1.Pod) {
			pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "DaemonSet", Name: "agent", UID: owner, Controller: ptr.To(true)}}
			spec(`tolerations: [{operator: Exists}], affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
				{nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [n1]}]}]}}}`)(pod)
		}
	}
	equal(c, c.place("filler", "cpu=2"), "n1")
	c.submit("pretender", "cpu=1", forNode("made-up"))
	// It is tied to its node, so no new one would help.
	c.waits("pretender", "Waiting", "Insufficient cpu")
	c.expectPods(isTerminating)
	c.finish("pretender")

	c.patchNode("n1", `{"spec":{"unschedulable":true}}`)
	c.submit("agent", "cpu=1", forNode(set.UID))
	c.expectPods(isTerminating, "filler")
	c.finish("filler")
	c.boundTo("n1", "agent")
}

func TestBerthsTagsAreReadFromAnnotations(t *testing.T) {
	c := start(t, "", "cpu=4")
	c.addNode(lab.Node("fast", "cpu=4", "disk=ssd"))
	equal(c, c.place("picky", "cpu=1", annotation("berth.io/node-selector", "disk in (ssd,nvme)"),
		annotation("berth.io/expected-duration", "5m"), spec("activeDeadlineSeconds: 3600")), "fast")
	_, found := c.booked("picky")
	equal(c, found.AllocationTags["berth.io/expected-duration"]+" "+found.AllocationTags["berth.io/time-limit"], "5m 1h0m0s")

	c.place("brief", "cpu=1", annotation("berth.io/time-limit", "1s"))
	c.expectPods(isTerminating, "brief")
	c.expectEvent(c.namespace, "brief", "TimeLimitExceeded", "time limit")

	c.submit("garbled", "cpu=1", annotation("berth.io/time-limit", "soon"))
	c.waits("garbled", "Waiting", "berth.io/time-limit", "soon")
	c.patchPod("garbled", `{"metadata":{"annotations":{"berth.io/time-limit":"1h"}}}`)
	c.bound("garbled")
}

func TestNodesComeChangeAndGo(t *testing.T) {
	c := start(t, "", "cpu=1")
	c.place("first", "cpu=1")
	c.patchNode("n1", `{"spec":{"unschedulable":true}}`)
	c.patchNode("n1", `{"status":{"capacity":{"cpu":"2"},"allocatable":{"cpu":"2"}}}`, "status")
	c.checkBooks()
	c.submit("second", "cpu=1")
	c.waits("second", "Unschedulable", "were unschedulable")
	c.patchNode("n1", `{"spec":{"unschedulable":false}}`)
	c.bound("second")

	// Its pods outlive it, and are charged again when it comes back.
	check(t, plane.Client.CoreV1().Nodes().Delete(ctx, "n1", lab.AtOnce))
	c.checkBooks()
	c.submit("third", "cpu=1")
	c.addNodes("cpu=2")
	c.waits("third", "Unschedulable", "Insufficient cpu")
}

func TestReasonCountsTheNodesByWhyTheyRefuse(t *testing.T) {
	c := start(t, "", "cpu=1", "cpu=1", "cpu=8", "cpu=8")
	c.patchNode("n3", `{"spec":{"taints":[{"key":"reserved","effect":"NoSchedule"}]}}`)
	c.submit("loner", "cpu=1", foreign, labels("role=loner"), spec("nodeName: n4"))
	c.checkBooks()
	c.submit("wide", "cpu=2", affinity("podAntiAffinity", "loner", v1.LabelHostname))
	texts := []string{"0/4 nodes are available", "2 Insufficient cpu", "1 node(s) had untolerated taint", "1 node(s) didn't match pod anti-affinity rules"}
	c.waits("wide", "Unschedulable", texts...)
	c.expectEvent(c.namespace, "wide", "FailedScheduling", texts...)
	check(t, contains(c.kubectl("", "describe", "pod", "wide"), texts...))
}

func TestPodsOfOneSizeEachHearTheirOwnRefusal(t *testing.T) {
	c := prepare(t, "")
	c.addNodes("cpu=4")
	c.submit("lonely", "cpu=1", affinity("podAffinity", "absent", v1.LabelHostname))
	c.submit("diskless", "cpu=1", spec("volumes: [{name: data, persistentVolumeClaim: {claimName: missing}}]"))
	c.run()
	c.waits("lonely", "Unschedulable", "pod affinity")
	c.waits("diskless", "Waiting", "persistentvolumeclaim")
	for name, others := range map[string]string{"lonely": "persistentvolumeclaim", "diskless": "affinity"} {
		if message := conditionOf(c.pod(name), v1.PodScheduled).Message; strings.Contains(message, others) {
			t.Errorf("%s is told of another pod's refusal: %s", name, message)
		}
	}
}

func TestAbsurdRequestsHoldUpNoOtherPod(t *testing.T) {
	c := start(t, "", "cpu=4,memory=4Gi", "cpu=4,memory=4Gi")
	c.submit("waits", "memory=8Ei")
	c.waits("waits", "Unschedulable", "Insufficient memory")
	c.submit("gang", "cpu=1", annotation(yunikorn+"task-groups", `[{"name": "g", "minMember": 9000, "minResource": {"memory": "100Ti"}}]`))
	c.waits("gang", "Waiting", "task-groups", "memory")
	c.submit("squats", "memory=8Ei", spec("nodeName: n1"))
	c.booked("squats")
	c.place("modest", "memory=1Gi")
	c.finish("waits", "gang", "squats")
}

func TestMadeUpResourcesKeepOutNoNodeOfANewType(t *testing.T) {
	c := start(t, "", "cpu=4")
	extended := func(names ...string) option {
		return func(pod *v1.Pod) {
			limits := v1.ResourceList{}
			for _, name := range names {
				limits[v1.ResourceName(name)] = resource.MustParse("1")
			}
			pod.Spec.Containers[0].Resources.Limits = limits
		}
	}
	c.submit("greedy", "cpu=1", extended(numbered("example.com/made-up", 254)...))
	c.waits("greedy", "Unschedulable", "Insufficient example.com/made-up1")
	c.submit("honest", "cpu=1", extended("example.com/fpga"))
	c.waits("honest", "Unschedulable", "Insufficient example.com/fpga")
	c.addNode(lab.Node("new", "cpu=4,example.com/fpga=1", ""))
	c.bound("honest")
	if _, found := c.booked("honest"); found.Resource["example.com/fpga"] != 1 {
		t.Errorf("it is booked as %v", found.Resource)
	}
}

func TestOnlyAsManyPodsAreUnschedulableAsTheQuotaWouldLetRun(t *testing.T) {
	c := start(t, under(`{name: a, submitacl: "*", resources: {max: {vcore: 4}}}`), "cpu=1")
	c.submitAll(numbered("p", 4), "cpu=2", queue("a"))
	for i, reason := range strings.Fields("Unschedulable Unschedulable Waiting Waiting") {
		c.waits(fmt.Sprint("p", i+1), reason, "Insufficient cpu")
	}
}
