#ifndef BERTH_SCHEDULER_POOLS_SCOPE_H_
#define BERTH_SCHEDULER_POOLS_SCOPE_H_

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "scheduler/events.h"
#include "scheduler/options.h"

namespace berth {

// Where the token of an ask counts.
struct TokenScope {
  // Empty if the ask needs no token.
  std::string pool;
  std::string project;
  std::string domain;

  bool operator==(const TokenScope&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const TokenScope& scope) {
    return H::combine(std::move(state), scope.pool, scope.project,
                      scope.domain);
  }
};

// From the entry's tags. Fails for an unknown pool or an invalid tag.
// Placeholders and foreign work need no token, whatever their tags.
absl::StatusOr<TokenScope> ReadScope(const AllocationEntry& entry,
                                     const SchedulerOptions& options);

}  // namespace berth

#endif  // BERTH_SCHEDULER_POOLS_SCOPE_H_
