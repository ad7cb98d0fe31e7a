#include "rmproxy/cluster_admin.h"

#include <utility>

#include "rmproxy/dispatcher.h"
#include "rmproxy/event_loop.h"

namespace berth {

void ClusterAdmin::Inspect(absl::FunctionRef<void(ClusterContext&)> read,
                           Watcher on_change) {
  loop_.Call([&] {
    read(dispatcher_.cluster());
    dispatcher_.WatchChanges(std::move(on_change));
  });
}

std::vector<UsageSample> ClusterAdmin::TakeUsageSamples(bool all) {
  std::vector<UsageSample> samples;
  loop_.Call([&] { samples = dispatcher_.TakeUsageSamples(all); });
  return samples;
}

void ClusterAdmin::SetUsageHistory(const std::string& cluster,
                                   UsageHistory history) {
  loop_.Call(
      [&] { dispatcher_.SetUsageHistory({cluster, std::move(history)}); });
}

absl::Status ClusterAdmin::SetQueues(AdminQueues queues) {
  absl::Status result;
  loop_.Call([&] { result = dispatcher_.SetQueues(std::move(queues)); });
  return result;
}

absl::StatusOr<std::vector<ReloadPreview>> ClusterAdmin::PreviewQueues(
    const AdminQueues& queues) {
  absl::StatusOr<std::vector<ReloadPreview>> result;
  loop_.Call([&] { result = dispatcher_.PreviewQueues(queues); });
  return result;
}

absl::Status ClusterAdmin::ForgetRm(const std::string& rm) {
  absl::Status result;
  loop_.Call([&] { result = dispatcher_.ForgetRm(rm); });
  return result;
}

EventPage ClusterAdmin::ReadEvents(int64_t start, int64_t count,
                                   Watcher watcher) {
  EventPage page;
  loop_.Call(
      [&] { page = dispatcher_.ReadEvents(start, count, std::move(watcher)); });
  return page;
}

std::vector<RmLoad> ClusterAdmin::Loads() {
  std::vector<RmLoad> loads;
  loop_.Call([&] { loads = dispatcher_.Loads(); });
  return loads;
}

void ClusterAdmin::KeepRuns() {
  loop_.Call([&] { dispatcher_.cluster().journal().keeps_runs = true; });
}

HistoryBatch ClusterAdmin::TakeHistory(size_t most, Watcher watcher) {
  HistoryBatch batch;
  loop_.Call(
      [&] { batch = dispatcher_.TakeHistory(most, std::move(watcher)); });
  return batch;
}

void ClusterAdmin::SetControl(const Control& control) {
  loop_.Call([&] { dispatcher_.SetControl(control); });
}

void ClusterAdmin::SetPools(const NewPools& pools) {
  loop_.Call([&] { dispatcher_.SetPools(pools); });
}

}  // namespace berth
