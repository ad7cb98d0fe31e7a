package translate

import (
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	v1 "k8s.io/api/core/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"
)

// The two kinds of PodGroup: Kubernetes' own, and that of scheduler-plugins.
var (
	NativeGroups = schedulingv1beta1.SchemeGroupVersion.WithResource("podgroups")
	PluginGroups = schema.GroupVersionResource{Group: "scheduling.x-k8s.io", Version: "v1alpha1", Resource: "podgroups"}
)

// A GroupName names a PodGroup in the pod's namespace. It is zero for no group.
type GroupName struct {
	Kind schema.GroupVersionResource
	Name string
}

func groupOf(pod *v1.Pod) GroupName {
	if group := pod.Spec.SchedulingGroup; group != nil && group.PodGroupName != nil {
		return GroupName{NativeGroups, *group.PodGroupName}
	}
	if name := pod.Labels["scheduling.x-k8s.io/pod-group"]; name != "" {
		return GroupName{PluginGroups, name}
	}
	return GroupName{}
}

// A Group is what a PodGroup of either kind asks for.
type Group struct {
	// How many pods must start together. It is 0 if they need not.
	Least      int
	StopsWhole bool
	// Of all its pods, if it has one.
	Priority      int32
	HasPriority   bool
	NeverPreempts bool
	// The node label of which all its pods must share one value.
	Level string
}

// Apply gives a member's ask the terms of the group.
func (g Group) Apply(ask *si.Allocation) {
	if g.HasPriority {
		ask.Priority = g.Priority
	}
	if g.NeverPreempts {
		ask.PreemptionPolicy.AllowPreemptOther = false
	}
}

// GroupOf fails for a group that asks for more than Berth can keep to.
func GroupOf(kind schema.GroupVersionResource, object *unstructured.Unstructured) (Group, error) {
	field := func(path ...string) any {
		value, _, _ := unstructured.NestedFieldNoCopy(object.Object, append([]string{"spec"}, path...)...)
		return value
	}
	if kind == PluginGroups {
		least, _ := field("minMember").(int64)
		return Group{Least: int(least)}, nil
	}
	least, _ := field("schedulingPolicy", "gang", "minCount").(int64)
	group := Group{Least: int(least), StopsWhole: field("disruptionMode", "all") != nil}
	if priority, has := field("priority").(int64); has {
		group.Priority, group.HasPriority = int32(priority), true
	}
	group.NeverPreempts = field("preemptionPolicy") == string(v1.PreemptNever)
	// The API allows one constraint at most.
	if constraints, _ := field("schedulingConstraints", "topology").([]any); len(constraints) > 0 {
		constraint, _ := constraints[0].(map[string]any)
		group.Level, _ = constraint["key"].(string)
	}
	for _, name := range []string{"resourceClaims", "parentCompositePodGroupName"} {
		if field(name) != nil {
			return group, fmt.Errorf("PodGroup %s has spec.%s, which Berth does not support", object.GetName(), name)
		}
	}
	return group, nil
}

// A TaskGroup is an entry of YuniKorn's annotation task-groups.
type TaskGroup struct {
	Name                      string
	MinMember                 int
	MinResource               v1.ResourceList
	Labels, Annotations       map[string]string
	NodeSelector              map[string]string
	Tolerations               []v1.Toleration
	Affinity                  *v1.Affinity
	TopologySpreadConstraints []v1.TopologySpreadConstraint
}

// TaskGroups are a gang whose pods may not all exist yet.
type TaskGroups struct {
	Groups []TaskGroup
	// It is 0 for Berth's default.
	Timeout time.Duration
	// Whether the pods fail at the timeout, or go on one by one.
	Hard bool
}

// One annotation must not be able to fill the scheduler's memory.
const mostMembers = 10_000

func readTaskGroups(pod *v1.Pod) (TaskGroups, error) {
	const name, parameters = yunikorn + "task-groups", yunikorn + "schedulingPolicyParameters"
	var gang TaskGroups
	fail := func(annotation, format string, values ...any) (TaskGroups, error) {
		return TaskGroups{}, fmt.Errorf("annotation %s: %s", annotation, fmt.Sprintf(format, values...))
	}
	text := pod.Annotations[name]
	if text == "" {
		return gang, nil
	}
	if err := json.Unmarshal([]byte(text), &gang.Groups); err != nil {
		return fail(name, "%v", err)
	}
	members, seen, total := 0, map[string]bool{}, Amounts{}
	for _, group := range gang.Groups {
		if group.Name == "" || seen[group.Name] {
			return fail(name, "each group needs a name of its own, and one has %q", group.Name)
		}
		seen[group.Name] = true
		if group.MinMember < 0 || group.MinMember > mostMembers-members {
			return fail(name, "minMember of %q is %d; all together must be from 0 to %d", group.Name, group.MinMember, mostMembers)
		}
		members += group.MinMember
		for kind, amount := range AmountsOf(group.MinResource) {
			if amount < 0 {
				return fail(name, "minResource of %q has a negative amount of %s", group.Name, kind)
			}
			if total[kind] += min(amount, mostOfPod) * int64(group.MinMember); total[kind] > mostOfGang {
				return fail(name, "all members together need more than 8Pi of %s", kind)
			}
		}
	}
	if own := pod.Annotations[taskGroupName]; own != "" && !seen[own] {
		return fail(taskGroupName, "%q is not among the task-groups", own)
	}

	for _, pair := range strings.Fields(pod.Annotations[parameters]) {
		switch key, value, _ := strings.Cut(pair, "="); key {
		case "placeholderTimeoutInSeconds":
			seconds, err := strconv.ParseUint(value, 10, 32)
			if err != nil {
				return fail(parameters, "%s is %q; it must be a whole number", key, value)
			}
			gang.Timeout = time.Duration(seconds) * time.Second
		case "gangSchedulingStyle":
			if gang.Hard = strings.EqualFold(value, "Hard"); !gang.Hard && !strings.EqualFold(value, "Soft") {
				return fail(parameters, "%s is %q; it must be Soft or Hard", key, value)
			}
		}
	}
	return gang, nil
}

// Template is a pod that stands for a member of the group. It has no name, and of
// the application's first pod only the age and the priority.
func (g TaskGroup) Template(first *v1.Pod) *v1.Pod {
	annotations := map[string]string{taskGroupName: g.Name}
	for _, name := range []string{SelectorTag, berth + "expected-duration"} {
		if value := g.Annotations[name]; value != "" {
			annotations[name] = value
		}
	}
	return &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: first.Namespace, CreationTimestamp: first.CreationTimestamp,
			Labels: maps.Clone(g.Labels), Annotations: annotations,
		},
		Spec: v1.PodSpec{
			Containers: []v1.Container{{
				Name: "placeholder", Resources: v1.ResourceRequirements{Requests: g.MinResource, Limits: g.MinResource},
			}},
			NodeSelector: g.NodeSelector, Tolerations: g.Tolerations, Affinity: g.Affinity,
			TopologySpreadConstraints: g.TopologySpreadConstraints,
			PriorityClassName:         first.Spec.PriorityClassName, Priority: first.Spec.Priority,
			PreemptionPolicy: first.Spec.PreemptionPolicy,
		},
	}
}

const placeholderLabel = berth + "placeholder"

// PlaceholderPod is the template as a pod that the strictest Pod Security Standard
// admits. It is never bound, and goes when the first pod does.
func (g TaskGroup) PlaceholderPod(first *v1.Pod, image string) *v1.Pod {
	pod := g.Template(first)
	pod.ObjectMeta = metav1.ObjectMeta{
		Namespace: first.Namespace, Name: "berth-placeholder-" + rand.String(10),
		Labels:          labels.Merge(g.Labels, labels.Set{placeholderLabel: "true"}),
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: first.Name, UID: first.UID, Controller: ptr.To(true)}},
	}
	pod.Spec.SchedulerName, pod.Spec.ServiceAccountName = first.Spec.SchedulerName, first.Spec.ServiceAccountName
	pod.Spec.AutomountServiceAccountToken = ptr.To(false)
	pod.Spec.Containers[0].Image = image
	pod.Spec.Containers[0].SecurityContext = &v1.SecurityContext{
		RunAsNonRoot: ptr.To(true), AllowPrivilegeEscalation: ptr.To(false),
		Capabilities:   &v1.Capabilities{Drop: []v1.Capability{"ALL"}},
		SeccompProfile: &v1.SeccompProfile{Type: v1.SeccompProfileTypeRuntimeDefault},
	}
	return pod
}

// IsPlaceholder includes those that YuniKorn has left behind, under either of its names.
func IsPlaceholder(pod *v1.Pod) bool {
	return pod.Labels[placeholderLabel] == "true" ||
		pod.Annotations["internal."+yunikorn+"placeholder"] == "true" || pod.Annotations[yunikorn+"placeholder"] == "true"
}
