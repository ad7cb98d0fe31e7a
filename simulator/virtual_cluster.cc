#include "simulator/virtual_cluster.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <numeric>
#include <queue>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/text.h"

namespace berth {
namespace {

// How long the scheduler's timers get to place something on an empty cluster.
// Without a bound, one that repeats would keep the simulation going for ever.
constexpr absl::Duration kPatience = absl::Hours(24);

class VirtualCluster {
 public:
  VirtualCluster(Engine& engine, const std::vector<Job>& jobs)
      : engine_(engine),
        partition_(engine.PartitionName()),
        jobs_(jobs),
        outcomes_(jobs.size()),
        arrivals_(jobs.size()) {
    std::iota(arrivals_.begin(), arrivals_.end(), 0);
    std::ranges::stable_sort(arrivals_, {},
                             [&jobs](size_t job) { return jobs[job].arrival; });
  }

  absl::Status IndexJobs() {
    by_name_.reserve(jobs_.size());
    for (size_t job = 0; job < jobs_.size(); ++job) {
      if (!by_name_.emplace(jobs_[job].name, job).second) {
        return absl::InvalidArgumentError(
            absl::StrCat("two jobs are called ", Quoted(jobs_[job].name)));
      }
    }
    return absl::OkStatus();
  }

  absl::Status AddNodes(const std::vector<SimulatedNode>& nodes) {
    NodeUpdate update;
    for (const SimulatedNode& node : nodes) {
      update.nodes.push_back({.partition = partition_,
                              .id = node.name,
                              .attributes = node.attributes,
                              .capacity = node.capacity});
    }
    Output out;
    engine_.Apply(std::move(update), now_, out);
    for (const Reply& reply : out.replies) {
      if (const auto* rejected = std::get_if<NodeRejected>(&reply)) {
        return absl::InvalidArgumentError(absl::StrCat(
            "node ", Quoted(rejected->id), " is refused: ", rejected->reason));
      }
    }
    return absl::OkStatus();
  }

  std::vector<JobOutcome> Run() && {
    while (Advance()) {
      EndJobs();
      SubmitJobs();
      engine_.Schedule(now_, out_);
      HandleReplies();
    }
    for (size_t job = 0; job < jobs_.size(); ++job) {
      JobOutcome& outcome = outcomes_[job];
      if (!outcome.wait.has_value() && outcome.reason.empty()) {
        outcome.reason = engine_.WhyPending(jobs_[job].name);
      }
    }
    return std::move(outcomes_);
  }

 private:
  using Ending = std::pair<absl::Time, size_t>;

  absl::Time ArrivalOf(size_t job) const {
    return absl::UnixEpoch() + jobs_[job].arrival;
  }

  absl::Time NextArrival() const {
    return arrived_ < arrivals_.size() ? ArrivalOf(arrivals_[arrived_])
                                       : absl::InfiniteFuture();
  }

  absl::Time NextEnding() const {
    return endings_.empty() ? absl::InfiniteFuture() : endings_.top().first;
  }

  // Moves the clock to the next instant at which anything can happen, if any.
  bool Advance() {
    const absl::Time event = std::min(NextArrival(), NextEnding());
    const absl::Time deadline =
        std::max(engine_.NextDeadline().value_or(absl::InfiniteFuture()),
                 now_ + absl::Nanoseconds(1));
    if (event == absl::InfiniteFuture() &&
        (waiting_ == 0 || deadline > last_event_ + kPatience)) {
      return false;
    }
    now_ = std::min(event, deadline);
    if (now_ == event) last_event_ = now_;
    return true;
  }

  // Removing an application releases its allocation too.
  void EndJobs() {
    ApplicationUpdate update;
    for (; NextEnding() <= now_; endings_.pop()) {
      update.removed.push_back(
          {.partition = partition_, .id = jobs_[endings_.top().second].name});
    }
    if (!update.removed.empty()) engine_.Apply(std::move(update), now_, out_);
  }

  void SubmitJobs() {
    ApplicationUpdate applications;
    AllocationUpdate asks;
    for (; NextArrival() <= now_; ++arrived_, ++waiting_) {
      const Job& job = jobs_[arrivals_[arrived_]];
      applications.added.push_back(ApplicationOf(job));
      asks.allocations.push_back(AskOf(job));
    }
    if (asks.allocations.empty()) return;
    engine_.Apply(std::move(applications), now_, out_);
    engine_.Apply(std::move(asks), now_, out_);
  }

  // With a group given, no resolver asks this host about the trace's users.
  NewApplication ApplicationOf(const Job& job) const {
    return {.partition = partition_,
            .id = job.name,
            .queue = job.queue,
            .submitter = {.user = job.user, .groups = {job.user}},
            .tags = {{"namespace", job.queue}}};
  }

  AllocationEntry AskOf(const Job& job) const {
    AllocationEntry ask{.partition = partition_,
                        .application = job.name,
                        .key = job.name,
                        .size = std::make_shared<NamedResource>(job.size)};
    if (!job.node_selector.empty()) {
      ask.details = std::make_shared<AskDetails>(
          AskDetails{.tags = {{kNodeSelectorTag, job.node_selector}}});
    }
    return ask;
  }

  void HandleReplies() {
    for (const Reply& reply : out_.replies) {
      if (const auto* placed = std::get_if<Placed>(&reply)) {
        Start(by_name_.at(placed->application), placed->node);
      } else if (const auto* ask = std::get_if<AllocationRejected>(&reply)) {
        Refuse(by_name_.at(ask->application), ask->reason);
      } else if (const auto* app = std::get_if<ApplicationRejected>(&reply)) {
        Refuse(by_name_.at(app->id), app->reason);
      }
    }
    out_.replies.clear();
  }

  void Start(size_t job, const std::string& node) {
    outcomes_[job] = {.wait = now_ - ArrivalOf(job), .node = node};
    endings_.emplace(now_ + jobs_[job].duration, job);
    --waiting_;
  }

  // The ask of a rejected application is rejected too, and says less.
  void Refuse(size_t job, const std::string& reason) {
    if (!outcomes_[job].reason.empty()) return;
    outcomes_[job].reason = reason;
    --waiting_;
  }

  Engine& engine_;
  const std::string partition_;
  const std::vector<Job>& jobs_;
  absl::flat_hash_map<absl::string_view, size_t> by_name_;
  std::vector<JobOutcome> outcomes_;

  // Jobs in order of arrival, of which the first `arrived_` have come.
  std::vector<size_t> arrivals_;
  size_t arrived_ = 0;
  size_t waiting_ = 0;
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> endings_;

  absl::Time now_ = absl::UnixEpoch();
  // The latest arrival or ending.
  absl::Time last_event_ = absl::UnixEpoch();
  Output out_;
};

}  // namespace

absl::StatusOr<std::vector<JobOutcome>> RunVirtualCluster(
    Engine& engine, const std::vector<SimulatedNode>& nodes,
    const std::vector<Job>& jobs) {
  VirtualCluster cluster(engine, jobs);
  if (absl::Status fault = cluster.IndexJobs(); !fault.ok()) return fault;
  if (absl::Status fault = cluster.AddNodes(nodes); !fault.ok()) return fault;
  return std::move(cluster).Run();
}

}  // namespace berth
