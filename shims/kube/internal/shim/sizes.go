package shim

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"berth.local/shims/kube/internal/translate"
)

// Berth keeps 256 resource types, and any pod can make some up. So that nodes and
// queues always have room for theirs, only so many that no node has go by their names.
const (
	mostUnofferedTypes = 64
	otherType          = "berth.io/unknown-resource"
)

// resourceTypes are those that Berth may have heard of.
type resourceTypes struct{ offered, unoffered sets.Set[string] }

// offer says whether the node has a type that none had before.
func (r resourceTypes) offer(capacity translate.Amounts) bool {
	before := len(r.offered)
	for name := range capacity {
		r.offered.Insert(name)
		r.unoffered.Delete(name)
	}
	return len(r.offered) > before
}

// admit says whether the type may go by its name.
func (r resourceTypes) admit(name string) bool {
	if !r.offered.Has(name) && len(r.unoffered) < mostUnofferedTypes {
		r.unoffered.Insert(name)
	}
	return r.offered.Has(name) || r.unoffered.Has(name)
}

// sizeOf leaves out what DRA serves, since no node has that in its capacity.
func (s *Shim) sizeOf(pod *v1.Pod) translate.Amounts {
	size := translate.Amounts{}
	for name, amount := range translate.Requests(pod) {
		switch {
		case s.plugins.IsDeviceClass(name):
		case s.types.admit(name):
			size[name] = amount
		default:
			size[otherType] = 1
		}
	}
	return size
}
