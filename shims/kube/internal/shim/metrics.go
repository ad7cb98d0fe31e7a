package shim

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

var (
	refusedSettings = promauto.NewGauge(prometheus.GaugeOpts{
		Name: "berth_kube_settings_refused", Help: "1 while the ConfigMaps have an error, and so are not in force.",
	})
	podsMetric = prometheus.NewDesc("berth_kube_pods",
		"Pods that are held before Berth, waiting in Berth, binding, running in a queue, or foreign.", []string{"state"}, nil)
	protectedMetric = prometheus.NewDesc("berth_kube_protected_pods", "Running pods that a disruption budget cannot spare.", nil, nil)
	connectedMetric = prometheus.NewDesc("berth_kube_connected", "1 while there is a session with Berth.", nil, nil)
)

// Describe makes a Shim a prometheus.Collector.
func (s *Shim) Describe(out chan<- *prometheus.Desc) {
	out <- podsMetric
	out <- protectedMetric
	out <- connectedMetric
}

// Collect makes a Shim a prometheus.Collector.
func (s *Shim) Collect(out chan<- prometheus.Metric) {
	counts := map[string]float64{"held": 0, "waiting": 0, "binding": 0, "running": 0, "foreign": 0}
	protected := 0.0
	s.mu.Lock()
	for _, t := range s.tasks {
		if t.protected {
			protected++
		}
		switch {
		case t.isBound() && t.booking != nil && t.booking.app != nil:
			counts["running"]++
		case t.isBound():
			counts["foreign"]++
		case t.hasStarted():
			counts["binding"]++
		case t.booking != nil || t.placeholder != nil:
			counts["waiting"]++
		default:
			counts["held"]++
		}
	}
	s.mu.Unlock()
	for state, count := range counts {
		out <- prometheus.MustNewConstMetric(podsMetric, prometheus.GaugeValue, count, state)
	}
	out <- prometheus.MustNewConstMetric(protectedMetric, prometheus.GaugeValue, protected)
	connected := 0.0
	if s.connected.Load() {
		connected = 1
	}
	out <- prometheus.MustNewConstMetric(connectedMetric, prometheus.GaugeValue, connected)
}
