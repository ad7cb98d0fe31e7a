#ifndef BERTH_ADMIN_MONITORING_EXPOSITION_H_
#define BERTH_ADMIN_MONITORING_EXPOSITION_H_

#include <prometheus/client_metric.h>
#include <prometheus/metric_family.h>

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "scheduler/model/journal/tallies.h"

namespace berth {

using MetricLabels = std::vector<prometheus::ClientMetric::Label>;

struct MetricName {
  std::string name;
  const char* help;
};

// Collects the series of one scrape, in any order. Counters and gauges that are
// given twice add up, as those of queues with one path in several partitions.
class Exposition {
 public:
  void Counter(const MetricName& name, MetricLabels labels, int64_t value);
  void Gauge(const MetricName& name, MetricLabels labels, double value);
  void Gauge(const MetricName& name, MetricLabels labels, int64_t value);

  template <const auto& kBounds>
  void Distribution(const MetricName& name, MetricLabels labels,
                    const Histogram<kBounds>& histogram) {
    Distribution(name, std::move(labels), kBounds, histogram.counts,
                 histogram.sum);
  }

  // Takes out the next families, by name, in Prometheus's text format. It is
  // empty once all are taken.
  std::string TakeText();

 private:
  struct Family {
    prometheus::MetricFamily head;
    std::map<MetricLabels, prometheus::ClientMetric> series;
  };

  prometheus::ClientMetric& Series(const MetricName& name,
                                   prometheus::MetricType type,
                                   MetricLabels labels);
  void Distribution(const MetricName& name, MetricLabels labels,
                    absl::Span<const double> bounds,
                    absl::Span<const uint64_t> counts, double sum);

  std::map<std::string, Family> families_;
};

// Makes the names of queues or of resource types fit to be part of a metric's.
class NameParts {
 public:
  // Null if another name has come to the same part before.
  const std::string* For(const std::string& name);

 private:
  // From the part to the name that has it.
  std::map<std::string, std::string> owners_;
};

}  // namespace berth

#endif  // BERTH_ADMIN_MONITORING_EXPOSITION_H_
