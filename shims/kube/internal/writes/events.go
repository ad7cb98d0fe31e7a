package writes

import (
	"context"
	"fmt"
	"strings"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Events are dropped while this many notes wait, so that an API server which is
// slower than the scheduler cannot fill the memory.
const mostNotes = 50_000

// Reference names a pod for Event.
func Reference(pod *v1.Pod) v1.ObjectReference {
	return v1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}
}

// Event replaces any of the same object and reason that has yet to be written.
func (w *Writer) Event(object v1.ObjectReference, kind, reason, message string) {
	if w.notes.keys.Len() < mostNotes {
		w.notes.put(fmt.Sprintf("event %s %s", reason, object.UID), func(ctx context.Context) error {
			return w.createEvent(ctx, object, kind, reason, message)
		})
	}
}

func (w *Writer) createEvent(ctx context.Context, object v1.ObjectReference, kind, reason, message string) error {
	now := metav1.Now()
	prefix := strings.TrimRight(object.Name[:min(len(object.Name), 200)], ".-")
	_, err := w.client.CoreV1().Events(object.Namespace).Create(ctx, &v1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: object.Namespace, Name: fmt.Sprintf("%s.%x", prefix, now.UnixNano())},
		InvolvedObject: object, Type: kind, Reason: reason, Message: message,
		Source: v1.EventSource{Component: "berth"}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}, metav1.CreateOptions{})
	if apierrors.HasStatusCause(err, v1.NamespaceTerminatingCause) {
		return nil
	}
	return err
}
