package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"berth.local/shims/kube/internal/lab"
)

const (
	nodeCount, podCount = 500, 3000
	// For both schedulers, and high enough to hold neither back.
	qps      = 5000
	restTime = 30 * time.Second
)

// A bench runs one scheduler at a time on the same control plane. Each finds its pods
// waiting, and is timed from its start to the last binding.
type bench struct {
	ctx   context.Context
	plane *lab.Plane
}

type timing struct{ wall, cpu time.Duration }

func (b bench) run(rounds int) error {
	if err := b.plane.Install(chart, ""); err != nil {
		return err
	}
	if err := lab.Each(nodeCount, func(i int) error {
		_, err := b.plane.Client.CoreV1().Nodes().Create(b.ctx, lab.Node(fmt.Sprint("node-", i), "cpu=32,memory=128Gi", "zone=a"), metav1.CreateOptions{})
		return err
	}); err != nil {
		return err
	}
	if rounds == 0 {
		return b.timeRest()
	}
	fmt.Printf("%d pods, %d nodes. Seconds from a scheduler's start to its last binding, and its CPU seconds.\n\n", podCount, nodeCount)
	fmt.Printf("%-32s %18s %18s %7s\n", "", "kube-scheduler", "Berth", "Ratio")
	var ratios []float64
	for round := range rounds + 1 {
		title, blocked := "Plain pods", round == rounds
		if blocked {
			title = "Behind as many that match none"
		}
		theirs, err := b.timeBinding(v1.DefaultSchedulerName, blocked)
		if err != nil {
			return err
		}
		ours, err := b.timeBinding("berth", blocked)
		if err != nil {
			return err
		}
		ratios = append(ratios, theirs.wall.Seconds()/ours.wall.Seconds())
		fmt.Printf("%-32s %9.2f (%6.2f) %9.2f (%6.2f) %7.2f\n", title,
			theirs.wall.Seconds(), theirs.cpu.Seconds(), ours.wall.Seconds(), ours.cpu.Seconds(), ratios[round])
	}
	fmt.Printf("\nThe median ratio on plain pods is %.2f.\n", slices.Sorted(slices.Values(ratios[:rounds]))[(rounds-1)/2])
	return b.timeRest()
}

func (b bench) start(scheduler string) ([]*lab.Process, error) {
	if scheduler == "berth" {
		// Neither scheduler has a predecessor's Lease to wait for.
		_ = b.plane.Client.CoordinationV1().Leases(lab.Release).Delete(b.ctx, lab.Release, metav1.DeleteOptions{})
		replica, err := b.plane.NewReplica(b.plane.Config, fmt.Sprint("--kube-api-qps=", qps))
		if err != nil {
			return nil, err
		}
		return []*lab.Process{replica.Shim, replica.Berth}, replica.Start()
	}
	config := filepath.Join(b.plane.Dir, "kube-scheduler.yaml")
	if err := os.WriteFile(config, fmt.Appendf(nil, `apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection: {leaderElect: false}
clientConnection: {kubeconfig: %q, qps: %d, burst: %d}
`, b.plane.Kubeconfig, qps, 2*qps), 0o600); err != nil {
		return nil, err
	}
	process, err := b.plane.Run("kube-scheduler", "--config="+config, "--secure-port=0")
	return []*lab.Process{process}, err
}

func (b bench) createPods(prefix, scheduler string, adjust func(*v1.PodSpec)) error {
	return lab.Each(podCount, func(i int) error {
		pod := lab.Pod(fmt.Sprint(prefix, "-", i), "cpu=1,memory=1Gi")
		pod.Spec.SchedulerName = scheduler
		adjust(&pod.Spec)
		_, err := b.plane.Client.CoreV1().Pods(metav1.NamespaceDefault).Create(b.ctx, pod, metav1.CreateOptions{})
		return err
	})
}

func (b bench) timeBinding(scheduler string, blocked bool) (timing, error) {
	if blocked {
		if err := b.createPods("blocked", scheduler, func(spec *v1.PodSpec) { spec.NodeSelector = lab.Pairs("zone=none") }); err != nil {
			return timing{}, err
		}
		// Ages count in seconds.
		time.Sleep(time.Second)
	}
	if err := b.createPods("plain", scheduler, func(*v1.PodSpec) {}); err != nil {
		return timing{}, err
	}
	start := time.Now()
	processes, err := b.start(scheduler)
	if err == nil {
		err = b.awaitPods(processes, "spec.nodeName!=", func(*v1.Pod) bool { return true })
	}
	wall := time.Since(start)
	cpu, cpuErr := cpuOf(processes)
	return timing{wall, cpu}, errors.Join(err, cpuErr, b.clear(processes))
}

// timeRest has every node refuse every pod for a reason that Berth's index cannot see.
func (b bench) timeRest() error {
	if err := b.createPods("refused", "berth", func(spec *v1.PodSpec) {
		spec.Affinity = &v1.Affinity{PodAffinity: &v1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []v1.PodAffinityTerm{{
			TopologyKey: v1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: lab.Pairs("app=absent")},
		}}}}
	}); err != nil {
		return err
	}
	start := time.Now()
	processes, err := b.start("berth")
	if err == nil {
		err = b.awaitPods(processes, "", func(pod *v1.Pod) bool {
			return slices.ContainsFunc(pod.Status.Conditions, func(c v1.PodCondition) bool {
				return c.Reason == v1.PodReasonUnschedulable && strings.Contains(c.Message, "affinity")
			})
		})
	}
	if err != nil {
		return err
	}
	settled := time.Since(start)
	time.Sleep(5 * time.Second)
	before, beforeErr := cpuOf(processes)
	time.Sleep(restTime)
	after, afterErr := cpuOf(processes)
	fmt.Printf("\n%d pods that every node's predicates refuse are marked Unschedulable after %.1f s and %.1f CPU seconds.\n", podCount, settled.Seconds(), before.Seconds())
	fmt.Printf("For the next %v, berth and berth-kube together use %.2f%% of a core.\n", restTime, 100*(after-before).Seconds()/restTime.Seconds())
	return errors.Join(beforeErr, afterErr)
}

// awaitPods waits until podCount pods have matched the selector and the test.
func (b bench) awaitPods(processes []*lab.Process, selector string, test func(*v1.Pod) bool) error {
	ctx, cancel := context.WithTimeout(b.ctx, 10*time.Minute)
	defer cancel()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	go wait.Until(func() {
		for _, process := range processes {
			if !process.Running() {
				abort(errors.New(process.Tail()))
			}
		}
	}, time.Second, ctx.Done())
	source := cache.NewFilteredListWatchFromClient(b.plane.Client.CoreV1().RESTClient(), "pods", metav1.NamespaceDefault,
		func(options *metav1.ListOptions) { options.FieldSelector = selector })
	seen := sets.Set[string]{}
	_, err := watchtools.UntilWithSync(ctx, source, &v1.Pod{}, nil, func(event watch.Event) (bool, error) {
		if pod := event.Object.(*v1.Pod); event.Type == watch.Deleted {
			seen.Delete(pod.Name)
		} else if test(pod) {
			seen.Insert(pod.Name)
		}
		return len(seen) == podCount, nil
	})
	if err != nil {
		return fmt.Errorf("only %d of %d pods got there: %w", len(seen), podCount, cmp.Or(context.Cause(ctx), err))
	}
	return nil
}

func (b bench) clear(processes []*lab.Process) error {
	for _, process := range processes {
		process.Kill()
	}
	return b.plane.Client.CoreV1().Pods(metav1.NamespaceDefault).DeleteCollection(b.ctx, lab.AtOnce, metav1.ListOptions{})
}

func cpuOf(processes []*lab.Process) (sum time.Duration, err error) {
	for _, process := range processes {
		cpu, fault := process.CPU()
		sum, err = sum+cpu, errors.Join(err, fault)
	}
	return sum, err
}
