#include "simulator/traces/trace.h"

#include <algorithm>
#include <filesystem>
#include <limits>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/config/names.h"
#include "core/limits.h"
#include "core/text.h"

namespace berth {
namespace {

constexpr char kByFile[] = "file";
// Of all files together. A gang counts once.
constexpr int64_t kMaxParts = 20'000'000;
// Past so many different ones, sharing costs more memory than it saves.
constexpr size_t kMaxShared = 100'000;

// `logs/march.csv.gz` gives `march`.
std::string StemOf(absl::string_view file) {
  return std::filesystem::path(std::string(absl::StripSuffix(file, ".gz")))
      .stem()
      .string();
}

// Returns 1 for a count that it refuses.
int32_t CheckCount(Row& row, absl::string_view column, int64_t count) {
  if (count >= 1 && count <= limits::kPlaceholdersPerGang)
    return static_cast<int32_t>(count);
  row.Refuse(column,
             absl::StrCat("does not give a count from 1 to the limit of ",
                          limits::kPlaceholdersPerGang));
  return 1;
}

// The same for tasks that are added up.
int32_t CheckTotal(Row& row, absl::string_view column,
                   const NamedResource& size, int64_t count) {
  const int32_t checked = CheckCount(row, column, count);
  for (const auto& [type, amount] : size) {
    if (amount <= std::numeric_limits<int64_t>::max() / checked) continue;
    row.Refuse(column,
               absl::StrCat("makes the job's ", Printable(type), " too large"));
    return 1;
  }
  return checked;
}

// A spreadsheet that loses a column's format leaves days since 1900, with the
// time of day as a fraction. These are the years 2000 to 2050.
bool IsLikeADayNumber(const Job& job) {
  return job.arrival >= absl::Seconds(36'526) &&
         job.arrival < absl::Seconds(54'789);
}

bool HasFraction(const Job& job) {
  return job.arrival % absl::Seconds(1) != absl::ZeroDuration();
}

}  // namespace

const char* SkipName(Skip skip) {
  switch (skip) {
    case Skip::kNeverRan:
      return "never ran";
    case Skip::kPartOfJob:
      return "step or part of another row's job";
    case Skip::kRepeated:
      return "job is in an earlier row";
    case Skip::kUnknownSize:
      break;
  }
  return "run time or size not recorded";
}

absl::Status TraceBuilder::BeginFile(Header& header) {
  trace_.files.push_back(header.file);
  first_job_ = trace_.jobs.size();
  noted_queue_ = false;
  queue_column_.clear();
  file_queue_.clear();
  if (options_.queue_by.empty()) return absl::OkStatus();
  if (options_.queue_by == kByFile) {
    file_queue_ = StemOf(header.file);
    return absl::OkStatus();
  }
  const std::string wanted = FoldName(options_.queue_by);
  auto cell = std::ranges::find(header.cells, wanted, FoldName);
  // `user` finds `user_id`.
  if (cell == header.cells.end())
    cell = std::ranges::find(header.cells, wanted + "id", FoldName);
  if (cell == header.cells.end()) {
    return header.Fault(
        header.line, 0,
        absl::StrCat(
            "--queue-by: no column is called ", Quoted(options_.queue_by),
            "; use file or one of ",
            Printable(Truncate(absl::StrJoin(header.cells, ", "), 400))));
  }
  queue_column_ = *cell;
  header.positions.emplace(*cell, cell - header.cells.begin());
  return absl::OkStatus();
}

absl::Status TraceBuilder::EndFile(const Header& header) {
  const auto note = [&](absl::string_view text) {
    notes_.push_back(absl::StrCat(header.file, ": ", text));
  };
  const bool has_repeats = skipped_.contains(Skip::kRepeated);
  for (const auto& [why, rows] : std::exchange(skipped_, {})) {
    trace_.skipped[why] += rows;
    note(absl::StrCat(rows, rows == 1 ? " row is" : " rows are",
                      " left out: ", SkipName(why)));
  }
  if (std::exchange(dropped_memory_, false))
    note("the jobs' memory is left out, since no node has any");
  if (const int64_t kept = std::exchange(kept_queues_, 0)) {
    note(
        absl::StrCat("--queue-by does not apply where the column queue is "
                     "filled in, as for ",
                     kept, " of the jobs"));
  }
  if (trace_.jobs.size() == first_job_) {
    return has_repeats
               ? absl::OkStatus()
               : header.Fault(header.line, 0, "no row is a job that ran");
  }

  const auto jobs = std::span(trace_.jobs).subspan(first_job_);
  if (std::ranges::all_of(jobs, IsLikeADayNumber)) {
    constexpr char kDoubt[] =
        "the arrival times look like a spreadsheet's day numbers, such as "
        "45352.375";
    if (std::ranges::any_of(jobs, HasFraction)) {
      return header.Fault(header.line, header.clock_position,
                          absl::StrCat(kDoubt,
                                       "; save them as 2024-03-01T09:00:00, or "
                                       "if they are seconds, count from 0"));
    }
    note(absl::StrCat(kDoubt, ", and are read as seconds"));
  }

  const bool dated = header.clock != TraceClock::kSeconds;
  if (first_job_ > 0 && (dated ? !trace_.dated : any_dated_))
    note("some files have dates and some seconds; those count from 1970");
  trace_.dated &= dated;
  any_dated_ |= dated;
  return absl::OkStatus();
}

bool TraceBuilder::IsRepeat(const Sighting& sighting) {
  const Sightings::Job job = sightings_.Add(sighting, trace_.jobs.size());
  if (job.index == trace_.jobs.size()) return false;
  trace_.jobs[job.index].duration = job.run_time;
  Skipped(Skip::kRepeated);
  return true;
}

Trace TraceBuilder::Finish() && {
  if (const int64_t unfinished = sightings_.CountUnfinished()) {
    notes_.push_back(absl::StrCat(
        unfinished,
        " of the jobs had not ended, and run for as long as they had by then"));
  }
  trace_.units_per_gpu = options_.units_per_gpu;
  return std::move(trace_);
}

std::shared_ptr<const JobShape> TraceBuilder::Shared(
    Layout layout, const NamedResource& size, int64_t count,
    const std::string& selector, absl::FunctionRef<JobShape()> make) {
  std::string key =
      absl::StrCat(static_cast<int>(layout), "\n", count, "\n", selector, "\n");
  for (const auto& [type, amount] : size)
    absl::StrAppend(&key, type, "=", amount, "\n");
  if (const auto known = shapes_.find(key); known != shapes_.end())
    return known->second;
  auto shape = std::make_shared<JobShape>(make());
  shape->node_selector = selector;
  if (shapes_.size() < kMaxShared) shapes_.emplace(std::move(key), shape);
  return shape;
}

std::shared_ptr<const JobShape> TraceBuilder::Loose(
    Row& row, absl::string_view column, const NamedResource& size,
    int64_t count, const std::string& selector) {
  return Shared(Layout::kLoose, size, count, selector, [&] {
    return LooseTasks(size, CheckCount(row, column, count));
  });
}

std::shared_ptr<const JobShape> TraceBuilder::Gang(
    Row& row, absl::string_view column, const NamedResource& size,
    int64_t count, const std::string& selector) {
  return Shared(Layout::kGang, size, count, selector, [&] {
    return GangOf({{std::make_shared<NamedResource>(size),
                    CheckTotal(row, column, size, count)}});
  });
}

std::shared_ptr<const JobShape> TraceBuilder::Packed(Row& row,
                                                     absl::string_view column,
                                                     const NamedResource& unit,
                                                     int64_t count) {
  return Shared(Layout::kPacked, unit, count, "", [&] {
    if (count == 0) return LooseTasks({});
    return GangOf(
        options_.nodes.Pack(unit, CheckTotal(row, column, unit, count)));
  });
}

std::shared_ptr<const JobShape> TraceBuilder::Split(Row& row,
                                                    absl::string_view column,
                                                    const NamedResource& total,
                                                    int64_t count) {
  return Shared(Layout::kSplit, total, count, "", [&] {
    return GangOf(SplitEvenly(total, CheckCount(row, column, count),
                              options_.units_per_gpu));
  });
}

std::string TraceBuilder::UserIn(Row& row, absl::string_view column) {
  std::string user = row.Text(column);
  if (!user.empty() && absl::ascii_isdigit(user.front()))
    user.insert(0, "user");
  if (!IsUserName(user)) {
    row.Refuse(column, absl::StrCat("is not a user name, which must match ",
                                    kUserNamePattern));
  }
  return user;
}

bool TraceBuilder::CountsMemory() {
  dropped_memory_ = !options_.nodes.largest().contains(kMemory);
  return !dropped_memory_;
}

// The scheduler takes only some characters, and has its own way with dots.
std::string TraceBuilder::QueueNamed(Row& row, absl::string_view column,
                                     const std::string& text) {
  std::string name = text;
  for (char& c : name) {
    if (c != '.' && !IsQueueName({&c, 1})) c = '_';
  }
  const std::string& source =
      queue_sources_.try_emplace(absl::AsciiStrToLower(name), text)
          .first->second;
  if (!absl::EqualsIgnoreCase(source, text)) {
    row.Refuse(column, absl::StrCat("makes the queue ", Quoted(name),
                                    " of both ", Quoted(text), " and ",
                                    Quoted(source), "; rename one"));
  }
  return name;
}

void TraceBuilder::ChooseQueue(Row& row, absl::string_view queue_column,
                               JobOwner& owner) {
  if (row.Has("queue")) {
    owner.queue = row.Text("queue");
    if (!noted_queue_ && !absl::StartsWith(owner.queue, "root.") &&
        !IsQueueName(owner.queue)) {
      noted_queue_ = true;
      notes_.push_back(
          absl::StrFormat("%s:%d: the queue %s is neither a path that starts "
                          "with root. nor a name of the form %s",
                          trace_.files.back(), row.line(), Quoted(owner.queue),
                          kQueueNamePattern));
    }
    if (!options_.queue_by.empty() && FoldName(queue_column_) != "queue")
      ++kept_queues_;
    return;
  }
  owner.queue_derived = true;
  if (!file_queue_.empty()) {
    owner.queue = QueueNamed(row, "--queue-by file", file_queue_);
    return;
  }
  if (!queue_column_.empty()) queue_column = queue_column_;
  if (!queue_column.empty() && row.Has(queue_column) &&
      row.Cell(queue_column) != "-1")
    owner.queue = QueueNamed(row, queue_column, row.Text(queue_column));
}

void TraceBuilder::Add(Row& row, Job job, JobOwner owner,
                       absl::string_view queue_column) {
  parts_ += job.shape->parts();
  if (parts_ > kMaxParts) {
    row.Refuse("the row", absl::StrCat("is past the limit of ", kMaxParts,
                                       " jobs and tasks in all"));
  }
  ChooseQueue(row, queue_column, owner);
  std::string key = absl::StrCat(owner.queue_derived ? "d" : "q", owner.queue,
                                 "\n", owner.user);
  for (const std::string& group : owner.groups)
    absl::StrAppend(&key, "\n", group);
  for (const auto& [name, value] : owner.tags)
    absl::StrAppend(&key, "\n\n", name, "=", value);
  if (const auto known = owners_.find(key); known != owners_.end()) {
    job.owner = known->second;
  } else {
    job.owner = std::make_shared<JobOwner>(std::move(owner));
    if (owners_.size() < kMaxShared) owners_.emplace(std::move(key), job.owner);
  }
  job.file = static_cast<uint32_t>(trace_.files.size() - 1);
  trace_.jobs.push_back(std::move(job));
}

}  // namespace berth
