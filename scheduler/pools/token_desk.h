#ifndef BERTH_SCHEDULER_POOLS_TOKEN_DESK_H_
#define BERTH_SCHEDULER_POOLS_TOKEN_DESK_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "absl/container/btree_map.h"
#include "absl/time/time.h"
#include "scheduler/asks/allocation.h"
#include "scheduler/pools/pool_gate.h"

namespace berth {

struct Partition;

inline bool NeedsToken(const Allocation& ask) {
  return !ask.shape->terms.scope.pool.empty();
}

// A partition's dealings with token pools: the requests that are open, the
// tokens that it has, and the asks that wait for a pool. It places nothing.
class TokenDesk {
 public:
  explicit TokenDesk(Partition& partition) : partition_(partition) {}

  // For any ask: whether it needs a token, and its pool has lately refused asks
  // like it.
  bool IsRefused(const Allocation& ask) const {
    return NeedsToken(ask) && RefusalOf(ask).has_value();
  }

  // These are for asks that need a token.

  // Whether it is worth holding room for a request now.
  bool MayRequest(const Allocation& ask) const;
  // What its pool last said against asks like it, unless it has granted since.
  std::optional<TokenVerdict> RefusalOf(const Allocation& ask) const;

  // For one that holds room, or a real ask that has a placeholder.
  void Request(Allocation& ask, absl::Time now);
  // Hides the ask until its pool may grant. Meanwhile the desk may find that
  // out by a request that holds no room, and give the token back.
  void Wait(Allocation& ask, absl::Time now);
  // For a replay.
  void Restore(Allocation& allocation);

  // Gives back the token of any ask or allocation, or the one on its way.
  void Return(Allocation& allocation) {
    if (allocation.has_token || allocation.token_request != 0)
      GiveBack(allocation);
  }

  // Each returns the ask whose request has just ended, or null. It has a token
  // if it was granted one.
  Allocation* TakeAnswer(const TokenAnswer& answer);
  Allocation* TakeOverdue(absl::Time now);

  void NoteFreed(const TokensFreed& freed);
  // Brings back the asks whose pools have credit again.
  void Wake(absl::Time now);
  // InfiniteFuture() if there is none.
  absl::Time NextDeadline() const;

  bool has_requests() const { return !requests_.empty(); }

 private:
  struct Pool {
    explicit Pool(int64_t quota) : gate(quota) {}

    bool has_waiters() const { return !waiters.empty() || has_stranded; }

    PoolGate gate;
    Sideline waiters;
    // Whether real asks that have placeholders wait too.
    bool has_stranded = false;
    // Whether it has gained credit since its waiters last woke.
    bool has_news = false;
    absl::Time quiet_until = absl::InfinitePast();
  };
  struct Open {
    AskToken token;
    // Null if it is no longer wanted.
    Allocation* ask = nullptr;
    int64_t spent_at = 0;
  };
  // Several placements of a counted ask share a token, and a key may come back
  // while its former request is open.
  struct Uses {
    int64_t count = 0;
    bool may_be_stored = false;
  };

  Pool& PoolOf(const Allocation& ask);
  AskToken TokenOf(const Allocation& ask) const;
  uint64_t Send(const Allocation& ask, Allocation* wanted_by, absl::Time now);
  void GiveBack(Allocation& allocation);
  void EndUse(AskToken token);

  Partition& partition_;
  std::map<std::string, Pool> pools_;
  absl::btree_map<uint64_t, Open> requests_;
  // Of the requests that are still wanted, by id.
  absl::btree_map<uint64_t, absl::Time> deadlines_;
  absl::btree_map<AskToken, Uses> tokens_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_POOLS_TOKEN_DESK_H_
