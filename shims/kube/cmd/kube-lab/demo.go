package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"berth.local/shims/kube/internal/lab"
)

const examples = "../../examples/kubernetes/"

// demo does what docs/kubernetes.md describes, on four nodes with four GPUs each.
func demo(ctx context.Context, plane *lab.Plane, keep bool) error {
	values, err := os.ReadFile(examples + "values.yaml")
	if err != nil {
		return err
	}
	if err := plane.Install(chart, string(values)); err != nil {
		return err
	}
	if _, err := plane.Run("kube-controller-manager", "--kubeconfig="+plane.Kubeconfig, "--secure-port=0", "--leader-elect=false",
		"--controllers=job,daemonset,statefulset,replicaset,garbagecollector,namespace,disruption"); err != nil {
		return err
	}
	if err := lab.Each(4, func(i int) error {
		_, err := plane.Client.CoreV1().Nodes().Create(ctx, lab.Node(fmt.Sprint("node-", i+1), "cpu=32,memory=256Gi,nvidia.com/gpu=4", ""), metav1.CreateOptions{})
		return err
	}); err != nil {
		return err
	}
	go wait.Until(func() { playKubelets(ctx, plane) }, 300*time.Millisecond, ctx.Done())
	replica, err := plane.NewReplica(plane.Config)
	if err == nil {
		err = replica.Start()
	}
	if err == nil {
		err = replica.Await("leader")
	}
	if err != nil {
		return err
	}
	fmt.Println("The chart is installed, and Berth runs under its service account. Four pretend nodes have 4 GPUs each.")

	// show runs a command until its output has the text so many times.
	show := func(text string, times int, command ...string) {
		var output string
		if err != nil {
			return
		}
		err = lab.Eventually(time.Minute, func() (fault error) {
			if output, fault = plane.Tool("", command...); fault == nil && ctx.Err() == nil && strings.Count(output, text) < times {
				time.Sleep(500 * time.Millisecond)
				fault = fmt.Errorf("%s does not show %q %d times:\n%s\n%s", command, text, times, output, replica.Shim.Tail())
			}
			return fault
		})
		fmt.Printf("\n$ %s\n%s", strings.ReplaceAll(strings.Join(command, " "), "../../", ""), output)
	}
	const columns = "--output=custom-columns=NAME:.metadata.name,PHASE:.status.phase,NODE:.spec.nodeName"
	show("created", 1, "kubectl", "apply", "-f", examples+"gang.yaml")
	show("Running", 3, "kubectl", "get", "pods", columns)
	show("created", 1, "kubectl", "apply", "-f", examples+"over-quota.yaml")
	show("maximum", 1, "kubectl", "events", "--for=pod/one-more")
	show("training", 1, "berth", "get", "queues", "--server="+replica.BerthAddress)
	if err != nil || !keep {
		return err
	}
	kubectl, err := exec.LookPath("kubectl")
	fmt.Printf("\nThe console is at http://%s. Ctrl-C ends it all. Meanwhile, in another shell:\n\n", replica.BerthAddress)
	fmt.Printf("export KUBECONFIG=%s BERTH_SERVER=%s PATH=%s:$PATH\n", plane.Kubeconfig, replica.BerthAddress, filepath.Dir(kubectl))
	<-ctx.Done()
	return err
}

// playKubelets starts the pods that are bound, and ends those that are terminating.
// What fails is tried again at the next call.
func playKubelets(ctx context.Context, plane *lab.Plane) {
	list, err := plane.Client.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName!="})
	if err != nil {
		return
	}
	for _, pod := range list.Items {
		pods := plane.Client.CoreV1().Pods(pod.Namespace)
		if pod.DeletionTimestamp != nil {
			_ = pods.Delete(ctx, pod.Name, lab.AtOnce)
		} else if pod.Status.Phase == v1.PodPending {
			running := `{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}}`
			_, _ = pods.Patch(ctx, pod.Name, types.StrategicMergePatchType, []byte(running), metav1.PatchOptions{}, "status")
		}
	}
}
