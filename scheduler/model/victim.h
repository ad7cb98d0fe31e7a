#ifndef BERTH_SCHEDULER_MODEL_VICTIM_H_
#define BERTH_SCHEDULER_MODEL_VICTIM_H_

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>

#include "scheduler/model/application.h"

namespace berth {

// What stopping some work costs. Each member counts only where all before it
// are equal, and more work never costs less.
struct VictimCost {
  // Whether a queue is left below its guarantee.
  bool last_resort = false;
  // Whether any of the work is not a scavenger's, has opted out, or is an
  // originator.
  bool not_scavenged = false;
  bool opted_out = false;
  bool originator = false;
  // The highest: as root's children show it, then its own.
  std::pair<int32_t, int32_t> priority = {std::numeric_limits<int32_t>::min(),
                                          std::numeric_limits<int32_t>::min()};
  // Parts of the partition × seconds run.
  double lost = 0;
  size_t count = 0;

  void Add(const VictimCost& other) {
    last_resort |= other.last_resort;
    not_scavenged |= other.not_scavenged;
    opted_out |= other.opted_out;
    originator |= other.originator;
    priority = std::max(priority, other.priority);
    lost += other.lost;
    count += other.count;
  }
  auto operator<=>(const VictimCost&) const = default;
};

// Work that is stopped as one: an allocation, or all that run of an application
// which is stopped whole.
struct Victim {
  // It, or one of them.
  Allocation* first = nullptr;
  const Resource* size = nullptr;
  VictimCost cost;

  Application& application() const { return *first->application; }
  bool whole() const { return application().stops_whole; }
};

// Whether stopping one of its allocations counts as losing the work of all.
inline bool RunsAsGang(const Application& application) {
  return application.stops_whole ||
         (application.gang != nullptr && application.gang->all_or_none());
}

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_VICTIM_H_
