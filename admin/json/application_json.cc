#include <cstdint>
#include <utility>
#include <vector>

#include "admin/json/cluster_json.h"

namespace berth {
namespace {

void SetTimes(JsonObject& json, const ApplicationView& application) {
  json.Set("submissionTime", application.submitted);
  if (application.first_running.has_value()) {
    // The one time that YuniKorn's API gives in milliseconds.
    json.Set("startTime",
             absl::ToUnixMillis(ToWallTime(*application.first_running)));
  }
  json.Set("finishedTime", application.finished);
  std::vector<JsonObject> log;
  for (const StateChange& change : application.state_log) {
    JsonObject& entry = log.emplace_back();
    entry.Set("time", change.time);
    entry.Set("applicationState", StateName(change.state));
  }
  json.Set("stateLog", std::move(log));
}

void SetWork(JsonObject& json, const ApplicationView& application,
             absl::Time now) {
  std::vector<JsonObject> allocations;
  allocations.reserve(application.allocations.size());
  for (const AllocationView& allocation : application.allocations) {
    allocations.push_back(AllocationJson(allocation));
  }
  json.Set("allocations", std::move(allocations));

  std::vector<JsonObject> asks;
  asks.reserve(application.asks.size());
  for (const AllocationView& ask : application.asks) {
    asks.push_back(AskJson(ask, now));
  }
  json.Set("requests", std::move(asks));
  json.Set("maxRequestPriority", application.priority.value_or(INT32_MIN));
  json.Set("hasReserved", !application.reservations.empty());
  json.Set("reservations", application.reservations);

  std::vector<JsonObject> task_groups;
  for (const TaskGroupView& group : application.task_groups) {
    JsonObject& entry = task_groups.emplace_back();
    entry.Set("taskGroupName", group.name);
    entry.Set("count", group.count);
    entry.Set("minResource", *group.size);
    entry.Set("replaced", group.replaced);
    entry.Set("timedout", group.timed_out);
  }
  json.Set("placeholderData", std::move(task_groups));
}

}  // namespace

JsonObject ApplicationJson(const ApplicationView& application,
                           absl::string_view partition, absl::Time now) {
  JsonObject json;
  json.Always("applicationID", application.id);
  json.Always("partition", partition);
  json.Always("queueName", application.queue);
  json.Set("applicationState", StateName(application.state));
  json.Set("user", application.submitter.user);
  json.Set("groups", application.submitter.groups);
  json.Set("rejectedMessage", application.rejection);
  json.Set("controls", application.controls);
  json.Set("usedResource", application.allocated);
  json.Set("maxUsedResource", application.peak);
  json.Set("pendingResource", application.pending);
  SetTimes(json, application);
  SetWork(json, application, now);

  JsonObject history;
  history.Set("resourceUsage", application.history);
  history.Set("preemptedResource", application.preempted_history);
  history.Set("placeholderResource", application.placeholder_history);
  json.Always("resourceHistory", std::move(history));
  return json;
}

JsonObject ApplicationJson(const BriefApplicationView& brief,
                           absl::string_view partition, absl::Time now) {
  JsonObject json = ApplicationJson(brief.application, partition, now);
  json.Always("allocationCount", brief.allocations);
  json.Always("pendingCount", brief.pending);
  json.Set("waitReason", brief.wait_reason);
  return json;
}

}  // namespace berth
