#include "simulator/virtual_cluster.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "core/quantity.h"
#include "core/text.h"
#include "simulator/domain_counter.h"
#include "simulator/job_entries.h"
#include "simulator/waiting_room.h"

namespace berth {
namespace {

// How long the scheduler's timers get to place something on an empty cluster.
// Without a bound, one that repeats would keep the simulation going for ever.
constexpr absl::Duration kPatience = absl::Hours(24);
// The same for queues that take room from one another in turn: how often each
// part of a job may be preempted while no work arrives or ends.
constexpr int64_t kFutilePreemptions = 100;
constexpr uint64_t kInstantsPerReport = 1024;

// Those of the first type in `TYPE=0,3;TYPE=1`.
uint64_t FirstDevices(absl::string_view tag) {
  uint64_t devices = 0;
  tag = tag.substr(0, tag.find(';'));
  for (const absl::string_view digits :
       absl::StrSplit(tag.substr(tag.find('=') + 1), ',')) {
    if (uint32_t number = 0; absl::SimpleAtoi(digits, &number))
      devices |= uint64_t{1} << number;
  }
  return devices;
}

class VirtualCluster {
 public:
  VirtualCluster(Engine& engine, const std::vector<Job>& jobs, WaitingRoom room,
                 DomainCounter domains)
      : engine_(engine),
        entries_(jobs, engine.PartitionName()),
        jobs_(jobs),
        room_(std::move(room)),
        domains_(std::move(domains)),
        states_(jobs.size()),
        arrivals_(jobs.size()) {
    log_.outcomes.resize(jobs.size());
    log_.levels = engine.Levels();
    std::iota(arrivals_.begin(), arrivals_.end(), 0);
    std::ranges::stable_sort(
        arrivals_, {}, [&jobs](uint32_t job) { return jobs[job].arrival; });
  }

  absl::Status AddNodes(const std::vector<SimulatedNode>& nodes) {
    NodeUpdate update;
    for (const SimulatedNode& node : nodes) {
      update.nodes.push_back({.partition = engine_.PartitionName(),
                              .id = node.name,
                              .attributes = node.attributes,
                              .capacity = node.capacity});
    }
    Send(std::move(update));
    for (const Reply& reply : std::exchange(out_.replies, {})) {
      if (const auto* rejected = std::get_if<NodeRejected>(&reply)) {
        return absl::InvalidArgumentError(absl::StrCat(
            "node ", Quoted(rejected->id), " is refused: ", rejected->reason));
      }
    }
    return absl::OkStatus();
  }

  SimulationLog Run(const Progress& progress) && {
    for (uint64_t instant = 0; Advance(); ++instant) {
      EndParts();
      SubmitJobs();
      do {
        engine_.Schedule(absl::UnixEpoch() + now_, out_);
      } while (Answer());
      kept_idle_ = engine_.KeptIdle();
      if (progress && instant % kInstantsPerReport == 0) progress(settled_);
    }
    log_.kept_out = room_.kept_out();
    for (const uint32_t job : arrivals_) {
      if (states_[job].unfinished == 0) continue;
      Abandon(job, engine_.WhyPending(JobEntries::IdOf(job)));
      // Brings in the next one, so that it too can be asked about.
      if (!entering_.empty()) Answer();
    }
    return std::move(log_);
  }

 private:
  // Of a job that has arrived.
  struct JobState {
    // Counts of parts. The first is 0 once the job is settled.
    int32_t unfinished = 0;
    int32_t pending = 0;
    absl::Duration pending_since;
    absl::Duration waited;
  };

  // A running part: its job and, if that has several, its allocation's id.
  using PartId = std::pair<uint32_t, std::string>;
  // When a part ends, and then the order in which they started.
  using EndKey = std::pair<absl::Duration, uint64_t>;

  void Send(Input event) {
    engine_.Apply(std::move(event), absl::UnixEpoch() + now_, out_);
  }

  absl::Duration NextArrival() const {
    return arrived_ < arrivals_.size() ? jobs_[arrivals_[arrived_]].arrival
                                       : absl::InfiniteDuration();
  }

  absl::Duration NextEnding() const {
    return endings_.empty() ? absl::InfiniteDuration()
                            : endings_.begin()->first.first;
  }

  // Moves the clock to the next instant at which anything can happen, if any.
  bool Advance() {
    const absl::Duration event = std::min(NextArrival(), NextEnding());
    const absl::Duration deadline =
        std::max(engine_.NextDeadline().value_or(absl::InfiniteFuture()) -
                     absl::UnixEpoch(),
                 now_ + absl::Nanoseconds(1));
    if (event == absl::InfiniteDuration() &&
        (settled_ == jobs_.size() || deadline > last_change_ + kPatience)) {
      return false;
    }
    const absl::Duration next = std::min(event, deadline);
    for (const auto& [type, amount] : kept_idle_) {
      idle_since_finish_[type] +=
          static_cast<double>(amount) * absl::ToDoubleSeconds(next - now_);
    }
    now_ = next;
    if (now_ == event) NoteArrivalOrEnding();
    return true;
  }

  void NoteArrivalOrEnding() {
    last_change_ = now_;
    if (!futile_.empty()) futile_.clear();
  }

  void EndParts() {
    AllocationUpdate parts;
    ApplicationUpdate applications;
    while (NextEnding() <= now_) {
      const PartId part = endings_.begin()->second;
      const uint32_t job = part.first;
      Stop(part, Stint::State::kRunning);
      if (FinishPart(job)) {
        // That releases its allocations too.
        applications.removed.push_back(entries_.Removal(job));
      } else {
        parts.releases.push_back(
            entries_.Release(job, part.second, Termination::kStoppedByRm));
      }
    }
    if (!parts.releases.empty()) Send(std::move(parts));
    if (!applications.removed.empty()) Send(std::move(applications));
  }

  // Counts a part that will not run again. Returns whether it was the last.
  bool FinishPart(uint32_t job) {
    if (--states_[job].unfinished > 0) return false;
    log_.outcomes[job].wait = states_[job].waited;
    log_.outcomes[job].end = now_;
    for (auto& [type, idle] : idle_since_finish_)
      log_.kept_idle[type] += std::exchange(idle, 0);
    ++settled_;
    return true;
  }

  void SubmitJobs() {
    // Bounds the memory for entries, where a whole trace arrives at once.
    constexpr size_t kBatch = 4096;
    while (NextArrival() <= now_) {
      for (; NextArrival() <= now_ && entering_.size() < kBatch; ++arrived_) {
        const uint32_t job = arrivals_[arrived_];
        const int32_t parts = jobs_[job].shape->parts();
        states_[job] = {
            .unfinished = parts, .pending = parts, .pending_since = now_};
        if (room_.Arrive(job)) entering_.push_back(job);
      }
      while (Answer()) {
      }
    }
  }

  void AddApplications() {
    ApplicationUpdate applications;
    AllocationUpdate asks;
    for (const uint32_t job : entering_) {
      const size_t first = asks.allocations.size();
      applications.added.push_back(entries_.Application(job));
      entries_.AppendAsks(job, jobs_[job].shape->parts(), 0, asks.allocations);
      for (size_t i = first; i < asks.allocations.size(); ++i)
        asks.allocations[i].created = absl::UnixEpoch() + jobs_[job].arrival;
    }
    Send(std::move(applications));
    for (const uint32_t job : entering_) NoteQueue(job);
    Send(std::move(asks));
    entering_.clear();
  }

  void LeaveRoom(uint32_t job) {
    if (const std::optional<uint32_t> next = room_.Leave(job))
      entering_.push_back(*next);
  }

  void NoteQueue(uint32_t job) {
    std::string path = engine_.QueueOf(JobEntries::IdOf(job));
    if (path.empty()) path = engine_.QueueFor(entries_.Application(job));
    const auto [known, first] =
        queue_numbers_.try_emplace(path, log_.queues.size());
    log_.outcomes[job].queue = known->second;
    if (first) log_.queues.push_back(path);
    // A dynamic queue that has only refused jobs has not been there to ask.
    if (!first && log_.guarantees.contains(path)) return;
    for (size_t dot = path.size(); dot != path.npos; dot = path.rfind('.')) {
      path.resize(dot);
      if (auto guarantee = engine_.GuaranteeOf(path))
        log_.guarantees.try_emplace(path, *std::move(guarantee));
    }
  }

  // Acts on the replies. Returns whether that has told the engine anything.
  bool Answer() {
    replies_.clear();
    replies_.swap(out_.replies);
    for (const Reply& reply : replies_) {
      if (const auto* placed = std::get_if<Placed>(&reply)) {
        OnPlaced(*placed);
      } else if (const auto* released = std::get_if<Released>(&reply)) {
        OnReleased(*released);
      } else if (const auto* ask = std::get_if<AllocationRejected>(&reply)) {
        Abandon(JobEntries::JobOf(ask->application), ask->reason);
      } else if (const auto* app = std::get_if<ApplicationRejected>(&reply)) {
        Refuse(JobEntries::JobOf(app->id), app->reason);
      }
    }
    for (const auto& [job, nodes] : std::exchange(gang_nodes_, {}))
      log_.spans[job] = domains_.Count(nodes);
    // A gang may be placed and preempted in one go, so the order matters.
    bool any = !entering_.empty();
    if (any) AddApplications();
    for (AllocationUpdate* update : {&members_, &releases_, &retries_}) {
      if (update->allocations.empty() && update->releases.empty()) continue;
      Send(std::exchange(*update, {}));
      any = true;
    }
    if (removals_.removed.empty()) return any;
    Send(std::exchange(removals_, {}));
    return true;
  }

  // A gang starts with its first placeholder, since all are placed at once.
  void OnPlaced(const Placed& placed) {
    const uint32_t job = JobEntries::JobOf(placed.application);
    const JobShape& shape = *jobs_[job].shape;
    JobOutcome& outcome = log_.outcomes[job];
    if (placed.traits.placeholder && outcome.preemptions == 0 &&
        !log_.levels.empty())
      gang_nodes_[job].push_back(placed.node);
    if (states_[job].pending == 0 || (shape.gang && !placed.traits.placeholder))
      return;
    if (!outcome.start.has_value()) {
      outcome.start = now_;
      outcome.node = placed.node;
      outcome.devices = FirstDevices(placed.devices);
      LeaveRoom(job);
    }
    AddPending(job, -1);
    const PartId part(job, shape.parts() > 1 ? placed.id : "");
    const EndKey end(now_ + jobs_[job].duration, ++starts_);
    running_.emplace(part, end);
    endings_.emplace(end, part);
    if (shape.gang)
      entries_.AppendMembers(job, outcome.preemptions, members_.allocations);
  }

  void OnReleased(const Released& released) {
    if (released.termination == Termination::kStoppedByRm) return;
    const uint32_t job = JobEntries::JobOf(released.application);
    const JobShape& shape = *jobs_[job].shape;
    // Nothing else releases what is pending, and no other gang here times out.
    if (released.counted_ask) {
      last_change_ = now_;
      return Abandon(
          job,
          absl::StrCat("its gang of ", FormatResource(*shape.part),
                       " timed out, being too large even for the empty nodes"));
    }
    const PartId part(job, shape.parts() > 1 ? released.id : "");
    // Then all of its gang is being stopped already.
    if (!running_.contains(part)) return;
    if (released.termination == Termination::kPlaceholderReplaced) {
      releases_.releases.push_back(
          entries_.Release(job, released.id, released.termination));
    } else if (released.termination == Termination::kTimeout) {
      OnTimedOut(part);
    } else {
      OnPreempted(part);
    }
  }

  void OnTimedOut(const PartId& part) {
    const uint32_t job = part.first;
    log_.outcomes[job].stopped_after = Stop(part, Stint::State::kLost);
    NoteArrivalOrEnding();
    releases_.releases.push_back(
        entries_.Release(job, part.second, Termination::kTimeout));
    if (FinishPart(job)) removals_.removed.push_back(entries_.Removal(job));
  }

  void OnPreempted(const PartId& part) {
    const uint32_t job = part.first;
    const JobShape& shape = *jobs_[job].shape;
    Stop(part, Stint::State::kLost);
    last_change_ = now_;
    const int32_t attempt = ++log_.outcomes[job].preemptions;
    if (++futile_[job] >= kFutilePreemptions * shape.parts()) {
      return Abandon(
          job, absl::StrFormat(
                   "it was preempted %d times while no work arrived or ended",
                   kFutilePreemptions));
    }
    releases_.releases.push_back(
        entries_.Release(job, part.second, Termination::kPreempted));
    if (shape.gang) {
      // Members that had yet to replace their placeholders.
      releases_.releases.push_back(
          entries_.Release(job, "", Termination::kStoppedByRm));
      releases_.releases.back().pending_only = true;
    }
    AddPending(job, 1);
    entries_.AppendAsks(job, 1, attempt, retries_.allocations);
  }

  // Returns how long it ran.
  absl::Duration Stop(const PartId& part, Stint::State state) {
    const EndKey end = running_.extract(part).mapped();
    endings_.erase(end);
    const absl::Duration start = end.first - jobs_[part.first].duration;
    Record(part.first, start, 1, state);
    return now_ - start;
  }

  void AddPending(uint32_t job, int32_t change) {
    JobState& state = states_[job];
    if (state.pending > 0) {
      state.waited += now_ - state.pending_since;
      Record(job, state.pending_since, state.pending, Stint::State::kPending);
    }
    state.pending += change;
    state.pending_since = now_;
  }

  void Record(uint32_t job, absl::Duration from, int32_t parts,
              Stint::State state) {
    if (from == now_) return;
    if (!log_.stints.empty()) {
      Stint& last = log_.stints.back();
      if (last.job == job && last.state == state && last.from == from &&
          last.to == now_) {
        last.parts += parts;
        return;
      }
    }
    log_.stints.push_back({from, now_, job, parts, state});
  }

  // Gives up on a job whose application exists.
  void Abandon(uint32_t job, const std::string& reason) {
    // The ask of a rejected application is rejected too, and says less.
    if (states_[job].unfinished == 0) return;
    for (auto at = running_.lower_bound({job, ""});
         at != running_.end() && at->first.first == job;
         at = running_.lower_bound({job, ""})) {
      Stop(PartId(at->first), Stint::State::kLost);
    }
    Refuse(job, reason);
    removals_.removed.push_back(entries_.Removal(job));
  }

  void Refuse(uint32_t job, const std::string& reason) {
    const auto [known, first] =
        reason_numbers_.try_emplace(reason, log_.reasons.size());
    if (first) log_.reasons.push_back(reason);
    log_.outcomes[job].reason = known->second;
    states_[job] = {};
    if (!log_.outcomes[job].start.has_value()) LeaveRoom(job);
    ++settled_;
  }

  Engine& engine_;
  const JobEntries entries_;
  const std::vector<Job>& jobs_;
  WaitingRoom room_;
  const DomainCounter domains_;
  std::vector<JobState> states_;
  SimulationLog log_;
  absl::flat_hash_map<std::string, uint32_t> queue_numbers_ = {{"", 0}};
  absl::flat_hash_map<std::string, uint32_t> reason_numbers_;

  // Jobs in order of arrival, of which the first `arrived_` have come.
  std::vector<uint32_t> arrivals_;
  size_t arrived_ = 0;
  // How many have finished or been refused.
  size_t settled_ = 0;
  // Each is the other turned round.
  absl::btree_map<PartId, EndKey> running_;
  absl::btree_map<EndKey, PartId> endings_;
  uint64_t starts_ = 0;
  // Each job's preemptions since the last arrival or ending.
  absl::flat_hash_map<uint32_t, int64_t> futile_;

  // As the last instant left it.
  NamedResource kept_idle_;
  // Its integral since a job last finished. That counts only once another does,
  // since the makespan ends with the last.
  absl::btree_map<std::string, double> idle_since_finish_;

  absl::Duration now_;
  // The latest arrival, ending, preemption or timeout of a gang.
  absl::Duration last_change_;
  Output out_;
  std::vector<Reply> replies_;
  // The nodes of the gangs that those start for the first time.
  absl::flat_hash_map<uint32_t, std::vector<std::string>> gang_nodes_;
  // What Answer() is about to send, in this order.
  std::vector<uint32_t> entering_;
  AllocationUpdate members_;
  AllocationUpdate releases_;
  AllocationUpdate retries_;
  ApplicationUpdate removals_;
};

}  // namespace

absl::StatusOr<SimulationLog> RunVirtualCluster(
    Engine& engine, const std::vector<SimulatedNode>& nodes,
    const std::vector<Job>& jobs, const Progress& progress, int64_t crowd) {
  VirtualCluster cluster(engine, jobs, WaitingRoom(jobs, nodes, crowd),
                         DomainCounter(nodes, engine.Levels()));
  if (absl::Status fault = cluster.AddNodes(nodes); !fault.ok()) return fault;
  return std::move(cluster).Run(progress);
}

}  // namespace berth
