#include "tests/fuzz/looks.h"

#include "absl/numeric/int128.h"
#include "absl/strings/str_join.h"
#include "admin/json/cluster_json.h"
#include "scheduler/views/event_wording.h"
#include "scheduler/views/explain.h"
#include "scheduler/views/invariants.h"
#include "scheduler/views/samples.h"
#include "tests/fuzz/target.h"

namespace berth::fuzz {
namespace {

void RequireJson(const JsonObject& object) {
  const std::string text = object.Text();
  Require(ParseJson(text).ok(), "a view is valid JSON", text);
}

void LookAtApplication(const Partition& partition, const std::string& id,
                       absl::Time now) {
  const ApplicationView application = ViewApplication(partition, id).value();
  RequireJson(ApplicationJson(application, "p", now));
  RequireJson(
      ApplicationJson(ViewBriefApplication(partition, id).value(), "p", now));
  const Explanation explanation = Explain(partition, id, "", now).value();
  Require(application.asks.empty() || !explanation.waits.empty(),
          "an ask that waits has a reason", id);
  for (const Wait& wait : explanation.waits)
    Require(!wait.reason.message.empty(), "a reason has words",
            wait.reason.code);
}

void LookAtPartition(const Partition& partition, absl::Time now) {
  const PartitionView whole = ViewPartition(partition);
  RequireJson(PartitionJson(whole));
  // Room that is held for an answer is charged before it is listed, and a
  // replacement's new node is charged before its partition.
  absl::btree_map<std::string, absl::int128> unlisted(whole.allocated.begin(),
                                                      whole.allocated.end());
  absl::btree_map<std::string, absl::int128> off_nodes = unlisted;
  for (const std::string& id : NodeIds(partition)) {
    const NodeView node = ViewNode(partition, id).value();
    RequireJson(NodeJson(node));
    for (const auto& [type, amount] : node.allocated) off_nodes[type] -= amount;
    for (const AllocationView& allocation : node.allocations) {
      if (allocation.foreign != Foreign::kNo) continue;
      for (const auto& [type, amount] : *allocation.size)
        unlisted[type] -= amount;
    }
  }
  for (const auto& [type, amount] : unlisted)
    Require(amount >= 0, "what nodes list is charged to the partition", type);
  for (const auto& [type, amount] : off_nodes)
    Require(amount <= 0, "what a partition has allocated is on nodes", type);
  Require(SampleNodes(partition).nodes == whole.nodes,
          "metrics count each node");

  for (const std::string& path : QueuePaths(partition)) {
    const QueueView queue = ViewQueue(partition, path).value();
    RequireJson(QueueJson(queue, "p"));
    Require(SampleQueue(partition, path).value().allocated == queue.allocated,
            "metrics agree with the REST API", path);
  }
  for (const std::string& id : ApplicationIds(partition))
    LookAtApplication(partition, id, now);
  for (const auto& ended : ViewEndedApplications(partition))
    RequireJson(ApplicationJson(*ended, "p", now));
  for (const ConsumerView& user : ViewUsers(partition))
    RequireJson(UserJson(user));
  for (const ConsumerView& group : ViewGroups(partition))
    RequireJson(GroupJson(group));
}

}  // namespace

void RequireBalanced(ClusterContext& cluster) {
  for (const Partition* partition : cluster.Partitions()) {
    const std::vector<std::string> faults = CheckInvariants(*partition);
    Require(faults.empty(), "the books balance", absl::StrJoin(faults, "; "));
  }
}

void LookAtEverything(ClusterContext& cluster, absl::Time now) {
  for (const Partition* partition : cluster.Partitions())
    LookAtPartition(*partition, now);
  const EventRing& events = cluster.journal().events;
  for (const EventRecord& event :
       events.Read(std::max(events.lowest(), events.next() - 20), 20))
    Require(WordingOf(event).type <= EventWording::Type::kUserGroup,
            "an event has words");
  Output out;
  cluster.Step("rm", UsageSampling{.all = true}, now, out);
  for (const UsageSample& sample : out.usage_samples) {
    for (const auto& [queue, means] : sample.queues) {
      for (const auto& [type, mean] : means)
        Require(mean >= 0 && mean < 0x1p64, "mean usage is in range", queue);
    }
  }
}

}  // namespace berth::fuzz
