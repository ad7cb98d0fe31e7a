#include "simulator/scenario.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/config/reader.h"
#include "simulator/traces/formats.h"
#include "simulator/traces/node_list.h"

namespace berth {
namespace {

absl::StatusOr<std::vector<Policy>> LoadPolicies(
    const std::vector<std::string>& paths, Notes& notes) {
  std::vector<Policy> policies;
  for (const std::string& path : paths) {
    const absl::StatusOr<TextFile> file = ReadTextFile(path);
    if (!file.ok()) return file.status();
    ConfigReport report = ReadConfig(file->text, file->name);
    if (report.config == nullptr) return report.status();
    notes.insert(notes.end(), report.warnings.begin(), report.warnings.end());
    policies.push_back({file->name, std::move(report.config)});
  }
  if (policies.empty()) policies.push_back({"", ReadConfig("").config});
  return policies;
}

// Whole GPUs, where the trace counts in parts of one, would fit no job.
absl::Status CheckGpuUnit(const SimulatedNode& node, int64_t units_per_gpu) {
  const auto gpus = node.capacity.find(kGpu);
  if (gpus == node.capacity.end() || gpus->second == 0 ||
      gpus->second >= units_per_gpu) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrFormat(
      "--nodes: this trace counts a GPU as %d, so %s=%d is less than one; "
      "for whole GPUs write %s=%d",
      units_per_gpu, kGpu, gpus->second, kGpu, gpus->second * units_per_gpu));
}

// Dates close up on the first of them, not on 1970.
void SpeedUp(Trace& trace, double factor) {
  if (factor == 1) return;
  const absl::Duration origin =
      trace.dated
          ? std::ranges::min_element(trace.jobs, {}, &Job::arrival)->arrival
          : absl::ZeroDuration();
  for (Job& job : trace.jobs) {
    // To the nearest microsecond, which hides the error of the division.
    job.arrival = origin + absl::Trunc((job.arrival - origin) / factor +
                                           absl::Nanoseconds(500),
                                       absl::Microseconds(1));
  }
}

}  // namespace

absl::StatusOr<Scenario> LoadScenario(const SimulationInput& input,
                                      Notes& notes) {
  if (input.jobs.empty())
    return absl::InvalidArgumentError("there is no trace");
  absl::StatusOr<std::vector<Policy>> policies =
      LoadPolicies(input.queues, notes);
  if (!policies.ok()) return policies.status();

  // The formats settle the unit of GPUs, and the nodes how jobs are cut up.
  std::vector<TextFile> files;
  std::vector<int64_t> units;
  for (const std::string& path : input.jobs) {
    absl::StatusOr<TextFile> file = ReadTextFile(path);
    if (!file.ok()) return file.status();
    if (absl::Status fault = CheckLineLengths(*file); !fault.ok()) return fault;
    const absl::StatusOr<int64_t> unit = UnitsPerGpu(*file);
    if (!unit.ok()) return unit.status();
    units.push_back(*unit);
    files.push_back(*std::move(file));
  }
  const auto [coarsest, units_per_gpu] = std::ranges::minmax(units);
  if (coarsest != units_per_gpu)
    notes.emplace_back(
        "with an openb trace among them, all files' GPUs count in thousandths");
  auto nodes = LoadNodes(input.nodes, units_per_gpu, notes);
  if (!nodes.ok()) return nodes.status();

  TraceBuilder builder({.nodes = NodeSizes(*nodes),
                        .units_per_gpu = units_per_gpu,
                        .queue_by = input.queue_by},
                       notes);
  for (TextFile& file : files) {
    const TextFile taken = std::move(file);
    if (absl::Status fault = ReadTrace(taken, builder); !fault.ok())
      return fault;
  }
  if (absl::Status fault = CheckGpuUnit(nodes->front(), units_per_gpu);
      !fault.ok())
    return fault;
  Scenario scenario{.nodes = *std::move(nodes),
                    .trace = std::move(builder).Finish(),
                    .policies = *std::move(policies),
                    .speed_up = input.speed_up};
  SpeedUp(scenario.trace, input.speed_up);
  return scenario;
}

}  // namespace berth
