#ifndef BERTH_SCHEDULER_MODEL_MEMBERS_H_
#define BERTH_SCHEDULER_MODEL_MEMBERS_H_

// A group acts for one placement of its first ask or, if it is a gang, for
// every placement of all its asks. Those are its members.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "scheduler/model/application.h"
#include "scheduler/model/node.h"

namespace berth {

// Calls `visit` with each member's ask and index, in ask order, for as long as
// it returns true. Returns whether it always did.
template <typename Visit>
bool AllMembers(const AskGroup& group, const Visit& visit) {
  if (group.kind != GroupKind::kGang) return visit(group.first(), size_t{0});
  size_t index = 0;
  for (const auto& entry : group.asks) {
    for (int32_t i = 0; i < entry.second->remaining; ++i) {
      if (!visit(*entry.second, index++)) return false;
    }
  }
  return true;
}

// Calls `visit` with the ask of each member that has a placement, and with that
// placement or with its node.
template <typename Visit>
void ForEachPlacement(const AskGroup& group,
                      const std::vector<Placement>& placements,
                      const Visit& visit) {
  AllMembers(group, [&](Allocation& ask, size_t index) {
    if (index < placements.size()) visit(ask, placements[index]);
    return index < placements.size();
  });
}
template <typename Visit>
void ForEachPlaced(const AskGroup& group,
                   const std::vector<Placement>& placements,
                   const Visit& visit) {
  ForEachPlacement(group, placements,
                   [&](Allocation& ask, Placement placement) {
                     visit(ask, *placement.node);
                   });
}

// What the members take of each of their nodes.
inline absl::flat_hash_map<Node*, Room> RoomByNode(
    const AskGroup& group, const std::vector<Placement>& placements) {
  absl::flat_hash_map<Node*, Room> sums;
  ForEachPlacement(group, placements,
                   [&](const Allocation& ask, Placement placement) {
                     sums.try_emplace(placement.node, placement.node->devices)
                         .first->second.Add(ask.size(), placement.devices);
                   });
  return sums;
}

// Null unless it is a gang that wants its members close together.
inline const Locality* LocalityOf(const AskGroup& group) {
  const Locality* locality = group.application->locality.get();
  return group.kind == GroupKind::kGang && locality != nullptr &&
                 locality->narrowest() > 0
             ? locality
             : nullptr;
}

// Whether it is a single ask with a required node.
inline bool IsPinned(const AskGroup& group) {
  return group.kind != GroupKind::kGang && group.first().shape->pinned();
}

inline size_t CountOf(const AskGroup& group) {
  return group.kind == GroupKind::kGang
             ? static_cast<size_t>(group.application->gang->pending_count)
             : 1;
}

inline const Resource& TotalOf(const AskGroup& group) {
  return group.kind == GroupKind::kGang ? group.application->gang->pending
                                        : group.first().size();
}

// How long it is expected to run: as long as its longest member.
inline Seconds EstimateOf(const AskGroup& group) {
  return group.kind == GroupKind::kGang
             ? group.application->gang->estimates.rbegin()->first
             : group.first().run_time.expected;
}

// Whether `node` would do for one of its members, if it were empty.
inline bool CoversAnyMember(const Node& node, const AskGroup& group) {
  if (group.kind != GroupKind::kGang) return Covers(node, *group.first().shape);
  return std::ranges::any_of(
      group.application->gang->shapes,
      [&](const auto& entry) { return Covers(node, *entry.first); });
}

// Whether it is a gang that is to be placed whole, on whichever nodes suit its
// shapes.
inline bool IsPlainGang(const AskGroup& group) {
  if (group.kind != GroupKind::kGang || group.reservation != nullptr)
    return false;
  const Gang& gang = *group.application->gang;
  return gang.deadline.has_value() && gang.IsComplete() && gang.pinned == 0 &&
         !gang.has_predicate_state;
}

inline GangKinds KindOf(const AskGroup& group) {
  const GangKind* kind = group.gang_kind.get();
  return kind != nullptr && IsPlainGang(group) &&
                 kind->count == group.application->gang->pending_count
             ? kind->bit
             : kOfNoKind;
}

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_MEMBERS_H_
