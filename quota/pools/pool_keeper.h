#ifndef BERTH_QUOTA_POOLS_POOL_KEEPER_H_
#define BERTH_QUOTA_POOLS_POOL_KEEPER_H_

#include <cstdint>
#include <functional>
#include <mutex>
#include <string>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "quota/pools/token_pools.h"
#include "rmproxy/executor.h"
#include "rmproxy/token_broker.h"

namespace berth {

// Keeps the tokens of tagged asks: renews their leases, and repeats what the
// store has failed to do. It also sweeps the pools every 10 s.
//
// Its state is on `executor`, whose timer it takes.
class PoolKeeper final : public TokenBroker {
 public:
  // Per RM: the calls of Restore() and Release() that may await the store.
  static constexpr size_t kMostUnanswered = 10'000;
  // The releases and renewals to try again. A further release is left to the
  // lease.
  static constexpr size_t kMostOwed = 100'000;

  PoolKeeper(TokenPools& pools, Executor& executor, absl::Duration lease);

  void Acquire(const std::string& rm, AskToken token,
               std::function<void(TokenVerdict)> done) override;
  void Restore(const std::string& rm, AskToken token) override;
  void Release(const std::string& rm, AskToken token) override;
  bool IsBehind(const std::string& rm) override;
  void SetRenewing(const std::string& rm, bool renewing) override;
  void Forget(const std::string& rm) override;
  void SetListener(FreedListener listener) override;

 private:
  enum class Aim : uint8_t { kAcquire, kKeep, kRelease };

  // The last thing that was asked for a token.
  struct Intent {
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
  bool IsRenewed(const Intent& intent) const;
  void Tick();
  void Repay();
  void SetTimer();

  TokenPools& pools_;
  Executor& executor_;
  const absl::Duration lease_;

  std::mutex mutex_;
  // By RM. Only this is used from other threads.
  absl::flat_hash_map<std::string, size_t> unanswered_;

  absl::btree_map<AskToken, Intent> intents_;
  uint64_t serials_ = 0;
  // Those whose renewal or release has failed.
  absl::btree_set<AskToken> owed_;
  absl::flat_hash_set<std::string> paused_;
  absl::Time next_sweep_ = absl::InfinitePast();
  absl::Time next_renewal_ = absl::InfinitePast();
  absl::Time next_retry_ = absl::InfiniteFuture();
};

}  // namespace berth

#endif  // BERTH_QUOTA_POOLS_POOL_KEEPER_H_
