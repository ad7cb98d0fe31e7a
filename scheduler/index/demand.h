#ifndef BERTH_SCHEDULER_INDEX_DEMAND_H_
#define BERTH_SCHEDULER_INDEX_DEMAND_H_

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "scheduler/index/sketch.h"

namespace berth {

struct Cohort;
struct Shape;

// A summary of pending asks, enough to tell that none of them can be placed.
struct Demand {
  // The shapes among them that have a bit.
  ShapeBits bits;

  // The other shapes: the least of each type that they want; any one of them,
  // or null if there are none; and when none of them could last be placed.
  Sketch floor = Sketch::Unbounded();
  Shape* witness = nullptr;
  Stamp stuck_at = std::numeric_limits<Stamp>::max();

  // The highest, whether or not that ask can be placed.
  int32_t priority = std::numeric_limits<int32_t>::min();

  void Merge(const Demand& other) {
    bits |= other.bits;
    floor.LowerTo(other.floor);
    if (witness == nullptr) witness = other.witness;
    stuck_at = std::min(stuck_at, other.stuck_at);
    priority = std::max(priority, other.priority);
  }

  bool operator==(const Demand&) const = default;
};

// What the limits of a queue or cohort are known to refuse. The asks behind a
// gate are parked on it: searches do not see them until it opens.
struct Gate {
  // Whether anything has been refused since the gate last opened.
  bool active = false;
  // Nothing passes.
  bool shut = false;
  // No more than this passes.
  Sketch room = Sketch::Unbounded();
  // Valid only while ShapeTable::bits_version() equals `bits_version`.
  ShapeBits refused;
  uint64_t bits_version = 0;
  // Searches behind the gate that are older than this prove nothing.
  Stamp opened_at = 0;
};

// The cohorts whose gates open when one limit has more room.
using Waiters = absl::flat_hash_set<Cohort*>;

}  // namespace berth

#endif  // BERTH_SCHEDULER_INDEX_DEMAND_H_
