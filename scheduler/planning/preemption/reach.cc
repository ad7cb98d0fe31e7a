#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_map.h"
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
    ForEachLowestGuarantee(*scope_.leaf, [&](TypeId type, const Queue& queue) {
      scope_.entitled_above = std::max(scope_.entitled_above, queue.depth);
      guarantees_.push_back(
          {.type = type,
           .depth = queue.depth,
           .unused = static_cast<int64_t>(
               std::max<absl::int128>(UnusedGuarantee(queue, type), 0))});
    });
  }

  Sketch RoomOn(const Node& node) {
    Resource room = node.room.AfterVictims().amounts();
    // The part of it that an ask has whether or not it is within a guarantee.
    Resource in_any_case = room;
    for (const Allocation* one : node.allocations) {
      if (!CanBeVictim(*one)) continue;
      const Queue& other = *one->application->queue;
      const Standing standing = StandingOf(other);
      if (!standing.open ||
          !PriorityAllows(scope_, priority_, other, one->traits.priority))
        continue;
      room.Add(one->size());
      for (const Guarantee& guarantee : guarantees_) {
        const TypeId type = guarantee.type;
        if (guarantee.depth <= standing.rests_below)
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

  // How the leaf stands to the work of another queue.
  struct Standing {
    // Whether only its priority may protect that work.
    bool open = false;
    // To take it, an ask must be within the guarantees below this depth, in the
    // types that it lacks.
    size_t rests_below = SIZE_MAX;
  };

  Standing StandingOf(const Queue& other) {
    const auto [known, is_new] = standings_.try_emplace(&other);
    Standing& standing = known->second;
    if (!is_new) return standing;
    const Queue& leaf = *scope_.leaf;
    standing.open = (other.preemption.listed || &other == &leaf) &&
                    !FindLawAgainst(scope_, {}, other).has_value();
    if (standing.open &&
        CauseBetween(leaf, other) == PreemptionCause::kGuarantee)
      standing.rests_below = CommonAncestor(leaf, other).depth;
    return standing;
  }

  const int32_t priority_;
  VictimScope scope_;
  std::vector<Guarantee> guarantees_;
  absl::flat_hash_map<const Queue*, Standing> standings_;
};

}  // namespace

void SurveyReach(const Partition& partition, const AskGroup& group,
                 Reach& reach) {
  ReachSurvey survey(group);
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
