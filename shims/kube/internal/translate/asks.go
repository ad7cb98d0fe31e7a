package translate

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/utils/ptr"
)

// Tags of an allocation.
const (
	SelectorTag     = berth + "node-selector"
	RequiredNodeTag = yunikorn + "requiredNode"
	CreatedTag      = "creationTime"
	StartedTag      = berth + "started"
	StoppingTag     = berth + "stopping"
	ProtectedTag    = berth + "protected"
	PoolTag         = berth + "pool"
	timeLimitTag    = berth + "time-limit"

	allowPreemption = yunikorn + "allow-preemption"
	taskGroupName   = yunikorn + "task-group-name"
)

// Those that a pod may set for itself, beside the selector.
var podTags = []string{berth + "expected-duration", timeLimitTag, PoolTag, berth + "project", berth + "domain"}

// Surroundings are what other objects say about a pod.
type Surroundings struct {
	// It may be nil.
	Class *schedulingv1.PriorityClass
	// Those that any node has.
	Taints      []Taint
	OfDaemonSet bool
}

// Ask has all but the key, the application and the size.
func Ask(pod *v1.Pod, around Surroundings) *si.Allocation {
	tags := map[string]string{
		CreatedTag:                     strconv.FormatInt(pod.CreationTimestamp.Unix(), 10),
		"kubernetes.io/meta/namespace": pod.Namespace,
		"kubernetes.io/meta/podName":   pod.Name,
	}
	for _, name := range podTags {
		if value := annotationOrLabel(pod, name); value != "" {
			tags[name] = value
		}
	}
	if deadline, has := Deadline(pod); has {
		// A malformed limit stays, for Berth to refuse.
		if own, err := time.ParseDuration(cmp.Or(tags[timeLimitTag], deadline.String())); err == nil && own >= deadline {
			tags[timeLimitTag] = deadline.String()
		}
	}
	if node := requiredNode(pod); node != "" && around.OfDaemonSet {
		tags[RequiredNodeTag] = node
	} else if all := strings.Trim(pod.Annotations[SelectorTag]+","+selector(pod, around.Taints), ","); all != "" {
		tags[SelectorTag] = all
	}
	return &si.Allocation{
		AllocationTags: tags,
		Priority:       Priority(pod),
		TaskGroupName:  TaskGroupName(pod),
		PreemptionPolicy: &si.PreemptionPolicy{
			AllowPreemptSelf:  !optsOut(pod, around.Class),
			AllowPreemptOther: ptr.Deref(pod.Spec.PreemptionPolicy, "") != v1.PreemptNever,
		},
	}
}

// Priority is what admission has filled in from the pod's class.
func Priority(pod *v1.Pod) int32 { return ptr.Deref(pod.Spec.Priority, 0) }

// TaskGroupName is empty for a pod that is in no task group.
func TaskGroupName(pod *v1.Pod) string { return pod.Annotations[taskGroupName] }

func optsOut(pod *v1.Pod, class *schedulingv1.PriorityClass) bool {
	allowed, err := strconv.ParseBool(pod.Annotations[allowPreemption])
	if err != nil && class != nil {
		allowed, err = strconv.ParseBool(class.Annotations[allowPreemption])
	}
	return err == nil && !allowed
}

// Deadline is the pod's activeDeadlineSeconds, which its kubelet enforces.
func Deadline(pod *v1.Pod) (time.Duration, bool) {
	seconds := ptr.Deref(pod.Spec.ActiveDeadlineSeconds, 0)
	return time.Duration(min(seconds, math.MaxUint32)) * time.Second, seconds > 0
}

// Started is when a bound pod got its node.
func Started(pod *v1.Pod) time.Time {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == v1.PodScheduled && condition.Status == v1.ConditionTrue && !condition.LastTransitionTime.IsZero() {
			return condition.LastTransitionTime.Time
		}
	}
	return pod.CreationTimestamp.Time
}

// Foreign is as Ask, for a bound pod of another scheduler.
func Foreign(pod *v1.Pod) *si.Allocation {
	kind := "default"
	if _, mirror := pod.Annotations[v1.MirrorPodAnnotationKey]; mirror {
		kind = "static"
	}
	return &si.Allocation{
		AllocationTags: map[string]string{"foreign": kind, CreatedTag: strconv.FormatInt(pod.CreationTimestamp.Unix(), 10)},
		Priority:       Priority(pod),
	}
}
