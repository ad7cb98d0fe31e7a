package translate

import "cmp"

// A Topology names the levels, which are node labels, within one domain of which an
// application's pods must or should run. Either may be empty.
type Topology struct {
	Required, Preferred string
}

// Or fills in the levels that it lacks.
func (t Topology) Or(other Topology) Topology {
	return Topology{cmp.Or(t.Required, other.Required), cmp.Or(t.Preferred, other.Preferred)}
}

// AddTo sets the tags of an application.
func (t Topology) AddTo(tags map[string]string) {
	for tag, level := range map[string]string{requiredLevel: t.Required, preferredLevel: t.Preferred} {
		if level != "" {
			tags[tag] = level
		}
	}
}

const (
	requiredLevel  = berth + "topology-required"
	preferredLevel = berth + "topology-preferred"
	kueuePodSet    = "kueue.x-k8s.io/podset-"
)

func topologyOf(annotations map[string]string) Topology {
	own := Topology{annotations[requiredLevel], annotations[preferredLevel]}
	return own.Or(Topology{annotations[kueuePodSet+"required-topology"], annotations[kueuePodSet+"preferred-topology"]})
}
