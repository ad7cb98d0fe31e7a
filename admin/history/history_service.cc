#include "admin/history/history_service.h"

#include <algorithm>
#include <utility>

#include "admin/history/control_table.h"
#include "core/limits.h"
#include "core/text.h"
#include "rmproxy/clock.h"
#include "scheduler/views/controls.h"

namespace berth {
namespace {

// Taking that many costs the loop under a millisecond, and writing them holds
// the database for about ten.
constexpr size_t kRunsPerTransaction = 400;

// The first news after a quiet spell is mostly the start of more.
constexpr absl::Duration kGathering = absl::Seconds(1);
// After a write the writer rests, so that it takes about a twentieth of a core,
// and a busy application is written once for many changes.
constexpr int kRestFactor = 20;
constexpr absl::Duration kLongestRest = absl::Seconds(5);
// How often it notes that running work still runs, or tries again after a
// failure.
constexpr absl::Duration kHeartbeat = absl::Seconds(5);
constexpr absl::Duration kTidyEvery = absl::Minutes(1);

constexpr size_t kMostUnwrittenCalls = 200'000;

bool SaysTheSame(const Controls& controls, const Control& control) {
  const auto found = controls.find(control.key);
  if (found == controls.end() || !control.terms.has_value())
    return found == controls.end() && !control.terms.has_value();
  const ControlTerms& terms = found->second;
  return terms.priority == control.terms->priority &&
         terms.queue == control.terms->queue &&
         (control.terms->reason.empty() ||
          terms.reason == control.terms->reason);
}

}  // namespace

absl::StatusOr<std::unique_ptr<HistoryService>> HistoryService::Start(
    HistorySettings settings, Database& database, ClusterAdmin& cluster) {
  std::vector<Control> controls;
  int64_t first_life = 0;
  absl::Status fault = database.Transact([&](SQLite::Database& sqlite) {
    controls = LoadControls(sqlite);
    first_life = RunWriter::FindFirstLife(sqlite);
  });
  if (!fault.ok()) return fault;
  for (const Control& control : controls) cluster.SetControl(control);
  if (settings.enabled) cluster.KeepRuns();
  return std::unique_ptr<HistoryService>(
      new HistoryService(settings, database, cluster, first_life));
}

HistoryService::HistoryService(HistorySettings settings, Database& database,
                               ClusterAdmin& cluster, int64_t first_life)
    : settings_(settings),
      database_(database),
      cluster_(cluster),
      numbering_{.first_life = first_life},
      on_news_(std::make_shared<const std::function<void()>>(
          [this] { writer_.Post([this] { NoteNews(); }); })) {
  writer_.Post([this] { Tick(); });
}

// Asio throws only if a system call fails, and threads must not outlive this.
// NOLINTNEXTLINE(bugprone-exception-escape)
HistoryService::~HistoryService() {
  writer_.Call([&] {
    on_news_.reset();
    WriteAll().IgnoreError();
  });
  // After this, the loop cannot be in the middle of its call.
  cluster_.Inspect([](ClusterContext& /*context*/) {});
  writer_.Stop();
  reader_.Stop();
}

void HistoryService::Audit(AuditEntry entry) {
  const bool workload = entry.workload;
  entry.change = std::string(Truncate(entry.change, limits::kAuditTextBytes));
  std::unique_lock lock(mutex_);
  if (workload && unwritten_calls_.size() >= kMostUnwrittenCalls) {
    ++dropped_calls_;
    return;
  }
  const bool is_first = unwritten_calls_.empty();
  unwritten_calls_.push_back({std::move(entry), ToWallTime(SteadyNow())});
  lock.unlock();
  if (!workload) {
    writer_.Call([&] { WriteAll().IgnoreError(); });
  } else if (is_first) {
    writer_.Post([this] { NoteNews(); });
  }
}

// On the writer, so that the end of an earlier control cannot be stored after
// this one.
absl::StatusOr<std::optional<Control>> HistoryService::SetControl(
    const Control& wanted) {
  absl::StatusOr<Control> control;
  bool same = false;
  writer_.Call([&] {
    cluster_.Inspect([&](ClusterContext& context) {
      control =
          ResolveControl(context.Partitions(), context.controls(), wanted);
      same = control.ok() && SaysTheSame(context.controls(), *control);
    });
    if (!control.ok() || same) return;
    absl::Status fault = WriteAll();
    if (fault.ok())
      fault = database_.Transact(
          [&](SQLite::Database& sqlite) { StoreControl(sqlite, *control); });
    if (fault.ok()) {
      cluster_.SetControl(*control);
    } else {
      control = fault;
    }
  });
  if (!control.ok()) return control.status();
  return same ? std::nullopt : std::optional(*std::move(control));
}

void HistoryService::Read(Query query, Done<std::string> done) {
  writer_.Post([this, query = std::move(query), done = std::move(done)] {
    // An answer that lacked the latest would look complete.
    if (absl::Status fault = WriteAll(); !fault.ok()) return done(fault);
    std::vector<int64_t> present;
    present.reserve(present_.size());
    for (const LifeMark& mark : present_)
      present.push_back(numbering_.first_life + mark.life);
    reader_.Post([this, query, done, present] {
      absl::StatusOr<std::string> answer;
      const absl::Status fault = database_.Read(
          [&](SQLite::Database& sqlite) { answer = query(sqlite, present); });
      done(fault.ok() ? std::move(answer) : fault);
    });
  });
}

absl::Status HistoryService::WriteAll() {
  const absl::Time start = writer_.Now();
  absl::Status fault =
      batch_.has_value() ? WriteBatch(nullptr) : absl::OkStatus();
  size_t left = 0;
  if (fault.ok()) {
    batch_ = cluster_.TakeHistory(kRunsPerTransaction, on_news_);
    present_ = std::move(batch_->lives);
    left = batch_->left;
    // What happens meanwhile waits for the next time, or a busy cluster would
    // keep this going.
    for (size_t owed = left; fault.ok() && owed > 0 && left > 0;
         owed -= std::min(owed, kRunsPerTransaction)) {
      fault = WriteBatch(nullptr);
      if (fault.ok())
        left = (batch_ = cluster_.TakeHistory(kRunsPerTransaction, on_news_))
                   ->left;
    }
  }
  if (fault.ok()) fault = WriteBatch(&present_);

  const absl::Time now = writer_.Now();
  log_.Note(fault, now);
  failed_writes_ += fault.ok() ? 0 : 1;
  rests_until_ = now + std::min(kRestFactor * (now - start), kLongestRest);
  if (!fault.ok() || has_open_runs_) TickBy(now + kHeartbeat);
  if (fault.ok() && left > 0) NoteNews();
  return fault;
}

absl::Status HistoryService::WriteBatch(const std::vector<LifeMark>* present) {
  if (calls_.empty()) {
    const std::lock_guard lock(mutex_);
    calls_.swap(unwritten_calls_);
  }
  const LifeNumbering numbering{numbering_.first_life, LastingClockSteps()};
  absl::Status fault = database_.Transact([&](SQLite::Database& sqlite) {
    RunWriter runs(sqlite, numbering);
    if (numbering.clock_steps != numbering_.clock_steps)
      runs.ShiftOpenRuns(numbering.clock_steps - numbering_.clock_steps);
    for (const RunUpdate& update : batch_->updates) runs.Write(update);
    for (const ControlKey& key : batch_->lifted) StoreControl(sqlite, {key});
    AppendToAudit(sqlite, calls_);
    if (present != nullptr) has_open_runs_ = runs.Mark(*present);
  });
  if (!fault.ok()) return fault;
  numbering_ = numbering;
  dropped_runs_ = batch_->dropped;
  batch_.reset();
  calls_.clear();
  return fault;
}

void HistoryService::Tidy() {
  const absl::Time now = writer_.Now();
  bool more = false;
  log_.Note(database_.Transact([&](SQLite::Database& sqlite) {
    more = RunWriter(sqlite, numbering_)
               .Tidy(present_, now, now - settings_.retention,
                     kRunsPerTransaction);
  }),
            now);
  next_tidy_ = now + (more ? 2 * (writer_.Now() - now)
                           : std::min(kTidyEvery, settings_.retention));
}

void HistoryService::Tick() {
  next_tick_ = absl::InfiniteFuture();
  const bool written = WriteAll().ok();
  if (written && next_tidy_ <= writer_.Now()) Tidy();
  if (written) TickBy(next_tidy_);
}

void HistoryService::NoteNews() {
  TickBy(std::max(rests_until_, writer_.Now() + kGathering));
}

void HistoryService::TickBy(absl::Time time) {
  if (time >= next_tick_) return;
  next_tick_ = time;
  writer_.SetTimer(time, [this] { Tick(); });
}

}  // namespace berth
