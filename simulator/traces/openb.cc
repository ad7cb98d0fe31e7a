#include "simulator/traces/openb.h"

#include <algorithm>
#include <set>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace berth::openb {
namespace {

constexpr int64_t kBytesPerMib = int64_t{1} << 20;
constexpr char kModel[] = "model";

// The row's CPU and memory with `gpus`, less the types that are 0.
NamedResource ReadResource(Row& row, int64_t gpus) {
  // A unit in the cell outranks that of the column.
  const bool cpu_has_unit = absl::EndsWith(row.Cell("cpu_milli"), "m");
  const bool memory_has_unit = absl::EndsWith(row.Cell("memory_mib"), "i");
  NamedResource resource = {
      {kVcore, cpu_has_unit ? row.Quantity("cpu_milli", kVcore)
                            : row.Amount("cpu_milli")},
      {kMemory, memory_has_unit ? row.Quantity("memory_mib", kMemory)
                                : row.Amount("memory_mib", kBytesPerMib)},
      {kGpu, gpus}};
  absl::erase_if(resource, [](const auto& entry) { return entry.second == 0; });
  return resource;
}

bool IsLabelValue(absl::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("-_.", c);
  });
}

void ReadTimes(Row& row, Job& job) {
  job.arrival = row.Time("creation_time");
  const char* start_column =
      row.Has("scheduled_time") ? "scheduled_time" : "creation_time";
  const absl::Duration start = row.Time(start_column);
  job.duration = row.Time("deletion_time") - start;
  if (start < job.arrival) {
    row.Refuse("scheduled_time", "is before creation_time");
  } else if (job.duration < absl::ZeroDuration()) {
    row.Refuse("deletion_time", absl::StrCat("is before ", start_column));
  }
}

}  // namespace

TableLayout NodeLayout() {
  return {.title = "an openb node list",
          .required = {"sn", "cpu_milli", "memory_mib", "gpu"},
          .optional = {kModel, "count"}};
}

SimulatedNode ReadNode(Row& row, int64_t units_per_gpu) {
  SimulatedNode node{
      .name = row.Text("sn"),
      .capacity = ReadResource(row, row.Amount("gpu", units_per_gpu))};
  if (row.Has(kModel)) node.attributes = {{kModel, row.Text(kModel)}};
  return node;
}

TableLayout PodLayout() {
  return {
      .title = "an openb pod list",
      .required = {"name", "cpu_milli", "memory_mib", "num_gpu", "gpu_milli",
                   "creation_time", "deletion_time", "scheduled_time"},
      .optional = {"gpu_spec", "qos", "pod_phase", "queue"}};
}

NamedResource ReadPodSize(Row& row) {
  return ReadResource(row, row.Amount("num_gpu", row.Amount("gpu_milli")));
}

// `V100|A10|V100` is `model in (A10,V100)`.
std::string ReadSelector(Row& row) {
  if (!row.Has("gpu_spec")) return "";
  const std::string spec = row.Text("gpu_spec");
  std::set<absl::string_view> models;
  for (const absl::string_view model : absl::StrSplit(spec, '|')) {
    models.insert(absl::StripAsciiWhitespace(model));
  }
  if (!std::ranges::all_of(models, IsLabelValue)) {
    row.Refuse("gpu_spec", "is not a list of models such as V100M16|T4");
  }
  return absl::StrCat(kModel, " in (", absl::StrJoin(models, ","), ")");
}

absl::Status ReadPods(Table& table, TraceBuilder& trace) {
  const auto read = [&trace](Row& row) {
    const NamedResource size = ReadPodSize(row);
    Job job{.name = row.Text("name"),
            .shape = trace.Loose(row, "name", size, 1, ReadSelector(row))};
    ReadTimes(row, job);
    trace.Add(row, std::move(job), {});
  };
  return table.ForEachRow(read, trace.notes());
}

}  // namespace berth::openb
