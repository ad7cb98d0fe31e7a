package plugins

import (
	"context"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
)

// A Reservation keeps the volumes and devices that were chosen for a pod. Its
// methods need no lock.
type Reservation struct {
	plugins *Plugins
	state   fwk.CycleState
	pod     *v1.Pod
}

// Reserve puts the pod on the node, if it fits. To undo that, Cancel the
// reservation and Remove the pod.
func (p *Plugins) Reserve(subject Subject, node string) (*Reservation, *Refusal) {
	reservation, refusal := p.reserve(subject, node)
	if refusal == nil {
		p.Put(reservation.pod)
	}
	return reservation, refusal
}

func (p *Plugins) reserve(subject Subject, node string) (*Reservation, *Refusal) {
	p.catchUp()
	c := p.cycleOf(subject)
	if c.fits != node {
		if refusal := refusalOf(p.filter(c, verdictKey{node: node, needsRoom: true}, nil)); refusal != nil {
			return nil, refusal
		}
	}
	// Its state is the reservation's from here on.
	p.forgetVerdicts()
	reservation := &Reservation{p, c.state, onNode(subject.Pod, node)}
	if refusal := refusalOf(p.framework.RunReservePluginsReserve(p.ctx, c.state, reservation.pod, node)); refusal != nil {
		reservation.Cancel()
		return nil, refusal
	}
	return reservation, nil
}

// Suppose has the plugins take the pod for placed, until `undo` is called. That
// counts as no change. The pod need not fit, as when victims are yet to go.
func (p *Plugins) Suppose(subject Subject, node string) (undo func()) {
	if p.pods[subject.Pod.UID] != nil {
		return func() {}
	}
	reservation, _ := p.reserve(subject, node)
	supposed := onNode(subject.Pod, node)
	p.add(supposed)
	return func() {
		if reservation != nil {
			reservation.Cancel()
		}
		// Someone else may have bound it meanwhile.
		if p.pods[supposed.UID] == supposed {
			p.remove(supposed.UID)
		}
	}
}

// PutOn is Put, for a pod that has neither volumes nor claims.
func (p *Plugins) PutOn(subject Subject, node string) { p.Put(onNode(subject.Pod, node)) }

// Prepare binds the pod's volumes and allocates its devices, through the API
// server. It waits up to ten minutes for them.
func (r *Reservation) Prepare(ctx context.Context) error {
	framework, node := r.plugins.framework, r.pod.Spec.NodeName
	status := framework.RunPreBindPreFlights(ctx, r.state, r.pod, node)
	if status.IsSkip() {
		return nil
	}
	if status.IsSuccess() {
		status = framework.RunPreBindPlugins(ctx, r.state, r.pod, node)
	}
	return status.AsError()
}

// Cancel calls the API server only if Prepare has.
func (r *Reservation) Cancel() {
	r.plugins.framework.RunReservePluginsUnreserve(r.plugins.ctx, r.state, r.pod, r.pod.Spec.NodeName)
}
