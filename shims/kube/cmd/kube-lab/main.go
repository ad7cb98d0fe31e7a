// Command kube-lab shows and times berth-kube on a control plane of its own. It is
// run from shims/kube, by `make demo-kube` and `make bench-kube`.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"berth.local/shims/kube/internal/lab"
)

const chart = "../../packaging/helm/berth"

func main() {
	flags := flag.NewFlagSet("kube-lab demo|bench", flag.ExitOnError)
	keep := flags.Bool("keep", false, "leave the demo's cluster running until Ctrl-C")
	rounds := flags.Int("rounds", 3, "how often the benchmark times each scheduler on plain pods; with 0 it measures only the cost at rest")
	if len(os.Args) < 2 || flags.Parse(os.Args[2:]) != nil || flags.NArg() > 0 || *rounds < 0 || os.Args[1] != "demo" && os.Args[1] != "bench" {
		flags.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	var err error
	if os.Args[1] == "demo" {
		err = onPlane(func(plane *lab.Plane) error { return demo(ctx, plane, *keep) })
	} else {
		err = onPlane(func(plane *lab.Plane) error { return bench{ctx, plane}.run(*rounds) })
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "kube-lab:", err)
		os.Exit(1)
	}
}

func onPlane(work func(*lab.Plane) error) error {
	plane, err := lab.StartPlane()
	if err != nil {
		return err
	}
	defer plane.Stop()
	fmt.Printf("Kubernetes %s is at %s.\n", plane.Version, plane.Config.Host)
	return work(plane)
}
