#include "tests/histories/job_history.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tests/scheduler/harness/entries.h"

namespace berth::testing {

JobHistory::JobHistory(uint64_t seed, Estimates estimates, bool ranked)
    : Dice(seed),
      estimates_(estimates),
      ranked_(ranked),
      all_too_short_(OneIn(2)),
      nodes_(OneIn(4) ? 10 : 2 + Below(3)),
      most_cores_(8 + Below(8)),
      cluster_(RandomQueues(), {.retry_interval = absl::ZeroDuration()},
               {.scheduling_states = true}) {
  AddNodes();
  for (; waiting_large_ < 5; ++waiting_large_)
    agenda_.emplace(kStart + absl::Seconds(Below(2 * kLongestRun)), "");
}

std::string JobHistory::RandomQueues() {
  const std::string most = absl::StrCat("{vcore: ", most_cores_, "}");
  const std::vector<std::string> limits = {
      "", "", ", resources: {max: " + most + "}",
      ", limits: [{users: ['*'], maxresources: " + most + "}]",
      ", limits: [{groups: [dev], maxresources: " + most + "}]"};
  const std::vector<std::string> policies = {
      "", "", "berth.io/reservation.patience: 0s",
      "berth.io/reservation.patience: 2m", "berth.io/share-by: user"};
  const auto leaf = [&](const char* name, const std::string& more) {
    const std::string& policy = AnyOf(policies);
    return absl::StrFormat("{name: %s, properties: {%s}%s%s}", name, policy,
                           more, OneIn(6) ? ", maxapplications: 3" : "");
  };
  const std::string a = leaf("a", AnyOf(limits));
  const std::string b = leaf("b", "");
  const std::string c =
      leaf("c", ranked_ ? ", resources: {guaranteed: {vcore: 4}}" : "");
  return Queues(absl::StrFormat("{name: p, queues: [%s, %s]%s}, %s", a, b,
                                AnyOf(limits), c),
                {.partition = "preemption: {enabled: false}"});
}

void JobHistory::AddNodes() {
  NodeUpdate update;
  for (int i = 0; i < nodes_; ++i)
    update.nodes.push_back(
        MakeNode(absl::StrCat("n", i), i < 2 ? "vcore=8,gpu=4" : "vcore=8"));
  update.nodes.push_back(
      MakeNode("drained", "vcore=64,gpu=8", {.drained = true}));
  update.nodes.push_back(MakeNode("overfull", "vcore=1"));
  for (NodeEntry& node : update.nodes)
    node.partition = CheckedCluster::kPartition;
  cluster_.Send(std::move(update));

  // It uses more than all nodes have together.
  NewApplication application =
      MakeApp("stuck", "root.nowhere", {.forced = true});
  AllocationEntry replay = MakeReplay("stuck", "k", "overfull", "vcore=500");
  application.partition = replay.partition = CheckedCluster::kPartition;
  cluster_.Send(ApplicationUpdate{.added = {std::move(application)}});
  cluster_.Send(AllocationUpdate{.allocations = {std::move(replay)}});
}

void JobHistory::Submit(bool large) {
  const std::string id = absl::StrCat(large ? "large" : "small", ++submitted_);
  const int seconds = 5 + Below(kLongestRun - 4);
  jobs_[id] = {.duration = absl::Seconds(seconds), .large = large};

  const int members = OneIn(large ? 2 : 8) ? 2 + Below(large ? 3 : 1) : 1;
  // Two members of a large gang fit a node, or else it has only two.
  const int cores = large ? std::min(members > 2 ? 4 : 8, most_cores_ / members)
                          : 1 + Below(3);
  std::string size = absl::StrCat("vcore=", cores);
  if (OneIn(4)) absl::StrAppend(&size, ",gpu=", large && members < 3 ? 4 : 1);

  AppOptions options{.user = OneIn(2) ? "ann" : "bob", .groups = {"dev"}};
  if (estimates_ != Estimates::kMissing) {
    const int wrong = all_too_short_ || OneIn(2) ? 1 + seconds / 20
                                                 : seconds * (2 + Below(8));
    options.tags = {
        {kExpectedDurationTag,
         absl::StrCat(estimates_ == Estimates::kTrue ? seconds : wrong, "s")}};
  }
  AskOptions ask{.priority = ranked_ && OneIn(6) ? 1 : 0};
  if (members > 1) {
    options.gang.timeout = absl::Hours(1000);
    for (const auto& [type, amount] : Amounts(size))
      options.gang.placeholder_ask[type] = amount * members;
    ask.task_group = "workers";
    ask.traits.placeholder = true;
  }
  NewApplication application = MakeApp(
      id, AnyOf(std::vector<std::string>{"root.p.a", "root.p.b", "root.c"}),
      options);
  application.partition = CheckedCluster::kPartition;
  cluster_.Send(ApplicationUpdate{.added = {std::move(application)}});
  AllocationUpdate update;
  for (int i = 0; i < members; ++i) {
    update.allocations.push_back(MakeAsk(id, absl::StrCat("k", i), size, ask));
    update.allocations.back().partition = CheckedCluster::kPartition;
  }
  cluster_.Send(std::move(update));
}

void JobHistory::Step() {
  const bool tops_up = streams_ && waiting_small_ < 6;
  cluster_.JumpTowards(std::min(
      agenda_.empty() ? absl::InfiniteFuture() : agenda_.begin()->first,
      cluster_.now() + absl::Seconds(tops_up ? 1 : kLongestRun)));
  while (!agenda_.empty() && agenda_.begin()->first <= cluster_.now()) {
    const std::string id = agenda_.extract(agenda_.begin()).mapped();
    if (id.empty()) {
      Submit(/*large=*/true);
      continue;
    }
    jobs_.erase(id);
    cluster_.Send(ApplicationUpdate{
        .removed = {{.partition = CheckedCluster::kPartition, .id = id}}});
  }
  for (; streams_ && waiting_small_ < 6; ++waiting_small_)
    Submit(/*large=*/false);
  cluster_.Settle();
  Listen();
}

void JobHistory::Listen() {
  for (const Reply& reply : cluster_.TakeReplies()) {
    if (const auto* cue = std::get_if<Unschedulable>(&reply)) on_cue(*cue);
    if (const auto* rejected = std::get_if<ApplicationRejected>(&reply))
      throw std::runtime_error(rejected->reason);
    const auto* placed = std::get_if<Placed>(&reply);
    const auto job =
        placed == nullptr ? jobs_.end() : jobs_.find(placed->application);
    if (job == jobs_.end() || std::exchange(job->second.started, true))
      continue;
    --(job->second.large ? waiting_large_ : waiting_small_);
    agenda_.emplace(cluster_.now() + job->second.duration, job->first);
  }
}

absl::Duration JobHistory::elapsed() const { return cluster_.now() - kStart; }

}  // namespace berth::testing
