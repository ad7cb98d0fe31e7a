#include "scheduler/views/samples.h"

#include <algorithm>

#include "absl/numeric/int128.h"
#include "scheduler/books/partition.h"

namespace berth {
namespace {

absl::Time OldestAskOf(const AskGroup& group) {
  absl::Time oldest = group.rank().created;
  // Other groups have one priority, and so stand in order of age.
  if (group.kind != GroupKind::kGang) return oldest;
  for (const auto& entry : group.asks)
    oldest = std::min(oldest, entry.first.created);
  return oldest;
}

std::optional<absl::Time> OldestAskOf(const Queue& queue) {
  if (queue.cohorts.empty()) return std::nullopt;
  absl::Time oldest = absl::InfiniteFuture();
  for (const auto& entry : queue.cohorts) {
    for (const Application* application :
         entry.second.applications.Elements()) {
      // None of its asks is older than this.
      if (application->submitted >= oldest) continue;
      for (const AskGroup* group : application->groups.Elements())
        oldest = std::min(oldest, OldestAskOf(*group));
    }
  }
  return oldest;
}

// The upper bound belongs to the tenth below it.
size_t TenthInUse(int64_t capacity, int64_t free) {
  if (free >= capacity) return 0;
  if (free <= 0) return 9;
  return static_cast<size_t>((absl::int128(capacity - free) * 10 - 1) /
                             capacity);
}

}  // namespace

std::optional<QueueSample> SampleQueue(const Partition& partition,
                                       absl::string_view path) {
  const Queue* queue = FindQueue(partition.root, path);
  if (queue == nullptr) return std::nullopt;
  const TypeTable& types = partition.types;
  QueueSample sample{
      .path = queue->path,
      .runs_applications = queue->leaf || !queue->applications.empty(),
      .guaranteed = queue->settings.guaranteed,
      .max = types.Named(queue->max()),
      .allocated = types.Named(queue->allocated),
      .pending = types.Named(queue->pending),
      .preempting = types.Named(queue->preempting),
      .max_applications = queue->settings.max_applications,
      .tally = queue->tally,
      .oldest_ask = OldestAskOf(*queue)};
  for (const auto& [key, account] : queue->accounts) {
    if (account.kind != AccountKind::kUser &&
        account.kind != AccountKind::kGroup)
      continue;
    sample.accounts.push_back(
        {.is_group = account.kind == AccountKind::kGroup,
         .name = account.name,
         .allocated = types.Named(account.allocated),
         .max = account.limit->max_resources,
         .running = account.running,
         .max_applications = account.limit->max_applications});
  }
  return sample;
}

QueueCensus CountQueues(const Partition& partition, size_t most) {
  QueueCensus census;
  std::vector<const Queue*> queues;
  ForEachQueue(partition.root, [&](const Queue& queue) {
    queues.push_back(&queue);
    census.live += queue.tally.live;
  });
  if (queues.size() > most) {
    std::ranges::stable_sort(queues, {}, [](const Queue* queue) {
      return std::pair(queue->config == nullptr, queue->depth);
    });
    census.omitted = static_cast<int64_t>(queues.size() - most);
    queues.resize(most);
  }
  for (const Queue* queue : queues) census.paths.push_back(queue->path);
  return census;
}

NodesSample SampleNodes(const Partition& partition) {
  NodesSample sample{.nodes = static_cast<int64_t>(partition.nodes.size())};
  std::vector<NodesSample::Tenths> by_type(limits::kResourceTypes);
  for (const auto& entry : partition.nodes) {
    const Node& node = *entry.second;
    if (!node.schedulable) ++sample.draining;
    for (const auto& [type, capacity] : *node.capacity) {
      if (capacity == 0) continue;
      ++by_type[static_cast<size_t>(type)]
               [TenthInUse(capacity, node.room.free().Get(type))];
    }
  }
  for (const Resource::Amount& total : partition.root.total) {
    sample.usage[partition.types.name(total.type)] =
        by_type[static_cast<size_t>(total.type)];
  }
  return sample;
}

}  // namespace berth
