#include "simulator/scenario.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/config/lint.h"
#include "core/config/reader.h"
#include "simulator/traces/formats.h"
#include "simulator/traces/node_list.h"

namespace berth {
namespace {

// Returns the most whole GPUs that any of its limits had.
int64_t ScaleGpus(QueueConfig& queue, int64_t units_per_gpu) {
  int64_t most = 0;
  ForEachAmounts(queue, [&](const char* /*what*/, NamedResource& amounts) {
    const auto gpus = amounts.find(kGpu);
    if (gpus == amounts.end()) return;
    most = std::max(most, gpus->second);
    gpus->second =
        std::min(gpus->second, INT64_MAX / units_per_gpu) * units_per_gpu;
  });
  for (QueueConfig& child : queue.children)
    most = std::max(most, ScaleGpus(child, units_per_gpu));
  return most;
}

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

// `written` counts whole GPUs, and the result counts as `scenario` does.
Policy FitPolicy(const Policy& written, const Scenario& scenario,
                 Notes& notes) {
  const int64_t units_per_gpu = scenario.trace.units_per_gpu;
  NamedResource capacity = CapacityOf(scenario.nodes);
  if (capacity.contains(kGpu)) capacity[kGpu] /= units_per_gpu;
  auto config = std::make_shared<Config>(*written.config);
  for (PartitionConfig& partition : config->partitions) {
    for (const std::string& misfit : FindMisfits(partition, capacity))
      notes.push_back(absl::StrCat(written.name, ": ", misfit));
    const int64_t most = ScaleGpus(partition.root, units_per_gpu);
    if (units_per_gpu > 1 && most >= units_per_gpu && capacity.contains(kGpu) &&
        most > capacity[kGpu]) {
      notes.push_back(absl::StrFormat(
          "%s counts whole GPUs, and names %d where the nodes have %d",
          written.name, most, capacity[kGpu]));
    }
  }
  return {written.name, std::move(config)};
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

struct TraceFiles {
  std::vector<TextFile> files;
  // The finest of their formats.
  int64_t units_per_gpu = 1;
};

absl::StatusOr<TraceFiles> ReadFiles(const std::vector<std::string>& paths) {
  TraceFiles traces;
  for (const std::string& path : paths) {
    absl::StatusOr<TextFile> file = ReadTextFile(path);
    if (!file.ok()) return file.status();
    if (absl::Status fault = CheckLineLengths(*file); !fault.ok()) return fault;
    const absl::StatusOr<int64_t> units = UnitsPerGpu(*file);
    if (!units.ok()) return units.status();
    traces.units_per_gpu = std::max(traces.units_per_gpu, *units);
    traces.files.push_back(*std::move(file));
  }
  return traces;
}

// Leaves the policies out.
absl::StatusOr<Scenario> LoadCluster(const SimulationInput& input,
                                     const std::string& cluster,
                                     const TraceFiles& traces, Notes& notes) {
  auto nodes = LoadNodes(cluster, traces.units_per_gpu, notes);
  if (!nodes.ok()) return nodes.status();
  TraceBuilder builder({.nodes = NodeSizes(*nodes),
                        .units_per_gpu = traces.units_per_gpu,
                        .queue_by = input.queue_by},
                       notes);
  for (const TextFile& file : traces.files) {
    if (absl::Status fault = ReadTrace(file, builder); !fault.ok())
      return fault;
  }
  Scenario scenario{.cluster = cluster,
                    .nodes = *std::move(nodes),
                    .trace = std::move(builder).Finish(),
                    .speed_up = input.speed_up};
  SpeedUp(scenario.trace, input.speed_up);
  return scenario;
}

}  // namespace

absl::StatusOr<std::vector<Scenario>> LoadScenarios(
    const SimulationInput& input, Notes& notes) {
  if (input.jobs.empty())
    return absl::InvalidArgumentError("there is no trace");
  const absl::StatusOr<std::vector<Policy>> policies =
      LoadPolicies(input.queues, notes);
  if (!policies.ok()) return policies.status();
  const absl::StatusOr<TraceFiles> traces = ReadFiles(input.jobs);
  if (!traces.ok()) return traces.status();

  std::vector<Scenario> scenarios;
  for (const std::string& cluster : input.clusters) {
    absl::StatusOr<Scenario> scenario =
        LoadCluster(input, cluster, *traces, notes);
    if (!scenario.ok()) return scenario.status();
    for (const Policy& policy : *policies)
      scenario->policies.push_back(FitPolicy(policy, *scenario, notes));
    scenarios.push_back(*std::move(scenario));
  }
  return scenarios;
}

}  // namespace berth
