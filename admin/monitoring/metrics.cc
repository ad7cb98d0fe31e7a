#include "admin/monitoring/metrics.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "admin/monitoring/exposition.h"

namespace berth {
namespace {

using State = ApplicationState;

constexpr State kLiveStates[] = {State::kNew,      State::kAccepted,
                                 State::kRunning,  State::kCompleting,
                                 State::kResuming, State::kFailing};
constexpr State kEndStates[] = {State::kCompleted, State::kFailed,
                                State::kRejected};

std::string StateLabel(State state) {
  return absl::AsciiStrToLower(StateName(state));
}

MetricLabels With(MetricLabels labels, const MetricLabels& more) {
  labels.insert(labels.end(), more.begin(), more.end());
  return labels;
}

// `amounts`, with a 0 for each type of `others` that it lacks. A series that
// vanished at 0 would leave a gap in a graph, and in a ratio to its limit.
NamedResource WithZeros(NamedResource amounts, const NamedResource& others) {
  for (const auto& other : others) amounts.try_emplace(other.first, 0);
  return amounts;
}

// YuniKorn's metrics. They have no label for the RM or the partition.

void AddWorkDone(const ClusterSample& cluster, Exposition& out) {
  const ClusterTally& tally = cluster.tally;
  const MetricName attempts{
      "yunikorn_scheduler_container_allocation_attempt_total",
      "Allocations made, released and rejected."};
  out.Counter(attempts, {{"state", "allocated"}}, tally.allocated);
  out.Counter(attempts, {{"state", "released"}}, tally.released);
  out.Counter(attempts, {{"state", "rejected"}}, tally.rejected_allocations);
  out.Counter(attempts, {{"state", "error"}}, 0);

  for (const State state : {State::kNew, State::kAccepted, State::kRejected}) {
    out.Counter({"yunikorn_scheduler_application_submission_total",
                 "Entries of applications into a state."},
                {{"result", StateLabel(state)}}, tally.entered[state]);
  }

  const MetricName applications{
      "yunikorn_scheduler_application_total",
      "Applications in a state now; completed and failed ones so far."};
  for (const State state : {State::kRunning, State::kResuming,
                            State::kCompleting, State::kFailing}) {
    int64_t count = 0;
    for (const PartitionSample& partition : cluster.partitions)
      count += partition.live[state];
    out.Gauge(applications, {{"state", StateLabel(state)}}, count);
  }
  for (const State state : {State::kCompleted, State::kFailed}) {
    out.Gauge(applications, {{"state", StateLabel(state)}},
              tally.entered[state]);
  }
}

void AddLatencies(const ClusterTally& tally, Exposition& out) {
  const auto add = [&](Phase phase, const char* name, const char* help,
                       MetricLabels labels = {}) {
    out.Distribution(
        {absl::StrCat("yunikorn_scheduler_", name, "_milliseconds"), help},
        std::move(labels), tally.latencies[phase]);
  };
  add(Phase::kPlacingPass, "scheduling_latency",
      "Seconds for a scheduling pass that placed something.");
  add(Phase::kPlacement, "trynode_latency", "Seconds for one placement.");
  add(Phase::kPreemptionAttempt, "trypreemption_latency",
      "Seconds for one attempt to preempt.");
  add(Phase::kCycle, "scheduling_cycle",
      "Seconds for one turn of a resource manager on the loop.");
  add(Phase::kNodeSearch, "trynode_evaluation",
      "Seconds to check an ask's quota and search the nodes for it.");
  const char* sort = "Seconds for one sort.";
  add(Phase::kApplicationSort, "node_sorting_latency", sort,
      {{"level", "app"}});
  add(Phase::kQueueSort, "node_sorting_latency", sort, {{"level", "queue"}});
}

void AddNodes(const ClusterSample& cluster, Exposition& out) {
  int64_t active = 0;
  int64_t draining = 0;
  NameParts types;
  for (const PartitionSample& partition : cluster.partitions) {
    active += partition.nodes.nodes;
    draining += partition.nodes.draining;
    for (const auto& [type, tenths] : partition.nodes.usage) {
      const std::string* part = types.For(type);
      if (part == nullptr) continue;
      const MetricName usage{
          absl::StrCat("yunikorn_scheduler_", *part, "_node_usage_total"),
          "Nodes by how much of this resource they have in use."};
      for (size_t i = 0; i < tenths.size(); ++i) {
        const std::string range =
            i == 0 ? "[0,10%]"
                   : absl::StrCat("(", i * 10, "%,", i * 10 + 10, "%]");
        out.Gauge(usage, {{"range", range}}, tenths[i]);
      }
    }
  }
  const MetricName nodes{
      "yunikorn_scheduler_node",
      "Active and draining nodes now; failed and decommissioned ones so far."};
  out.Gauge(nodes, {{"state", "active"}}, active);
  out.Gauge(nodes, {{"state", "draining"}}, draining);
  out.Gauge(nodes, {{"state", "failed"}}, cluster.tally.rejected_nodes);
  out.Gauge(nodes, {{"state", "decommissioned"}},
            cluster.tally.decommissioned_nodes);
}

// `part` is the path as it stands in names, or null if it has lost that.
// `types` are those that the partition's nodes have.
void AddQueue(const QueueSample& queue, const std::string* part,
              const NamedResource& types, Exposition& out) {
  const MetricLabels path = {{"queue", queue.path}};
  const auto in_both_forms = [&](const char* name, const char* help,
                                 const MetricLabels& labels, int64_t value) {
    out.Gauge({absl::StrCat("yunikorn_", name), help}, With(path, labels),
              value);
    if (part == nullptr) return;
    out.Gauge({absl::StrCat("yunikorn_", *part, "_", name), help}, labels,
              value);
  };
  const auto add_amounts = [&](const char* state,
                               const NamedResource& amounts) {
    for (const auto& [type, amount] : amounts) {
      in_both_forms("queue_resource",
                    "The limits, usage and demand of a queue.",
                    {{"resource", type}, {"state", state}}, amount);
    }
  };
  add_amounts("guaranteed", queue.guaranteed);
  add_amounts("max", queue.max);
  add_amounts("allocated", WithZeros(queue.allocated, types));
  add_amounts("pending", WithZeros(queue.pending, types));
  add_amounts("preempting", WithZeros(queue.preempting, types));
  if (queue.max_applications > 0)
    add_amounts("maxRunningApps", {{"apps", queue.max_applications}});
  if (!queue.runs_applications) return;

  const QueueTally& tally = queue.tally;
  const auto add_applications = [&](State state, int64_t count) {
    in_both_forms("queue_app",
                  "A queue's applications in a state now; ended ones so far.",
                  {{"state", StateLabel(state)}}, count);
  };
  for (const State state : kLiveStates)
    add_applications(state, tally.live[state]);
  for (const State state : kEndStates) {
    add_applications(state, tally.entered[state]);
    out.Counter({"yunikorn_queue_app_total",
                 "Applications that have ended in a queue."},
                With(path, {{"state", StateLabel(state)}}),
                tally.entered[state]);
  }
  if (part == nullptr) return;
  const MetricName containers{
      absl::StrCat("yunikorn_", *part, "_queue_container"),
      "Allocations made and released in a queue."};
  out.Counter(containers, {{"state", "allocated"}}, tally.allocated);
  out.Counter(containers, {{"state", "released"}}, tally.released);
}

// Berth's own. `place` names the RM, the partition and the queue.

void AddWaits(const QueueSample& queue, const MetricLabels& place,
              absl::Time now, Exposition& out) {
  out.Distribution({"berth_queue_wait_seconds",
                    "Time from the creation of an ask to its placement."},
                   place, queue.tally.waits);
  out.Gauge(
      {"berth_queue_oldest_pending_ask_seconds",
       "The age of a queue's oldest pending ask; 0 if it has none."},
      place,
      std::max(absl::ToDoubleSeconds(now - queue.oldest_ask.value_or(now)),
               0.0));
  for (const auto& [cause, label] :
       {std::pair{PreemptionCause::kGuarantee, "guarantee"},
        std::pair{PreemptionCause::kPriority, "priority"},
        std::pair{PreemptionCause::kScavenger, "scavenger"},
        std::pair{PreemptionCause::kRequiredNode, "required_node"},
        std::pair{PreemptionCause::kMaximum, "maximum"}}) {
    out.Counter({"berth_preemptions_total",
                 "Allocations of a queue that were told to stop."},
                With(place, {{"cause", label}}), queue.tally.victims[cause]);
  }
}

void AddAccount(const AccountSample& account, const MetricLabels& place,
                Exposition& out) {
  const char* kind = account.is_group ? "group" : "user";
  const MetricLabels owner = With(place, {{kind, account.name}});
  const MetricName resource{absl::StrCat("berth_", kind, "_resource"),
                            "Usage under a queue's limit, and that limit."};
  for (const auto& [type, used] : WithZeros(account.allocated, account.max)) {
    out.Gauge(resource,
              With(owner, {{"resource", type}, {"state", "allocated"}}), used);
  }
  for (const auto& [type, max] : account.max) {
    out.Gauge(resource, With(owner, {{"resource", type}, {"state", "max"}}),
              max);
  }
  const MetricName applications{
      absl::StrCat("berth_", kind, "_applications"),
      "Running applications under a queue's limit, and that limit."};
  out.Gauge(applications, With(owner, {{"state", "running"}}), account.running);
  if (account.max_applications == 0) return;
  out.Gauge(applications, With(owner, {{"state", "max"}}),
            account.max_applications);
}

void AddLoad(const RmLoad& load, Exposition& out) {
  const MetricLabels rm = {{"rm", load.rm}};
  out.Gauge({"berth_inbox_requests", "Requests that wait for the loop."}, rm,
            static_cast<double>(load.inbox_requests));
  out.Gauge({"berth_inbox_bytes", "Memory of requests that wait for the loop."},
            rm, static_cast<double>(load.inbox_bytes));
  out.Gauge({"berth_outbox_bytes", "Memory of responses not yet sent."}, rm,
            static_cast<double>(load.outbox_bytes));
  out.Distribution(
      {"berth_loop_delay_seconds",
       "Time from the arrival of a request until the loop takes it."},
      rm, load.delays);
}

}  // namespace

void AddClusterMetrics(const ClusterSample& cluster, Exposition& out) {
  const MetricName omitted{"berth_metrics_omitted",
                           "Queues, and users or groups under a limit, that "
                           "have no series, since there are too many."};
  out.Gauge(omitted, {{"kind", "queue"}}, cluster.omitted_queues);
  out.Gauge(omitted, {{"kind", "account"}}, cluster.omitted_accounts);
  AddWorkDone(cluster, out);
  AddLatencies(cluster.tally, out);
  AddNodes(cluster, out);
  for (const RmLoad& load : cluster.loads) AddLoad(load, out);

  NameParts paths;
  for (const PartitionSample& partition : cluster.partitions) {
    for (const QueueSample& queue : partition.queues) {
      const QueueSample& root = partition.queues.front();
      AddQueue(queue, paths.For(queue.path), root.max, out);
      const MetricLabels place = {{"rm", partition.rm},
                                  {"partition", partition.name},
                                  {"queue", queue.path}};
      if (queue.runs_applications) AddWaits(queue, place, cluster.time, out);
      for (const AccountSample& account : queue.accounts)
        AddAccount(account, place, out);
    }
  }
}

}  // namespace berth
