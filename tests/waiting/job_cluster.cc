#include "tests/waiting/job_cluster.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scheduler/model/run_time.h"
#include "scheduler/views/invariants.h"
#include "scheduler/views/views.h"
#include "tests/histories/dice.h"

namespace berth::testing {

std::string Quotas::Text() const {
  const auto keys = [&](const std::string& owner, const char* open,
                        const char* close) {
    std::string text;
    if (cores.contains(owner))
      absl::StrAppend(&text, ", ", open, cores.at(owner), close);
    if (applications.contains(owner))
      absl::StrAppend(&text, ", maxapplications: ", applications.at(owner));
    return text;
  };
  const auto of_queue = [&](const char* path) {
    return keys(absl::StrCat("queue ", path),
                "resources: {max: {vcore: ", "}}");
  };
  std::vector<std::string> users;
  for (const char* user : {"alice", "bob"}) {
    const std::string limit = keys(absl::StrCat("user ", user, " in root.p.a"),
                                   "maxresources: {vcore: ", "}");
    if (!limit.empty())
      users.push_back(absl::StrCat("{users: [", user, "]", limit, "}"));
  }
  return Queues(
      absl::StrCat("{name: p", of_queue("root.p"), ", queues: [{name: a",
                   of_queue("root.p.a"), ", limits: [",
                   absl::StrJoin(users, ", "), "]}, {name: b}]}, {name: c}"),
      {.root = absl::StrCat("submitacl: '*', properties: {", properties, "}")});
}

JobCluster::JobCluster(Quotas quotas) : quotas_(std::move(quotas)) {
  Send(Registration{.config = LoadConfig(quotas_.Text())});
}

void JobCluster::Send(Input input) {
  const absl::Status fault =
      context_.Step("rm", std::move(input), now_, out_).fault;
  if (!fault.ok()) throw std::runtime_error(fault.ToString());
}

void JobCluster::AddNode(const std::string& capacity) {
  Send(NodeUpdate{{MakeNode(absl::StrCat("n", ++nodes_), capacity)}});
}

void JobCluster::Reload(Quotas quotas) {
  quotas_ = std::move(quotas);
  Send(NewQueues{LoadConfig(quotas_.Text())});
}

AllocationEntry JobCluster::AskOf(const Job& job, const std::string& key,
                                  bool placeholder) const {
  return MakeAsk(
      job.id, key, job.size,
      {.priority = job.priority,
       .tags = {{kExpectedDurationTag, absl::FormatDuration(job.duration)}},
       .task_group = job.gang ? "w" : "",
       .traits = {.placeholder = placeholder}},
      now_);
}

void JobCluster::Submit(const Job& job) {
  jobs_[job.id] = job;
  GangTerms gang{.timeout = absl::InfiniteDuration()};
  if (job.gang) gang.placeholder_ask = Amounts(job.size);
  for (auto& amount : gang.placeholder_ask) amount.second *= job.count;
  Send(ApplicationUpdate{
      .added = {MakeApp(job.id, job.queue, {.user = job.user, .gang = gang})}});
  AllocationUpdate update;
  for (int i = 1; i <= job.count; ++i)
    update.allocations.push_back(AskOf(job, absl::StrCat("k", i), job.gang));
  Send(std::move(update));
}

void JobCluster::Decide() {
  for (;;) {
    Send(DecideNow{});
    AllocationUpdate answer;
    for (const Reply& reply : std::exchange(out_.replies, {})) {
      if (const auto* placed = std::get_if<Placed>(&reply)) {
        const Job& job = jobs_.at(placed->application);
        starts_.emplace(AskId(job.id, placed->key), now_);
        if (placed->traits.placeholder) {
          answer.allocations.push_back(
              AskOf(job, "real-" + placed->key, false));
        } else {
          ends_.emplace(now_ + job.duration, AskId(job.id, placed->key));
        }
      }
      const auto* released = std::get_if<Released>(&reply);
      if (released != nullptr &&
          released->termination == Termination::kPlaceholderReplaced) {
        answer.releases.push_back({.application = released->application,
                                   .key = released->key,
                                   .termination = released->termination});
      }
    }
    if (answer.allocations.empty() && answer.releases.empty()) return;
    Send(std::move(answer));
  }
}

void JobCluster::Advance(absl::Duration duration) {
  const absl::Time until = now_ + duration;
  for (Decide(); now_ < until; Decide()) {
    now_ = std::min({until, context_.NextDeadline("rm").value_or(until),
                     ends_.empty() ? until : ends_.begin()->first});
    AllocationUpdate ended;
    while (!ends_.empty() && ends_.begin()->first <= now_) {
      const auto [application, key] = ends_.extract(ends_.begin()).mapped();
      ended.releases.push_back({.application = application, .key = key});
    }
    Send(std::move(ended));
  }
  EXPECT_THAT(CheckInvariants(partition()), ::testing::IsEmpty());
}

std::vector<JobCluster::AskId> JobCluster::Waiting() const {
  std::vector<AskId> waiting;
  for (const std::string& id : ApplicationIds(partition())) {
    const ApplicationView view = ViewApplication(partition(), id).value();
    for (const AllocationView& ask : view.asks) {
      waiting.emplace_back(id, ask.key);
      if (job(id).gang) break;
    }
  }
  return waiting;
}

Wait JobCluster::WaitOf(const AskId& ask) const {
  return Explain(partition(), ask.first, ask.second, now_).value().waits.at(0);
}

std::optional<absl::Time> JobCluster::StartOf(const AskId& ask) const {
  const auto found = starts_.find(ask);
  return found == starts_.end() ? std::nullopt : std::optional(found->second);
}

void FillAtRandom(JobCluster& cluster, uint64_t seed) {
  Dice dice(seed);
  Quotas quotas;
  int64_t cores = 20 + dice.Below(10);
  for (const char* owner :
       {"queue root.p", "queue root.p.a", "user alice in root.p.a"}) {
    if (dice.OneIn(2)) quotas.cores[owner] = cores;
    cores -= dice.Below(8);
  }
  if (dice.OneIn(4)) quotas.applications["queue root.p.a"] = 3 + dice.Below(3);
  if (dice.OneIn(4)) quotas.applications["user bob in root.p.a"] = 2;
  quotas.properties = dice.AnyOf(std::vector<std::string>{
      "", "", "berth.io/reservation.patience: 0s",
      "berth.io/reservation.patience: 20m", "berth.io/share-by: user"});
  cluster.Reload(quotas);
  for (int nodes = 2 + dice.Below(5); nodes > 0; --nodes)
    cluster.AddNode(dice.OneIn(3) ? "vcore=12,gpu=2" : "vcore=8,gpu=4");

  const bool one_leaf = dice.OneIn(2);
  const bool priorities = dice.OneIn(3);
  for (int i = 0, jobs = 15 + dice.Below(20); i < jobs; ++i) {
    Job job{.id = absl::StrCat("job-", i), .gang = dice.OneIn(4)};
    if (!one_leaf && dice.OneIn(2))
      job.queue = dice.OneIn(2) ? "root.p.b" : "root.c";
    if (dice.OneIn(3)) job.user = "bob";
    job.size = absl::StrCat("vcore=", 1 + dice.Below(job.gang ? 5 : 9));
    if (dice.OneIn(4)) absl::StrAppend(&job.size, ",gpu=", 1 + dice.Below(3));
    if (job.gang || dice.OneIn(4)) job.count = 2 + dice.Below(3);
    // Round ones, so that work often ends together.
    job.duration = absl::Minutes(10) * (1 + dice.Below(dice.OneIn(2) ? 3 : 30));
    if (priorities) job.priority = dice.Below(3);
    cluster.Submit(job);
    cluster.Advance(dice.AnyOf(
        std::vector{absl::ZeroDuration(), absl::Milliseconds(1300),
                    absl::Minutes(1), absl::Minutes(10), absl::Minutes(20)}));
  }
}

uint64_t SeedsToTry(uint64_t usual) {
  const char* text = std::getenv("BERTH_SEEDS");
  uint64_t seeds = 0;
  return text != nullptr && absl::SimpleAtoi(text, &seeds)
             ? std::max(seeds, usual)
             : usual;
}

}  // namespace berth::testing
