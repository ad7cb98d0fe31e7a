#ifndef BERTH_QUOTA_POOLS_TOKEN_POOLS_H_
#define BERTH_QUOTA_POOLS_TOKEN_POOLS_H_

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "quota/batcher.h"
#include "quota/settings.h"
#include "quota/store_health.h"
#include "rmproxy/token_broker.h"
#include "store/shared_store.h"

namespace berth {

struct PoolRequest {
  std::string pool;
  std::string project;
  std::string domain;
  std::string execution;
  std::string name;
  // The smaller of each and the pool's own applies.
  std::optional<int64_t> project_cap;
  std::optional<int64_t> domain_cap;
  std::optional<absl::Duration> ttl;
  // The scheduler has checked it already. Its name joins three ids, and so may
  // be longer than a caller's.
  bool of_ask = false;
  // As AskToken::wanted. It is 0 for other callers, who take no turns.
  int64_t wanted = 0;

  // As the store holds it.
  std::string Token() const;
};

struct PoolStatus {
  PoolSettings settings;
  // As of the last answer of the store.
  int64_t held = 0;
  // The tokens that this process has refused in the last minute, and has not
  // granted or released since.
  int64_t waiting = 0;
  // The leases that this process has dropped.
  int64_t expired = 0;
};

// Limits the concurrent use of things outside the cluster.
//
// Thread-safe, and no call waits. Calls take effect in the order made. They
// fail with NOT_FOUND, INVALID_ARGUMENT or, from the store, UNAVAILABLE.
class TokenPools {
 public:
  // It has `store` and `worker` to itself.
  TokenPools(const std::vector<PoolSettings>& pools, SharedStore& store,
             Executor& worker, Watchdog& watchdog);

  void Allocate(const PoolRequest& request, Done<TokenResult> done);
  // Takes the token whatever the limits.
  void Keep(const PoolRequest& request, Done<TokenResult> done);
  void Release(const PoolRequest& request, Done<TokenResult> done);
  // Gives the token the request's `ttl`, if it is held.
  void Lease(const PoolRequest& request, Done<TokenResult> done);
  void ListTokens(const std::string& pool, Done<TokenResult> done);

  // Drops the expired leases of all pools, and then gives their Statuses().
  void Sweep(Done<std::vector<PoolStatus>> done);
  // By name, without asking the store.
  std::vector<PoolStatus> Statuses();

  // Takes other quotas and caps, and more pools. Fails, and changes nothing, if
  // a pool is missing or has another key.
  absl::Status Reload(const std::vector<PoolSettings>& pools);

  // As TokenBroker::SetListener().
  void SetListener(TokenBroker::FreedListener listener);

 private:
  struct Pool {
    PoolStatus status;
    // When each waiting token was last refused, by its hash.
    absl::flat_hash_map<size_t, absl::Time> refused;
  };

  void Submit(TokenCall::Kind kind, const PoolRequest& request,
              Done<TokenResult> done);
  std::vector<absl::StatusOr<TokenResult>> Run(
      const std::vector<TokenCall>& calls);
  // Adds to `freed`, by the pool's name, which it returns.
  std::string Record(const TokenCall& call, const TokenResult& result,
                     absl::Time now,
                     absl::btree_map<std::string, int64_t>& freed);
  std::optional<PoolSettings> SettingsOf(const std::string& name);

  SharedStore& store_;
  Executor& worker_;
  Batcher<TokenCall, TokenResult> batcher_;
  StoreHealth health_;

  // Guards the next two. No pool is ever removed.
  std::mutex mutex_;
  absl::btree_map<std::string, Pool> pools_;
  absl::flat_hash_map<std::string, std::string> names_by_key_;

  std::mutex listener_mutex_;
  TokenBroker::FreedListener listener_;
};

}  // namespace berth

#endif  // BERTH_QUOTA_POOLS_TOKEN_POOLS_H_
