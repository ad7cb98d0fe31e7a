package writes

import (
	"context"
	"encoding/json"
	"strings"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Tells Berth's victims from those of other schedulers.
const victimPrefix = "Berth: "

// Preempt marks the pod as a target of disruption, and then deletes it gracefully.
func (w *Writer) Preempt(pod *v1.Pod, message string) {
	w.changes.put("stop "+string(pod.UID), func(ctx context.Context) error {
		if w.latest(pod) == nil {
			return nil
		}
		condition := v1.PodCondition{
			Type: v1.DisruptionTarget, Status: v1.ConditionTrue, Reason: v1.PodReasonPreemptionByScheduler,
			Message: victimPrefix + message, LastTransitionTime: metav1.Now(),
		}
		if err := w.patchStatus(ctx, pod, "", map[string]any{"conditions": []v1.PodCondition{condition}}); err != nil {
			return err
		}
		return w.stop(ctx, pod, "Preempted", message)
	})
}

// UnfinishedPreemption returns the message of a Preempt that got no further than
// marking the pod, or nothing.
func UnfinishedPreemption(pod *v1.Pod) string {
	mark := conditionOf(pod, v1.DisruptionTarget)
	if message, ours := strings.CutPrefix(mark.Message, victimPrefix); ours && mark.Status == v1.ConditionTrue && pod.DeletionTimestamp == nil {
		return message
	}
	return ""
}

// Expire deletes a pod that has run for its time limit or is cancelled, gracefully.
func (w *Writer) Expire(pod *v1.Pod, reason, message string) {
	w.changes.put("stop "+string(pod.UID), func(ctx context.Context) error {
		if w.latest(pod) == nil {
			return nil
		}
		return w.stop(ctx, pod, reason, message)
	})
}

func (w *Writer) stop(ctx context.Context, pod *v1.Pod, reason, message string) error {
	err := w.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewPreconditionDeleteOptions(string(pod.UID)))
	if err == nil {
		stoppedPods.WithLabelValues(reason).Inc()
		w.Event(Reference(pod), v1.EventTypeWarning, reason, message)
	}
	return err
}

// Fail ends a pod, unless it has got a node.
func (w *Writer) Fail(pod *v1.Pod, reason, message string) {
	w.changes.put("stop "+string(pod.UID), func(ctx context.Context) error {
		pod := w.latest(pod)
		if pod == nil || pod.Spec.NodeName != "" {
			return nil
		}
		err := w.patchStatus(ctx, pod, pod.ResourceVersion, map[string]any{"phase": v1.PodFailed, "reason": reason, "message": message})
		if err == nil {
			w.Event(Reference(pod), v1.EventTypeWarning, reason, message)
		}
		return err
	})
}

// Explain says why a pod waits, in its condition PodScheduled and, since `kubectl
// describe` shows only the status of that, in an event.
func (w *Writer) Explain(pod *v1.Pod, reason, message string) {
	w.notes.put("explain "+string(pod.UID), func(ctx context.Context) error {
		pod := w.latest(pod)
		if pod == nil || pod.Spec.NodeName != "" {
			return nil
		}
		old := conditionOf(pod, v1.PodScheduled)
		if !IsExplained(pod, reason, message) {
			condition := v1.PodCondition{
				Type: v1.PodScheduled, Status: v1.ConditionFalse, Reason: reason, Message: message, LastTransitionTime: metav1.Now(),
			}
			if old.Status == v1.ConditionFalse {
				condition.LastTransitionTime = old.LastTransitionTime
			}
			// The version keeps this from landing after a binding.
			if err := w.patchStatus(ctx, pod, pod.ResourceVersion, map[string]any{"conditions": []v1.PodCondition{condition}}); err != nil {
				return err
			}
		}
		return w.createEvent(ctx, Reference(pod), v1.EventTypeWarning, "FailedScheduling", message)
	})
}

// IsExplained says whether the pod already has the condition that Explain would write.
func IsExplained(pod *v1.Pod, reason, message string) bool {
	condition := conditionOf(pod, v1.PodScheduled)
	return condition.Reason == reason && condition.Message == message
}

// ShowPlaceholder creates the pod, marked as unschedulable for an autoscaler to see.
func (w *Writer) ShowPlaceholder(pod *v1.Pod, message string) {
	w.changes.put("placeholder "+pod.Namespace+"/"+pod.Name, func(ctx context.Context) error {
		_, err := w.client.CoreV1().Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{})
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
		return w.patchStatus(ctx, pod, "", map[string]any{"conditions": []v1.PodCondition{{
			Type: v1.PodScheduled, Status: v1.ConditionFalse, Reason: v1.PodReasonUnschedulable, Message: message, LastTransitionTime: metav1.Now(),
		}}})
	})
}

// DeletePlaceholder also cancels a ShowPlaceholder that is still waiting.
func (w *Writer) DeletePlaceholder(namespace, name string) {
	w.changes.put("placeholder "+namespace+"/"+name, func(ctx context.Context) error {
		return w.client.CoreV1().Pods(namespace).Delete(ctx, name, metav1.DeleteOptions{})
	})
}

// Tidy runs a write that some plugin has asked for.
func (w *Writer) Tidy(pod *v1.Pod, write func(context.Context)) {
	w.changes.put("tidy "+string(pod.UID), func(ctx context.Context) error {
		write(ctx)
		return nil
	})
}

// patchStatus fails for another pod of that name and, unless `version` is empty,
// for one that has changed.
func (w *Writer) patchStatus(ctx context.Context, pod *v1.Pod, version string, status map[string]any) error {
	patch, err := json.Marshal(map[string]any{
		"metadata": struct {
			UID     types.UID `json:"uid,omitempty"`
			Version string    `json:"resourceVersion,omitempty"`
		}{pod.UID, version},
		"status": status,
	})
	if err == nil {
		_, err = w.client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	}
	return err
}

func conditionOf(pod *v1.Pod, kind v1.PodConditionType) v1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return v1.PodCondition{}
}
