#include "tests/soak/world.h"

#include <algorithm>
#include <array>
#include <deque>

#include "tests/soak/audit.h"
#include "tests/soak/callers.h"
#include "tests/soak/workload.h"

namespace berth::soak {
namespace {

struct Rm {
  Rm(Site& site, const std::string& id, absl::Duration pause)
      : shim(site, id), workload(site, shim, pause) {}

  const std::string& id() { return shim.beliefs().rm; }

  Shim shim;
  Workload workload;
};

class World {
 public:
  World(const RunOptions& options, Tally& tally)
      : stage_(options, tally),
        pause_(absl::Milliseconds(stage_.AnyOf(std::array{200, 1000, 3000}))),
        callers_(site_, 10 * pause_,
                 [this] {
                   for (Rm& rm : rms_) rm.shim.NoteReload();
                 }),
        faults_(stage_, {{&World::RestartServer, 2},
                         {&World::RestartShim, 2},
                         {&World::BreakConnection, 3},
                         {&World::DelayStream, 4},
                         {&World::StopReading, 2},
                         {&World::CloseStreams, 1},
                         {&World::StallThread, 3},
                         {&World::TroubleStore, 4},
                         {&World::FillDisk, 1}}),
        silence_(stage_.OneIn(4)),
        flood_(silence_ && stage_.OneIn(4)) {
    site_.after_scheduler = [this] {
      CheckPartitions(site_);
      for (Rm& rm : rms_) rm.shim.link().Poll();
    };
    site_.after_admission = [this] { callers_.CheckAdmissions(); };
    site_.Restart();
    for (int i = 0, count = stage_.AnyOf(std::array{1, 1, 2, 2, 3}); i < count;
         ++i)
      rms_.emplace_back(site_, absl::StrCat("rm", i), pause_)
          .shim.link()
          .Start();
    AwaitFault();
  }

  // The server goes first, since its mailboxes lead to the links.
  ~World() { site_.server.reset(); }

  void Run() {
    Storm();
    if (silence_) Silence();
    Storm();
    Calm();
    RunAllThatCan();
    Empty();
  }

 private:
  // Returns whether all shims agree with the scheduler.
  bool Step() {
    stage_.Step();
    bool agreed = true;
    for (Rm& rm : rms_) agreed &= rm.shim.Reconcile();
    return agreed;
  }

  void Storm() {
    for (int left = 1000 + stage_.Below(6000); left > 0; --left) Step();
  }

  // No shim reads for longer than the server's patience. Other faults would
  // mostly cut that short.
  void Silence() {
    const absl::Duration duration = Dispatcher::kPatience + absl::Seconds(10);
    const absl::Time end = stage_.now() + duration;
    fault_thread_.Stall(duration);
    for (Rm& rm : rms_) {
      stage_.Count("fault: shim stops reading");
      rm.shim.link().Deafen(duration);
    }
    if (flood_) {
      stage_.Count("fault: flood of unread responses");
      stage_.AnyOf(rms_).workload.Flood();
    }
    while (stage_.now() < end) Step();
  }

  // Lets at least `duration` pass, and then whatever is on its way arrive.
  void Wait(absl::Duration duration) {
    constexpr int kMostEvents = 200'000;
    const absl::Time end = stage_.now() + duration;
    fault_thread_.SetTimer(end, [] {});
    for (int events = 0; !(Step() && stage_.now() >= end && AllAtRest());
         ++events)
      Require(events < kMostEvents && stage_.now() < end + absl::Minutes(5),
              "progress: the system does not come to rest");
  }

  bool AllAtRest() {
    return site_.server->tokens_at_rest() &&
           std::ranges::all_of(rms_, [this](Rm& rm) {
             return rm.shim.link().idle() && IsAtRest(site_, rm.id());
           });
  }

  int64_t Traffic() const {
    int64_t traffic = 0;
    for (const Rm& rm : rms_) traffic += rm.shim.traffic();
    return traffic;
  }

  void Calm() {
    if (stage_.tracing()) stage_.Trace("the faults end");
    stage_.Calm();
    fault_thread_.Clear();
    site_.store.SetDiskFull(false);
    Wait(absl::Seconds(1));
    callers_.ReleaseTokens();
  }

  // The reference knows nothing of pools, so tagged tasks finish at once and
  // leave their tokens to the next.
  void RunAllThatCan() {
    // Far longer than any retry takes.
    constexpr int kMostIdleSeconds = 8;
    absl::Time lapse_by = stage_.now();
    for (Rm& rm : rms_) {
      if (!site_.settings.pools.empty())
        lapse_by = std::max(lapse_by, rm.shim.link().tokens_lapse_by());
    }
    const absl::Time give_up = lapse_by + absl::Minutes(10);
    for (int idle_seconds = 0;;) {
      const int64_t before = Traffic();
      for (Rm& rm : rms_) rm.workload.Tidy();
      Wait(absl::Seconds(stage_.now() < lapse_by ? 5 : 1));
      Require(stage_.now() < give_up,
              "progress: placing and preempting do not end");
      idle_seconds =
          Traffic() == before && stage_.now() > lapse_by ? idle_seconds + 1 : 0;
      if (idle_seconds < 2) continue;
      std::string undone;
      for (Rm& rm : rms_) undone += FindUndone(site_, rm.id());
      if (undone.empty())
        return stage_.Count("check: the reference finds nothing to do");
      Require(idle_seconds < kMostIdleSeconds,
              "progress: the reference would make ", undone);
    }
  }

  void Empty() {
    callers_.FinishJobs();
    for (Rm& rm : rms_) rm.workload.ReleaseEverything();
    Wait(absl::Seconds(2));
    for (Rm& rm : rms_) {
      CheckNothingIsCharged(site_, rm.id());
      CompareTokens(site_, rm.id(), absl::InfinitePast());
      rm.workload.RemoveEverything();
    }
    // A report has the mean since the last one.
    Wait(site_.traits.history ? 3 * site_.settings.usage.interval
                              : absl::Seconds(1));
    for (Rm& rm : rms_) CheckNothingIsLeft(site_, rm.id());
    callers_.CheckNothingIsLeft();
    stage_.Count("check: all is back at zero");
  }

  void AwaitFault() {
    fault_thread_.PostAfter(
        stage_.Within(stage_.OneIn(4) ? pause_ : 30 * pause_), [this] {
          faults_.Perform(*this);
          AwaitFault();
        });
  }

  Link& AnyLink() { return stage_.AnyOf(rms_).shim.link(); }
  // Now and then longer than the server's patience.
  absl::Duration RandomSpell() {
    return stage_.OneIn(8)
               ? absl::Seconds(55) + stage_.Within(absl::Seconds(60))
               : stage_.Within(absl::Seconds(6));
  }

  void RestartServer() {
    stage_.Count("fault: server restart");
    site_.Restart();
    for (Rm& rm : rms_) rm.shim.link().Cut();
  }

  void RestartShim() {
    stage_.Count("fault: shim restart");
    AnyLink().Start();
  }

  void BreakConnection() {
    stage_.Count("fault: broken connection");
    AnyLink().Cut();
  }

  void DelayStream() {
    stage_.Count("fault: delayed stream");
    AnyLink().Delay(stage_.Within(absl::Seconds(4)));
  }

  void StopReading() {
    stage_.Count("fault: shim stops reading");
    AnyLink().Deafen(RandomSpell());
  }

  void CloseStreams() {
    for (Rm& rm : rms_) rm.shim.link().Leave(RandomSpell());
  }

  void StallThread() {
    stage_.Count("fault: stalled server thread");
    Server& server = *site_.server;
    const absl::Duration duration = stage_.Within(absl::Seconds(7));
    stage_
        .AnyOf(std::array{&server.loop, &server.token_thread,
                          &server.keeper_thread, &server.watchdog_thread,
                          &server.usage_thread, &server.admission_thread})
        ->Stall(duration);
    site_.store.NoteTroubleUntil(stage_.now() + duration);
  }

  void TroubleStore() {
    const auto trouble = static_cast<FaultyStore::Trouble>(stage_.Below(4));
    site_.store.Begin(trouble, RandomSpell());
  }

  void FillDisk() {
    stage_.Count("fault: disk full");
    site_.store.SetDiskFull(true);
    fault_thread_.SetTimer(stage_.now() + RandomSpell(),
                           [this] { site_.store.SetDiskFull(false); });
  }

  Stage stage_;
  // The longest between two actions of a shim. All else is paced by it.
  const absl::Duration pause_;
  Site site_{stage_};
  Callers callers_;
  std::deque<Rm> rms_;
  Repertoire<World> faults_;
  const bool silence_;
  // It is dear, so few seeds have one.
  const bool flood_;
  Thread fault_thread_{stage_, "event: a fault begins or ends"};
};

}  // namespace

void Simulate(const RunOptions& options, Tally& tally) {
  World(options, tally).Run();
}

}  // namespace berth::soak
