#include "simulator/traces/sacct.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/text.h"

namespace berth::sacct {
namespace {

constexpr double kMegabyte = 1 << 20;
// Leaves room to turn any count into thousandths.
constexpr double kMaxFigure = 9e15;

// Reads `text`, a part of the cell: `16`, or `62.50G` in powers of 1024. A
// number without a letter counts `plain` each.
int64_t ReadFigure(Row& row, absl::string_view column, absl::string_view text,
                   double plain) {
  constexpr absl::string_view kLetters = "KMGTP";
  absl::string_view digits = text;
  double unit = plain;
  const size_t power = text.empty()
                           ? kLetters.npos
                           : kLetters.find(absl::ascii_toupper(text.back()));
  if (power != kLetters.npos) {
    unit = std::ldexp(1024, 10 * static_cast<int>(power));
    digits.remove_suffix(1);
  }
  const absl::StatusOr<Number> number =
      ParseNumber(digits, DecimalMark::kPoint);
  const double figure =
      number.ok() ? unit * (static_cast<double>(number->whole) +
                            static_cast<double>(number->billionths) / 1e9)
                  : 0;
  if (!number.ok() || figure > kMaxFigure ||
      (unit == 1 && number->billionths != 0)) {
    row.Refuse(column,
               absl::StrCat("has ", Quoted(text),
                            ", which is not an amount such as 16 or 4G"));
    return 0;
  }
  return std::llround(figure);
}

// All of one job, in whole cores and GPUs. What the row does not say is 0.
struct Request {
  int64_t cpus = 0;
  int64_t memory = 0;
  int64_t gpus = 0;
  int64_t nodes = 0;
  // Licenses and other generic resources.
  NamedResource others;
};

// `billing=8,cpu=8,gres/gpu=2,gres/gpu:a100=2,mem=64G,node=1`.
Request ReadTres(Row& row, absl::string_view column, const NodeSizes& nodes) {
  Request request;
  int64_t typed_gpus = 0;
  for (const absl::string_view item :
       absl::StrSplit(row.Cell(column), ',', absl::SkipWhitespace())) {
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(absl::StripAsciiWhitespace(item),
                       absl::MaxSplits('=', 1));
    const std::string name = absl::AsciiStrToLower(parts.first);
    const auto figure = [&](double plain = 1) {
      return ReadFigure(row, column, parts.second, plain);
    };
    if (parts.second.empty()) {
      row.Refuse(column, "is not a list such as cpu=8,mem=64G,node=1");
    } else if (name == "cpu") {
      request.cpus = figure();
    } else if (name == "mem") {
      request.memory = figure(kMegabyte);
    } else if (name == "node") {
      request.nodes = figure();
    } else if (name == "gres/gpu") {
      request.gpus = figure();
    } else if (absl::StartsWith(name, "gres/gpu:")) {
      typed_gpus =
          std::min(typed_gpus + figure(), static_cast<int64_t>(kMaxFigure));
    } else if (nodes.largest().contains(name)) {
      if (const int64_t amount = figure()) request.others[name] = amount;
    }
  }
  // Where both are listed, they are the same GPUs.
  if (request.gpus == 0) request.gpus = typed_gpus;
  return request;
}

// `4G` is for the job. Older versions wrote `4Gc` for each CPU and `4Gn` for
// each node.
int64_t ReadReqMem(Row& row, const Request& request) {
  absl::string_view text = absl::StripSuffix(row.Cell("ReqMem"), "?");
  int64_t times = 1;
  if (absl::ConsumeSuffix(&text, "c")) {
    times = request.cpus;
  } else if (absl::ConsumeSuffix(&text, "n")) {
    times = request.nodes;
  }
  const int64_t each = ReadFigure(row, "ReqMem", text, kMegabyte);
  int64_t total = 0;
  if (!__builtin_mul_overflow(each, std::max<int64_t>(times, 1), &total))
    return total;
  row.Refuse("ReqMem", "is too large");
  return 0;
}

// Older versions have `gpu:2`, `gpu:v100:2` or just `gpu`, for each node.
int64_t ReadReqGres(Row& row, int64_t nodes) {
  double each = 0;
  for (const absl::string_view item :
       absl::StrSplit(row.Cell("ReqGRES"), ',')) {
    const std::vector<absl::string_view> parts =
        absl::StrSplit(absl::StripAsciiWhitespace(item), ':');
    if (!absl::EqualsIgnoreCase(parts.front(), "gpu")) continue;
    const bool counted = std::ranges::all_of(parts.back(), absl::ascii_isdigit);
    each +=
        counted
            ? static_cast<double>(ReadFigure(row, "ReqGRES", parts.back(), 1))
            : 1;
  }
  const double total = each * static_cast<double>(std::max<int64_t>(nodes, 1));
  if (total <= kMaxFigure) return std::llround(total);
  row.Refuse("ReqGRES", "is too large");
  return 0;
}

Request ReadRequest(Row& row, const NodeSizes& nodes) {
  const char* tres = row.Has("AllocTRES") ? "AllocTRES" : "ReqTRES";
  Request request = row.Has(tres) ? ReadTres(row, tres, nodes) : Request();
  const auto fill = [&row](int64_t& count, const char* column) {
    if (count == 0 && row.Has(column))
      count = ReadFigure(row, column, row.Cell(column), 1);
  };
  fill(request.cpus, "AllocCPUS");
  fill(request.cpus, "ReqCPUS");
  fill(request.nodes, "NNodes");
  if (request.memory == 0 && row.Has("ReqMem"))
    request.memory = ReadReqMem(row, request);
  if (request.gpus == 0) request.gpus = ReadReqGres(row, request.nodes);
  return request;
}

bool HasTime(const Row& row, absl::string_view column) {
  return row.Has(column) &&
         !absl::EqualsIgnoreCase(row.Cell(column), "Unknown");
}

std::optional<absl::Duration> ReadRunTime(Row& row) {
  if (row.Has("ElapsedRaw")) return row.Span("ElapsedRaw");
  if (row.Has("Elapsed"))
    return row.Span("Elapsed", TwoFields::kMinutesAndSeconds);
  if (!HasTime(row, "Start") || !HasTime(row, "End")) return std::nullopt;
  const absl::Duration start = row.Time("Start");
  const absl::Duration end = row.Time("End");
  if (end < start) row.Refuse("End", "is before Start");
  return end - start;
}

// 0 if the job has none of its own, which is what 0 means to Slurm too.
absl::Duration ReadTimelimit(Row& row) {
  const bool raw = row.Has("TimelimitRaw");
  const char* column = raw ? "TimelimitRaw" : "Timelimit";
  const absl::string_view cell = row.Cell(column);
  if (!row.Has(column) || cell == "0") return absl::ZeroDuration();
  for (const char* none : {"UNLIMITED", "Partition_Limit", "INVALID"}) {
    if (absl::EqualsIgnoreCase(cell, none)) return absl::ZeroDuration();
  }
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
  return (row.HasColumn("Start") && !HasTime(row, "Start")) ||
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
  explicit Reader(TraceBuilder& trace) : trace_(trace) {}

  void Read(Row& row) {
    Job job{.name = row.Text("JobID")};
    if (IsStep(row, job.name)) return trace_.Skipped(Skip::kPartOfJob);
    job.arrival = row.Time("Submit");
    CheckRepeat(row, job);
    const std::optional<absl::Duration> run_time = ReadRunTime(row);
    if (NeverRan(row, run_time)) return trace_.Skipped(Skip::kNeverRan);
    const Request request = ReadRequest(row, trace_.options().nodes);
    if (!run_time.has_value() || request.cpus == 0)
      return trace_.Skipped(Skip::kUnknownSize);

    if (row.HasColumn("End") ? !HasTime(row, "End")
                             : row.Cell("State") == "RUNNING")
      ++unfinished_;
    job.duration = *run_time;
    // Only an estimate: the run time already shows what Slurm did about it.
    if (const absl::Duration limit = ReadTimelimit(row);
        limit > absl::ZeroDuration())
      job.SetEstimate(limit);
    job.shape = ShapeOf(row, request);
    trace_.Add(row, std::move(job), ReadSubmitter(row), "Partition");
  }

  int64_t unfinished() const { return unfinished_; }

 private:
  struct Seen {
    int64_t line = 0;
    absl::Duration submit;
  };

  // A spreadsheet turns the step `123.0` into `123`. But steps have no user and
  // no partition.
  bool IsStep(const Row& row, const std::string& id) const {
    if (absl::StrContains(id, '.')) return true;
    return (row.HasColumn("User") || row.HasColumn("Partition")) &&
           !row.Has("User") && !row.Has("Partition") && seen_.contains(id);
  }

  // With --duplicates, each run of a requeued job has its own Submit.
  void CheckRepeat(Row& row, const Job& job) {
    Seen& seen = seen_[job.name];
    if (seen.line != 0 && seen.submit == job.arrival) {
      row.Refuse("JobID", absl::StrCat("is already in line ", seen.line,
                                       ", with the same Submit"));
    }
    seen = {row.line(), job.arrival};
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

  TraceBuilder& trace_;
  absl::flat_hash_map<std::string, Seen> seen_;
  int64_t unfinished_ = 0;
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
          .optional = {"Start", "End", "Elapsed", "ElapsedRaw", "Timelimit",
                       "TimelimitRaw", "State", "User|UID", "Group", "Account",
                       "Partition", "AllocTRES", "ReqTRES", "AllocCPUS|NCPUS",
                       "ReqCPUS", "NNodes|AllocNodes|ReqNodes", "ReqMem",
                       "ReqGRES"},
          .names_repeat = true,
          .bare_pipes = true};
}

absl::Status Read(Table& table, TraceBuilder& trace) {
  Header& header = table.header();
  // Other columns stand in for it in the layout, only so that sacct's output is
  // recognized without it and gets the advice below.
  if (FoldName(header.cells[header.positions.at("Submit")]) != "submit")
    header.positions.erase("Submit");
  absl::Status status = CheckColumns(header);
  if (!status.ok()) return status;

  Reader reader(trace);
  status = table.ForEachRow([&reader](Row& row) { reader.Read(row); },
                            trace.notes());
  if (status.ok() && reader.unfinished() > 0) {
    trace.notes().push_back(absl::StrCat(
        header.file, ": ", reader.unfinished(),
        " of the jobs had not ended, and run for as long as they had by then"));
  }
  return status;
}

}  // namespace berth::sacct
