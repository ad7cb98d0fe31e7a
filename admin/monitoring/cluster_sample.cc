#include "admin/monitoring/cluster_sample.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "rmproxy/clock.h"
#include "scheduler/views/views.h"

namespace berth {
namespace {

constexpr size_t kQueuesPerVisit = 64;
// Of each partition. A leaf has some 55 series, and an account 6.
constexpr size_t kMostQueues = 1000;
constexpr size_t kMostAccounts = 5000;

// Nullopt if it has gone.
std::optional<PartitionSample> SamplePartition(ClusterAdmin& cluster,
                                               const std::string& name,
                                               ClusterSample& whole) {
  bool found = false;
  const auto visit = [&](const auto& read) {
    cluster.Inspect([&](ClusterContext& context) {
      const Partition* partition = context.FindPartition(name);
      found = partition != nullptr;
      if (found) read(*partition);
    });
  };
  PartitionSample sample;
  std::vector<std::string> paths;
  visit([&](const Partition& partition) {
    sample = {.rm = IdentityOf(partition).rm,
              .name = IdentityOf(partition).name,
              .nodes = SampleNodes(partition)};
    QueueCensus census = CountQueues(partition, kMostQueues);
    sample.live = census.live;
    paths = std::move(census.paths);
    whole.omitted_queues += census.omitted;
  });
  sample.queues.reserve(paths.size());
  for (size_t next = 0; found && next < paths.size();) {
    const size_t end = std::min(next + kQueuesPerVisit, paths.size());
    visit([&](const Partition& partition) {
      for (; next < end; ++next) {
        if (auto queue = SampleQueue(partition, paths[next]))
          sample.queues.push_back(*std::move(queue));
      }
    });
  }
  if (!found) return std::nullopt;
  size_t room = kMostAccounts;
  for (QueueSample& queue : sample.queues) {
    const size_t kept = std::min(queue.accounts.size(), room);
    whole.omitted_accounts +=
        static_cast<int64_t>(queue.accounts.size() - kept);
    queue.accounts.resize(kept);
    room -= kept;
  }
  return sample;
}

}  // namespace

ClusterSample SampleCluster(ClusterAdmin& cluster) {
  ClusterSample sample{.loads = cluster.Loads()};
  std::vector<std::string> names;
  cluster.Inspect([&](ClusterContext& context) {
    sample.tally = context.journal().tally;
    for (const Partition* partition : context.Partitions())
      names.push_back(IdentityOf(*partition).qualified_name);
  });
  for (const std::string& name : names) {
    if (auto partition = SamplePartition(cluster, name, sample))
      sample.partitions.push_back(*std::move(partition));
  }
  sample.time = SteadyNow();
  return sample;
}

}  // namespace berth
