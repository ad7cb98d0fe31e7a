#ifndef BERTH_SCHEDULER_VIEWS_BRIEF_VIEWS_H_
#define BERTH_SCHEDULER_VIEWS_BRIEF_VIEWS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/strings/string_view.h"
#include "scheduler/views/views.h"

namespace berth {

// A node with counts in place of its allocations.
struct BriefNodeView {
  NodeView node;
  int64_t allocations = 0;
  int64_t foreign_allocations = 0;
};

// An application with counts in place of its allocations and asks.
struct BriefApplicationView {
  ApplicationView application;
  int64_t allocations = 0;
  // The placements still wanted.
  int64_t pending = 0;
  // The `obstacle` of its best pending ask.
  std::string wait_reason;
};

std::optional<BriefNodeView> ViewBriefNode(const Partition& partition,
                                           absl::string_view id);
// Brings indexes up to date, which changes no decision.
std::optional<BriefApplicationView> ViewBriefApplication(Partition& partition,
                                                         absl::string_view id);

// The applications at or below the queue `top` that are Accepted but already
// count as running, as does a gang with only placeholders placed. By the path
// of their queue, and then in order of arrival.
absl::btree_map<std::string, std::vector<std::string>> ViewAllocatingAccepted(
    const Partition& partition, absl::string_view top);

}  // namespace berth

#endif  // BERTH_SCHEDULER_VIEWS_BRIEF_VIEWS_H_
