// Command berth-kube schedules the pods of a Kubernetes cluster by Berth's decisions.
// docs/kubernetes.md is its guide.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"berth.local/shims/kube/internal/plugins"
	"berth.local/shims/kube/internal/shim"
)

func main() {
	f, err := parseFlags(os.Args[1:])
	if errors.Is(err, pflag.ErrHelp) {
		return
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "berth-kube: %v\nTry --help.\n", err)
		os.Exit(2)
	}
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)))
	klog.SetSlogLogger(slog.Default())
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, f); err != nil {
		slog.Error("berth-kube stops", "cause", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, f flags) error {
	// Which cluster to schedule is never guessed from a user's default context.
	config, err := rest.InClusterConfig()
	if f.kubeconfig != "" {
		config, err = clientcmd.BuildConfigFromFlags("", f.kubeconfig)
	}
	if err != nil {
		return fmt.Errorf("outside a pod, give a usable --kubeconfig: %w", err)
	}
	config.UserAgent, config.QPS, config.Burst = "berth-kube", f.qps, max(1, int(2*f.qps))
	untyped, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	config.ContentType = runtime.ContentTypeProtobuf
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	// It has a rate limit of its own, so that a burst of bindings cannot lose the Lease.
	leases, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	if err := plugins.MatchServer(client, f.featureGates); err != nil {
		return err
	}

	scheduler := shim.New(client, untyped, f.Options)
	election := &election{client: leases, namespace: f.Namespace, name: f.lease, duration: f.leaseDuration}
	if err := serveStatus(f.listen, scheduler, election); err != nil {
		return err
	}
	return election.lead(ctx, scheduler.Run)
}
