#include "simulator/traces/job_list.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/text.h"

namespace berth::job_list {
namespace {

constexpr std::pair<absl::string_view, const char*> kUsualTypes[] = {
    {"vcore", kVcore}, {"vcores", kVcore},    {"cpu", kVcore},
    {"cpus", kVcore},  {"cores", kVcore},     {"memory", kMemory},
    {"mem", kMemory},  {"gpu", kGpu},         {"gpus", kGpu},
    {"numgpu", kGpu},  {"nvidiacomgpu", kGpu}};

// Empty for a column that is no resource, such as one of remarks.
std::string TypeOfColumn(const std::string& title, const NodeSizes& nodes) {
  const std::string folded = FoldName(title);
  if (nodes.largest().contains(title)) return title;
  for (const auto& [type, amount] : nodes.largest()) {
    if (!folded.empty() && FoldName(type) == folded) return type;
  }
  for (const auto& [name, type] : kUsualTypes) {
    if (name == folded) return type;
  }
  // As in `example.com/fpga`.
  const bool qualified =
      absl::StrContains(title, '/') && title.find('.') < title.find('/');
  return qualified ? absl::AsciiStrToLower(title) : "";
}

// Gives each column that is a resource the name of its type.
absl::StatusOr<std::vector<std::string>> FindTypes(Header& header,
                                                   const NodeSizes& nodes) {
  std::vector<std::string> types;
  for (size_t position = 0; position < header.cells.size(); ++position) {
    std::string type = TypeOfColumn(header.cells[position], nodes);
    if (type.empty()) continue;
    if (header.positions.emplace(type, position).first->second != position) {
      return header.Fault(
          header.line, position,
          absl::StrCat("a second column gives ", Printable(type)));
    }
    types.push_back(std::move(type));
  }
  if (!types.empty()) return types;
  return header.Fault(header.line, 0,
                      "no column is a resource; add vcore, memory, gpu or a "
                      "type that the nodes have");
}

NamedResource ReadSize(Row& row, const std::vector<std::string>& types,
                       int64_t units_per_gpu) {
  NamedResource size;
  for (const std::string& type : types) {
    if (!row.Has(type)) continue;
    const int64_t amount = type == kGpu ? row.Amount(type, units_per_gpu)
                                        : row.Quantity(type, type);
    if (amount > 0) size[type] = amount;
  }
  return size;
}

JobOwner ReadOwner(Row& row) {
  JobOwner owner;
  if (row.Has("user")) owner.user = TraceBuilder::UserIn(row, "user");
  if (row.Has("groups")) {
    owner.groups = absl::StrSplit(row.Text("groups"), absl::ByAnyChar(" ,;|"),
                                  absl::SkipEmpty());
  }
  return owner;
}

absl::Duration ReadTimeLimit(Row& row) {
  // A tag's duration ends at 2⁶³ nanoseconds, a little above this.
  constexpr int kMostYears = 290;
  if (!row.Has("time_limit")) return absl::InfiniteDuration();
  const absl::Duration limit = row.Span("time_limit");
  if (limit == absl::ZeroDuration() ||
      limit > kMostYears * absl::Hours(365 * 24)) {
    row.Refuse("time_limit",
               absl::StrCat("must be above 0 and at most ", kMostYears,
                            " years; for no limit, leave it empty"));
  }
  return limit;
}

void ReadJob(Row& row, const std::vector<std::string>& types,
             TraceBuilder& trace) {
  Job job{.name = row.Text("name"),
          .arrival = row.Time("submit"),
          .duration = row.Span("duration"),
          .time_limit = ReadTimeLimit(row),
          .priority = row.Has("priority") ? row.Integer("priority") : 0};
  if (row.Has("expected_duration"))
    job.SetEstimate(row.Span("expected_duration"));
  const NamedResource size =
      ReadSize(row, types, trace.options().units_per_gpu);
  const int64_t count = row.Has("count") ? row.Amount("count") : 1;
  const std::string selector = row.Has("selector") ? row.Text("selector") : "";
  job.shape = row.Has("gang") && row.YesOrNo("gang")
                  ? trace.Gang(row, "count", size, count, selector)
                  : trace.Loose(row, "count", size, count, selector);
  trace.Add(row, std::move(job), ReadOwner(row));
}

}  // namespace

TableLayout Layout() {
  return {.title = "a Berth job list",
          .required = {"name|job|id|job_id", "submit|submit_time|arrival",
                       "duration"},
          .optional = {"queue", "user", "groups|group", "priority", "count",
                       "gang", "selector|node_selector", "expected_duration",
                       "time_limit"}};
}

absl::Status Read(Table& table, TraceBuilder& trace) {
  const auto types = FindTypes(table.header(), trace.options().nodes);
  if (!types.ok()) return types.status();
  return table.ForEachRow([&](Row& row) { ReadJob(row, *types, trace); },
                          trace.notes());
}

}  // namespace berth::job_list
