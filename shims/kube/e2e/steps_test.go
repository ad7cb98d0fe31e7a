package e2e

import (
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"berth.local/shims/kube/internal/lab"
)

// An option changes a pod before it is created.
type option func(*v1.Pod)

func labels(pairs string) option {
	return func(pod *v1.Pod) { maps.Copy(pod.Labels, lab.Pairs(pairs)) }
}

func annotation(name, value string) option {
	return func(pod *v1.Pod) { pod.Annotations[name] = value }
}

func queue(name string) option { return labels(yunikorn + "queue=root." + name) }
func app(id string) option     { return labels(yunikorn + "app-id=" + id) }

// spec sets the fields that the YAML names.
func spec(text string) option {
	return func(pod *v1.Pod) {
		if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), &pod.Spec); err != nil {
			panic(err)
		}
	}
}

// affinity is of the kind podAffinity or podAntiAffinity, to the pods with that role.
func affinity(kind, role, topology string) option {
	return spec(fmt.Sprintf(`affinity: {%s: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: %s, labelSelector: {matchLabels: {role: %s}}}]}}`,
		kind, topology, role))
}

func newPod(name, requests string, options ...option) *v1.Pod {
	pod := lab.Pod(name, requests)
	for _, apply := range options {
		apply(pod)
	}
	return pod
}

func (c *cluster) submit(name, requests string, options ...option) {
	c.Helper()
	c.ok(c.pods.Create(ctx, newPod(name, requests, options...), create))
}

func (c *cluster) submitAll(names []string, requests string, options ...option) {
	c.Helper()
	for _, name := range names {
		c.submit(name, requests, options...)
	}
}

// place submits a pod, and returns the node that it gets.
func (c *cluster) place(name, requests string, options ...option) string {
	c.Helper()
	c.submit(name, requests, options...)
	return c.bound(name)[0]
}

func numbered(prefix string, count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint(prefix, i+1))
	}
	return names
}

func (c *cluster) pod(name string) *v1.Pod {
	c.Helper()
	pod, err := c.pods.Get(ctx, name, metav1.GetOptions{})
	check(c.T, err)
	return pod
}

// finish ends pods as their kubelets would.
func (c *cluster) finish(names ...string) {
	c.Helper()
	for _, name := range names {
		check(c.T, c.pods.Delete(ctx, name, lab.AtOnce))
	}
}

func conditionOf(pod *v1.Pod, kind v1.PodConditionType) v1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return v1.PodCondition{}
}

// bound waits for the pods' nodes.
func (c *cluster) bound(names ...string) (nodes []string) {
	c.Helper()
	for _, name := range names {
		c.eventually(func() error {
			pod := c.pod(name)
			if pod.Spec.NodeName == "" {
				return fmt.Errorf("%s is not bound: %s", name, conditionOf(pod, v1.PodScheduled).Message)
			}
			nodes = append(nodes, pod.Spec.NodeName)
			return nil
		})
	}
	return nodes
}

func (c *cluster) boundTo(node, name string) {
	c.Helper()
	equal(c, c.bound(name)[0], node)
}

// waits waits until the pod has been given that reason, with all the texts.
func (c *cluster) waits(name, reason string, texts ...string) {
	c.Helper()
	c.eventually(func() error {
		pod := c.pod(name)
		if pod.Spec.NodeName != "" {
			c.Fatalf("%s was bound to %s", name, pod.Spec.NodeName)
		}
		why := conditionOf(pod, v1.PodScheduled)
		if why.Reason != reason {
			return fmt.Errorf("%s waits as %q: %s", name, why.Reason, why.Message)
		}
		return contains(why.Message, texts...)
	})
}

func (c *cluster) namesOf(test func(*v1.Pod) bool) (names []string) {
	c.Helper()
	list, err := c.pods.List(ctx, metav1.ListOptions{})
	check(c.T, err)
	for _, pod := range list.Items {
		if test(&pod) {
			names = append(names, pod.Name)
		}
	}
	return names
}

// expectPods waits until exactly these pods, in order of name, pass the test.
func (c *cluster) expectPods(test func(*v1.Pod) bool, names ...string) {
	c.Helper()
	c.eventually(func() error {
		if found := c.namesOf(test); !slices.Equal(found, names) {
			return fmt.Errorf("the pods are %v, and not %v", found, names)
		}
		return nil
	})
}

func isBound(pod *v1.Pod) bool       { return pod.Spec.NodeName != "" }
func isTerminating(pod *v1.Pod) bool { return pod.DeletionTimestamp != nil }

func equal[T comparable](c *cluster, found, wanted T) {
	c.Helper()
	if found != wanted {
		c.Fatalf("found %v, wanted %v", found, wanted)
	}
}
