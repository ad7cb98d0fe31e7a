#ifndef BERTH_SCHEDULER_POOLS_POOL_GATE_H_
#define BERTH_SCHEDULER_POOLS_POOL_GATE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/time/time.h"
#include "scheduler/pools/scope.h"
#include "scheduler/pools/token.h"

namespace berth {

// How many of a partition's asks may ask one pool for a token.
//
// Each request holds room and costs a call of the store, so a long backlog must
// not all try at once. A request spends a credit. A grant earns two, a freed
// token one, and each second restores a few; a refusal takes them all. A
// project and domain that has met its cap gets credits of its own, so that it
// holds up no other.
class PoolGate {
 public:
  static constexpr absl::Duration kRetryInterval = absl::Seconds(1);

  explicit PoolGate(int64_t quota);

  bool HasCredit(const TokenScope& scope) const;
  // The last refusal that concerns `scope`, unless a grant has followed.
  std::optional<TokenVerdict> RefusalOf(const TokenScope& scope) const;

  // Returns what NoteVerdict() needs. With `all`, for a request whose answer
  // will stand for the others too, no credit is left.
  int64_t Spend(const TokenScope& scope, bool all);
  // Returns whether there may be more credit than before.
  bool NoteVerdict(const TokenScope& scope, TokenVerdict verdict,
                   int64_t spent_at);
  void NoteFreed(int64_t count);

  // Restores credits if that is due. Returns whether it was.
  bool Refill(absl::Time now);
  absl::Time next_refill() const { return next_refill_; }

 private:
  struct Cap {
    // Beside one for each token that has ever been freed.
    int64_t credits = 0;
    std::optional<TokenVerdict> refusal;
    bool used = true;
  };

  const Cap* FindCap(const TokenScope& scope) const;
  Cap* FindCap(const TokenScope& scope);

  const int64_t most_;
  int64_t credits_;
  std::optional<TokenVerdict> refusal_;
  int64_t freed_ = 0;
  // By project and domain.
  std::map<std::pair<std::string, std::string>, Cap> caps_;
  absl::Time next_refill_ = absl::InfinitePast();
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_POOLS_POOL_GATE_H_
