#ifndef BERTH_SCHEDULER_ENTRY_CHECKS_H_
#define BERTH_SCHEDULER_ENTRY_CHECKS_H_

#include "absl/status/status.h"
#include "scheduler/events.h"

// The faults that an entry has whatever the state of the cluster. Each message
// is fit to be the reason of a rejection.
namespace berth {

// No negative amount, and no name past a limit.
absl::Status CheckQuantities(const NamedResource& resource);

absl::Status CheckRmId(absl::string_view rm);

// Leaves the size to ShapeTable, which checks each size once.
absl::Status CheckEntry(const AllocationEntry& entry);
absl::Status CheckEntry(const NewApplication& entry);
absl::Status CheckEntry(const NodeEntry& entry);

}  // namespace berth

#endif  // BERTH_SCHEDULER_ENTRY_CHECKS_H_
