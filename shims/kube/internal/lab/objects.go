package lab

import (
	"context"
	"errors"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
)

// Pairs reads `a=1,b=2`.
func Pairs(text string) map[string]string {
	pairs := map[string]string{}
	for pair := range strings.SplitSeq(text, ",") {
		if name, value, ok := strings.Cut(pair, "="); ok {
			pairs[name] = value
		}
	}
	return pairs
}

// Resources reads `cpu=1,memory=2Gi`, and panics at a malformed quantity.
func Resources(text string) v1.ResourceList {
	list := v1.ResourceList{}
	for name, value := range Pairs(text) {
		list[v1.ResourceName(name)] = resource.MustParse(value)
	}
	return list
}

// Node is a ready node that has no kubelet.
func Node(name, capacity, labels string) *v1.Node {
	room := Resources("pods=110," + capacity)
	return &v1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: Pairs(v1.LabelHostname + "=" + name + "," + labels)},
		Status: v1.NodeStatus{
			Capacity: room, Allocatable: room, Conditions: []v1.NodeCondition{{Type: v1.NodeReady, Status: v1.ConditionTrue}},
		},
	}
}

// Pod is a pod for Berth.
func Pod(name, requests string) *v1.Pod {
	return &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{}, Annotations: map[string]string{}},
		Spec:       v1.PodSpec{SchedulerName: "berth", Containers: []v1.Container{Container("main", requests)}},
	}
}

// Container has limits for the extended resources, as Kubernetes demands.
func Container(name, requests string) v1.Container {
	needs := v1.ResourceRequirements{Requests: Resources(requests), Limits: v1.ResourceList{}}
	for name, quantity := range needs.Requests {
		if strings.Contains(string(name), "/") {
			needs.Limits[name] = quantity
		}
	}
	return v1.Container{Name: name, Image: "none", Resources: needs}
}

// Each makes `count` calls, some at a time.
func Each(count int, call func(i int) error) error {
	faults := make([]error, count)
	workqueue.ParallelizeUntil(context.Background(), 16, count, func(i int) { faults[i] = call(i) })
	return errors.Join(faults...)
}

// AtOnce deletes a pod as its kubelet does once it has stopped.
var AtOnce = *metav1.NewDeleteOptions(0)
