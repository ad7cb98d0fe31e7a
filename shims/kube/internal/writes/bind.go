package writes

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const bindAttempts = 5

// Bind runs `prepare` and binds the pod. An error means that the pod is not on the
// node. So where an answer was lost, it returns only once the API server has said
// where the pod is, however long that takes. `abort` ends it only between calls.
func (w *Writer) Bind(abort context.Context, pod *v1.Pod, node string, prepare func(context.Context) error) error {
	start := time.Now()
	err := prepare(abort)
	if err == nil {
		err = w.bind(abort, pod, node)
	}
	if err == nil {
		bindSeconds.Observe(time.Since(start).Seconds())
		w.Event(Reference(pod), v1.EventTypeNormal, "Scheduled", fmt.Sprintf("Successfully assigned %s/%s to %s", pod.Namespace, pod.Name, node))
	} else if abort.Err() == nil {
		failedBinds.Inc()
	}
	return err
}

func (w *Writer) bind(abort context.Context, pod *v1.Pod, node string) error {
	w.binding.Add(1)
	defer w.binding.Add(-1)
	select {
	case w.bindSlots <- struct{}{}:
		defer func() { <-w.bindSlots }()
	case <-abort.Done():
		return abort.Err()
	}

	binding := &v1.Binding{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
		Target:     v1.ObjectReference{Kind: "Node", Name: node},
	}
	for attempt := 1; abort.Err() == nil; attempt++ {
		call, cancel := context.WithTimeout(w.ctx, callTimeout)
		err := w.client.CoreV1().Pods(pod.Namespace).Bind(call, binding, metav1.CreateOptions{})
		cancel()
		if err == nil {
			return nil
		}
		// Even a refusal may be of a repetition that the client has made by itself. Since
		// this waits for the API server, an outage costs one attempt and breaks up no gang.
		stored := w.fetch(pod)
		if stored != nil && stored.Spec.NodeName == node {
			return nil
		}
		if stored == nil || stored.Spec.NodeName != "" || stored.DeletionTimestamp != nil || attempt == bindAttempts {
			return err
		}
		time.Sleep(50 * time.Millisecond << attempt)
	}
	return abort.Err()
}

// fetch asks until it has an answer. It returns nil if the pod is gone, or the process is ending.
func (w *Writer) fetch(pod *v1.Pod) *v1.Pod {
	for attempt := 0; w.ctx.Err() == nil; attempt++ {
		call, cancel := context.WithTimeout(w.ctx, callTimeout)
		stored, err := w.client.CoreV1().Pods(pod.Namespace).Get(call, pod.Name, metav1.GetOptions{})
		cancel()
		if err == nil && stored.UID == pod.UID {
			return stored
		}
		if err == nil || apierrors.IsNotFound(err) {
			break
		}
		if attempt%60 == 0 {
			slog.Warn("a pod keeps its room until it is known whether it was bound", "namespace", pod.Namespace, "pod", pod.Name, "cause", err)
		}
		time.Sleep(time.Second)
	}
	return nil
}
