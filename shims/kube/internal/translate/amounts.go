// Package translate reads Kubernetes' objects, with YuniKorn's labels and
// annotations, and says what they mean to Berth. It keeps no state and does no
// I/O. Only what it names reaches Berth, so a pod cannot set a tag of its own.
package translate

import (
	"math"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	helpers "k8s.io/component-helpers/resource"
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
		if name, amount := amountOf(name, quantity); amount != 0 {
			amounts[name] = amount
		}
	}
	return amounts
}

// amountOf stops at the greatest amount, where a Quantity would wrap around.
func amountOf(name v1.ResourceName, quantity resource.Quantity) (string, int64) {
	var scale resource.Scale
	if name == v1.ResourceCPU {
		name, scale = "vcore", resource.Milli
	}
	if quantity.Cmp(*resource.NewScaledQuantity(math.MaxInt64, scale)) > 0 {
		return string(name), math.MaxInt64
	}
	return string(name), quantity.ScaledValue(scale)
}

// Berth rejects an ask that would overflow its sums. These keep a few absurd pods
// from filling them, and so from holding up all others.
const (
	mostOfPod  = 128 << 40
	mostOfGang = 8 << 50
)

// Requests is what the pod takes of its node, one of `pods` included. During a
// resize, that is the larger of the old and the new size.
func Requests(pod *v1.Pod) Amounts {
	amounts := AmountsOf(helpers.PodRequests(pod, helpers.PodResourcesOptions{
		UseStatusResources: true, InPlacePodLevelResourcesVerticalScalingEnabled: true,
	}))
	for name, amount := range amounts {
		amounts[name] = min(amount, mostOfPod)
	}
	amounts["pods"] = 1
	return amounts
}

// Add is for the members of a gang, whose bounds keep it from wrapping around.
func (a Amounts) Add(other Amounts, times int) {
	for name, amount := range other {
		a[name] += amount * int64(times)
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
