package main

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"berth.local/shims/kube/internal/shim"
)

type flags struct {
	shim.Options
	kubeconfig, listen, lease, featureGates string
	leaseDuration                           time.Duration
	qps                                     float32
}

func parseFlags(args []string) (flags, error) {
	var f flags
	set := pflag.NewFlagSet("berth-kube", pflag.ContinueOnError)
	set.SortFlags = false
	set.StringVar(&f.kubeconfig, "kubeconfig", "", "the cluster to schedule, if this is not one of its pods")
	set.StringVar(&f.Address, "berth", "127.0.0.1:3333", "the --grpc address of berth serve: HOST:PORT or unix:PATH")
	set.StringVar(&f.URL, "berth-url", "http://127.0.0.1:9080", "its --http address, which says why pods wait")
	set.StringVar(&f.RmID, "rm-id", "kubernetes", "this cluster's name in Berth")
	set.StringSliceVar(&f.SchedulerNames, "scheduler-names", []string{"berth"}, "pods with one of these as their schedulerName are scheduled")
	set.StringVar(&f.Namespace, "namespace", "berth", "where the ConfigMaps and the Lease are")
	set.StringSliceVar(&f.ConfigMaps, "config-maps", []string{"berth-defaults", "berth-configs"}, "the ConfigMaps with the queues; each overrides those before it")
	set.BoolVar(&f.TrustUser, "trust-user-annotation", false, "believe yunikorn.apache.org/user.info; safe only where admission control guards it")
	set.StringVar(&f.PlaceholderImage, "placeholder-image", "", "create pods of this image, never run, to show an autoscaler the gang members that have no pod yet")
	set.IntVar(&f.Binds, "binds", 64, "the most bindings in flight")
	set.Float32Var(&f.qps, "kube-api-qps", 1000, "the most requests to the API server in a second")
	set.StringVar(&f.featureGates, "feature-gates", "", "NAME=true|false,... for the gates of kube-scheduler that the cluster has changed")
	set.StringVar(&f.lease, "lease", "berth", "the Lease by which replicas elect a leader")
	set.DurationVar(&f.leaseDuration, "lease-duration", 15*time.Second, "how long a leader that has failed is waited for")
	set.StringVar(&f.listen, "listen", "127.0.0.1:9081", "where /healthz, /readyz and /metrics are served")
	if err := set.Parse(args); err != nil {
		return f, err
	}
	f.URL = strings.TrimSuffix(f.URL, "/")
	address, err := url.Parse(f.URL)
	switch {
	case set.NArg() > 0:
		return f, fmt.Errorf("it takes no arguments, and got %q", set.Arg(0))
	case err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https":
		return f, fmt.Errorf("--berth-url is %q; it must be like http://127.0.0.1:9080", f.URL)
	case len(f.SchedulerNames) == 0 || slices.Contains(f.SchedulerNames, ""):
		return f, errors.New("--scheduler-names needs at least one name, and no empty one")
	case slices.Contains(append([]string{f.Address, f.RmID, f.Namespace, f.lease}, f.ConfigMaps...), ""):
		return f, errors.New("--berth, --rm-id, --namespace, --lease and the names in --config-maps must not be empty")
	case f.Binds < 1 || !(f.qps > 0):
		return f, errors.New("--binds and --kube-api-qps must be positive")
	case f.leaseDuration < 2*time.Second:
		return f, fmt.Errorf("--lease-duration is %v; it must be 2s or more", f.leaseDuration)
	}
	return f, nil
}
