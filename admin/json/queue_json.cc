#include <cstdint>

#include "admin/json/cluster_json.h"
#include "admin/json/units.h"

namespace berth {
namespace {

void SetAmounts(JsonObject& json, const QueueView& queue) {
  const QueueSettings& settings = queue.settings;
  json.Set("maxResource", settings.max);
  json.Set("guaranteedResource", settings.guaranteed);
  json.Set("allocatedResource", queue.allocated);
  json.Set("pendingResource", queue.pending);
  json.Set("preemptingResource", queue.preempting);
  json.Set("headroom", queue.headroom);
  json.Set("absUsedCapacity", Percentages(queue.allocated, settings.max));
  json.Set("maxRunningApps", settings.max_applications);
  json.Set("runningApps", queue.running_applications);
}

void SetPolicy(JsonObject& json, const QueueView& queue) {
  const QueuePolicy& policy = queue.settings.policy;
  const bool fifo = queue.leaf && policy.sort == SortPolicy::kFifo;
  json.Set("sortingPolicy", fifo ? "fifo" : "fair");
  json.Always("prioritySorting", policy.priority_first);
  json.Always("currentPriority", queue.priority.value_or(INT32_MIN));
  json.Set("priorityOffset", policy.priority_offset);
  json.Always("isPriorityFence", policy.priority_fence);
  json.Always("preemptionEnabled",
              policy.preemption != PreemptionPolicy::kDisabled);
  json.Always("isPreemptionFence",
              policy.preemption == PreemptionPolicy::kFence);
  json.Set("preemptionDelay", FormatGoDuration(policy.preemption_delay));
  json.Set("quotaPreemptionDelay",
           FormatGoDuration(policy.quota_preemption_delay));
}

}  // namespace

std::vector<JsonObject> LimitsJson(const std::vector<LimitConfig>& limits) {
  std::vector<JsonObject> list;
  for (const LimitConfig& limit : limits) {
    JsonObject& json = list.emplace_back();
    json.Always("name", limit.name);
    json.Set("maxResources", limit.max_resources);
    json.Set("maxApplications", limit.max_applications);
  }
  return list;
}

JsonObject QueueJson(const QueueView& queue, absl::string_view partition) {
  JsonObject json;
  json.Always("queuename", queue.path);
  json.Always("partition", partition);
  json.Set("status", queue.draining ? "Draining" : "Active");
  json.Always("isLeaf", queue.leaf);
  json.Always("isManaged", !queue.dynamic);
  json.Set("parent", queue.parent);
  json.Set("childNames", queue.children);
  json.Set("properties", queue.settings.properties);
  if (queue.child_template.has_value()) {
    json.Set("template", SettingsJson(*queue.child_template));
  }
  json.Set("pause", queue.pause);
  if (queue.config != nullptr) {
    json.Set("userLimits", LimitsJson(queue.config->user_limits));
    json.Set("groupLimits", LimitsJson(queue.config->group_limits));
  }
  SetAmounts(json, queue);
  SetPolicy(json, queue);
  return json;
}

JsonObject SettingsJson(const QueueSettings& settings) {
  JsonObject json;
  json.Set("maxApplications", settings.max_applications);
  json.Set("maxResource", settings.max);
  json.Set("guaranteedResource", settings.guaranteed);
  json.Set("properties", settings.properties);
  return json;
}

}  // namespace berth
