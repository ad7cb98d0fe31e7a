// Package translate reads Kubernetes' objects, with YuniKorn's labels and
// annotations, and says what they mean to Berth. It keeps no state and does no
// I/O. Only what it names reaches Berth, so a pod cannot set a tag of its own.
package translate

import (
	"math"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	v1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/resource"
)

const (
	yunikorn = "yunikorn.apache.org/"
	berth    = "berth.io/"
)

// Amounts are by Berth's names for the types, in the units that it holds.
type Amounts map[string]int64

// AmountsOf leaves out the types of which there is none.
func AmountsOf(list v1.ResourceList) Amounts {
	amounts := make(Amounts, len(list)+1)
	for name, quantity := range list {
		if name, amount := amountOf(name, &quantity); amount != 0 {
			amounts[name] = amount
		}
	}
	return amounts
}

func amountOf(name v1.ResourceName, quantity interface {
	Value() int64
	MilliValue() int64
}) (string, int64) {
	if name == v1.ResourceCPU {
		return "vcore", quantity.MilliValue()
	}
	return string(name), quantity.Value()
}

// Requests is what the pod takes of its node, one of `pods` included. During a
// resize, that is the larger of the old and the new size.
func Requests(pod *v1.Pod) Amounts {
	amounts := AmountsOf(resource.PodRequests(pod, resource.PodResourcesOptions{
		UseStatusResources: true, InPlacePodLevelResourcesVerticalScalingEnabled: true,
	}))
	amounts["pods"] = 1
	return amounts
}

// Add stops at the greatest amount. None may be negative.
func (a Amounts) Add(other Amounts, times int) {
	for name, amount := range other {
		if amount > (math.MaxInt64-a[name])/int64(times) {
			a[name] = math.MaxInt64
		} else {
			a[name] += amount * int64(times)
		}
	}
}

// Wire is the form of the scheduler interface.
func (a Amounts) Wire() *si.Resource {
	wire := &si.Resource{Resources: make(map[string]*si.Quantity, len(a))}
	for name, amount := range a {
		wire.Resources[name] = &si.Quantity{Value: amount}
	}
	return wire
}

// annotationOrLabel reads one of Berth's own tags.
func annotationOrLabel(pod *v1.Pod, name string) string {
	if value := pod.Annotations[name]; value != "" {
		return value
	}
	return pod.Labels[name]
}
