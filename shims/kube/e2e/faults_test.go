package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.local/shims/kube/internal/lab"
)

// Whether the API server is being restarted.
var restarting atomic.Bool

// forEachKill runs the test once for each process. `kill` kills it, calls `meanwhile`,
// and starts what has died.
func forEachKill(t *testing.T, test func(c *cluster, kill func(meanwhile func()))) {
	for _, name := range []string{"berth-kube", "berth", "kube-apiserver"} {
		t.Run(name, func(t *testing.T) {
			c := prepare(t, "")
			// Long enough to outlast the API server's restart, so that the same shim has to cope.
			c.Shim.Command = append(c.Shim.Command, "--lease-duration=3m")
			test(c, func(meanwhile func()) {
				map[string]*lab.Process{"berth-kube": c.Shim, "berth": c.Berth, "kube-apiserver": plane.APIServer}[name].Kill()
				if !plane.APIServer.Running() {
					restarting.Store(true)
					defer restarting.Store(false)
				}
				meanwhile()
				if !plane.APIServer.Running() {
					check(t, plane.StartAPIServer())
				}
				equal(c, c.Shim.Running(), name != "berth-kube")
				c.run()
			})
		})
	}
}

func (c *cluster) reach(reached <-chan struct{}) {
	c.Helper()
	select {
	case <-reached:
	case <-time.After(patience):
		c.Fatal("the request never came")
	}
}

func TestKillAmidBindingsPassesNoQuota(t *testing.T) {
	forEachKill(t, func(c *cluster, kill func(func())) {
		c.setQueues(under(`{name: a, submitacl: "*", resources: {max: {vcore: 20}}}`))
		c.addNodes("cpu=16", "cpu=16", "cpu=16")
		c.run()
		// These are older than all that run, and would go first if their queue seemed empty.
		c.submitAll(numbered("late", 10), "cpu=1", queue("a"), app("late"), spec("nodeSelector: {zone: a}"))
		reached, resume := c.gate.stall(http.MethodPost, "/p20/binding")
		c.submitAll(numbered("p", 20), "cpu=1", queue("a"))
		c.reach(reached)
		c.bound(numbered("p", 19)...)
		c.patchNode("n1", `{"metadata":{"labels":{"zone":"a"}}}`)
		kill(resume)
		c.checkBooks()
		c.waits("late10", "Waiting", "has 20 of its maximum 20 in use")
		equal(c, len(c.namesOf(isBound)), 20)

		c.finish(numbered("p", 19)...)
		c.bound(append(numbered("late", 10), "p20")...)
	})
}

func TestKillInMidGangLetsItFinishFirst(t *testing.T) {
	forEachKill(t, func(c *cluster, kill func(func())) {
		c.addPriorityClasses()
		group, tasks := pluginGroup(c, 3), taskGroup(c, 3)
		c.addNodes("cpu=3", "cpu=3")
		c.run()
		reached, resume := c.gate.stall(http.MethodPost, "2/binding", "3/binding")
		c.submitAll(numbered("g", 3), "cpu=1", group)
		c.submitAll(numbered("t", 3), "cpu=1", tasks)
		c.reach(reached)
		c.expectPods(isBound, "g1", "t1")
		c.expectMetric(`berth_kube_pods{state="binding"} 4`)
		c.submit("rival", "cpu=1", spec("priorityClassName: high"))
		kill(resume)
		c.bound("g2", "g3", "t2", "t3")
		c.waits("rival", "Unschedulable")
	})
}

func TestKillInMidPreemptionStopsNoSecondVictim(t *testing.T) {
	forEachKill(t, func(c *cluster, kill func(func())) {
		c.fill(nil, nil)
		// First between marking the victim and deleting it, and then while it terminates.
		reached, resume := c.gate.stall(http.MethodDelete, "/guest2")
		c.submit("claimant", "cpu=2", queue("owner"))
		c.reach(reached)
		kill(resume)
		c.expectPods(isTerminating, "guest2")
		kill(func() {})
		c.checkBooks()
		c.eventually(func() error {
			text, err := lab.Get(c.BerthAddress, "/berth/v1/explain/"+c.applicationOf("claimant"))
			if err == nil {
				err = contains(text, "awaits_victims")
			}
			return err
		})
		c.finish("guest2")
		c.bound("claimant")
		c.expectPods(func(pod *v1.Pod) bool {
			return isTerminating(pod) || conditionOf(pod, v1.DisruptionTarget).Status != ""
		})
	})
}

// applicationOf is empty unless the pod has an ask.
func (c *cluster) applicationOf(name string) string {
	var apps []application
	check(c.T, c.read("applications/active", &apps))
	for _, a := range apps {
		for _, ask := range a.Requests {
			if ask.podName() == name {
				return a.ApplicationID
			}
		}
	}
	return ""
}

func TestBindingIsRetriedAndThenTakenBack(t *testing.T) {
	c := start(t, "", "cpu=1")
	var attempts atomic.Int64
	c.gate.on(http.MethodPost, func(out http.ResponseWriter, _ *http.Request) {
		attempts.Add(1)
		http.Error(out, "a webhook is down", http.StatusInternalServerError)
	}, "/unlucky/binding")
	c.submit("unlucky", "cpu=1")
	c.expectEvent(c.namespace, "unlucky", "FailedBinding", "a webhook is down")
	if attempts.Load() < 2 {
		t.Fatal("it was not retried")
	}
	c.place("lucky", "cpu=1")
	c.gate.open()
	c.finish("lucky")
	c.bound("unlucky")
}

func TestBindingWhoseAnswerIsLostKeepsItsRoom(t *testing.T) {
	c := start(t, "", "cpu=1")
	c.gate.on(http.MethodPost, func(out http.ResponseWriter, request *http.Request) {
		c.gate.forward.ServeHTTP(httptest.NewRecorder(), request)
		out.WriteHeader(http.StatusGatewayTimeout)
	}, "/binding")
	c.submitAll(numbered("p", 2), "cpu=1")
	c.expectEvent(c.namespace, "p1", "Scheduled")
	c.waits("p2", "Unschedulable")
	c.expectMetric("berth_kube_failed_binds_total 0")
}

func TestBindingsAreBounded(t *testing.T) {
	c := prepare(t, "")
	c.Shim.Command = append(c.Shim.Command, "--binds=3")
	c.addNodes("cpu=16")
	var open atomic.Int64
	proceed := make(chan struct{})
	c.gate.on(http.MethodPost, func(out http.ResponseWriter, request *http.Request) {
		open.Add(1)
		select {
		case <-proceed:
			c.gate.forward.ServeHTTP(out, request)
		case <-request.Context().Done():
		}
	}, "/binding")
	c.submitAll(numbered("p", 10), "cpu=1")
	c.submit("huge", "cpu=100")
	c.run()
	c.expectMetric(`berth_kube_pods{state="binding"} 10`)
	// Reasons still get through.
	c.waits("huge", "Unschedulable")
	equal(c, open.Load(), 3)
	close(proceed)
	c.bound(numbered("p", 10)...)
}

func TestStandbyTakesOverTheLease(t *testing.T) {
	c := prepare(t, "")
	const brief = "--lease-duration=6s"
	c.Shim.Command = append(c.Shim.Command, brief)
	c.addNodes("cpu=3")
	c.run()
	first, second := c.Replica, c.newReplica(brief)
	check(t, second.Start())
	check(t, second.Await("standby"))
	c.place("p1", "cpu=1")
	if text, _ := lab.Get(second.BerthAddress, "/ws/v1/partitions"); strings.Contains(text, "default") {
		t.Fatal("the standby has registered")
	}

	first.Kill()
	c.Replica = second
	c.place("p2", "cpu=1")
	c.expectMetric("berth_kube_leader 1")
	c.checkBooks()

	// One that is stopped hands the Lease on.
	second.Shim.Stop(syscall.SIGTERM)
	lease, err := plane.Client.CoordinationV1().Leases(lab.Release).Get(ctx, lab.Release, metav1.GetOptions{})
	check(t, err)
	equal(c, *lease.Spec.HolderIdentity, "")
	c.Replica = first
	check(t, first.Start())
	c.place("p3", "cpu=1")

	// One that cannot renew it stops.
	_, resume := c.gate.stall(http.MethodPut, "/leases/"+lab.Release)
	c.eventually(func() error {
		if first.Shim.Running() {
			return fmt.Errorf("it still runs")
		}
		return contains(first.Shim.Output(), "could not renew its Lease")
	})
	resume()
	c.run()
}
