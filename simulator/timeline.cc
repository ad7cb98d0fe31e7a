#include "simulator/timeline.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace berth {
namespace {

constexpr size_t kPlottedQueues = 8;

// `from` and `to` count in slices.
void AddToSeries(Timeline::Series& series, double from, double to,
                 double amount) {
  for (auto slice = static_cast<size_t>(from);
       slice < series.size() && static_cast<double>(slice) < to; ++slice) {
    const auto left = static_cast<double>(slice);
    series[slice] += amount * (std::min(to, left + 1) - std::max(from, left));
  }
}

// For each of the log's queues, the path that it is plotted under.
std::vector<std::string> PlottedPaths(const SimulationLog& log,
                                      const Summary& summary) {
  std::vector<double> busiest(log.queues.size());
  for (size_t queue = 1; queue < busiest.size(); ++queue) {
    for (const auto& [type, usage] : summary.queues.at(log.queues[queue]).usage)
      busiest[queue] = std::max(busiest[queue], usage.utilization);
  }
  std::vector<size_t> order(busiest.size() - 1);
  std::iota(order.begin(), order.end(), 1);
  std::ranges::stable_sort(order, std::greater<>(),
                           [&](size_t queue) { return busiest[queue]; });
  order.resize(std::min(order.size(), kPlottedQueues));
  std::vector<std::string> paths(log.queues.size());
  for (const size_t queue : order) paths[queue] = log.queues[queue];
  return paths;
}

}  // namespace

Timeline MakeTimeline(const std::vector<Job>& jobs, const SimulationLog& log,
                      const Summary& summary) {
  Timeline timeline{
      .span =
          std::max(summary.all.makespan,
                   std::ranges::max_element(jobs, {}, &Job::arrival)->arrival -
                       summary.start)};
  for (const JobOutcome& outcome : log.outcomes) {
    if (!outcome.finished()) continue;
    ++timeline.waits[std::ranges::lower_bound(kWaitClasses, *outcome.wait) -
                     kWaitClasses];
  }
  if (timeline.span == absl::ZeroDuration()) return timeline;

  const std::vector<std::string> paths = PlottedPaths(log, summary);
  const auto slices = [&](absl::Duration time) {
    return Timeline::kSlices *
           std::min(1.0,
                    absl::FDivDuration(time - summary.start, timeline.span));
  };
  for (size_t job = 0; job < jobs.size(); ++job) {
    if (!log.outcomes[job].finished())
      AddToSeries(timeline.backlog, slices(jobs[job].arrival),
                  Timeline::kSlices, 1);
  }
  for (const Stint& stint : log.stints) {
    const JobOutcome& outcome = log.outcomes[stint.job];
    const double from = slices(stint.from);
    const double to = slices(stint.to);
    if (stint.state == Stint::State::kPending) {
      if (outcome.finished()) AddToSeries(timeline.backlog, from, to, 1);
      continue;
    }
    for (const auto& [type, amount] : *jobs[stint.job].shape->part) {
      AddToSeries(timeline.usage[type][paths[outcome.queue]], from, to,
                  static_cast<double>(amount) * stint.parts);
    }
  }
  return timeline;
}

}  // namespace berth
