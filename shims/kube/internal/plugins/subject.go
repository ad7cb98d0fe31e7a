package plugins

import (
	"crypto/sha256"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Pods of one Class get the same verdict on every node. So a refusal, and whether
// a change bears on it, is worked out once for all replicas.
type Class [sha256.Size]byte

// A Subject is a pod that has no node yet.
type Subject struct {
	Pod   *v1.Pod
	Class Class
}

// NewSubject keeps the pod, which must not change.
func NewSubject(pod *v1.Pod) Subject {
	// It leaves out only what is known not to matter, so that a field which a later
	// plugin reads is safe by default.
	essence := v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Labels: pod.Labels}, Spec: pod.Spec}
	spec := &essence.Spec
	spec.Hostname = ""
	spec.Volumes = slices.DeleteFunc(slices.Clone(spec.Volumes), func(v v1.Volume) bool {
		return v.Projected != nil || v.ConfigMap != nil || v.Secret != nil || v.EmptyDir != nil || v.DownwardAPI != nil
	})
	for _, containers := range []*[]v1.Container{&spec.Containers, &spec.InitContainers} {
		*containers = slices.Clone(*containers)
		for i := range *containers {
			c := &(*containers)[i]
			c.Command, c.Args, c.Env, c.VolumeMounts = nil, nil, nil, nil
		}
	}
	// A claim may be named after its pod, or reserved for it.
	if len(spec.Volumes)+len(spec.ResourceClaims) > 0 {
		essence.UID = pod.UID
		essence.Status.ResourceClaimStatuses = pod.Status.ResourceClaimStatuses
	}
	// The generated code sorts maps, and cannot fail.
	data, _ := essence.Marshal()
	return Subject{pod, sha256.Sum256(data)}
}

func onNode(pod *v1.Pod, node string) *v1.Pod {
	placed := *pod
	placed.Spec.NodeName = node
	return &placed
}
