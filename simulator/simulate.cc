#include "simulator/simulate.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/text.h"
#include "simulator/context_engine.h"

namespace berth {
namespace {

bool NeedsUsageHistory(const QueueConfig& queue) {
  return queue.settings.policy.order_by_history ||
         std::ranges::any_of(queue.children, NeedsUsageHistory);
}

// The scheduler sends these to root.default without a word.
void NoteStrays(const std::vector<Job>& jobs, const SimulationLog& log,
                const Policy& policy, Notes& notes) {
  const std::string* first = nullptr;
  int64_t strays = 0;
  for (size_t job = 0; job < jobs.size(); ++job) {
    const std::string& asked = jobs[job].owner->queue;
    if (log.queues[log.outcomes[job].queue] != "root.default" ||
        absl::EqualsIgnoreCase(asked, "default") ||
        absl::EqualsIgnoreCase(asked, "root.default"))
      continue;
    if (strays++ == 0) first = &asked;
  }
  if (first == nullptr) return;
  notes.push_back(
      absl::StrFormat("%s: %d of the jobs name another queue, such as %s, and "
                      "go to root.default",
                      policy.name, strays, Quoted(*first)));
}

}  // namespace

absl::StatusOr<SimulationLog> Simulate(const Scenario& scenario,
                                       const Policy& policy, Notes& notes,
                                       const Progress& progress) {
  absl::flat_hash_set<std::string> derived;
  for (const Job& job : scenario.trace.jobs) {
    if (job.owner->queue_derived) derived.insert(job.owner->queue);
  }
  const auto engine = MakeContextEngine(policy.config, derived);
  if (!engine.ok()) return engine.status();
  absl::StatusOr<SimulationLog> log = RunVirtualCluster(
      **engine, scenario.nodes, scenario.trace.jobs, progress);
  if (!log.ok()) return log;

  for (std::string& reason : log->reasons) {
    if (scenario.trace.units_per_gpu > 1 && absl::StrContains(reason, kGpu))
      reason += ", counting thousandths of a GPU";
  }
  NoteStrays(scenario.trace.jobs, *log, policy, notes);
  if (log->kept_out > 0) {
    notes.push_back(absl::StrFormat(
        "over %d jobs waited at once, so %d reached the scheduler only as "
        "their turn came near; ties may fall differently",
        kCrowd, log->kept_out));
  }
  if (std::ranges::any_of(policy.config->partitions, NeedsUsageHistory,
                          &PartitionConfig::root)) {
    notes.push_back(
        absl::StrCat(policy.name,
                     ": the simulator keeps no usage history, so queues "
                     "ordered by it go by their present usage"));
  }
  return log;
}

}  // namespace berth
