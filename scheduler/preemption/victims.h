#ifndef BERTH_SCHEDULER_PREEMPTION_VICTIMS_H_
#define BERTH_SCHEDULER_PREEMPTION_VICTIMS_H_

#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/numeric/int128.h"
#include "scheduler/asks/allocation.h"
#include "scheduler/nodes/node.h"
#include "scheduler/preemption/lending.h"

// How victims are chosen, whatever they are stopped for.

namespace berth {

// What an ask still lacks, by type. An amount of 0 or less is to spare.
class Lack {
 public:
  void RaiseTo(TypeId type, absl::int128 amount);
  // With 1, `size` has been freed; with -1, it is in use again.
  void Reduce(const Resource& size, int sign = 1);

  bool met() const;
  bool IsReducedBy(const Resource& size) const;
  bool IsMetWithout(const Resource& size) const;

 private:
  absl::InlinedVector<std::pair<TypeId, absl::int128>, 3> amounts_;
};

// What `size` lacks on `node` once the victims there have stopped and the asks
// that they were stopped for are placed.
Lack LackOn(const Node& node, const Resource& size);

// Whether any kind of preemption may stop it.
inline bool CanBeVictim(const Allocation& allocation) {
  return allocation.application != nullptr &&
         allocation.departure == Departure::kNone && !allocation.is_held() &&
         !allocation.shape->pinned();
}

// Whether an ask that requires its node may stop it.
inline bool YieldsToPinned(const Allocation& allocation,
                           const Allocation& ask) {
  return CanBeVictim(allocation) &&
         allocation.traits.priority <= ask.traits.priority;
}

// Goes through `candidates` in order and takes each that reduces the lack and
// that `take` allows, until the lack is met; then spares, last first, those
// that it can do without. Nothing if it is never met.
std::optional<std::vector<Allocation*>> ChooseVictims(
    std::vector<Allocation*> candidates, VictimOrder order, Lack lack,
    absl::FunctionRef<bool(const Allocation&)> take);

}  // namespace berth

#endif  // BERTH_SCHEDULER_PREEMPTION_VICTIMS_H_
