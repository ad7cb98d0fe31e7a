#ifndef BERTH_SCHEDULER_MODEL_TOKEN_H_
#define BERTH_SCHEDULER_MODEL_TOKEN_H_

#include <cstdint>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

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
  // `<qualified partition>/<application>/<key>`, and from an ask's second token
  // of the pool on, `#2` and so on.
  std::string name;
  // Of an ask's first token of the pool, how many it needs there; it is granted
  // only if all would be. 0 for the others. It is no part of the token's
  // identity.
  int64_t wanted = 1;

  bool operator==(const AskToken& other) const {
    return !(*this < other) && !(other < *this);
  }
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

struct PoolNeed {
  std::string pool;
  int64_t count = 1;

  auto operator<=>(const PoolNeed&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const PoolNeed& need) {
    return H::combine(std::move(state), need.pool, need.count);
  }
};

// The tokens that an ask needs, and where they count.
struct TokenScope {
  // By pool. Empty if it needs none.
  std::vector<PoolNeed> needs;
  std::string project;
  std::string domain;

  bool operator==(const TokenScope&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const TokenScope& scope) {
    return H::combine(std::move(state), scope.needs, scope.project,
                      scope.domain);
  }
};

// All of them, in the order in which they are taken: the first of each pool,
// and then the others.
std::vector<AskToken> TokensOf(const TokenScope& scope,
                               const std::string& name);

// From the entry's tags. Fails for an unknown pool, or an invalid tag.
// Placeholders and foreign work need no token, whatever their tags.
absl::StatusOr<TokenScope> ReadScope(const AllocationEntry& entry,
                                     const SchedulerOptions& options);

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_TOKEN_H_
