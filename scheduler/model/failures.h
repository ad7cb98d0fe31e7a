#ifndef BERTH_SCHEDULER_MODEL_FAILURES_H_
#define BERTH_SCHEDULER_MODEL_FAILURES_H_

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "scheduler/model/demand.h"

namespace berth {

struct Shape;

struct GangKind {
  std::vector<std::pair<const Shape*, int64_t>> members;
  int64_t count = 0;
  GangKinds bit = kOfNoKind;
};

// What has failed in one cohort since the books last changed. One attempt then
// answers for all like groups, of however many applications.
class Failures {
 public:
  // Shapes with a bit, and kinds of gang.
  struct Likes {
    ShapeBits shapes;
    GangKinds gangs = 0;
  };

  bool empty() const { return rungs_.empty(); }
  // Forgets them all if `version` is another than last time.
  Failures& AsOf(uint64_t version) {
    if (std::exchange(version_, version) != version) rungs_.clear();
    return *this;
  }
  // They fail with an estimate of `from` or more. Shorter work may borrow more
  // room.
  void Add(Seconds from, const Likes& likes) {
    auto rung = std::ranges::find(rungs_, from, &Rung::first);
    if (rung == rungs_.end()) rung = rungs_.insert(rung, {from, {}});
    Merge(rung->second, likes);
  }
  Likes For(Seconds estimate) const {
    Likes all;
    for (const auto& [from, likes] : rungs_) {
      if (from <= estimate) Merge(all, likes);
    }
    return all;
  }

 private:
  using Rung = std::pair<Seconds, Likes>;

  static void Merge(Likes& into, const Likes& more) {
    into.shapes |= more.shapes;
    into.gangs |= more.gangs;
  }

  uint64_t version_ = 0;
  std::vector<Rung> rungs_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_FAILURES_H_
