#ifndef BERTH_SCHEDULER_APPLY_SIZE_CHECKS_H_
#define BERTH_SCHEDULER_APPLY_SIZE_CHECKS_H_

// Limits do not bind replays, resizes or nodes, so only these checks keep the
// sums within int64. Every other sum is part of one of those checked here.

#include <cstdint>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "scheduler/books/partition.h"

namespace berth {

// For charging `size` to `node`, in place of `replaced` if that is placed.
absl::Status CheckCharge(const Partition& partition, const Node& node,
                         const Resource& size, Foreign foreign,
                         const Allocation* replaced = nullptr);

// For `count` asks of `size`, in place of what is pending of `replaced`.
absl::Status CheckPending(const Partition& partition, const Resource& size,
                          int32_t count, const Allocation* replaced);

// For `more` of `what`, such as "nodes", where the RM has `present`.
absl::Status CheckRmLimit(absl::string_view what, int64_t present, int64_t more,
                          int64_t limit);

// For giving `node` these amounts in place of those that it has.
absl::Status CheckNode(const Partition& partition, const Node& node,
                       const Resource& capacity,
                       const Resource& reported_occupied);

}  // namespace berth

#endif  // BERTH_SCHEDULER_APPLY_SIZE_CHECKS_H_
