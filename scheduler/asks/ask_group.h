#ifndef BERTH_SCHEDULER_ASKS_ASK_GROUP_H_
#define BERTH_SCHEDULER_ASKS_ASK_GROUP_H_

#include <cstdint>
#include <tuple>

#include "absl/container/btree_map.h"
#include "absl/time/time.h"
#include "scheduler/index/demand.h"
#include "scheduler/index/summary_tree.h"

namespace berth {

struct Allocation;
struct Application;

// An ask's place in its application: higher priority, then older, then order
// of arrival.
struct AskRank {
  int32_t priority = 0;
  absl::Time created;
  uint64_t arrival = 0;

  bool operator<(const AskRank& other) const {
    return std::tie(other.priority, created, arrival) <
           std::tie(priority, other.created, other.arrival);
  }
};

// The pending asks of one application that have one shape. Whatever blocks the
// first blocks them all, so only the first is ever tried. Never empty.
struct AskGroup {
  TreeHook<AskGroup, Demand> hook;
  Application* application = nullptr;
  Shape* shape = nullptr;
  absl::btree_map<AskRank, Allocation*> asks;

  const AskRank& rank() const { return asks.begin()->first; }
  Allocation& first() const { return *asks.begin()->second; }
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_ASKS_ASK_GROUP_H_
