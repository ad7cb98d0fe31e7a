#include "cli/config/meaning_json.h"

#include <string>
#include <utility>

#include "admin/json/cluster_json.h"

namespace berth {
namespace {

void AddQueues(const QueueConfig& queue, const std::string& path,
               std::vector<JsonObject>& list) {
  JsonObject& json = list.emplace_back(SettingsJson(queue.settings));
  json.Always("path", path);
  json.Always("isLeaf", !queue.parent);
  json.Set("submitAcl", queue.submit_acl.ToString());
  json.Set("adminAcl", queue.admin_acl.ToString());
  json.Set("userLimits", LimitsJson(queue.user_limits));
  json.Set("groupLimits", LimitsJson(queue.group_limits));
  if (queue.child_template.has_value()) {
    json.Set("template", SettingsJson(*queue.child_template));
  }
  for (const QueueConfig& child : queue.children) {
    AddQueues(child, path + "." + child.name, list);
  }
}

}  // namespace

std::vector<JsonObject> MeaningJson(const Config& config) {
  std::vector<JsonObject> partitions;
  for (const PartitionConfig& partition : config.partitions) {
    std::vector<JsonObject> rules;
    rules.reserve(partition.rules.size());
    for (const RuleConfig& rule : partition.rules) {
      rules.push_back(RuleJson(rule));
    }
    std::vector<JsonObject> queues;
    AddQueues(partition.root, "root", queues);

    JsonObject& json = partitions.emplace_back();
    json.Always("name", partition.name);
    json.Always("nodeSortingPolicy", NodeSortJson(partition.node_sort));
    json.Always("packsGpus",
                partition.node_sort.policy == NodeSortPolicy::kDefault);
    json.Always("preemptionEnabled", partition.preemption_enabled);
    json.Always("quotaPreemptionEnabled", partition.quota_preemption_enabled);
    json.Set("looksUpGroups", partition.resolver == Resolver::kSystem);
    json.Always("placementRules", std::move(rules));
    json.Always("queues", std::move(queues));
  }
  return partitions;
}

}  // namespace berth
