#include "scheduler/forecast/play.h"

#include <algorithm>
#include <variant>

#include "absl/strings/str_cat.h"
#include "scheduler/apply/decide.h"
#include "scheduler/apply/releases.h"
#include "scheduler/forecast/restore.h"

namespace berth {
namespace {

// How many plans are made between two questions of whether to go on.
constexpr int64_t kStepsAtOnce = 64;
// How long timers get to place something once no more work will end. A holder
// that waits for foreign work would else be reviewed for ever.
constexpr absl::Duration kWaitForTimers = absl::Hours(24);

// The shim of a private partition. It answers at once, sends a real ask for
// each placeholder that has none, and releases work at its expected end.
// Foreign work has no such end, and stays.
class VirtualShim {
 public:
  VirtualShim(const SchedulerOptions& options, absl::Time now,
              Forecast& forecast)
      : partition_(options, shared_, journal_),
        now_(now),
        last_end_(now),
        forecast_(forecast) {
    journal_.events.SetCapacity(0);
  }

  bool Load(const BooksCopy& books) {
    if (!Restore(step(), books)) return false;
    out_ = {};
    for (const ApplicationCopy& copy : books.applications) {
      Application& application = *partition_.FindApplication(copy.id);
      for (const Allocation* one : application.allocations.All()) {
        if (one->placed()) ExpectEnd(*one);
      }
      SendRealAsks(application);
    }
    return true;
  }

  bool Run(int64_t depth, absl::FunctionRef<bool()> may_go_on) {
    do {
      // All that ends at one instant is released before anything is decided.
      ReleaseEnded();
      for (bool busy = true; busy;) {
        if (placements_ >= depth || !may_go_on()) return false;
        const bool at_rest = Decide(step(), kStepsAtOnce);
        ReadReplies();
        busy = !at_rest || Answer();
      }
    } while (shared_.pending > 0 && Advance());
    return true;
  }

 private:
  struct End {
    ReleaseEntry release;
    bool guessed = false;
  };

  StepContext step() { return {partition_, now_, out_}; }

  template <typename Named>
  Allocation* Find(const Named& named) const {
    const Application* owner = partition_.FindApplication(named.application);
    if (owner == nullptr) return nullptr;
    return named.id.empty() ? owner->allocations.FindKeyed(named.key)
                            : owner->allocations.FindById(named.id);
  }

  // For work that has started, or has been asked to stop. A placeholder lasts
  // until then.
  void ExpectEnd(const Allocation& one) {
    const bool stopping = one.departure != Departure::kNone;
    if (one.is_placeholder() && !stopping) return;
    const RunTime& run_time = one.run_time;
    absl::Time end = run_time.started +
                     std::min(absl::Seconds(run_time.expected), run_time.limit);
    const bool unknown = stopping || end < now_;
    if (unknown) {
      end = absl::FromUnixSeconds(
          ExpectationOf(run_time).EndAfter(absl::ToUnixSeconds(now_)));
    }
    ends_.emplace(end, End{{.application = one.application->id,
                            .key = one.key,
                            .id = one.rare->id},
                           unknown || run_time.guessed});
  }

  void ReleaseEnded() {
    for (; !ends_.empty() && ends_.begin()->first <= now_;
         ends_.erase(ends_.begin())) {
      const End& end = ends_.begin()->second;
      // Work that was asked to stop has two ends.
      if (Find(end.release) == nullptr) continue;
      if (end.guessed) basis_ = StartBasis::kGuesses;
      HandleRelease(step(), end.release);
      last_end_ = now_;
    }
    partition_.backlog.Flush();
  }

  bool Advance() {
    const absl::Time deadline = NextDeadline(partition_);
    if (ends_.empty() && deadline > last_end_ + kWaitForTimers) return false;
    now_ = ends_.empty() ? deadline : std::min(deadline, ends_.begin()->first);
    return true;
  }

  void ReadReplies() {
    for (const Reply& reply : out_.replies) {
      if (const auto* placed = std::get_if<Placed>(&reply)) Read(*placed);
      if (const auto* released = std::get_if<Released>(&reply)) Read(*released);
    }
    out_.replies.clear();
  }

  void Read(const Placed& placed) {
    const Allocation* one = Find(placed);
    if (one == nullptr) return;
    ExpectEnd(*one);
    if (!one->replaced_placeholder) ++placements_;
    if (one->is_placeholder()) with_placeholders_.insert(placed.application);
    if (Forecast::Waiting* waiting = FindWaiting(placed.application))
      waiting->starts.try_emplace(placed.key, ExpectedStart{now_, basis_});
  }

  void Read(const Released& released) {
    if (released.termination == Termination::kStoppedByRm) return;
    if (released.termination == Termination::kPlaceholderReplaced) {
      confirmations_.push_back({.application = released.application,
                                .key = released.key,
                                .id = released.id,
                                .termination = released.termination});
    } else if (const Allocation* one = Find(released)) {
      ExpectEnd(*one);
    } else if (Forecast::Waiting* waiting = FindWaiting(released.application)) {
      // Only its gang's timeout releases an ask.
      waiting->gang_timeout = now_;
    }
  }

  Forecast::Waiting* FindWaiting(const std::string& id) {
    const auto found = forecast_.applications.find(id);
    return found == forecast_.applications.end() ? nullptr : &found->second;
  }

  // Returns whether there was anything to answer.
  bool Answer() {
    const bool any = !with_placeholders_.empty() || !confirmations_.empty();
    for (const std::string& id : std::exchange(with_placeholders_, {})) {
      if (Application* application = partition_.FindApplication(id))
        SendRealAsks(*application);
    }
    for (const ReleaseEntry& release : std::exchange(confirmations_, {}))
      HandleRelease(step(), release);
    partition_.backlog.Flush();
    return any;
  }

  void SendRealAsks(Application& application) {
    if (application.placeholders() == 0 ||
        application.state == ApplicationState::kCompleting)
      return;
    for (const auto& [name, group] : application.gang->task_groups) {
      if (!group.asks.empty() || !group.delayed.empty()) continue;
      for (const auto& [age, placeholder] : group.idle)
        SendRealAsk(*placeholder);
    }
  }

  void SendRealAsk(const Allocation& placeholder) {
    if (partition_.root.pending.FindOverflow(placeholder.size()).has_value())
      return;
    auto ask = std::make_unique<Allocation>(
        Allocation{.application = placeholder.application,
                   .shape = placeholder.shape,
                   .details = placeholder.details,
                   .created = now_,
                   .run_time = placeholder.run_time,
                   .arrival = ++partition_.arrivals,
                   .traits = placeholder.traits});
    ask->traits.placeholder = false;
    ask->key = absl::StrCat(ask->arrival);
    AllocationSet& set = placeholder.application->allocations;
    while (!set.WithKey(ask->key).empty()) ask->key += '+';
    partition_.ledger.AddPending(set.AddKeyed(std::move(ask)), 1);
  }

  RmShared shared_;
  Journal journal_;
  Partition partition_;
  Output out_;
  absl::Time now_;
  absl::Time last_end_;

  // Those of one instant are in the order in which they were added.
  absl::btree_multimap<absl::Time, End> ends_;
  // What Answer() has to do.
  absl::btree_set<std::string> with_placeholders_;
  std::vector<ReleaseEntry> confirmations_;

  Forecast& forecast_;
  int64_t placements_ = 0;
  StartBasis basis_ = StartBasis::kEstimates;
};

}  // namespace

bool PlayForward(const BooksCopy& books, absl::Time now, int64_t depth,
                 absl::FunctionRef<bool()> may_go_on, Forecast& forecast) {
  const auto shim = std::make_unique<VirtualShim>(books.options, now, forecast);
  return shim->Load(books) && shim->Run(depth, may_go_on);
}

}  // namespace berth
