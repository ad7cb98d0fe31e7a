#ifndef BERTH_SIMULATOR_TRACES_FORMATS_H_
#define BERTH_SIMULATOR_TRACES_FORMATS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "simulator/traces/text_file.h"
#include "simulator/traces/trace.h"
#include "simulator/workload.h"

// Reads nodes and jobs in whichever format a file's header shows. A result is
// never empty. An error is `file:line:column: cause`.
namespace berth {

// How much of kGpu one whole GPU must be, for the jobs of `file`.
absl::StatusOr<int64_t> UnitsPerGpu(const TextFile& file);

// Adds the jobs of `file` to `trace`.
absl::Status ReadTrace(const TextFile& file, TraceBuilder& trace);

absl::StatusOr<std::vector<SimulatedNode>> ReadNodes(const TextFile& file,
                                                     int64_t units_per_gpu,
                                                     Notes& notes);
// `source` is a path, or `COUNT:vcore=32,memory=128Gi` for so many equal nodes,
// whose amounts are taken as they are.
absl::StatusOr<std::vector<SimulatedNode>> LoadNodes(const std::string& source,
                                                     int64_t units_per_gpu,
                                                     Notes& notes);

}  // namespace berth

#endif  // BERTH_SIMULATOR_TRACES_FORMATS_H_
