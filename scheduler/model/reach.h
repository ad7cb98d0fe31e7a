#ifndef BERTH_SCHEDULER_MODEL_REACH_H_
#define BERTH_SCHEDULER_MODEL_REACH_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "scheduler/index/sketch.h"
#include "scheduler/model/run_time.h"

namespace berth {

// The most that preempting could give an ask on any one node. It depends on no
// size, so it rules out any number of them at once.
class Reach {
 public:
  // For asks up to that priority, with an estimate of `shortest` or more.
  // Shorter work may borrow more nodes.
  Reach(int32_t priority, Seconds shortest)
      : priority_(priority), shortest_(shortest) {}

  bool Binds(int32_t priority, Seconds estimate) const {
    return priority <= priority_ && estimate >= shortest_;
  }
  bool IsFor(int32_t priority, Seconds shortest) const {
    return priority == priority_ && shortest == shortest_;
  }

  // False only if `size`, a Sketch or LeastSizes, fits none of the rooms.
  bool Includes(const auto& size) const {
    return std::ranges::any_of(
        rooms_, [&](const Sketch& room) { return size.FitsIn(room); });
  }
  void Add(const Sketch& room) {
    if (Includes(room)) return;
    std::erase_if(rooms_,
                  [&](const Sketch& less) { return less.FitsIn(room); });
    if (rooms_.size() == kMostRooms) return rooms_.back().RaiseTo(room);
    rooms_.push_back(room);
  }

 private:
  static constexpr size_t kMostRooms = 16;

  int32_t priority_;
  Seconds shortest_;
  std::vector<Sketch> rooms_;
};

// What has been found out about one leaf's asks since the books last changed.
struct LeafReaches {
  uint64_t version = 0;
  std::vector<Reach> known;
  // The attempts that have failed since the last of those was added.
  int64_t failures = 0;

  // Forgets it all if `now` is another version than last time.
  LeafReaches& AsOf(uint64_t now) {
    if (std::exchange(version, now) == now) return *this;
    known.clear();
    failures = 0;
    return *this;
  }
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_REACH_H_
