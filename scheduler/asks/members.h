#ifndef BERTH_SCHEDULER_ASKS_MEMBERS_H_
#define BERTH_SCHEDULER_ASKS_MEMBERS_H_

#include <cstddef>
#include <cstdint>

#include "scheduler/applications/application.h"

// A group acts for one placement of its first ask or, if it is a gang, for
// every placement of all its asks. Those are its members.

namespace berth {

// Calls `visit` with each member's ask and index, in ask order.
template <typename Visit>
void ForEachMember(const AskGroup& group, const Visit& visit) {
  if (group.role != Role::kGang) return visit(group.first(), size_t{0});
  size_t index = 0;
  for (const auto& entry : group.asks) {
    for (int32_t i = 0; i < entry.second->remaining; ++i)
      visit(*entry.second, index++);
  }
}

// Asks `choose` for a node for each member in turn, and stops at the first that
// gets null. Returns the nodes up to there.
template <typename Choose>
std::vector<Node*> ChooseForMembers(const AskGroup& group,
                                    const Choose& choose) {
  std::vector<Node*> nodes;
  for (const auto& entry : group.asks) {
    for (int32_t i = 0; i < entry.second->remaining; ++i) {
      Node* node = choose(*entry.second, nodes.size());
      if (node == nullptr) return nodes;
      nodes.push_back(node);
      if (group.role != Role::kGang) return nodes;
    }
  }
  return nodes;
}

// Calls `visit` with the ask and the node of the first members, one for each of
// `nodes`.
template <typename Visit>
void ForEachChosen(const AskGroup& group, const std::vector<Node*>& nodes,
                   const Visit& visit) {
  ChooseForMembers(group, [&](Allocation& ask, size_t index) -> Node* {
    if (index == nodes.size()) return nullptr;
    visit(ask, *nodes[index]);
    return nodes[index];
  });
}

// Whether it is a single ask with a required node.
inline bool IsPinned(const AskGroup& group) {
  return group.role != Role::kGang && group.first().shape->pinned();
}

inline size_t CountOf(const AskGroup& group) {
  return group.role == Role::kGang
             ? static_cast<size_t>(group.application->gang->pending_count)
             : 1;
}

inline const Resource& TotalOf(const AskGroup& group) {
  return group.role == Role::kGang ? group.application->gang->pending
                                   : group.first().size();
}

}  // namespace berth

#endif  // BERTH_SCHEDULER_ASKS_MEMBERS_H_
