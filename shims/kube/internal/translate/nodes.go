package translate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
)

const (
	// Attributes with this prefix mean something to Berth, so no label may set one.
	reservedPrefix = "si/"
	nameAttribute  = "si/hostname"
	// Nor this one, since it is the kubelet that chooses devices.
	devicesAttribute = berth + "devices"
	// A selector only narrows the search, so a condition may be left out. The
	// predicates have the last word.
	mostTaintConditions = 64
	mostSelectorBytes   = 16 << 10
)

// A Taint keeps pods off a node. Unlike v1.Taint, it has no time.
type Taint struct {
	Key, Value string
	Effect     v1.TaintEffect
}

// No label's name has a colon.
func (t Taint) attribute() string { return fmt.Sprintf("taint:%s:%s", t.Key, t.Effect) }

// Taints leaves out those that only state a preference.
func Taints(node *v1.Node) []Taint {
	var taints []Taint
	for _, taint := range node.Spec.Taints {
		if taint.Effect != v1.TaintEffectPreferNoSchedule {
			taints = append(taints, Taint{taint.Key, taint.Value, taint.Effect})
		}
	}
	return taints
}

// Attributes are the node's labels, taints and name, for selectors to match.
func Attributes(node *v1.Node) map[string]string {
	attributes := map[string]string{nameAttribute: node.Name}
	for name, value := range node.Labels {
		if !strings.HasPrefix(name, reservedPrefix) && name != devicesAttribute {
			attributes[name] = value
		}
	}
	if kind := node.Labels[v1.LabelInstanceTypeStable]; kind != "" {
		attributes["si/instance-type"] = kind
	}
	for _, taint := range Taints(node) {
		attributes[taint.attribute()] = taint.Value
	}
	return attributes
}

// selector says as much of the pod's node selector, node affinity and tolerations
// as Berth's index can answer. It never rules out a node that Kubernetes allows.
func selector(pod *v1.Pod, taints []Taint) string {
	var conditions []string
	size := 0
	add := func(name, format string, values ...any) {
		condition := fmt.Sprintf(format, append([]any{name}, values...)...)
		if size += len(condition); size < mostSelectorBytes {
			conditions = append(conditions, condition)
		}
	}
	require := func(name string, wanted v1.NodeSelectorRequirement) {
		switch values := strings.Join(wanted.Values, ","); wanted.Operator {
		case v1.NodeSelectorOpIn:
			add(name, "%s in (%s)", values)
		case v1.NodeSelectorOpNotIn:
			add(name, "%s notin (%s)", values)
		case v1.NodeSelectorOpExists:
			add(name, "%s")
		case v1.NodeSelectorOpDoesNotExist:
			add(name, "!%s")
		}
	}

	for _, name := range slices.Sorted(maps.Keys(pod.Spec.NodeSelector)) {
		if !strings.HasPrefix(name, reservedPrefix) {
			add(name, "%s=%s", pod.Spec.NodeSelector[name])
		}
	}
	// Several terms are alternatives, which a selector cannot say.
	if terms := nodeTerms(pod); len(terms) == 1 {
		for _, wanted := range terms[0].MatchExpressions {
			if !strings.HasPrefix(wanted.Key, reservedPrefix) {
				require(wanted.Key, wanted)
			}
		}
		for _, wanted := range terms[0].MatchFields {
			require(nameAttribute, wanted)
		}
	}
	for _, condition := range taintConditions(pod, taints) {
		add(condition, "%s")
	}
	return strings.Join(conditions, ",")
}

func taintConditions(pod *v1.Pod, taints []Taint) []string {
	var conditions []string
	for _, taint := range taints {
		tolerated, named := false, false
		for _, toleration := range pod.Spec.Tolerations {
			// Whether to compare numbers is the predicates' decision.
			tolerated = tolerated || toleration.ToleratesTaint(klog.Logger{},
				&v1.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect}, true)
			named = named || toleration.Key == taint.Key
		}
		switch {
		case tolerated:
		case named:
			conditions = append(conditions, taint.attribute()+"!="+taint.Value)
		default:
			conditions = append(conditions, "!"+taint.attribute())
		}
	}
	slices.Sort(conditions)
	conditions = slices.Compact(conditions)
	return conditions[:min(len(conditions), mostTaintConditions)]
}

func nodeTerms(pod *v1.Pod) []v1.NodeSelectorTerm {
	affinity := cmp.Or(pod.Spec.Affinity, &v1.Affinity{}).NodeAffinity
	if affinity == nil || affinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return nil
	}
	return affinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
}

// requiredNode is the node that the pod was made for, if it is a DaemonSet's.
func requiredNode(pod *v1.Pod) string {
	for _, term := range nodeTerms(pod) {
		for _, field := range term.MatchFields {
			if field.Operator == v1.NodeSelectorOpIn && len(field.Values) == 1 {
				return field.Values[0]
			}
		}
	}
	return pod.Spec.NodeName
}
