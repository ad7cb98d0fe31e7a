#include "simulator/traces/job_list.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "scheduler/model/domain.h"
#include "simulator/traces/resource_columns.h"

namespace berth::job_list {
namespace {

// Empty for a column that is no resource, such as one of remarks.
std::string TypeOfColumn(const std::string& title, const NodeSizes& nodes) {
  const std::string folded = FoldName(title);
  if (nodes.largest().contains(title)) return title;
  for (const auto& [type, amount] : nodes.largest()) {
    if (!folded.empty() && FoldName(type) == folded) return type;
  }
  if (std::string usual = UsualType(title); !usual.empty()) return usual;
  return IsQualified(title) ? absl::AsciiStrToLower(title) : "";
}

JobOwner ReadOwner(Row& row) {
  JobOwner owner;
  if (row.Has("user")) owner.user = TraceBuilder::UserIn(row, "user");
  if (row.Has("groups")) {
    owner.groups = absl::StrSplit(row.Text("groups"), absl::ByAnyChar(" ,;|"),
                                  absl::SkipEmpty());
  }
  for (const auto& [column, tag] :
       {std::pair("topology_preferred", kPreferredLevelTag),
        std::pair("topology_required", kRequiredLevelTag)}) {
    if (row.Has(column)) owner.tags.emplace_back(tag, row.Text(column));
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
      ReadAmounts(row, types, trace.options().units_per_gpu);
  const int64_t count = row.Has("count") ? row.Amount("count") : 1;
  const std::string selector = row.Has("selector") ? row.Text("selector") : "";
  job.shape = row.Has("gang") && row.YesOrNo("gang")
                  ? trace.Gang(row, "count", size, count, selector)
                  : trace.Loose(row, "count", size, count, selector);
  trace.Add(row, std::move(job), ReadOwner(row));
}

}  // namespace

TableLayout Layout() {
  return {
      .title = "a Berth job list",
      .required = {"name|job|id|job_id", "submit|submit_time|arrival",
                   "duration"},
      .optional = {"queue", "user", "groups|group", "priority", "count", "gang",
                   "selector|node_selector", "expected_duration", "time_limit",
                   "topology_required", "topology_preferred"}};
}

absl::Status Read(Table& table, TraceBuilder& trace) {
  const auto types = FindTypes(
      table.header(),
      [&](const std::string& title) {
        return TypeOfColumn(title, trace.options().nodes);
      },
      "a type that the nodes have");
  if (!types.ok()) return types.status();
  return table.ForEachRow([&](Row& row) { ReadJob(row, *types, trace); },
                          trace.notes());
}

}  // namespace berth::job_list
