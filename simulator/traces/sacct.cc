#include "simulator/traces/sacct.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "core/text.h"
#include "simulator/traces/sacct_request.h"

namespace berth::sacct {
namespace {

bool IsFreeText(absl::string_view title) {
  return IsOneOf(title,
                 {"jobname", "comment", "admincomment", "systemcomment",
                  "constraints", "container", "extra", "licenses", "stderr",
                  "stdin", "stdout", "submitline", "wckey", "workdir"});
}

bool MayHold(absl::string_view title, absl::string_view cell) {
  if (cell.empty()) return !IsOneOf(title, {"jobid", "jobidraw", "submit"});
  if (IsOneOf(title, {"submit", "eligible", "start", "end"})) {
    return IsOneOf(cell, {"Unknown", "None", "INVALID"}) ||
           ParseMoment(cell, DecimalMark::kPoint).ok();
  }
  if (IsOneOf(title, {"jobid", "jobidraw", "elapsed", "elapsedraw", "timelimit",
                      "timelimitraw", "alloccpus", "ncpus", "reqcpus", "nnodes",
                      "allocnodes", "reqnodes", "reqmem", "exitcode"})) {
    return absl::ascii_isdigit(cell.front()) ||
           IsOneOf(cell, {"UNLIMITED", "Partition_Limit", "INVALID"});
  }
  if (absl::EndsWith(title, "tres")) return absl::StrContains(cell, '=');
  if (title == "state")
    return std::ranges::all_of(cell.substr(0, 4), absl::ascii_isupper);
  return !IsOneOf(title, {"user", "group", "account", "partition", "qos"}) ||
         !absl::StrContains(cell, ' ');
}

bool IsInvalid(const Row& row, absl::string_view column) {
  return IsOneOf(row.Cell(column), {"INVALID"});
}

bool HasTime(const Row& row, absl::string_view column) {
  return row.Has(column) && !IsOneOf(row.Cell(column), {"Unknown", "INVALID"});
}

// 0 if the job has none of its own, which is what 0 means to Slurm too.
absl::Duration ReadTimelimit(Row& row) {
  const bool raw = row.Has("TimelimitRaw");
  const char* column = raw ? "TimelimitRaw" : "Timelimit";
  const absl::string_view cell = row.Cell(column);
  if (!row.Has(column) || cell == "0") return absl::ZeroDuration();
  if (IsOneOf(cell, {"UNLIMITED", "Partition_Limit", "INVALID"}))
    return absl::ZeroDuration();
  if (raw) return absl::Seconds(row.Amount(column, 60));
  // sbatch would mean minutes by it, and a converted table mostly seconds.
  if (ParseNumber(cell, DecimalMark::kPoint).ok()) {
    row.Refuse(column,
               "could be minutes or seconds; write HH:MM:SS, or call a column "
               "of minutes TimelimitRaw");
  }
  return row.Span(column, TwoFields::kMinutesAndSeconds);
}

bool NeverRan(const Row& row, std::optional<absl::Duration> run_time) {
  const auto state_is = [&row](absl::string_view state) {
    return absl::StartsWithIgnoreCase(row.Cell("State"), state);
  };
  if (run_time > absl::ZeroDuration()) return false;
  // A job that is cancelled while it waits may get that moment as its start.
  return (row.HasColumn("Start") && !HasTime(row, "Start") &&
          !IsInvalid(row, "Start")) ||
         (row.HasColumn("AllocTRES") && !row.Has("AllocTRES")) ||
         state_is("PENDING") || state_is("CANCELLED") || state_is("DEADLINE") ||
         state_is("REVOKED") || absl::StrContains(row.Cell("JobID"), '[');
}

JobOwner ReadSubmitter(Row& row) {
  JobOwner owner;
  if (row.Has("User")) owner.user = TraceBuilder::UserIn(row, "User");
  for (const char* column : {"Group", "Account"}) {
    if (row.Has(column)) owner.groups.push_back(row.Text(column));
  }
  return owner;
}

class Reader {
 public:
  Reader(const Header& header, TraceBuilder& trace)
      : header_(header), trace_(trace) {}

  void Read(Row& row) {
    Job job{.name = row.Text("JobID")};
    if (IsStep(row, job.name)) return trace_.Skipped(Skip::kPartOfJob);
    seen_.insert(job.name);
    const std::optional<absl::Duration> run_time = ReadRunTime(row);
    if (NeverRan(row, run_time)) return trace_.Skipped(Skip::kNeverRan);
    const Request request = ReadRequest(row, trace_.options().nodes);
    if (!run_time.has_value() || request.cpus == 0 || IsInvalid(row, "Submit"))
      return trace_.Skipped(Skip::kUnknownSize);

    job.arrival = row.Time("Submit");
    job.duration = *run_time;
    const bool unfinished = row.HasColumn("End")
                                ? !HasTime(row, "End") && !IsInvalid(row, "End")
                                : row.Cell("State") == "RUNNING";
    const auto start = ParseMoment(row.Cell("Start"), header_.mark);
    // With --duplicates, each run of a requeued job has its own Submit.
    const Sighting sighting{
        .key = absl::StrCat(job.name, "\n", absl::ToInt64Seconds(job.arrival),
                            "\n", row.Cell("Cluster")),
        .start = start.ok() ? std::optional(start->time) : std::nullopt,
        .run_time = *run_time,
        .unfinished = unfinished};
    if (trace_.IsRepeat(sighting)) return;
    // Only an estimate: the run time already shows what Slurm did about it.
    if (const absl::Duration limit = ReadTimelimit(row);
        limit > absl::ZeroDuration())
      job.SetEstimate(limit);
    job.shape = ShapeOf(row, request);
    trace_.Add(row, std::move(job), ReadSubmitter(row), "Partition");
  }

  // How many jobs seemed to end before their start.
  int64_t across_clock_change() const { return across_clock_change_; }

 private:
  // A spreadsheet turns the step `123.0` into `123`. But steps have no user and
  // no partition.
  bool IsStep(const Row& row, const std::string& id) const {
    if (absl::StrContains(id, '.')) return true;
    return (row.HasColumn("User") || row.HasColumn("Partition")) &&
           !row.Has("User") && !row.Has("Partition") && seen_.contains(id);
  }

  std::optional<absl::Duration> ReadRunTime(Row& row) {
    if (HasTime(row, "ElapsedRaw")) return row.Span("ElapsedRaw");
    if (HasTime(row, "Elapsed"))
      return row.Span("Elapsed", TwoFields::kMinutesAndSeconds);
    if (!HasTime(row, "Start") || !HasTime(row, "End")) return std::nullopt;
    const absl::Duration start = row.Time("Start");
    const absl::Duration time = row.Time("End") - start;
    if (time >= absl::ZeroDuration()) return time;
    if (IsInvalid(row, "Elapsed") || IsInvalid(row, "ElapsedRaw"))
      return std::nullopt;
    // sacct writes local times, in which an hour of each autumn comes twice.
    if (header_.clock != TraceClock::kLocalDates || time <= -absl::Hours(1))
      row.Refuse("End", "is before Start");
    ++across_clock_change_;
    return time + absl::Hours(1);
  }

  std::shared_ptr<const JobShape> ShapeOf(Row& row, const Request& request) {
    const TraceOptions& options = trace_.options();
    NamedResource total = request.others;
    total[kVcore] = request.cpus * 1000;
    if (request.gpus > 0) total[kGpu] = request.gpus * options.units_per_gpu;
    if (request.memory > 0 && trace_.CountsMemory())
      total[kMemory] = request.memory;
    return trace_.Split(
        row, row.Has("AllocTRES") ? "AllocTRES" : "NNodes", total,
        request.nodes > 0 ? request.nodes : options.nodes.NodesFor(total));
  }

  const Header& header_;
  TraceBuilder& trace_;
  absl::flat_hash_set<std::string> seen_;
  int64_t across_clock_change_ = 0;
};

absl::Status CheckColumns(const Header& header) {
  const auto has = [&header](const char* column) {
    return header.positions.contains(column);
  };
  const char* lacks = nullptr;
  if (!has("Elapsed") && !has("ElapsedRaw") && !(has("Start") && has("End")))
    lacks = "Elapsed, or Start and End";
  if (!has("AllocTRES") && !has("ReqTRES") && !has("AllocCPUS") &&
      !has("ReqCPUS"))
    lacks = "AllocTRES, ReqTRES or AllocCPUS";
  if (!has("Submit")) lacks = "Submit";
  if (lacks == nullptr) return absl::OkStatus();
  return header.Fault(
      header.line, 0,
      absl::StrCat(
          "the header lacks ", lacks,
          "; run sacct --parsable2 --format=JobID,User,Account,"
          "Partition,Submit,Start,End,Elapsed,Timelimit,State,AllocTRES"));
}

}  // namespace

TableLayout Layout() {
  return {.title = "the output of sacct --parsable2",
          .required = {"JobID|JobIDRaw",
                       "Submit|Elapsed|ElapsedRaw|AllocTRES|AllocCPUS"},
          .optional = {"Start",     "End",
                       "Elapsed",   "ElapsedRaw",
                       "Timelimit", "TimelimitRaw",
                       "State",     "User|UID",
                       "Group",     "Account",
                       "Partition", "AllocTRES",
                       "ReqTRES",   "AllocCPUS|NCPUS",
                       "ReqCPUS",   "NNodes|AllocNodes|ReqNodes",
                       "ReqMem",    "ReqGRES",
                       "AllocGRES", "Cluster"},
          .names_repeat = true,
          .bare = BareColumns{IsFreeText, MayHold}};
}

absl::Status Read(Table& table, TraceBuilder& trace) {
  Header& header = table.header();
  // Other columns stand in for it in the layout, only so that sacct's output is
  // recognized without it and gets the advice below.
  if (FoldName(header.cells[header.positions.at("Submit")]) != "submit")
    header.positions.erase("Submit");
  absl::Status status = CheckColumns(header);
  if (!status.ok()) return status;

  Reader reader(header, trace);
  status = table.ForEachRow([&reader](Row& row) { reader.Read(row); },
                            trace.notes());
  if (status.ok() && reader.across_clock_change() > 0) {
    trace.notes().push_back(absl::StrCat(
        header.file, ": ", reader.across_clock_change(),
        " of the jobs end before they start, so the clocks are taken to have "
        "gone back an hour; the column Elapsed would settle that"));
  }
  return status;
}

}  // namespace berth::sacct
