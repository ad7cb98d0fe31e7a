#include "simulator/simulate.h"

#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/config/reader.h"
#include "simulator/context_engine.h"
#include "simulator/traces/formats.h"
#include "simulator/virtual_cluster.h"

namespace berth {
namespace {

absl::StatusOr<std::unique_ptr<Engine>> MakeEngine(
    const std::optional<std::string>& queues, Notes& notes) {
  absl::StatusOr<TextFile> file = TextFile{.name = kDefaultConfigName};
  if (queues.has_value()) file = ReadTextFile(*queues);
  if (!file.ok()) return file.status();

  ConfigReport report = ReadConfig(file->text, file->name);
  if (report.config == nullptr) return report.status();
  notes.insert(notes.end(), report.warnings.begin(), report.warnings.end());
  return MakeContextEngine(std::move(report.config));
}

// Whole GPUs, where the trace counts in parts of one, would fit no job.
absl::Status CheckGpuUnit(const SimulatedNode& node, const Trace& trace) {
  const auto gpus = node.capacity.find(kGpu);
  if (gpus == node.capacity.end() || gpus->second == 0 ||
      gpus->second >= trace.units_per_gpu) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrFormat(
      "--nodes: this trace counts a GPU as %d, so %s=%d is less than one; "
      "for whole GPUs write %s=%d",
      trace.units_per_gpu, kGpu, gpus->second, kGpu,
      gpus->second * trace.units_per_gpu));
}

}  // namespace

absl::StatusOr<Summary> Simulate(const SimulationInput& input, Notes& notes) {
  const auto nodes = LoadNodes(input.nodes, notes);
  if (!nodes.ok()) return nodes.status();
  const auto trace = LoadTrace(input.jobs, notes);
  if (!trace.ok()) return trace.status();
  if (absl::Status fault = CheckGpuUnit(nodes->front(), *trace); !fault.ok()) {
    return fault;
  }
  const auto engine = MakeEngine(input.queues, notes);
  if (!engine.ok()) return engine.status();

  const auto outcomes = RunVirtualCluster(**engine, *nodes, trace->jobs);
  if (!outcomes.ok()) return outcomes.status();
  return Summarize(*nodes, trace->jobs, *outcomes);
}

}  // namespace berth
