package plugins

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
)

// A Refusal says why a pod may not go to a node. Nil is a yes.
type Refusal struct{ status *fwk.Status }

func refusalOf(status *fwk.Status) *Refusal {
	if status.IsSuccess() {
		return nil
	}
	return &Refusal{status}
}

func (r *Refusal) Error() string { return r.status.Message() }

// IsFault says that a plugin failed to judge. No change need come to end that.
func (r *Refusal) IsFault() bool { return !r.status.IsRejected() }

// IsResolvable says that stopping other pods on the node might help.
func (r *Refusal) IsResolvable() bool { return r.status.Code() == fwk.Unschedulable }

var (
	unknownNode = fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "node(s) no longer exist").WithPlugin(names.NodeName)
	otherNode   = fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "node(s) aren't the one that the pod or its volume names")
)

// A cycle is what the plugins have worked out about one pod, for all nodes.
type cycle struct {
	subject Subject
	state   fwk.CycleState
	nodes   *fwk.PreFilterResult
	status  *fwk.Status
	// The last node that it was found to fit.
	fits string
}

type verdictKey struct {
	class     Class
	node      string
	needsRoom bool
}

// How many refusals are remembered: some tens of megabytes.
const mostRefusals = 200_000

func (p *Plugins) forgetVerdicts() {
	p.cycle = nil
	if len(p.refusals) > 0 {
		p.refusals = map[verdictKey]*Refusal{}
	}
}

func (p *Plugins) cycleOf(subject Subject) *cycle {
	if p.cycle != nil && p.cycle.subject == subject {
		return p.cycle
	}
	c := &cycle{subject: subject, state: framework.NewCycleState()}
	if err := p.cache.UpdateSnapshot(p.log, p.snapshot); err != nil {
		c.status = fwk.AsStatus(err)
		return c
	}
	c.nodes, c.status, _ = p.framework.RunPreFilterPlugins(p.ctx, c.state, subject.Pod)
	p.cycle = c
	return c
}

// Admit says whether the pod may be tried at all. Scheduling gates and missing
// resource claims prevent that.
func (p *Plugins) Admit(subject Subject) *Refusal {
	for _, plugin := range p.framework.PreEnqueuePlugins() {
		if status := plugin.PreEnqueue(p.ctx, subject.Pod); !status.IsSuccess() {
			return &Refusal{status.WithPlugin(plugin.Name())}
		}
	}
	return nil
}

// Fits says whether the pod may be bound to the node now.
func (p *Plugins) Fits(subject Subject, node string) *Refusal {
	return p.judge(subject, verdictKey{subject.Class, node, true}, nil)
}

// Suits says whether it could once the pods `without` have gone, and those that
// are terminating. It leaves the node's free room to Berth.
func (p *Plugins) Suits(subject Subject, node string, without []types.UID) *Refusal {
	return p.judge(subject, verdictKey{subject.Class, node, false}, without)
}

func (p *Plugins) judge(subject Subject, key verdictKey, without []types.UID) *Refusal {
	p.catchUp()
	if len(without) > 0 {
		return refusalOf(p.filter(p.cycleOf(subject), key, without))
	}
	refusal, known := p.refusals[key]
	if !known {
		refusal = refusalOf(p.filter(p.cycleOf(subject), key, nil))
		if refusal != nil && !refusal.IsFault() && len(p.refusals) < mostRefusals {
			p.refusals[key] = refusal
		}
	}
	return refusal
}

func (p *Plugins) filter(c *cycle, key verdictKey, without []types.UID) *fwk.Status {
	if !c.status.IsSuccess() {
		return c.status
	}
	info, err := p.snapshot.Get(key.node)
	if err != nil {
		return unknownNode
	}
	if !c.nodes.AllNodes() && !c.nodes.NodeNames.Has(key.node) {
		return otherNode
	}
	if key.needsRoom {
		status := p.framework.RunFilterPlugins(p.ctx, c.state, c.subject.Pod, info)
		if status.IsSuccess() {
			c.fits = key.node
		}
		return status
	}

	state, rest := c.state.Clone(), info
	skipped := sets.New(names.NodeResourcesFit)
	maps.Copy(skipped, state.GetSkipFilterPlugins())
	state.SetSkipFilterPlugins(skipped)
	for _, other := range info.GetPods() {
		if pod := other.GetPod(); pod.DeletionTimestamp == nil && !slices.Contains(without, pod.UID) {
			continue
		}
		if rest == info {
			rest = info.Snapshot()
		}
		if err := rest.RemovePod(p.log, other.GetPod()); err != nil {
			return fwk.AsStatus(err)
		}
		if status := p.framework.RunPreFilterExtensionRemovePod(p.ctx, state, c.subject.Pod, other, rest); !status.IsSuccess() {
			return status
		}
	}
	return p.framework.RunFilterPlugins(p.ctx, state, c.subject.Pod, rest)
}

// A Census is the verdicts of all nodes on one pod.
type Census struct {
	// Counts the nodes by why they refuse. It is empty if none does.
	Text string
	// Whether a node that does not exist yet could take the pod.
	NewNodeMayHelp bool
	// Frees devices that tie the pod to a node which refuses it. It calls the API
	// server, and needs no lock. It is nil if the pod fits some node or has no claim.
	Untie func(context.Context)
}

// Survey costs a check for each node.
func (p *Plugins) Survey(subject Subject) Census {
	p.catchUp()
	c := p.cycleOf(subject)
	if !c.status.IsSuccess() {
		return Census{Text: "No node can take it: " + c.status.Message()}
	}
	census := Census{NewNodeMayHelp: c.nodes.AllNodes()}
	nodes, _ := p.snapshot.List()
	statuses, counts := framework.NewDefaultNodeToStatus(), map[string]int{}
	for _, info := range nodes {
		name := info.Node().Name
		if status := p.filter(c, verdictKey{node: name, needsRoom: true}, nil); !status.IsSuccess() {
			statuses.Set(name, status)
			for _, reason := range status.Reasons() {
				counts[reason]++
			}
		}
	}
	if statuses.Len() == 0 {
		return census
	}
	var parts []string
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[reason], reason))
	}
	census.Text = fmt.Sprintf("%d/%d nodes are available: %s", len(nodes)-statuses.Len(), len(nodes), strings.Join(parts, ", "))
	if statuses.Len() == len(nodes) && len(subject.Pod.Spec.ResourceClaims) > 0 {
		p.cycle = nil
		census.Untie = func(ctx context.Context) { p.framework.RunPostFilterPlugins(ctx, c.state, subject.Pod, statuses) }
	}
	return census
}
