#include "cli/inspect/tables.h"

#include "absl/strings/str_cat.h"
#include "cli/inspect/human.h"
#include "cli/output.h"

namespace berth {

namespace {

std::string NumberText(JsonView number) {
  return absl::StrCat(number.Number());
}

std::string OutOf(int64_t count, JsonView max) {
  return max.present() ? absl::StrCat(count, "/", max.Number())
                       : absl::StrCat(count);
}

std::string WaitReason(JsonView application) {
  for (const JsonView ask : application["requests"].List()) {
    const std::vector<JsonView> log = ask["allocationLog"].List();
    if (!log.empty()) return log.back()["message"].Text();
  }
  return application["waitReason"].Text();
}

void AddQueueRows(JsonView queue, size_t depth, Rows& rows) {
  const std::string path = queue["queuename"].Text();
  std::string state = queue["status"].Text();
  if (queue["pause"].present()) state = "Paused";
  if (!queue["isManaged"].Flag()) state += ",dynamic";
  rows.push_back(
      {depth == 0
           ? path
           : std::string(2 * depth, ' ') + path.substr(path.rfind('.') + 1),
       state, OutOf(queue["runningApps"].Number(), queue["maxRunningApps"]),
       UsedOf(queue["allocatedResource"], queue["maxResource"]),
       HumanResource(queue["guaranteedResource"]),
       HumanResource(queue["pendingResource"])});
  for (const JsonView child : queue["children"].List())
    AddQueueRows(child, depth + 1, rows);
}

void AddConsumerRows(const std::string& name, JsonView usage, Rows& rows) {
  const std::string queue = usage["queuePath"].Text();
  if (queue == "root" || usage["maxResources"].present() ||
      usage["maxApplications"].present()) {
    rows.push_back(
        {name, queue,
         OutOf(static_cast<int64_t>(usage["runningApplications"].List().size()),
               usage["maxApplications"]),
         UsedOf(usage["resourceUsage"], usage["maxResources"])});
  }
  for (const JsonView child : usage["children"].List())
    AddConsumerRows(name, child, rows);
}

}  // namespace

std::string WithBoldHeadings(Rows rows) {
  const std::string table = FormatColumns(std::move(rows));
  const size_t end = table.find('\n');
  return Bold(table.substr(0, end)) + table.substr(end);
}

Rows ControlRows(const std::vector<JsonView>& controls) {
  Rows rows = {{"CONTROL", "OF", "PARTITION", "TO", "BY", "AGE", "REASON"}};
  for (const JsonView one : controls) {
    rows.push_back({one["control"].Text(), one["name"].Text(),
                    one["partition"].Text(),
                    one["priority"].present() ? NumberText(one["priority"])
                                              : OrDash(one["queue"].Text()),
                    one["caller"].Text(), HumanAge(one["time"]),
                    OrDash(one["reason"].Text())});
  }
  return rows;
}

Rows PartitionRows(const std::vector<JsonView>& partitions) {
  Rows rows = {{"PARTITION", "RM", "STATE", "NODES", "APPS", "ALLOCATIONS",
                "USED/CAPACITY"}};
  for (const JsonView one : partitions) {
    rows.push_back(
        {one["name"].Text(), one["clusterId"].Text(), one["state"].Text(),
         NumberText(one["totalNodes"]),
         NumberText(one["applications"]["total"]),
         NumberText(one["totalContainers"]),
         UsedOf(one["capacity"]["usedCapacity"], one["capacity"]["capacity"])});
  }
  return rows;
}

Rows QueueRows(const std::vector<JsonView>& queues) {
  Rows rows = {
      {"QUEUE", "STATE", "RUNNING", "USED/MAX", "GUARANTEED", "PENDING"}};
  for (const JsonView queue : queues) AddQueueRows(queue, 0, rows);
  return rows;
}

Rows ApplicationRows(const std::vector<JsonView>& applications) {
  Rows rows = {{"APPLICATION", "QUEUE", "USER", "STATE", "AGE", "USED",
                "PENDING", "AHEAD", "START", "REASON"}};
  for (const JsonView one : applications) {
    rows.push_back({one["applicationID"].Text(), one["queueName"].Text(),
                    one["user"].Text(), one["applicationState"].Text(),
                    HumanAge(one["submissionTime"]),
                    HumanResource(one["usedResource"]),
                    HumanResource(one["pendingResource"]),
                    one["ahead"].present() ? NumberText(one["ahead"]) : "-",
                    OrDash(HumanStart(one)), OrDash(WaitReason(one))});
  }
  return rows;
}

Rows ConsumerRows(const std::vector<JsonView>& consumers) {
  Rows rows = {{"NAME", "QUEUE", "RUNNING", "USED/LIMIT"}};
  for (const JsonView one : consumers)
    AddConsumerRows(one["userName"].Text() + one["groupName"].Text(),
                    one["queues"], rows);
  return rows;
}

}  // namespace berth
