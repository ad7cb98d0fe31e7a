#ifndef BERTH_QUOTA_POOLS_POOL_KEEPER_H_
#define BERTH_QUOTA_POOLS_POOL_KEEPER_H_

#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "quota/pools/token_pools.h"
#include "rmproxy/executor.h"
#include "rmproxy/token_broker.h"

namespace berth {

// Keeps the tokens of tagged asks, and repeats what the store has failed to do.
// At least every 10 s it reviews the pools: it lists them, which drops expired
// leases, and compares the tokens of its RMs with those that it keeps.
//
// Its state is on `executor`, whose timer it takes.
class PoolKeeper final : public TokenBroker {
 public:
  // Per RM: the calls of Restore() and Release() that may await the store.
  static constexpr size_t kMostUnanswered = 10'000;
  // The calls to try again. A further release is left to a review.
  static constexpr size_t kMostOwed = 100'000;

  // A token that is left over lapses after `lease`. The store gets a call on
  // each pool at least every `heartbeat`.
  PoolKeeper(TokenPools& pools, Executor& executor, absl::Duration lease,
             absl::Duration heartbeat = absl::InfiniteDuration());

  void Acquire(const std::string& rm, AskToken token,
               std::function<void(TokenVerdict)> done) override;
  void Restore(const std::string& rm, AskToken token) override;
  void Release(const std::string& rm, AskToken token) override;
  bool IsBehind(const std::string& rm) override;
  void SetConnected(const std::string& rm, bool connected) override;
  void Forget(const std::string& rm) override;
  bool HasTokensOf(const std::string& rm) override;
  void SetListener(FreedListener listener) override;

 private:
  enum class Aim : uint8_t { kAcquire, kKeep, kRelease, kLapse };

  using Rms = absl::btree_set<std::string>;

  // The last thing that was asked for a token.
  struct Intent {
    bool wanted() const { return aim == Aim::kAcquire || aim == Aim::kKeep; }

    std::string rm;
    Aim aim = Aim::kAcquire;
    // Tells the answers to it from those to earlier ones.
    uint64_t serial = 0;
    // Of the first of the acquisitions that are under way together.
    uint64_t first_serial = 0;
  };

  // Counts a call until it is answered. The gates of the scheduler already
  // limit Acquire().
  void BeginCounted(const std::string& rm, AskToken token, Aim aim);
  void Begin(const std::string& rm, const AskToken& token, Aim aim,
             std::function<void(TokenVerdict)> done = nullptr);
  void Send(const AskToken& token, Intent& intent,
            std::function<void(TokenVerdict)> done = nullptr);
  void Settle(const AskToken& token, uint64_t serial, TokenVerdict verdict);
  void StartReview();
  void Review(const std::string& pool, const std::vector<HeldToken>& listed,
              Rms forgotten);
  void Tick();
  void Repay();
  void SetTimer();

  TokenPools& pools_;
  Executor& executor_;
  const absl::Duration lease_;
  const absl::Duration heartbeat_;

  // Guards the next two, which alone are used from other threads.
  std::mutex mutex_;
  // By RM.
  absl::flat_hash_map<std::string, size_t> unanswered_;
  // By pool, the names of the asks' tokens that had no lease at its last
  // review.
  absl::flat_hash_map<std::string, std::vector<std::string>> listed_;

  absl::btree_map<AskToken, Intent> intents_;
  uint64_t serials_ = 0;
  // Those whose last call has failed.
  absl::btree_set<AskToken> owed_;
  Rms connected_;
  // By pool, the RMs whose tokens its next review must let lapse.
  absl::btree_map<std::string, Rms> forgotten_;
  absl::Time next_heartbeat_ = absl::InfinitePast();
  absl::Time next_review_ = absl::InfinitePast();
  absl::Time next_retry_ = absl::InfiniteFuture();
};

}  // namespace berth

#endif  // BERTH_QUOTA_POOLS_POOL_KEEPER_H_
