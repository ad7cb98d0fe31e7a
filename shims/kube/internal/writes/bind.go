package writes

import (
	"context"
	"errors"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

const bindAttempts = 4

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
	err, unsure := abort.Err(), false
	for attempt := 0; attempt < bindAttempts && abort.Err() == nil; attempt++ {
		if attempt > 0 {
			time.Sleep(50 * time.Millisecond << attempt)
		}
		call, cancel := context.WithTimeout(w.ctx, callTimeout)
		err = w.client.CoreV1().Pods(pod.Namespace).Bind(call, binding, metav1.CreateOptions{})
		cancel()
		if err == nil {
			return nil
		}
		// The client repeats some calls by itself, so a conflict may be with this very binding.
		unsure = unsure || !isRefusal(err) || apierrors.IsConflict(err)
		if isRefusal(err) {
			break
		}
	}
	if unsure && w.isOn(pod, node) {
		return nil
	}
	return err
}

// isRefusal says that the API server did nothing, and would answer the same again.
func isRefusal(err error) bool {
	var status apierrors.APIStatus
	return errors.As(err, &status) && status.Status().Code/100 == 4 && !apierrors.IsTooManyRequests(err)
}

func (w *Writer) isOn(pod *v1.Pod, node string) (bound bool) {
	// It fails only when the process is ending.
	_ = wait.PollUntilContextCancel(w.ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		call, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		stored, err := w.client.CoreV1().Pods(pod.Namespace).Get(call, pod.Name, metav1.GetOptions{})
		bound = err == nil && stored.UID == pod.UID && stored.Spec.NodeName == node
		return err == nil || apierrors.IsNotFound(err), nil
	})
	return bound
}
