#include <string>
#include <utility>
#include <vector>

#include "admin/json/cluster_json.h"

namespace berth {
namespace {

// What asks, allocations and foreign allocations all have.
JsonObject CommonJson(const AllocationView& view) {
  JsonObject json;
  json.Always("allocationKey", view.key);
  if (view.details != nullptr) json.Set("allocationTags", view.details->tags);
  json.Set("resource", *view.size);
  json.Set("priority", std::to_string(view.traits.priority));
  json.Set("nodeId", view.node);
  return json;
}

// What only the work of an application has.
JsonObject OwnedJson(const AllocationView& view) {
  JsonObject json = CommonJson(view);
  json.Set("applicationId", view.application);
  json.Set("requestTime", view.created);
  if (view.details != nullptr) {
    json.Set("taskGroupName", view.details->task_group);
  }
  json.Set("placeholder", view.traits.placeholder);
  json.Set("originator", view.traits.originator);
  return json;
}

}  // namespace

JsonObject AllocationJson(const AllocationView& allocation) {
  JsonObject json = OwnedJson(allocation);
  json.Set("allocationID", allocation.id);
  json.Set("placeholderUsed", allocation.replaced_placeholder);
  json.Set("preempted", allocation.preempted);
  json.Set("allocationTime", allocation.placed_at);
  json.Set("allocationDelay",
           absl::ToInt64Nanoseconds(allocation.placed_at - allocation.created));
  return json;
}

JsonObject ForeignAllocationJson(const AllocationView& allocation) {
  JsonObject json = CommonJson(allocation);
  json.Set("allocationTime", allocation.placed_at);
  json.Set("preemptable", allocation.foreign != Foreign::kStatic);
  return json;
}

JsonObject AskJson(const AllocationView& ask, absl::Time now) {
  JsonObject json = OwnedJson(ask);
  if (const std::string* node =
          ask.details == nullptr
              ? nullptr
              : FindTag(ask.details->tags, kRequiredNodeTag)) {
    json.Set("requiredNodeId", *node);
  }
  json.Set("triggeredPreemption", ask.has_preempted);
  if (ask.remaining > 1) json.Set("pendingCount", ask.remaining);
  if (!ask.obstacle.empty()) {
    std::vector<JsonObject> log(1);
    log.back().Set("message", ask.obstacle);
    log.back().Set("count", 1);
    log.back().Set("lastOccurrence", now);
    json.Set("schedulingAttempted", true);
    json.Set("allocationLog", std::move(log));
  }
  return json;
}

}  // namespace berth
