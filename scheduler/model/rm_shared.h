#ifndef BERTH_SCHEDULER_MODEL_RM_SHARED_H_
#define BERTH_SCHEDULER_MODEL_RM_SHARED_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/time/time.h"
#include "scheduler/model/change_log.h"
#include "scheduler/model/journal/journal.h"

namespace berth {

// What the partitions of one registration have in common.
struct RmShared {
  ShimOffers offers;
  // Set if the shim repeats an ask when its predicates may have changed their
  // mind. It is how long their refusals stand otherwise.
  std::optional<absl::Duration> refusals_stand;
  // Replays and other entries that wait, against one limit.
  size_t waiting_entries = 0;
  // What SizeLimits bounds. `placed` includes foreign work, and `pending`
  // counts placements.
  int64_t nodes = 0;
  int64_t applications = 0;
  int64_t placed = 0;
  int64_t pending = 0;
  // Proposals and questions share one series of ids, in the order sent.
  uint64_t last_asked = 0;
  uint64_t last_answered = 0;

  uint64_t last_token_request = 0;
  // These go out at the end of the step.
  std::vector<TokenRequest> token_requests;
  EventFeed feed;
  RecordIds record_ids;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_RM_SHARED_H_
