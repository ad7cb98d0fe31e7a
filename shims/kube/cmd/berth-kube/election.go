package main

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

type election struct {
	client          kubernetes.Interface
	namespace, name string
	duration        time.Duration
	leading         atomic.Bool
}

// lead waits for the Lease, and does the work for as long as it has it. The Lease is
// handed on only after the work has returned. A leader that loses it must exit, since
// its books are no longer the cluster's.
func (e *election) lead(ctx context.Context, work func(context.Context) error) error {
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	lock := &resourcelock.LeaseLock{
		LeaseMeta: metav1.ObjectMeta{Namespace: e.namespace, Name: e.name}, Client: e.client.CoordinationV1(),
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())},
	}
	elected := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: lock, LeaseDuration: e.duration, RenewDeadline: e.duration * 2 / 3, RetryPeriod: e.duration * 2 / 15,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(term context.Context) { elected <- term }, OnStoppedLeading: func() {},
		},
	})
	if err != nil {
		return err
	}
	candidacy, resign := context.WithCancel(ctx)
	resigned := make(chan struct{})
	go func() {
		defer close(resigned)
		elector.Run(candidacy)
	}()
	select {
	case term := <-elected:
		e.leading.Store(true)
		if err = work(term); err == nil && ctx.Err() == nil {
			err = errors.New("it could not renew its Lease in time")
		}
	case <-ctx.Done():
	}
	resign()
	<-resigned
	handOn(lock)
	return err
}

// handOn saves the next leader a wait. If it fails, the Lease runs out by itself.
func handOn(lock resourcelock.Interface) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if record, _, err := lock.Get(ctx); err == nil && record.HolderIdentity == lock.Identity() {
		record.HolderIdentity, record.LeaseDurationSeconds = "", 1
		_ = lock.Update(ctx, *record)
	}
}
