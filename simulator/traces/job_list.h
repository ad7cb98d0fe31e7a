#ifndef BERTH_SIMULATOR_TRACES_JOB_LIST_H_
#define BERTH_SIMULATOR_TRACES_JOB_LIST_H_

#include "absl/status/status.h"
#include "simulator/traces/table.h"
#include "simulator/traces/trace.h"

// Berth's own format, with a column for each type of resource.
namespace berth::job_list {

TableLayout Layout();
absl::Status Read(Table& table, TraceBuilder& trace);

}  // namespace berth::job_list

#endif  // BERTH_SIMULATOR_TRACES_JOB_LIST_H_
