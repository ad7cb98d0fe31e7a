// Package plugins runs kube-scheduler's own plugins as Berth's predicates. It is
// the only package that touches that API, which changes with each release.
//
// Nothing here is safe for concurrent use, or calls the API server, unless it
// says so.
package plugins

import (
	"context"
	"fmt"
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
	"k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
)

// No pod can have this scheduler name, so kube-scheduler's queue stays empty.
const profileName = "Berth's predicates"

var oldestServer = version.MajorMinor(1, 34)

// Plugins have their own picture of the nodes and of the pods on them, which the
// caller keeps up to date. They watch volumes and devices by themselves.
type Plugins struct {
	ctx       context.Context
	log       klog.Logger
	scheduler *scheduler.Scheduler
	framework framework.Framework
	cache     cache.Cache
	snapshot  *cache.Snapshot
	pods      map[types.UID]*v1.Pod

	// These two hold until the next change.
	cycle    *cycle
	refusals map[verdictKey]*Refusal

	hints   map[string][]fwk.ClusterEventWithHint
	refused map[Class]*refusedClass

	// The informers' goroutines add to the changes too.
	changesMu sync.Mutex
	changes   []change
	stale     bool
	onChange  func()
}

// NewInformerFactory leaves out the pods that have ended.
func NewInformerFactory(client kubernetes.Interface) informers.SharedInformerFactory {
	return scheduler.NewInformerFactory(client, 0, nil)
}

// Serves asks the API server whether it has a kind of object.
func Serves(client kubernetes.Interface, kind schema.GroupVersionResource) (bool, error) {
	list, err := client.Discovery().ServerResourcesForGroupVersion(kind.GroupVersion().String())
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil && slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == kind.Resource }), err
}

// MatchServer sets the process's feature gates to the defaults of the API server's
// release, and then as `overrides` says. Call it before anything else.
func MatchServer(client kubernetes.Interface, overrides string) error {
	info, err := client.Discovery().ServerVersion()
	if err != nil {
		return fmt.Errorf("cannot reach the API server: %w", err)
	}
	server, err := version.ParseMajorMinor(info.GitVersion)
	if err != nil || server.Major() == 0 {
		// A server that was built without a version still knows its release.
		server, err = version.ParseMajorMinor(info.EmulationMajor + "." + info.EmulationMinor)
	}
	if err != nil || server.LessThan(oldestServer) {
		return fmt.Errorf("the API server is %s, and berth-kube needs %s or later", info.GitVersion, oldestServer)
	}
	gates := feature.DefaultMutableFeatureGate
	if server.LessThan(gates.EmulationVersion()) {
		if err := gates.SetEmulationVersion(server); err != nil {
			return err
		}
	}
	// An informer for a kind that is not served would never be ready.
	taintRules, err := Serves(client, schema.GroupVersionResource{Group: "resource.k8s.io", Version: "v1", Resource: "devicetaintrules"})
	if err == nil && !taintRules && gates.Enabled(features.DRADeviceTaintRules) {
		err = gates.SetFromMap(map[string]bool{string(features.DRADeviceTaintRules): false})
	}
	if err != nil {
		return err
	}
	if err := gates.Set(overrides); err != nil {
		return fmt.Errorf("--feature-gates: %w", err)
	}
	if gates.Enabled(features.GenericWorkload) {
		return fmt.Errorf("--feature-gates: leave %s out, since Berth places PodGroups by itself", features.GenericWorkload)
	}
	return nil
}

// New adds informers to the factory, which the caller then starts. `onChange` is
// called, on any goroutine, when Outdated has work to do. It must not block.
func New(ctx context.Context, client kubernetes.Interface, factory informers.SharedInformerFactory, onChange func()) (*Plugins, error) {
	defaults, err := latest.Default()
	if err != nil {
		return nil, err
	}
	profile := defaults.Profiles[0]
	profile.SchedulerName = profileName
	profile.Plugins.MultiPoint.Enabled = slices.DeleteFunc(profile.Plugins.MultiPoint.Enabled,
		func(plugin config.Plugin) bool { return plugin.Name == names.DefaultPreemption })

	p := &Plugins{
		ctx: ctx, log: klog.FromContext(ctx), snapshot: cache.NewEmptySnapshot(), pods: map[types.UID]*v1.Pod{},
		refusals: map[verdictKey]*Refusal{}, hints: map[string][]fwk.ClusterEventWithHint{},
		refused: map[Class]*refusedClass{}, onChange: onChange,
	}
	p.scheduler, err = scheduler.New(ctx, client, factory, nil,
		func(string) events.EventRecorderLogger { return &events.FakeRecorder{} },
		scheduler.WithProfiles(profile), scheduler.WithNodeInfoSnapshot(p.snapshot))
	if err != nil {
		return nil, err
	}
	p.framework, p.cache = p.scheduler.Profiles[profileName], p.scheduler.Cache
	p.scheduler.Cache = deafCache{p.cache}
	p.scheduler.SchedulingQueue = listener{p.scheduler.SchedulingQueue, p}
	for _, plugin := range p.framework.EnqueueExtensions() {
		if p.hints[plugin.Name()], err = plugin.EventsToRegister(ctx); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// WaitForSync returns once the plugins have heard of all volumes and devices.
func (p *Plugins) WaitForSync() error { return p.scheduler.WaitForHandlersSync(p.ctx) }

// A deafCache keeps kube-scheduler's own handlers away from the cache. They would
// change it at other moments than Berth is told.
type deafCache struct{ cache.Cache }

func (deafCache) AddPod(klog.Logger, *v1.Pod) error             { return nil }
func (deafCache) UpdatePod(klog.Logger, *v1.Pod, *v1.Pod) error { return nil }
func (deafCache) RemovePod(klog.Logger, *v1.Pod) error          { return nil }
func (deafCache) AddNode(klog.Logger, *v1.Node)                 {}
func (deafCache) UpdateNode(klog.Logger, *v1.Node, *v1.Node)    {}
func (deafCache) RemoveNode(klog.Logger, *v1.Node) error        { return nil }

// ChangeNode adds a node if `old` is nil, and removes it if `fresh` is.
func (p *Plugins) ChangeNode(old, fresh *v1.Node) {
	switch {
	case old == nil:
		p.cache.AddNode(p.log, fresh)
		p.note(change{fwk.ClusterEvent{Resource: fwk.Node, ActionType: fwk.Add}, nil, fresh})
	case fresh == nil:
		p.check(p.cache.RemoveNode(p.log, old))
		p.note(change{fwk.ClusterEvent{Resource: fwk.Node, ActionType: fwk.Delete}, old, nil})
	default:
		p.cache.UpdateNode(p.log, old, fresh)
		for _, event := range framework.NodeSchedulingPropertiesChange(fresh, old) {
			p.note(change{event, old, fresh})
		}
	}
}

// Put adds or updates a pod that has a node.
func (p *Plugins) Put(pod *v1.Pod) {
	old := p.pods[pod.UID]
	if old == nil || old.Spec.NodeName != pod.Spec.NodeName {
		p.Remove(pod.UID)
		p.add(pod)
		p.note(change{framework.EventAssignedPodAdd, nil, pod})
		return
	}
	p.pods[pod.UID] = pod
	p.check(p.cache.UpdatePod(p.log, old, pod))
	for _, event := range framework.PodSchedulingPropertiesChange(pod, old, false) {
		// Most updates are of a status that no plugin reads.
		if event.ActionType != fwk.Update || (old.DeletionTimestamp == nil) != (pod.DeletionTimestamp == nil) {
			p.note(change{event, old, pod})
		}
	}
}

// Remove takes a pod off its node, if it has one.
func (p *Plugins) Remove(uid types.UID) {
	if old := p.remove(uid); old != nil {
		p.note(change{framework.EventAssignedPodDelete, old, nil})
	}
}

func (p *Plugins) add(pod *v1.Pod) {
	p.pods[pod.UID] = pod
	p.check(p.cache.AddPod(p.log, pod))
	p.forgetVerdicts()
}

func (p *Plugins) remove(uid types.UID) *v1.Pod {
	old := p.pods[uid]
	if old != nil {
		delete(p.pods, uid)
		p.check(p.cache.RemovePod(p.log, old))
		p.forgetVerdicts()
	}
	return old
}

func (p *Plugins) check(err error) {
	if err != nil {
		p.log.Error(err, "the predicates' cache refused a change")
	}
}

// IsDeviceClass says whether claims of some DeviceClass can serve a request for
// this extended resource.
func (p *Plugins) IsDeviceClass(name string) bool {
	if !feature.DefaultFeatureGate.Enabled(features.DRAExtendedResource) {
		return false
	}
	return p.framework.SharedDRAManager().DeviceClassResolver().GetDeviceClass(v1.ResourceName(name)) != nil
}
