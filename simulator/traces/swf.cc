#include "simulator/traces/swf.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "simulator/traces/records.h"

namespace berth::swf {
namespace {

constexpr const char* kFields[] = {"job_number",
                                   "submit_time",
                                   "wait_time",
                                   "run_time",
                                   "allocated_processors",
                                   "cpu_time",
                                   "used_memory",
                                   "requested_processors",
                                   "requested_time",
                                   "requested_memory",
                                   "status",
                                   "user_id",
                                   "group_id",
                                   "executable_id",
                                   "queue_id",
                                   "partition_id",
                                   "preceding_job",
                                   "think_time"};
constexpr size_t kFieldCount = std::size(kFields);
constexpr int kTitleLines = 100;

// Statuses 2 to 4 mark one stretch of a job that was swapped out.
constexpr int64_t kFirstPartial = 2;
constexpr int64_t kLastPartial = 4;
constexpr int64_t kCancelled = 5;

// Without the quote that a spreadsheet may put before a comment.
absl::string_view StartOf(absl::string_view line) {
  return absl::StripPrefix(TrimCell(line), "\"");
}

bool IsCommentOrBlank(absl::string_view line) {
  return absl::StartsWith(StartOf(line), ";") ||
         line.find_first_not_of(" \t,|\"") == line.npos;
}

// Splits at spaces, or at what a spreadsheet has put in their place. Returns
// what that says of the decimal mark.
DecimalMark SplitFields(absl::string_view line,
                        std::vector<std::string>& cells) {
  DecimalMark mark = DecimalMark::kPoint;
  cells.clear();
  for (const char delimiter : {';', '\t', '|', ','}) {
    if (std::ranges::count(line, delimiter) < std::ssize(kFields) / 2) continue;
    RecordParser parser(delimiter);
    if (parser.Feed(line) != RecordParser::Result::kComplete) continue;
    cells = parser.cells();
    if (delimiter == ';') mark = DecimalMark::kUnknown;
    // Tabs may just line the columns up.
    if (delimiter == '\t' && cells.size() != kFieldCount) cells.clear();
    break;
  }
  if (cells.empty()) {
    for (const absl::string_view cell :
         absl::StrSplit(line, absl::ByAnyChar(" \t"), absl::SkipEmpty())) {
      cells.emplace_back(absl::StripSuffix(StartOf(cell), "\""));
    }
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return mark;
}

size_t CountNumbers(const std::vector<std::string>& cells) {
  return std::ranges::count_if(cells, [](const std::string& cell) {
    return !cell.empty() &&
           cell.find_first_not_of("0123456789-.,") == cell.npos;
  });
}

// The format writes -1 for what is not known.
bool Knows(const Row& row, absl::string_view column) {
  absl::string_view cell = row.Cell(column);
  return row.Has(column) &&
         !(absl::ConsumePrefix(&cell, "-1") &&
           (cell.empty() ||
            (cell[0] != '0' && cell.find_first_not_of(".,0") == cell.npos)));
}

int64_t CountOrZero(Row& row, absl::string_view column) {
  return Knows(row, column) ? row.Amount(column) : 0;
}

// For each processor. The file has kilobytes, and those used are an average.
int64_t ReadMemory(Row& row) {
  constexpr int64_t kMaxKilobytes = int64_t{1} << 40;
  for (const char* column : {"requested_memory", "used_memory"}) {
    const Number kilobytes =
        Knows(row, column) ? row.Decimal(column) : Number();
    if (kilobytes.whole > kMaxKilobytes) {
      row.Refuse(column, "is too large");
    } else if (kilobytes.whole > 0) {
      return kilobytes.whole * 1024 +
             kilobytes.billionths * 1024 / 1'000'000'000;
    }
  }
  return 0;
}

class Reader {
 public:
  explicit Reader(TraceBuilder& trace) : trace_(trace) {}

  void Read(Row& row) {
    const int64_t number = row.Amount("job_number");
    const int64_t status = CountOrZero(row, "status");
    const bool partial = status >= kFirstPartial && status <= kLastPartial;
    const auto [seen, first] = lines_.emplace(number, row.line());
    if (!first && partial) return Continue(row, number);
    if (!first)
      return row.Refuse("job_number",
                        absl::StrCat("is already used in line ", seen->second));

    const bool timed = Knows(row, "run_time");
    Job job{.name = absl::StrCat(number),
            .duration = timed ? row.Span("run_time") : absl::ZeroDuration()};
    int64_t processors = CountOrZero(row, "allocated_processors");
    if (job.duration == absl::ZeroDuration() &&
        (status == kCancelled || (!timed && processors == 0)))
      return trace_.Skipped(Skip::kNeverRan);
    if (processors == 0) processors = CountOrZero(row, "requested_processors");
    if (!timed || processors == 0) return trace_.Skipped(Skip::kUnknownSize);

    job.arrival = row.Time("submit_time");
    if (Knows(row, "requested_time")) {
      const absl::Duration requested = row.Span("requested_time");
      if (requested > absl::ZeroDuration()) job.SetEstimate(requested);
    }
    NamedResource unit = {{kVcore, 1000}};
    if (const int64_t memory = ReadMemory(row);
        memory > 0 && trace_.CountsMemory())
      unit[kMemory] = memory;
    job.shape = trace_.Packed(row, "allocated_processors", unit, processors);
    JobOwner owner;
    if (Knows(row, "user_id"))
      owner.user = absl::StrCat("user", row.Amount("user_id"));
    if (Knows(row, "group_id"))
      owner.groups = {absl::StrCat("group", row.Amount("group_id"))};
    if (partial) unsummed_[number] = trace_.jobs().size();
    trace_.Add(row, std::move(job), std::move(owner), "queue_id");
  }

 private:
  // A line for the whole job should come before its stretches, and has their
  // sum.
  void Continue(Row& row, int64_t number) {
    const auto job = unsummed_.find(number);
    if (job != unsummed_.end() && Knows(row, "run_time"))
      trace_.jobs()[job->second].duration += row.Span("run_time");
    trace_.Skipped(Skip::kPartOfJob);
  }

  TraceBuilder& trace_;
  absl::flat_hash_map<int64_t, int64_t> lines_;
  // The jobs that have only stretches, by number.
  absl::flat_hash_map<int64_t, size_t> unsummed_;
};

}  // namespace

bool Recognize(const TextFile& file) {
  std::vector<std::string> cells;
  absl::string_view rest = file.text;
  for (int others = 0; others < kTitleLines && !rest.empty();) {
    const absl::string_view line = TakeLine(rest);
    if (IsCommentOrBlank(line)) {
      for (const char* label :
           {"Version:", "Computer:", "MaxJobs:", "MaxProcs:"}) {
        if (absl::StrContains(line, label)) return true;
      }
      continue;
    }
    SplitFields(line, cells);
    if (cells.size() == kFieldCount && CountNumbers(cells) == kFieldCount)
      return true;
    ++others;
  }
  return false;
}

absl::Status Read(const TextFile& file, TraceBuilder& trace) {
  Header header{.file = file.name, .line = 1};
  for (const char* field : kFields) {
    header.positions[field] = header.cells.size();
    header.cells.emplace_back(field);
  }
  if (absl::Status fault = trace.BeginFile(header); !fault.ok()) return fault;

  Reader reader(trace);
  std::vector<std::string> cells;
  bool above_rows = true;
  int64_t number = 0;
  for (absl::string_view rest = file.text; !rest.empty();) {
    const absl::string_view line = TakeLine(rest);
    ++number;
    if (IsCommentOrBlank(line)) continue;
    header.mark = SplitFields(line, cells);
    if (cells.empty()) continue;
    if (above_rows && number <= kTitleLines &&
        2 * CountNumbers(cells) <= cells.size()) {
      trace.notes().push_back(
          absl::StrFormat("%s:%d: this text above the first job is not used",
                          file.name, number));
      continue;
    }
    above_rows = false;
    if (cells.size() != kFieldCount) {
      return header.Fault(
          number, std::min(cells.size(), kFieldCount),
          absl::StrFormat("the line has %d fields, and the Standard Workload "
                          "Format has %d; a comment starts with ;",
                          cells.size(), kFieldCount));
    }
    Row row(header, number, cells);
    reader.Read(row);
    if (!row.status().ok()) return row.status();
  }
  return trace.EndFile(header);
}

}  // namespace berth::swf
