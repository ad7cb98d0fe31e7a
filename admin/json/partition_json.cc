#include <cstdint>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "admin/json/cluster_json.h"
#include "admin/json/units.h"

namespace berth {
namespace {

const char* BoolText(bool value) { return value ? "true" : "false"; }

void SetNames(JsonObject& json, absl::string_view kind, const NameList& names) {
  if (names.expression != nullptr) {
    json.Set(absl::StrCat(kind, "Exp"), names.entries.front());
  } else {
    json.Set(absl::StrCat(kind, "List"), names.entries);
  }
}

// Empty for the filter that passes everyone.
JsonObject FilterJson(const Filter& filter) {
  JsonObject json;
  if (filter.deny || !filter.users.entries.empty() ||
      !filter.groups.entries.empty()) {
    json.Always("type", filter.deny ? "deny" : "allow");
    SetNames(json, "user", filter.users);
    SetNames(json, "group", filter.groups);
  }
  return json;
}

}  // namespace

JsonObject ClusterJson(const PartitionView& partition,
                       const std::vector<Registration>& registrations) {
  std::vector<JsonObject> builds;
  for (const Registration& registration : registrations) {
    JsonObject& build = builds.emplace_back();
    for (const auto& [name, value] : registration.build_info) {
      build.Always(name, value);
    }
    build.Always("rmId", registration.rm);
  }
  JsonObject json;
  json.Set("startTime", partition.registered);
  json.Always("partition", partition.name);
  json.Always("clusterName", "kubernetes");
  json.Set("rmBuildInformation", std::move(builds));
  return json;
}

JsonObject PartitionJson(const PartitionView& partition) {
  JsonObject capacity;
  capacity.Set("capacity", partition.capacity);
  capacity.Set("usedCapacity", partition.allocated);
  capacity.Set("utilization",
               Percentages(partition.allocated, partition.capacity));

  JsonObject applications;
  int64_t total = 0;
  for (const auto& [state, count] : partition.applications) {
    applications.Set(StateName(state), count);
    total += count;
  }
  applications.Always("total", total);

  const PartitionConfig& config = *partition.config;
  JsonObject json;
  json.Always("clusterId", partition.rm);
  json.Always("name", partition.name);
  json.Set("state", partition.draining ? "Draining" : "Active");
  json.Set("lastStateTransitionTime", partition.state_since);
  json.Always("capacity", std::move(capacity));
  json.Always("nodeSortingPolicy", NodeSortJson(config.node_sort));
  json.Always("preemptionEnabled", config.preemption_enabled);
  json.Always("quotaPreemptionEnabled", config.quota_preemption_enabled);
  json.Set("totalNodes", partition.nodes);
  json.Set("totalContainers", partition.allocations);
  json.Set("applications", std::move(applications));
  return json;
}

JsonObject NodeSortJson(const NodeSortConfig& node_sort) {
  JsonObject weights;
  for (const auto& [type, weight] : node_sort.weights) {
    weights.Add(type, WeightJson(weight));
  }
  JsonObject json;
  json.Set("type", node_sort.policy == NodeSortPolicy::kBinPacking
                       ? "binpacking"
                       : "fair");
  json.Set("resourceWeights", std::move(weights));
  return json;
}

JsonObject RuleJson(const RuleConfig& rule) {
  JsonObject parameters;
  parameters.Set("create", BoolText(rule.create));
  if (rule.kind == RuleKind::kTag) parameters.Set("tagName", rule.value);
  if (rule.kind == RuleKind::kFixed) {
    parameters.Set("queue", rule.value);
    parameters.Set("qualified",
                   BoolText(absl::StartsWith(rule.value, "root.")));
  }
  JsonObject json;
  json.Always("name", RuleName(rule.kind));
  json.Set("parameters", std::move(parameters));
  json.Set("filter", FilterJson(rule.filter));
  if (rule.parent != nullptr) json.Set("parentRule", RuleJson(*rule.parent));
  return json;
}

JsonObject RecoveryRuleJson() {
  JsonObject parameters;
  parameters.Set("queue", absl::StrCat("root.", kRecoveryQueueName));
  JsonObject json;
  json.Always("name", "recovery");
  json.Set("parameters", std::move(parameters));
  return json;
}

}  // namespace berth
