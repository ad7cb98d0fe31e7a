#ifndef BERTH_SIMULATOR_TRACES_FORMATS_H_
#define BERTH_SIMULATOR_TRACES_FORMATS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "simulator/traces/text_file.h"
#include "simulator/traces/trace.h"

// Reads jobs in whichever format a file's header shows. A result is never
// empty. An error is `file:line:column: cause`.
namespace berth {

// How much of kGpu one whole GPU must be, for the jobs of `file`.
absl::StatusOr<int64_t> UnitsPerGpu(const TextFile& file);

// Adds the jobs of `file` to `trace`.
absl::Status ReadTrace(const TextFile& file, TraceBuilder& trace);

}  // namespace berth

#endif  // BERTH_SIMULATOR_TRACES_FORMATS_H_
