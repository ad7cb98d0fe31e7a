#include "admin/monitoring/exposition.h"

#include <prometheus/text_serializer.h>

#include <limits>

#include "absl/strings/ascii.h"

namespace berth {

prometheus::ClientMetric& Exposition::Series(const MetricName& name,
                                             prometheus::MetricType type,
                                             MetricLabels labels) {
  const auto [family, is_new] = families_.try_emplace(name.name);
  if (is_new)
    family->second.head = {.name = name.name, .help = name.help, .type = type};
  return family->second.series[std::move(labels)];
}

void Exposition::Counter(const MetricName& name, MetricLabels labels,
                         int64_t value) {
  Series(name, prometheus::MetricType::Counter, std::move(labels))
      .counter.value += static_cast<double>(value);
}

void Exposition::Gauge(const MetricName& name, MetricLabels labels,
                       double value) {
  Series(name, prometheus::MetricType::Gauge, std::move(labels)).gauge.value +=
      value;
}

void Exposition::Gauge(const MetricName& name, MetricLabels labels,
                       int64_t value) {
  Gauge(name, std::move(labels), static_cast<double>(value));
}

void Exposition::Distribution(const MetricName& name, MetricLabels labels,
                              absl::Span<const double> bounds,
                              absl::Span<const uint64_t> counts, double sum) {
  prometheus::ClientMetric::Histogram histogram{.sample_sum = sum};
  for (size_t i = 0; i < counts.size(); ++i) {
    histogram.sample_count += counts[i];
    histogram.bucket.push_back(
        {.cumulative_count = histogram.sample_count,
         .upper_bound = i < bounds.size()
                            ? bounds[i]
                            : std::numeric_limits<double>::infinity()});
  }
  Series(name, prometheus::MetricType::Histogram, std::move(labels)).histogram =
      std::move(histogram);
}

std::string Exposition::TakeText() {
  constexpr size_t kSeriesPerPiece = 1000;
  std::vector<prometheus::MetricFamily> families;
  for (size_t count = 0; count < kSeriesPerPiece && !families_.empty();) {
    Family family = std::move(families_.extract(families_.begin()).mapped());
    count += family.series.size();
    for (auto& [labels, series] : family.series) {
      series.label = labels;
      family.head.metric.push_back(std::move(series));
    }
    families.push_back(std::move(family.head));
  }
  return prometheus::TextSerializer().Serialize(families);
}

const std::string* NameParts::For(const std::string& name) {
  std::string part = name;
  for (char& byte : part) {
    if (!absl::ascii_isalnum(static_cast<unsigned char>(byte)) && byte != ':')
      byte = '_';
  }
  if (absl::ascii_isdigit(static_cast<unsigned char>(part[0])))
    part.insert(0, 1, '_');
  const auto owner = owners_.try_emplace(std::move(part), name).first;
  return owner->second == name ? &owner->first : nullptr;
}

}  // namespace berth
