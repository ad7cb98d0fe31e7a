#ifndef BERTH_CORE_CONFIG_LINT_H_
#define BERTH_CORE_CONFIG_LINT_H_

#include <string>
#include <vector>

#include "core/config/config.h"
#include "core/quantity.h"

namespace berth {

// Whether the ACLs and placement rules could let any application in.
bool AnyoneCanSubmit(const PartitionConfig& partition);

// Printable sentences about what nodes with that `capacity` cannot honour:
// guarantees above it, and limits on types that it lacks.
std::vector<std::string> FindMisfits(const PartitionConfig& partition,
                                     const NamedResource& capacity);

// Calls `visit` with a word for each set of amounts of the queue itself, and
// with the set. `Config` is QueueConfig, const or not.
template <typename Config, typename Visit>
void ForEachAmounts(Config& queue, const Visit& visit) {
  visit("guarantee", queue.settings.guaranteed);
  visit("maximum", queue.settings.max);
  if (queue.child_template.has_value()) {
    visit("template", queue.child_template->guaranteed);
    visit("template", queue.child_template->max);
  }
  for (auto& limit : queue.user_limits)
    visit("user limit", limit.max_resources);
  for (auto& limit : queue.group_limits)
    visit("group limit", limit.max_resources);
}

}  // namespace berth

#endif  // BERTH_CORE_CONFIG_LINT_H_
