#ifndef BERTH_SIMULATOR_TRACES_ITP_H_
#define BERTH_SIMULATOR_TRACES_ITP_H_

#include "absl/status/status.h"
#include "simulator/traces/table.h"
#include "simulator/traces/trace.h"

// The training jobs of Microsoft's ITP clusters.
namespace berth::itp {

TableLayout Layout();
absl::Status Read(Table& table, TraceBuilder& trace);

}  // namespace berth::itp

#endif  // BERTH_SIMULATOR_TRACES_ITP_H_
