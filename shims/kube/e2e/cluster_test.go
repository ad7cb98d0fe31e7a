// Package e2e tests berth-kube and the Helm chart on a real control plane. Run it by
// `make test-kube`. Each test ends by comparing Berth's books with the cluster.
package e2e

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	core "k8s.io/client-go/kubernetes/typed/core/v1"

	"berth.local/shims/kube/internal/lab"
)

const (
	chart    = "../../../packaging/helm/berth"
	patience = 60 * time.Second
	yunikorn = "yunikorn.apache.org/"
)

var (
	ctx    = context.Background()
	create = metav1.CreateOptions{}
	plane  *lab.Plane
	// The chart's values, as they are installed.
	installed  *string
	namespaces int
)

func TestMain(m *testing.M) {
	var err error
	if plane, err = lab.StartPlane(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer plane.Stop()
	m.Run()
}

// A cluster is one test's view of the control plane: a namespace, and a Berth of its own.
type cluster struct {
	*testing.T
	*lab.Replica
	namespace string
	pods      core.PodInterface
	gate      *gate
	// At the end: how many pods may wait without an ask, how many placeholders of task
	// groups there are, and how many of Berth's pods run in no queue.
	held, placeholders, queueless int
}

// prepare starts nothing.
func prepare(t *testing.T, values string) *cluster {
	if installed == nil || *installed != values {
		installed = nil
		check(t, plane.Install(chart, values))
		installed = &values
	}
	namespaces++
	c := &cluster{T: t, namespace: fmt.Sprint("team", namespaces), gate: newGate(t)}
	c.pods = plane.Client.CoreV1().Pods(c.namespace)
	c.ok(plane.Client.CoreV1().Namespaces().Create(ctx, &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.namespace}}, create))
	t.Cleanup(func() {
		check(t, c.pods.DeleteCollection(ctx, lab.AtOnce, metav1.ListOptions{}))
		check(t, plane.Client.CoreV1().Nodes().DeleteCollection(ctx, lab.AtOnce, metav1.ListOptions{}))
		check(t, plane.Client.CoreV1().ConfigMaps(lab.Release).DeleteCollection(ctx, lab.AtOnce, metav1.ListOptions{FieldSelector: "metadata.name!=berth-defaults"}))
		c.dropLease()
	})
	c.Replica = c.newReplica()
	t.Cleanup(func() {
		if !t.Failed() && !t.Skipped() {
			c.checkBooks()
		}
	})
	return c
}

// start has the queues, which may be empty, and nodes n1, n2, ... of these sizes.
func start(t *testing.T, queues string, nodes ...string) *cluster {
	c := prepare(t, "")
	c.setQueues(queues)
	c.addNodes(nodes...)
	c.run()
	return c
}

func (c *cluster) newReplica(args ...string) *lab.Replica {
	replica, err := plane.NewReplica(c.gate.config, args...)
	check(c.T, err)
	c.Cleanup(func() {
		if c.Failed() {
			c.Log(replica.Shim.Tail(), replica.Berth.Tail())
		}
		replica.Kill()
	})
	return replica
}

// run starts whatever is not running. If that is the shim, it spares it the wait for its own Lease.
func (c *cluster) run() {
	c.Helper()
	if !c.Shim.Running() {
		c.dropLease()
	}
	check(c.T, c.Start())
	check(c.T, c.Await("leader"))
}

// administer runs a command of berth, as kubectl exec would.
func (c *cluster) administer(args ...string) {
	c.Helper()
	serve := c.Berth.Command
	dataDir := serve[slices.IndexFunc(serve, func(arg string) bool { return strings.HasPrefix(arg, "--data-dir=") })]
	c.ok(plane.Tool("", slices.Concat(serve[:1], args, []string{dataDir, "--server=" + c.BerthAddress})...))
}

func (c *cluster) dropLease() {
	check(c.T, plane.Client.CoordinationV1().Leases(lab.Release).DeleteCollection(ctx, lab.AtOnce, metav1.ListOptions{}))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (c *cluster) ok(_ any, err error) {
	c.Helper()
	check(c.T, err)
}

func (c *cluster) eventually(test func() error) {
	c.Helper()
	check(c.T, lab.Eventually(patience, test))
}

func (c *cluster) kubectl(input string, args ...string) string {
	c.Helper()
	output, err := plane.Tool(input, append([]string{"kubectl", "--namespace=" + c.namespace}, args...)...)
	check(c.T, err)
	return output
}

// apply creates objects, which are deleted at the end.
func (c *cluster) apply(manifest string) {
	c.Helper()
	c.kubectl(manifest, "apply", "-f", "-")
	c.Cleanup(func() { c.kubectl(manifest, "delete", "--ignore-not-found", "--wait=false", "-f", "-") })
}

// under is a queues.yaml with these children of root, in YAML's flow style.
func under(children string) string {
	return `{partitions: [{name: default, placementrules: [{name: provided}], queues: [{name: root, queues: [` + children + `]}]}]}`
}

func (c *cluster) setQueues(text string) {
	c.Helper()
	maps := plane.Client.CoreV1().ConfigMaps(lab.Release)
	object := &v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "berth-configs"}, Data: map[string]string{"queues.yaml": text}}
	if _, err := maps.Update(ctx, object, metav1.UpdateOptions{}); err != nil {
		c.ok(maps.Create(ctx, object, create))
	}
}

func (c *cluster) addNodes(sizes ...string) {
	for i, size := range sizes {
		c.addNode(lab.Node(fmt.Sprint("n", i+1), size, ""))
	}
}

func (c *cluster) addNode(node *v1.Node) {
	c.Helper()
	c.ok(plane.Client.CoreV1().Nodes().Create(ctx, node, create))
}

func (c *cluster) patchNode(name, patch string, subresource ...string) {
	c.Helper()
	c.ok(plane.Client.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...))
}

func (c *cluster) patchPod(name, patch string, subresource ...string) {
	c.Helper()
	c.ok(c.pods.Patch(ctx, name, types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...))
}

func (c *cluster) annotateNamespace(name, value string) {
	c.Helper()
	c.ok(plane.Client.CoreV1().Namespaces().Patch(ctx, c.namespace, types.MergePatchType,
		fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, yunikorn+name, value), metav1.PatchOptions{}))
}

// expectEvent waits for an event of the object with that reason, which has all the texts.
func (c *cluster) expectEvent(namespace, name, reason string, texts ...string) {
	c.Helper()
	c.eventually(func() error {
		list, err := plane.Client.CoreV1().Events(namespace).List(ctx, metav1.ListOptions{FieldSelector: "involvedObject.name=" + name + ",reason=" + reason})
		if err != nil {
			return err
		}
		for _, event := range list.Items {
			if err = contains(event.Message, texts...); err == nil {
				return nil
			}
		}
		return cmp.Or(err, fmt.Errorf("%s has no event %s", name, reason))
	})
}

func (c *cluster) expectMetric(line string) {
	c.Helper()
	c.eventually(func() error {
		text, err := lab.Get(c.ShimAddress, "/metrics")
		if err == nil && !strings.Contains(text, "\n"+line+"\n") {
			err = fmt.Errorf("the metrics lack %s", line)
		}
		return err
	})
}

func contains(text string, parts ...string) error {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return fmt.Errorf("%q is not in: %s", part, text)
		}
	}
	return nil
}
