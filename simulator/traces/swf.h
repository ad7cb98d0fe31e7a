#ifndef BERTH_SIMULATOR_TRACES_SWF_H_
#define BERTH_SIMULATOR_TRACES_SWF_H_

#include "absl/status/status.h"
#include "simulator/traces/text_file.h"
#include "simulator/traces/trace.h"

// The Standard Workload Format of the Parallel Workloads Archive: comments that
// start with `;`, then 18 numbers a line.
namespace berth::swf {

// Whether the top of `file` has its comments or such a line.
bool Recognize(const TextFile& file);

absl::Status Read(const TextFile& file, TraceBuilder& trace);

}  // namespace berth::swf

#endif  // BERTH_SIMULATOR_TRACES_SWF_H_
