package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/resource"

	"berth.local/shims/kube/internal/lab"
)

// These are as Berth's REST API has them.
type (
	entry struct {
		AllocationKey, NodeID string
		AllocationTags        map[string]string
		Resource              map[string]int64
		Placeholder           bool
	}
	application struct {
		ApplicationID, QueueName, User string
		Groups                         []string
		Allocations, Requests          []entry
	}
	node struct {
		NodeID                          string
		Schedulable                     bool
		Capacity                        map[string]int64
		Attributes                      map[string]string
		Allocations, ForeignAllocations []entry
	}
)

// podName is empty for a placeholder.
func (e entry) podName() string {
	if parts := strings.Split(e.AllocationKey, "/"); len(parts) == 3 {
		return parts[1]
	}
	return ""
}

func (c *cluster) read(path string, into any) error {
	text, err := lab.Get(c.BerthAddress, "/ws/v1/partition/default/"+path)
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(text), into)
}

// booked waits until a pod runs in some application by Berth's books.
func (c *cluster) booked(name string) (owner application, found entry) {
	c.Helper()
	c.eventually(func() error {
		var apps []application
		err := c.read("applications/active", &apps)
		for _, owner = range apps {
			for _, found = range owner.Allocations {
				if found.podName() == name {
					return nil
				}
			}
		}
		return errors.Join(err, fmt.Errorf("%s is in no application", name))
	})
	return owner, found
}

func (c *cluster) checkBooks() {
	c.Helper()
	c.eventually(c.compareBooks)
}

func (c *cluster) compareBooks() error {
	var nodes []node
	var apps []application
	realNodes, nodesErr := plane.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	realPods, podsErr := c.pods.List(ctx, metav1.ListOptions{FieldSelector: "status.phase!=Failed,status.phase!=Succeeded"})
	if err := errors.Join(nodesErr, podsErr, c.read("nodes", &nodes), c.read("applications/active", &apps)); err != nil {
		return err
	}

	const nodeLine, podLine = "node %s of %d millicores, open: %v", "pod %s on %s with %d millicores and %d bytes"
	var books, truth []string
	names, waiting, queueless, placeholders := sets.Set[string]{}, sets.Set[string]{}, 0, 0
	ours := sets.Set[string]{}
	for _, n := range realNodes.Items {
		names.Insert(n.Name)
		truth = append(truth, fmt.Sprintf(nodeLine, n.Name, n.Status.Allocatable.Cpu().MilliValue(), !n.Spec.Unschedulable))
	}
	for _, pod := range realPods.Items {
		if pod.Spec.SchedulerName != v1.DefaultSchedulerName {
			ours.Insert(pod.Name)
		}
		if size := resource.PodRequests(&pod, resource.PodResourcesOptions{UseStatusResources: true}); names.Has(pod.Spec.NodeName) {
			truth = append(truth, fmt.Sprintf(podLine, pod.Name, pod.Spec.NodeName, size.Cpu().MilliValue(), size.Memory().Value()))
		} else if !isBound(&pod) && ours.Has(pod.Name) {
			waiting.Insert(pod.Name)
		}
	}
	for _, n := range nodes {
		books = append(books, fmt.Sprintf(nodeLine, n.NodeID, n.Capacity["vcore"], n.Schedulable))
		for i, e := range slices.Concat(n.Allocations, n.ForeignAllocations) {
			if e.Placeholder {
				placeholders++
				continue
			}
			books = append(books, fmt.Sprintf(podLine, e.podName(), n.NodeID, e.Resource["vcore"], e.Resource["memory"]))
			if i >= len(n.Allocations) && ours.Has(e.podName()) {
				queueless++
			}
		}
	}
	for _, a := range apps {
		for _, ask := range a.Requests {
			if name := ask.AllocationTags["kubernetes.io/meta/podName"]; waiting.Has(name) {
				waiting.Delete(name)
			} else if ask.Placeholder {
				placeholders++
			} else {
				books = append(books, "an ask for "+ask.AllocationKey)
			}
		}
	}
	const countsLine = "%d pods held, %d placeholders, %d pods in no queue"
	books = append(books, fmt.Sprintf(countsLine, len(waiting), placeholders, queueless))
	truth = append(truth, fmt.Sprintf(countsLine, c.held, c.placeholders, c.queueless))
	slices.Sort(books)
	slices.Sort(truth)
	if !slices.Equal(books, truth) {
		return fmt.Errorf("Berth has:\n  %s\nThe cluster has:\n  %s", strings.Join(books, "\n  "), strings.Join(truth, "\n  "))
	}
	return nil
}
