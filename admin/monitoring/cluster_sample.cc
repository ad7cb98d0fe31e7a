#include "admin/monitoring/cluster_sample.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "rmproxy/clock.h"
#include "scheduler/views/views.h"

namespace berth {
namespace {

constexpr size_t kQueuesPerVisit = 64;

// Nullopt if it has gone.
std::optional<PartitionSample> SamplePartition(ClusterAdmin& cluster,
                                               const std::string& name) {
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
    paths = QueuePaths(partition);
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
    if (auto partition = SamplePartition(cluster, name))
      sample.partitions.push_back(*std::move(partition));
  }
  sample.time = SteadyNow();
  return sample;
}

}  // namespace berth
