#ifndef BERTH_SCHEDULER_USAGE_STANDINGS_H_
#define BERTH_SCHEDULER_USAGE_STANDINGS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "core/type_table.h"
#include "scheduler/queues/queue.h"
#include "scheduler/usage/usage.h"

namespace berth {

// A leaf's name in usage reports.
const std::string& UsageNameOf(const Queue& leaf);

// Whether the queue's children are ordered by history.
bool OrdersByHistory(const Queue& queue);

// Ranks queues by what they have used, here and in other clusters.
class Standings {
 public:
  explicit Standings(const TypeTable& types) : types_(types) {}

  // Returns whether it differs from the one before.
  bool Set(UsageHistory history);
  // After a reload.
  void NoteNewQueues();

  // (H + N) × factor, or -1 while it is below its guarantee. 0 for all children
  // of a parent that does not order by history.
  double RankOf(Queue& queue);

 private:
  double StandingOf(const Queue& queue);

  const TypeTable& types_;
  UsageHistory history_;
  uint64_t version_ = 1;
  // The names of the partition's leaves, once they have been needed.
  std::optional<absl::flat_hash_set<std::string>> local_names_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_USAGE_STANDINGS_H_
