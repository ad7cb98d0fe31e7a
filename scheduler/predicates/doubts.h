#ifndef BERTH_SCHEDULER_PREDICATES_DOUBTS_H_
#define BERTH_SCHEDULER_PREDICATES_DOUBTS_H_

#include <deque>
#include <string>
#include <utility>

#include "absl/time/time.h"
#include "scheduler/asks/allocation.h"
#include "scheduler/nodes/node.h"

namespace berth {

struct Partition;

// Moves the nodes that keep refusing to the end of the order, for a while.
//
// A tainted node stays empty, so it would else be first in line for every ask.
// This remembers no answer: a doubted node is still tried, after the others.
class Doubts {
 public:
  static constexpr absl::Duration kDuration = absl::Seconds(5);

  explicit Doubts(Partition& partition) : partition_(partition) {}

  void NoteRefusal(Node& node, const Allocation& ask, absl::Time now);
  void NotePass(Node& node);
  // Needs no deadline: the order matters only when something is placed.
  void Expire(absl::Time now);

 private:
  void Set(Node& node, bool doubted);

  Partition& partition_;
  std::deque<std::pair<absl::Time, std::string>> expiries_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_PREDICATES_DOUBTS_H_
