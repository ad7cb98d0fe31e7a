// Package writes makes every change to the cluster. All of it is safe for
// concurrent use, and only Bind waits for the API server.
package writes

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	listers "k8s.io/client-go/listers/core/v1"
)

const callTimeout = 15 * time.Second

var (
	bindSeconds = promauto.NewHistogram(prometheus.HistogramOpts{
		Name: "berth_kube_bind_seconds", Help: "From a placement to its binding, for those that succeed.",
		Buckets: prometheus.ExponentialBuckets(0.005, 4, 9),
	})
	failedBinds = promauto.NewCounter(prometheus.CounterOpts{
		Name: "berth_kube_failed_binds_total", Help: "Placements that were taken back because they could not be bound.",
	})
	stoppedPods = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "berth_kube_stopped_pods_total", Help: "Pods that Berth has had deleted.",
	}, []string{"reason"})
	failedWrites = promauto.NewCounter(prometheus.CounterOpts{
		Name: "berth_kube_failed_writes_total", Help: "Failed attempts at writes other than bindings.",
	})
)

// A Writer has three lanes, so that none holds up a more urgent one: bindings,
// other changes that decisions wait for, and notes for people to read.
type Writer struct {
	ctx       context.Context
	client    kubernetes.Interface
	pods      listers.PodLister
	bindSlots chan struct{}
	binding   atomic.Int64
	changes   *queue
	notes     *queue
}

// New starts workers, which end with the context. At most `binds` bindings are in
// flight at once.
func New(ctx context.Context, client kubernetes.Interface, pods listers.PodLister, binds int) *Writer {
	w := &Writer{
		ctx: ctx, client: client, pods: pods, bindSlots: make(chan struct{}, binds),
		changes: newQueue(0), notes: newQueue(8),
	}
	for range 8 {
		go w.changes.work(ctx, func() {})
	}
	for range 4 {
		go w.notes.work(ctx, w.yieldToBinds)
	}
	return w
}

// yieldToBinds slows the notes while bindings wait for a slot, and never stops them.
func (w *Writer) yieldToBinds() {
	for i := 0; i < 10 && w.binding.Load() > int64(cap(w.bindSlots)); i++ {
		time.Sleep(10 * time.Millisecond)
	}
}

// latest is the informer's copy of the pod, or nil if that has ended or gone.
func (w *Writer) latest(pod *v1.Pod) *v1.Pod {
	if latest, err := w.pods.Pods(pod.Namespace).Get(pod.Name); err == nil && latest.UID == pod.UID {
		return latest
	}
	return nil
}
