#include <utility>
#include <vector>

#include "admin/json/cluster_json.h"

namespace berth {
namespace {

JsonObject UsageJson(const UsageView& usage) {
  std::vector<JsonObject> children;
  children.reserve(usage.children.size());
  for (const UsageView& child : usage.children) {
    children.push_back(UsageJson(child));
  }
  JsonObject json;
  json.Always("queuePath", usage.queue);
  json.Set("resourceUsage", usage.allocated);
  json.Set("runningApplications", usage.running_applications);
  json.Set("maxResources", usage.max);
  json.Set("maxApplications", usage.max_applications);
  json.Set("children", std::move(children));
  return json;
}

}  // namespace

JsonObject UserJson(const ConsumerView& user) {
  JsonObject groups;
  for (const auto& [application, group] : user.applications) {
    groups.Set(application, group);
  }
  JsonObject json;
  json.Always("userName", user.name);
  json.Set("groups", std::move(groups));
  json.Set("queues", UsageJson(user.root));
  return json;
}

JsonObject GroupJson(const ConsumerView& group) {
  std::vector<absl::string_view> applications;
  applications.reserve(group.applications.size());
  for (const auto& entry : group.applications) {
    applications.emplace_back(entry.first);
  }
  JsonObject json;
  json.Always("groupName", group.name);
  json.Set("applications", applications);
  json.Set("queues", UsageJson(group.root));
  return json;
}

}  // namespace berth
