#include <algorithm>
#include <vector>

#include "scheduler/planning/preemption/preemption.h"
#include "scheduler/planning/preemption/victims.h"

namespace berth {
namespace {

// The laws Other queue, Fence, Entitled and Priority, for asks of any size. The
// others only forbid more.
class ReachSurvey {
 public:
  explicit ReachSurvey(const AskGroup& group)
      : priority_(group.rank().priority),
        scope_(FindVictimScope(*group.application, /*size=*/{})) {
    TypeSet seen;
    for (const Queue* queue = scope_.leaf; !queue->is_root();
         queue = queue->parent) {
      for (const auto& amount : *queue->guaranteed) {
        if (!seen.Insert(amount.type)) continue;
        scope_.entitled_above = std::max(scope_.entitled_above, queue->depth);
        guarantees_.push_back(
            {.type = amount.type,
             .depth = queue->depth,
             .unused = static_cast<int64_t>(std::max<absl::int128>(
                 UnusedGuarantee(*queue, amount.type), 0))});
      }
    }
  }

  Sketch RoomOn(const Node& node) const {
    Resource room = node.room.AfterVictims().amounts();
    // The part of it that an ask has whether or not it is within a guarantee.
    Resource in_any_case = room;
    for (const Allocation* one : node.allocations) {
      if (!MayTake(*one)) continue;
      room.Add(one->size());
      for (const Guarantee& guarantee : guarantees_) {
        const TypeId type = guarantee.type;
        if (!RestsOn(guarantee, *one->application->queue))
          in_any_case.Set(type, in_any_case.Get(type) + one->size().Get(type));
      }
    }
    for (const auto& [type, depth, unused] : guarantees_)
      room.Set(type, std::min(room.Get(type),
                              std::max(unused, in_any_case.Get(type))));
    return Sketch(room);
  }

 private:
  // The lowest of its type, from the leaf up.
  struct Guarantee {
    TypeId type;
    size_t depth;
    int64_t unused;
  };

  bool MayTake(const Allocation& one) const {
    if (!CanBeVictim(one)) return false;
    const Queue& other = *one.application->queue;
    return (other.preemption.listed || &other == scope_.leaf) &&
           !FindLawAgainst(scope_, {}, other).has_value() &&
           PriorityAllows(scope_, priority_, other, one.traits.priority);
  }

  // Whether an ask that lacks its type must be within it to take work in
  // `other`.
  bool RestsOn(const Guarantee& guarantee, const Queue& other) const {
    const Queue& leaf = *scope_.leaf;
    return CauseBetween(leaf, other) == PreemptionCause::kGuarantee &&
           CommonAncestor(leaf, other).depth < guarantee.depth;
  }

  const int32_t priority_;
  VictimScope scope_;
  std::vector<Guarantee> guarantees_;
};

}  // namespace

void SurveyReach(const Partition& partition, const AskGroup& group,
                 Reach& reach) {
  const ReachSurvey survey(group);
  partition.node_index.all().ForEach([&](const Node& node) {
    if (MayHaveVictims(node) && MayPreemptOn(partition, group, node))
      reach.Add(survey.RoomOn(node));
  });
}

int64_t CostOfSurvey(const Partition& partition) {
  // An attempt takes as long as 256 looks at what is in the processor's cache,
  // or 16 at what is not.
  constexpr int64_t kCached = 2048;
  const int64_t looks = partition.shared.placed + std::ssize(partition.nodes);
  return std::min(looks, kCached) / 256 +
         std::max<int64_t>(looks - kCached, 0) / 16;
}

}  // namespace berth
