package writes

import (
	"context"
	"log/slog"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
)

// A job is repeated until it succeeds, its object is gone, or its attempts are spent.
type job struct{ run func(context.Context) error }

// A queue keeps the latest job under each key, and runs those of a key one at a time.
type queue struct {
	keys workqueue.TypedRateLimitingInterface[string]
	// With 0, there is no limit.
	attempts int

	mu   sync.Mutex
	jobs map[string]*job
}

func newQueue(attempts int) *queue {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[string](100*time.Millisecond, 15*time.Second)
	return &queue{keys: workqueue.NewTypedRateLimitingQueue(backoff), attempts: attempts, jobs: map[string]*job{}}
}

func (q *queue) put(key string, run func(context.Context) error) {
	q.mu.Lock()
	q.jobs[key] = &job{run}
	q.mu.Unlock()
	q.keys.Add(key)
}

// work is one worker. It calls `pace` before each job.
func (q *queue) work(ctx context.Context, pace func()) {
	context.AfterFunc(ctx, q.keys.ShutDown)
	for {
		key, closed := q.keys.Get()
		if closed || ctx.Err() != nil {
			return
		}
		pace()
		q.attempt(ctx, key)
		q.keys.Done(key)
	}
}

func (q *queue) attempt(ctx context.Context, key string) {
	q.mu.Lock()
	current := q.jobs[key]
	q.mu.Unlock()
	if current == nil {
		return
	}
	call, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := current.run(call); err != nil && !apierrors.IsNotFound(err) && ctx.Err() == nil {
		if !apierrors.IsConflict(err) {
			slog.Warn("a write to the API server failed", "write", key, "cause", err)
			failedWrites.Inc()
		}
		if q.attempts == 0 || q.keys.NumRequeues(key)+1 < q.attempts {
			q.keys.AddRateLimited(key)
			return
		}
	}
	q.keys.Forget(key)
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.jobs[key] == current {
		delete(q.jobs, key)
	}
}
