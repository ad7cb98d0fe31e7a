package main

import (
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"berth.local/shims/kube/internal/shim"
)

// serveStatus serves the probes and the metrics until the process ends.
func serveStatus(address string, scheduler *shim.Shim, election *election) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	prometheus.MustRegister(scheduler, prometheus.NewGaugeFunc(
		prometheus.GaugeOpts{Name: "berth_kube_leader", Help: "1 while this replica has the Lease."},
		func() float64 {
			if election.leading.Load() {
				return 1
			}
			return 0
		}))
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.Handler())
	routes.HandleFunc("GET /healthz", func(out http.ResponseWriter, _ *http.Request) {
		scheduler.Alive()
		fmt.Fprintln(out, "ok")
	})
	routes.HandleFunc("GET /readyz", func(out http.ResponseWriter, _ *http.Request) {
		// A standby that was not ready would stall each rollout.
		if !election.leading.Load() {
			fmt.Fprintln(out, "standby")
		} else if err := scheduler.Ready(); err != nil {
			http.Error(out, err.Error(), http.StatusServiceUnavailable)
		} else {
			fmt.Fprintln(out, "leader")
		}
	})
	slog.Info("listening", "address", listener.Addr().String())
	go func() {
		err := (&http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}).Serve(listener)
		slog.Error("the probes are no longer served", "cause", err)
	}()
	return nil
}
