#ifndef BERTH_SCHEDULER_MODEL_TOKEN_H_
#define BERTH_SCHEDULER_MODEL_TOKEN_H_

#include <cstdint>
#include <string>
#include <tuple>
#include <utility>

#include "absl/status/statusor.h"
#include "scheduler/model/options.h"

namespace berth {

struct AllocationEntry;

// The token of an ask that is tagged with a pool. Its execution is `berth`. No
// part is empty, and neither project nor domain has a `:`.
struct AskToken {
  std::string pool;
  std::string project;
  std::string domain;
  // `<qualified partition>/<application>/<key>`.
  std::string name;

  bool operator==(const AskToken&) const = default;
  bool operator<(const AskToken& other) const {
    return std::tie(pool, project, domain, name) <
           std::tie(other.pool, other.project, other.domain, other.name);
  }
};

enum class TokenVerdict : uint8_t {
  kGranted,
  kPoolFull,
  kProjectFull,
  kDomainFull,
  kStoreDown,
};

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

#endif  // BERTH_SCHEDULER_MODEL_TOKEN_H_
