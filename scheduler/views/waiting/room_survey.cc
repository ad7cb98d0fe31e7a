#include "scheduler/views/waiting/room_survey.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"
#include "scheduler/books/partition.h"
#include "scheduler/model/members.h"

namespace berth {
namespace {

// Each selector is tried on every node. A gang with more gets no slots.
constexpr size_t kMostSelectors = 8;
// On one node. It is more than any gang needs, and keeps the sums small.
constexpr int64_t kMostSlots = int64_t{1} << 32;

// Null if it is only its own.
const Reservation* KeeperOf(const Node& node, const AskGroup& group) {
  if (node.claim != nullptr && node.claim->reservation->group != &group &&
      node.reservations.empty())
    return node.claim->reservation;
  const auto other = std::ranges::find_if(
      node.reservations,
      [&](const Reservation* one) { return one->group != &group; });
  return other == node.reservations.end() ? nullptr : *other;
}

}  // namespace

RoomSurvey SurveyRoom(const Partition& partition, const AskGroup& group,
                      const Domain* domain) {
  RoomSurvey survey;
  absl::btree_map<std::string, const Shape*> selective;
  const Shape* last = nullptr;
  const bool unpinned = AllMembers(group, [&](const Allocation& ask, size_t) {
    for (const auto& [type, amount] : ask.size())
      survey.size.Set(type, std::max(survey.size.Get(type), amount));
    if (!ask.shape->selector.empty() &&
        &*ask.shape != std::exchange(last, &*ask.shape))
      selective.try_emplace(
          SelectorText(ask.shape->terms, /*domain=*/domain == nullptr), last);
    return !ask.shape->pinned();
  });
  if (!unpinned) return {.pinned = true};
  for (const auto& [text, shape] : selective) {
    if (survey.selectors.size() == kMostSelectors) return survey;
    if (!text.empty()) survey.selectors.push_back(text);
  }
  if (domain != nullptr)
    survey.selectors.push_back(
        absl::StrJoin(domain->path, ",", absl::PairFormatter("=")));
  const Lenders lenders = partition.claims.LendersOf(group);

  absl::btree_map<uint64_t, RoomSurvey::Kept> kept;
  for (const auto& entry : partition.nodes) {
    const Node& node = *entry.second;
    const int64_t free = node.room.free().HowMany(survey.size, kMostSlots);
    if (free == 0 || !node.schedulable || !IsIn(node, domain) ||
        !std::ranges::all_of(selective, [&](const auto& one) {
          return Matches(node, *one.second);
        }))
      continue;
    const int64_t offered =
        NodeIndex::RoomOffered(node, lenders).HowMany(survey.size, free);
    survey.offered += offered;
    if (IsOpen(node)) {
      survey.unclaimed += LendableRoom(node).HowMany(survey.size, free);
      ++survey.nodes;
    }
    const Reservation* keeper =
        offered < free ? KeeperOf(node, group) : nullptr;
    if (keeper == nullptr) continue;
    RoomSurvey::Kept& its = kept[keeper->number];
    its.reservation = keeper;
    its.slots += free - offered;
    if (its.node == nullptr || node.id < its.node->id) its.node = &node;
  }
  for (const auto& [number, its] : kept) survey.kept.push_back(its);
  return survey;
}

}  // namespace berth
