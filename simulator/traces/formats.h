#ifndef BERTH_SIMULATOR_TRACES_FORMATS_H_
#define BERTH_SIMULATOR_TRACES_FORMATS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "simulator/traces/text_file.h"
#include "simulator/workload.h"

// Reads nodes and jobs in whichever format a file's header shows. A result is
// never empty. An error is `file:line:column: cause`.
namespace berth {

struct Trace {
  // In the file's order.
  std::vector<Job> jobs;
  // How much of kGpu one whole GPU is.
  int64_t units_per_gpu = 1;
};

absl::StatusOr<Trace> ReadTrace(const TextFile& file, Notes& notes);
absl::StatusOr<Trace> LoadTrace(const std::string& path, Notes& notes);

absl::StatusOr<std::vector<SimulatedNode>> ReadNodes(const TextFile& file,
                                                     Notes& notes);
// `source` is a path, or `COUNT:vcore=32,memory=128Gi` for so many equal nodes.
absl::StatusOr<std::vector<SimulatedNode>> LoadNodes(const std::string& source,
                                                     Notes& notes);

}  // namespace berth

#endif  // BERTH_SIMULATOR_TRACES_FORMATS_H_
