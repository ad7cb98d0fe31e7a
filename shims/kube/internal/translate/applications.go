package translate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
)

// UserAnnotation names the user for whom a pod was made.
const UserAnnotation = yunikorn + "user.info"

// DisruptionTag says whether an application is preempted whole.
const DisruptionTag = berth + "disruption"

const quotaTag = "namespace.resourcequota"

// An Identity is the same for all pods of one application. It has the namespace
// and the user, so naming someone else's application does not join it.
type Identity struct {
	Namespace string
	// The id that the application would like to have in Berth.
	Name  string
	Group GroupName
	// Empty for the pods of a named application that lack the annotation. Whoever
	// can make those can choose any service account of the namespace.
	User string
	// Only if no pod has named the application. Else its first pod decides.
	Queue string
}

// An Application is what one pod says of its application.
type Application struct {
	Identity
	// Whether its pods belong together, and do not just share a namespace.
	Named      bool
	Queue      string
	User       string
	Groups     []string
	Disruption string
	Topology   Topology
	TaskGroups TaskGroups
}

// Rules are the administrator's choices that bear on ApplicationOf.
type Rules struct {
	// Whether admission control vouches for the user annotation.
	TrustUser bool
	// Whether each pod that names no application gets one of its own.
	UniqueIDs bool
}

// ApplicationOf also returns a usable result with an error: the one for a pod
// without the faulty annotation. That is for a pod which runs already.
func ApplicationOf(pod *v1.Pod, rules Rules) (Application, error) {
	canonical := func(name, legacy string) string {
		return cmp.Or(pod.Labels[yunikorn+name], pod.Annotations[yunikorn+name], pod.Labels[legacy])
	}
	app := Application{
		Identity: Identity{
			Namespace: pod.Namespace,
			Name:      cmp.Or(canonical("app-id", "applicationId"), pod.Labels["spark-app-selector"]),
			Group:     groupOf(pod),
		},
		Named:      true,
		Queue:      canonical("queue", "queue"),
		User:       ServiceAccount(pod),
		Groups:     append(serviceaccount.MakeGroupNames(pod.Namespace), "system:authenticated"),
		Disruption: annotationOrLabel(pod, DisruptionTag),
		Topology:   topologyOf(pod.Annotations),
	}
	var userFault, gangFault error
	if text, has := pod.Annotations[UserAnnotation]; has && rules.TrustUser {
		userFault = app.readUser(text)
	}
	if app.Group.Name == "" {
		app.TaskGroups, gangFault = readTaskGroups(pod)
	}
	for _, group := range app.TaskGroups.Groups {
		app.Topology = app.Topology.Or(topologyOf(group.Annotations))
	}

	switch {
	case app.Group.Name != "":
		app.Name = pod.Namespace + "-" + app.Group.Name
	case app.Name != "":
	case len(app.TaskGroups.Groups) > 0 || app.Disruption != "" || app.Topology != Topology{}:
		// These would else hold for the whole namespace.
		owner := cmp.Or(metav1.GetControllerOfNoCopy(pod), &metav1.OwnerReference{UID: pod.UID})
		app.Name = fmt.Sprintf("%s-%s", pod.Namespace, owner.UID)
	case rules.UniqueIDs:
		app.Name, app.Named = fmt.Sprintf("%s-%s", pod.Namespace, pod.UID), false
	default:
		app.Name, app.Named, app.Identity.Queue = "yunikorn-"+pod.Namespace+"-autogen", false, app.Queue
		app.Identity.User = app.User
	}
	return app, errors.Join(userFault, gangFault)
}

func (a *Application) readUser(text string) error {
	var info struct {
		User   string
		Groups []string
	}
	if err := json.Unmarshal([]byte(text), &info); err != nil || info.User == "" {
		return fmt.Errorf(`annotation %s must be like {"user":"alice","groups":["dev"]}`, UserAnnotation)
	}
	a.Identity.User, a.User, a.Groups = info.User, info.User, info.Groups
	return nil
}

// ServiceAccount is the user that the pod runs as.
func ServiceAccount(pod *v1.Pod) string {
	return serviceaccount.MakeUsername(pod.Namespace, cmp.Or(pod.Spec.ServiceAccountName, "default"))
}

// NamespaceTags are for each application of the namespace. A malformed limit is an
// error, since to ignore it would lift it. The other tags are still returned.
func NamespaceTags(namespace *v1.Namespace) (map[string]string, error) {
	tags := map[string]string{"namespace": namespace.Name}
	read := func(name string) string { return namespace.Annotations[yunikorn+name] }
	var faults []error
	complain := func(name, like string) {
		faults = append(faults, fmt.Errorf("annotation %s%s of namespace %s must be like %s", yunikorn, name, namespace.Name, like))
	}
	setLimit := func(tag, name, text, like string) {
		var list v1.ResourceList
		if text == "" {
			return
		}
		limit, ok := Amounts{}, json.Unmarshal([]byte(text), &list) == nil
		for name, quantity := range list {
			// Unlike in a request, 0 means something here.
			name, amount := amountOf(name, quantity)
			limit[name], ok = amount, ok && amount >= 0
		}
		// Berth ignores a tag that is all zeros, which would lift the limit.
		if tag == quotaTag && len(limit) > 0 && slices.Max(slices.Collect(maps.Values(limit))) == 0 {
			limit[berth+"unused"] = 1
		}
		if ok {
			tags[tag] = limit.tag()
		} else {
			complain(name, like)
		}
	}

	const example = `{"cpu":"64","memory":"100G"}`
	var older []string
	for _, name := range []string{"cpu", "memory"} {
		if value := read("namespace.max." + name); value != "" {
			older = append(older, fmt.Sprintf("%q:%q", name, value))
		}
	}
	if quota := read("namespace.quota"); quota != "" || len(older) == 0 {
		setLimit(quotaTag, "namespace.quota", quota, example)
	} else {
		setLimit(quotaTag, "namespace.max.*", "{"+strings.Join(older, ",")+"}", "64 or 100Gi")
	}
	setLimit("namespace.resourceguaranteed", "namespace.guaranteed", read("namespace.guaranteed"), example)
	if text := read("namespace.maxApps"); text != "" {
		if _, err := strconv.ParseUint(text, 10, 31); err != nil {
			complain("namespace.maxApps", "10")
		} else {
			tags["namespace.resourcemaxapps"] = text
		}
	}
	if parent := read("parentqueue"); parent != "" {
		tags["namespace.parentqueue"] = parent
	}
	return tags, errors.Join(faults...)
}

func (a Amounts) tag() string {
	values := map[string]any{}
	for name, amount := range a {
		values[name] = map[string]int64{"value": amount}
	}
	text, _ := json.Marshal(map[string]any{"resources": values})
	return string(text)
}
