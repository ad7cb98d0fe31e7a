#include "quota/usage/usage_reporter.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "quota/kube_quantity.h"

namespace berth {
namespace {

constexpr double kMilliCores = 1000;

template <typename Amounts>
ResourceFigures InCoresAndBytes(const Amounts& amounts) {
  ResourceFigures figures;
  for (const auto& [type, amount] : amounts) {
    const auto figure = static_cast<double>(amount);
    figures[type == kVcore ? kCpu : type] +=
        type == kVcore ? figure / kMilliCores : figure;
  }
  return figures;
}

void SetQuantities(
    const ResourceFigures& figures,
    google::protobuf::Map<std::string, api::Quantity>& quantities) {
  for (const auto& [resource, figure] : figures) {
    // Millionths keep a mean short. Kubernetes holds nothing above 2^63.
    quantities[resource].set_string(
        FormatDecimal(std::clamp(std::round(figure * 1e6) / 1e6, 0.0, 0x1p63)));
  }
}

api::ClusterUsageReport ReportOf(const UsageSample& sample,
                                 const std::string& pool, absl::Time now) {
  api::ClusterUsageReport report;
  report.set_cluster_id(sample.cluster);
  *report.mutable_report_time() = ToTimestamp(now);
  report.set_pool(pool);
  api::NodeTypeUsageReport& nodes = *report.add_node_type_usage_reports();
  SetQuantities(InCoresAndBytes(sample.capacity), *nodes.mutable_capacity());
  SetQuantities(InCoresAndBytes(sample.available),
                *nodes.mutable_available_capacity());
  for (const auto& [name, amounts] : sample.queues) {
    api::QueueReport& queue = *nodes.add_queues();
    queue.set_name(name);
    SetQuantities(InCoresAndBytes(amounts), *queue.mutable_resources());
  }
  return report;
}

UsageHistory HistoryFor(const UsageSample& sample,
                        const UsageSnapshot& snapshot,
                        const UsageSettings& settings, absl::Time now) {
  const std::string& pool = settings.PoolOf(sample.partition);
  const ResourceFigures weights =
      WeightsOf(snapshot, settings, now, pool, sample.cluster,
                InCoresAndBytes(sample.capacity));
  UsageHistory history{.weights = weights};
  if (weights.contains(kCpu))
    history.weights[kVcore] = weights.at(kCpu) / kMilliCores;
  for (const auto& [id, cluster] : snapshot) {
    if (cluster->pool() != pool || !cluster->IsActive(settings, now)) continue;
    for (const auto& [queue, priority] : cluster->priorities)
      history.standings[queue] += priority;
    if (id == sample.cluster) continue;
    for (const auto& [queue, figures] : cluster->current.queues)
      history.standings[queue] += Weigh(figures, weights);
  }
  return history;
}

}  // namespace

UsageReporter::UsageReporter(UsageLedger& ledger, Scheduler scheduler,
                             Executor& executor)
    : ledger_(ledger), scheduler_(std::move(scheduler)), executor_(executor) {
  door_->executor = &executor;
  executor_.Post([this] { Tick(); });
}

UsageReporter::~UsageReporter() {
  const std::lock_guard lock(door_->mutex);
  door_->executor = nullptr;
}

void UsageReporter::Door::Post(std::function<void()> task) {
  const std::lock_guard lock(mutex);
  if (executor != nullptr) executor->Post(std::move(task));
}

void UsageReporter::Tick() {
  const UsageSettings& settings = ledger_.settings();
  const bool all = settings.report || history_in_use_;
  std::vector<UsageSample> samples = scheduler_.take_samples(all);
  history_in_use_ =
      std::ranges::any_of(samples, &UsageSample::orders_by_history);
  const absl::Time now = ledger_.Now();
  for (const UsageSample& sample : samples) {
    // The others are measured only from the next tick on.
    if (!sample.orders_by_history && !settings.report &&
        !(all && history_in_use_))
      continue;
    ledger_.Report(
        ReportOf(sample, settings.PoolOf(sample.partition), now),
        [this,
         door = door_](const absl::StatusOr<UsageLedger::Snapshot>& result) {
          // The ledger logs what is the store's fault.
          if (result.ok() || absl::IsUnavailable(result.status())) return;
          door->Post([this, refusal = result.status()] { Warn(refusal); });
        });
  }
  // If the store is down, the last snapshot serves.
  ledger_.Read([this, door = door_,
                samples = std::move(samples)](const auto& /*snapshot*/) {
    door->Post([this, samples] { Inform(samples); });
  });
  executor_.SetTimer(executor_.Now() + settings.interval, [this] { Tick(); });
}

void UsageReporter::Warn(const absl::Status& refusal) {
  if (executor_.Now() - warned_ < absl::Minutes(1)) return;
  warned_ = executor_.Now();
  spdlog::warn("usage history: {}", std::string(refusal.message()));
}

void UsageReporter::Inform(const std::vector<UsageSample>& samples) {
  const UsageLedger::Snapshot snapshot = ledger_.Latest();
  for (const UsageSample& sample : samples) {
    if (!sample.orders_by_history) continue;
    scheduler_.set_history(
        sample.cluster,
        HistoryFor(sample, *snapshot, ledger_.settings(), ledger_.Now()));
  }
}

}  // namespace berth
