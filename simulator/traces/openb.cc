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
  NamedResource resource = {{kVcore, row.Amount("cpu_milli")},
                            {kMemory, row.Amount("memory_mib", kBytesPerMib)},
                            {kGpu, gpus}};
  absl::erase_if(resource, [](const auto& entry) { return entry.second == 0; });
  return resource;
}

bool IsLabelValue(absl::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("-_.", c);
  });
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

void ReadTimes(Row& row, Job& job) {
  job.arrival = row.Seconds("creation_time");
  const char* start_column =
      row.Has("scheduled_time") ? "scheduled_time" : "creation_time";
  const absl::Duration start = row.Seconds(start_column);
  job.duration = row.Seconds("deletion_time") - start;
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
          .optional = {kModel}};
}

SimulatedNode ReadNode(Row& row) {
  SimulatedNode node{
      .name = row.Text("sn"),
      .capacity = ReadResource(row, row.Amount("gpu", kUnitsPerGpu))};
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

Job ReadPod(Row& row) {
  const int64_t gpus = row.Amount("num_gpu", row.Amount("gpu_milli"));
  Job job{.name = row.Text("name"),
          .size = ReadResource(row, gpus),
          .node_selector = ReadSelector(row)};
  ReadTimes(row, job);
  if (row.Has("queue")) job.queue = row.Text("queue");
  return job;
}

}  // namespace berth::openb
