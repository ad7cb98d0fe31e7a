#include "admin/history/run_writer.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "admin/history/amounts.h"

namespace berth {
namespace {

// A run's first spans are exact. Its later ones are merged within each quarter
// of an hour, which divides the days of all time zones.
constexpr int64_t kExactSpans = 16;
constexpr int64_t kMergedSeconds = int64_t{15} * 60;
constexpr size_t kStoredStates = 100;
// For a run whose partition does not come back at all.
constexpr absl::Duration kLostAfter = absl::Hours(24);

int64_t QuarterOf(absl::Time time) {
  return absl::ToUnixSeconds(time) / kMergedSeconds;
}

const char* WordFor(RunOutcome outcome) {
  constexpr const char* kWords[] = {"completed", "failed", "cancelled",
                                    "removed", "rejected"};
  return kWords[static_cast<size_t>(outcome)];
}

const char* WordFor(PreemptionCause cause) {
  constexpr const char* kWords[] = {"guarantee", "priority", "scavenger",
                                    "required_node", "maximum"};
  return kWords[static_cast<size_t>(cause)];
}

boost::json::array ReadList(const std::string& text) {
  absl::StatusOr<boost::json::value> json = ParseJson(text);
  return json.ok() && json->is_array() ? std::move(json->get_array())
                                       : boost::json::array();
}

// Takes as many of `size` out of `amounts` as it has, up to `count`, and
// returns how many.
int64_t Claim(NamedResource& amounts, const NamedResource& size,
              int64_t count) {
  for (const auto& [type, amount] : size) {
    if (amount > 0)
      count =
          std::min(count, amounts.contains(type) ? amounts[type] / amount : 0);
  }
  for (const auto& [type, amount] : size) {
    if (count > 0 && amount > 0) amounts[type] -= count * amount;
  }
  return count;
}

}  // namespace

// A row of `runs`, with that of `open_runs` and its life. Times are as stored.
struct RunWriter::Run {
  int64_t id = 0;
  std::string partition;
  std::string application;
  std::string queue;
  std::string user;
  absl::Time submitted;
  std::optional<absl::Time> started;
  std::optional<absl::Time> ended;
  std::string outcome;
  std::string reason;
  int64_t placements = 0;
  double waited = 0;
  double longest_wait = 0;
  NamedResource peak;
  ResourceSeconds used;
  boost::json::array states;

  int64_t life = 0;
  NamedResource running;
  absl::Time since;
  absl::Time until;
  std::optional<absl::Time> counted;
  NamedResource unclaimed;
  // Whether it has held anything in this life.
  bool counted_in_life = false;
};

RunWriter::RunWriter(SQLite::Database& sqlite, LifeNumbering numbering)
    : sqlite_(sqlite),
      numbering_(numbering),
      find_open_(sqlite,
                 "SELECT run, queue, user_name, submitted_ms, started_ms, "
                 "placements, waited_s, longest_wait_s, peak, used, states, "
                 "life, running, since_ms, max(since_ms, coalesce(until_ms, "
                 "0)), counted_ms, unclaimed, has_run FROM open_runs AS o JOIN "
                 "runs ON runs.id = run LEFT JOIN lives ON lives.id = life "
                 "WHERE o.partition_name = ? AND o.application = ?"),
      find_former_(sqlite,
                   "SELECT ended_ms FROM runs INDEXED BY runs_by_application "
                   "WHERE application = ? AND partition_name = ? AND id < ? "
                   "AND started_ms IS NOT NULL ORDER BY id DESC LIMIT 1"),
      insert_run_(sqlite,
                  "INSERT INTO runs VALUES (NULL, ?, ?, '', ?, ?, 0, NULL, "
                  "NULL, '', '', 0, 0, 0, '', '', '')"),
      update_run_(
          sqlite,
          "UPDATE runs SET queue = ?, submitted_ms = ?, started_ms = ?, "
          "ended_ms = ?, outcome = ?, reason = ?, placements = ?, waited_s = "
          "?, longest_wait_s = ?, peak = ?, used = ?, states = ? WHERE id = ?"),
      put_open_(sqlite,
                "REPLACE INTO open_runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"),
      delete_open_(sqlite, "DELETE FROM open_runs WHERE run = ?"),
      last_span_(sqlite,
                 "SELECT number, queue, from_ms, to_ms, used FROM run_usage "
                 "WHERE run = ? ORDER BY number DESC LIMIT 1"),
      put_span_(sqlite, "REPLACE INTO run_usage VALUES (?, ?, ?, ?, ?, ?)"),
      add_tasks_(sqlite,
                 "INSERT INTO run_tasks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) "
                 "ON CONFLICT DO UPDATE SET submitted_ms = min(submitted_ms, "
                 "excluded.submitted_ms), count = count + excluded.count, "
                 "seconds = seconds + excluded.seconds"),
      add_preemption_(
          sqlite,
          "INSERT INTO run_preemptions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)") {}

int64_t RunWriter::FindFirstLife(SQLite::Database& sqlite) {
  return Sql(sqlite,
             "SELECT max((SELECT coalesce(max(id), 0) FROM lives), (SELECT "
             "coalesce(max(life), 0) FROM open_runs))")
      .Count();
}

// Whole milliseconds, so that one span ends exactly where the next is read to
// begin.
absl::Time RunWriter::Stored(absl::Time steady) const {
  return absl::FromUnixMillis(
      absl::ToUnixMillis(steady + numbering_.clock_steps));
}

std::optional<RunWriter::Run> RunWriter::FindOpen(
    const std::string& partition, const std::string& application) {
  Sql& row = find_open_.With(partition, application);
  if (!row.Next()) return std::nullopt;
  return Run{.id = row.Number(0),
             .partition = partition,
             .application = application,
             .queue = row.Text(1),
             .user = row.Text(2),
             .submitted = *row.Time(3),
             .started = row.Time(4),
             .placements = row.Number(5),
             .waited = row.Real(6),
             .longest_wait = row.Real(7),
             .peak = ReadAmounts(row.Text(8)),
             .used = ReadSeconds(row.Text(9)),
             .states = ReadList(row.Text(10)),
             .life = row.Number(11),
             .running = ReadAmounts(row.Text(12)),
             .since = *row.Time(13),
             .until = *row.Time(14),
             .counted = row.Time(15),
             .unclaimed = ReadAmounts(row.Text(16)),
             .counted_in_life = row.Number(17) != 0};
}

RunWriter::Run RunWriter::Begin(const RunUpdate& update) {
  // A rejection says nothing of the run that may have its name.
  std::optional<Run> run = update.outcome == RunOutcome::kRejected
                               ? std::nullopt
                               : FindOpen(update.partition, update.application);
  const int64_t life = numbering_.first_life + update.life;
  if (run.has_value() && run->life == life) return *std::move(run);
  if (run.has_value() && run->user == update.submitter.user) {
    run->life = life;
    // A life that ended before any replay came has counted nothing, and leaves
    // the gap open.
    if (run->counted_in_life) {
      run->counted = run->until;
      run->unclaimed = run->running;
    }
    run->counted_in_life = false;
    CountUntil(*run, run->until);
    return *std::move(run);
  }
  if (run.has_value()) Lose(*std::move(run));
  const std::vector<std::string>& groups = update.submitter.groups;
  insert_run_.Run(update.partition, update.application, update.submitter.user,
                  JsonText(boost::json::array(groups.begin(), groups.end())));
  return {.id = sqlite_.getLastInsertRowid(),
          .partition = update.partition,
          .application = update.application,
          .submitted = Stored(update.submitted),
          .life = life};
}

void RunWriter::Write(const RunUpdate& update) {
  Run run = Begin(update);
  CountUntil(run, Stored(update.from));
  run.queue = update.queue;
  CountReplays(run, update);
  AddSpan(run, Stored(update.from), Stored(update.to), update.used);
  run.running = update.running;
  run.since = Stored(update.to);
  run.counted_in_life |= !update.running.empty() || !update.used.empty() ||
                         update.started.has_value();

  run.submitted = std::min(run.submitted, Stored(update.submitted));
  if (update.started.has_value()) {
    run.started = std::min(run.started.value_or(absl::InfiniteFuture()),
                           Stored(*update.started));
    run.submitted = std::min(run.submitted, *run.started);
  }
  run.placements += update.placements;
  run.waited += update.wait_seconds;
  run.longest_wait = std::max(run.longest_wait, update.longest_wait_seconds);
  for (const auto& [type, amount] : update.peak)
    run.peak[type] = std::max(run.peak[type], amount);
  for (const StateChange& change : update.states)
    run.states.push_back(boost::json::array{
        absl::ToUnixMillis(Stored(change.time)), StateName(change.state)});
  if (run.states.size() > kStoredStates)
    run.states.erase(run.states.begin(), run.states.end() - kStoredStates);
  if (update.outcome.has_value()) {
    run.ended = Stored(update.ended);
    run.outcome = WordFor(*update.outcome);
    run.reason = update.reason;
  }
  Save(run);
  WriteDetails(run, update);
}

void RunWriter::CountUntil(Run& run, absl::Time until) {
  ResourceSeconds used;
  AddTimes(std::exchange(run.running, {}),
           absl::ToDoubleSeconds(until - run.since), used);
  AddSpan(run, run.since, until, used);
}

// Replayed work ran while Berth did not see it: during the gap before this life
// accepted its application, and from then until its replay.
void RunWriter::CountReplays(Run& run, const RunUpdate& update) {
  if (update.replays.empty()) return;
  if (!run.counted.has_value() &&
      find_former_.With(run.application, run.partition, run.id).Next())
    run.counted = find_former_.Time(0);
  const absl::Time counted = run.counted.value_or(absl::InfinitePast());
  const absl::Time accepted = Stored(update.accepted);

  struct Span {
    absl::Time from = absl::InfiniteFuture();
    absl::Time to = absl::InfinitePast();
    ResourceSeconds used;
  };
  std::map<std::pair<int64_t, int64_t>, Span> spans;
  const auto add = [&](const Size& size, int64_t count, absl::Time from,
                       absl::Time to) {
    if (count == 0 || from >= to) return;
    Span& span = spans[{QuarterOf(from), QuarterOf(to)}];
    span.from = std::min(span.from, from);
    span.to = std::max(span.to, to);
    AddTimes(*size,
             static_cast<double>(count) * absl::ToDoubleSeconds(to - from),
             span.used);
  };
  for (const ReplayedWork& work : update.replays) {
    const absl::Time from =
        std::max(counted, work.started.has_value() ? Stored(*work.started)
                                                   : absl::InfinitePast());
    // Work that was running at the break counts once, whatever the shim says of
    // its age.
    const int64_t known =
        from == counted ? Claim(run.unclaimed, *work.size, work.count) : 0;
    add(work.size, known, from,
        work.started.has_value() ? Stored(work.time) : accepted);
    // Other work counts from its start, unless it may have been counted and
    // released since.
    if (work.started.has_value())
      add(work.size, work.count - known,
          work.last_end.has_value() ? std::max(from, Stored(*work.last_end))
                                    : from,
          Stored(work.time));
  }
  for (const auto& [quarters, span] : spans)
    AddSpan(run, span.from, span.to, span.used);
}

void RunWriter::AddSpan(Run& run, absl::Time from, absl::Time to,
                        const ResourceSeconds& used) {
  if (used.empty()) return;
  AddTimes(used, 1, run.used);
  Sql& last = last_span_.With(run.id);
  const int64_t number = last.Next() ? last.Number(0) : 0;
  if (number >= kExactSpans && last.Text(1) == run.queue &&
      QuarterOf(std::min(from, *last.Time(2))) ==
          QuarterOf(std::max(to, *last.Time(3)))) {
    ResourceSeconds sum = ReadSeconds(last.Text(4));
    AddTimes(used, 1, sum);
    put_span_.Run(run.id, number, run.queue, std::min(from, *last.Time(2)),
                  std::max(to, *last.Time(3)), AmountsText(sum));
  } else {
    put_span_.Run(run.id, number + 1, run.queue, from, to, AmountsText(used));
  }
}

void RunWriter::WriteDetails(const Run& run, const RunUpdate& update) {
  for (const TaskBatch& tasks : update.tasks) {
    add_tasks_.Run(run.id, tasks.minute(), tasks.length_class(),
                   AmountsText(*tasks.size), tasks.selector, tasks.priority,
                   tasks.gang, Stored(tasks.submitted), tasks.count,
                   tasks.seconds);
  }
  for (const PreemptedWork& work : update.preemptions) {
    add_preemption_.Run(run.id, Stored(work.time), work.key, work.node,
                        AmountsText(*work.size),
                        std::string(WordFor(work.cause)), work.for_queue,
                        work.for_application, work.for_key);
  }
}

void RunWriter::Lose(Run run) {
  CountUntil(run, run.until);
  run.ended = run.until;
  run.outcome = "lost";
  run.reason = "its shim did not bring it back after a restart";
  Save(run);
}

void RunWriter::Save(const Run& run) {
  update_run_.Run(run.queue, run.submitted, run.started, run.ended, run.outcome,
                  run.reason, run.placements, run.waited, run.longest_wait,
                  AmountsText(run.peak), AmountsText(run.used),
                  JsonText(run.states), run.id);
  if (run.ended.has_value()) {
    delete_open_.Run(run.id);
  } else {
    put_open_.Run(run.partition, run.application, run.id, run.life,
                  AmountsText(run.running), run.since, run.counted,
                  AmountsText(run.unclaimed), run.counted_in_life);
  }
}

bool RunWriter::Mark(const std::vector<LifeMark>& present) {
  if (Sql(sqlite_, "SELECT EXISTS (SELECT 1 FROM open_runs)").Count() == 0)
    return false;
  Sql put(sqlite_, "REPLACE INTO lives VALUES (?, ?, ?, ?)");
  for (const LifeMark& mark : present)
    put.Run(numbering_.first_life + mark.life, mark.partition,
            Stored(mark.began), Stored(mark.until));
  return true;
}

void RunWriter::ShiftOpenRuns(absl::Duration step) {
  const int64_t milliseconds = absl::ToInt64Milliseconds(step);
  Sql(sqlite_,
      "UPDATE open_runs SET since_ms = since_ms + ?1, counted_ms = counted_ms "
      "+ ?1 WHERE life > ?2")
      .Run(milliseconds, numbering_.first_life);
  Sql(sqlite_,
      "UPDATE lives SET began_ms = began_ms + ?1, until_ms = until_ms + ?1 "
      "WHERE id > ?2")
      .Run(milliseconds, numbering_.first_life);
}

bool RunWriter::Tidy(const std::vector<LifeMark>& present, absl::Time now,
                     absl::Time oldest, int64_t most) {
  const std::string lives = absl::StrCat(
      "[",
      absl::StrJoin(present, ",",
                    [&](std::string* out, const LifeMark& mark) {
                      absl::StrAppend(out, numbering_.first_life + mark.life);
                    }),
      "]");
  Sql find(sqlite_,
           "SELECT o.partition_name, application FROM open_runs AS o LEFT JOIN "
           "lives ON lives.id = life WHERE life NOT IN (SELECT value FROM "
           "json_each(?)) AND (coalesce(until_ms, since_ms) < ? OR "
           "o.partition_name IN (SELECT partition_name FROM lives WHERE id > "
           "life AND until_ms - began_ms >= ?)) LIMIT ?");
  std::vector<std::pair<std::string, std::string>> lost;
  for (find.With(lives, Stored(now - kLostAfter),
                 absl::ToInt64Milliseconds(kTimeToReplay), most);
       find.Next();)
    lost.emplace_back(find.Text(0), find.Text(1));
  for (const auto& [partition, application] : lost)
    Lose(FindOpen(partition, application).value());
  if (std::ssize(lost) == most) return true;

  Sql(sqlite_,
      "DELETE FROM lives WHERE id NOT IN (SELECT value FROM json_each(?)) AND "
      "id NOT IN (SELECT life FROM open_runs)")
      .Run(lives);
  return Sql(sqlite_,
             "DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE ended_ms "
             "< ? LIMIT ?)")
             .Run(Stored(oldest), most) == most;
}

}  // namespace berth
