#ifndef BERTH_SCHEDULER_MODEL_USAGE_H_
#define BERTH_SCHEDULER_MODEL_USAGE_H_

// What a partition and the usage history tell each other. Amounts are in wire
// units: `vcore` in thousandths of a core.

#include <string>

#include "absl/container/btree_map.h"
#include "core/quantity.h"

namespace berth {

// What a partition has used since the sample before.
struct UsageSample {
  // `[rm]name`, and `name`.
  std::string cluster;
  std::string partition;
  // Whether any of its queues orders its children by history.
  bool orders_by_history = false;
  NamedResource capacity;
  // Capacity less foreign work, of the schedulable nodes.
  NamedResource available;
  // By a leaf's name in reports: its time-weighted mean allocation. Leaves that
  // had none are left out. The first sample has the present allocation.
  absl::btree_map<std::string, absl::btree_map<std::string, double>> queues;
};

// What a partition orders its queues by, besides their present usage. All
// numbers are finite and not negative.
struct UsageHistory {
  // What one wire unit of a type counts. Types that it lacks count nothing.
  absl::btree_map<std::string, double> weights;
  // By name in reports: the history over the pool's active clusters, plus the
  // weighted usage that the other active clusters last reported.
  absl::btree_map<std::string, double> standings;

  bool operator==(const UsageHistory&) const = default;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_USAGE_H_
