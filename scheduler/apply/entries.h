#ifndef BERTH_SCHEDULER_APPLY_ENTRIES_H_
#define BERTH_SCHEDULER_APPLY_ENTRIES_H_

// The entries of a shim's requests. Each is checked, and then applied, left to
// wait, or rejected with nothing changed. Releases are in releases.h.

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "scheduler/apply/step_context.h"

namespace berth {

// Nodes. (node_entries.cc)

void HandleNode(const StepContext& step, NodeEntry entry);

// Applications. (application_entries.cc)

// Accepts or rejects the application: now, or once its user is looked up.
void HandleNewApplication(const StepContext& step, NewApplication entry);

void HandleRemovedApplication(const StepContext& step,
                              const RemovedApplication& entry);

// Goes on with the applications that waited for this answer.
void HandleUserResolved(const StepContext& step, const UserResolved& answer);

// Asks, replays, resizes and moves. (allocation_entries.cc)

void HandleAllocation(const StepContext& step, AllocationEntry&& entry);

// Applies those of the numbered waiting replays that lack nothing any more.
void ApplyWaitingReplays(const StepContext& step,
                         const std::vector<uint64_t>& numbers);
// For those of a node or application that is removed. They must not turn up in
// the next one of that name.
void RejectWaitingReplays(const StepContext& step,
                          const std::vector<uint64_t>& numbers,
                          const char* reason);
// Those that wait for anything, when their node is removed. It need not have
// existed.
void RejectReplaysOn(const StepContext& step, const std::string& node,
                     bool existed);

// Rejects the replays that have waited long enough.
void RejectOverdueReplays(const StepContext& step);

// The refusal of an entry that would have to wait while too many do.
absl::Status TooManyWaiting();

}  // namespace berth

#endif  // BERTH_SCHEDULER_APPLY_ENTRIES_H_
