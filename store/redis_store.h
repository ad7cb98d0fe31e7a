#ifndef BERTH_STORE_REDIS_STORE_H_
#define BERTH_STORE_REDIS_STORE_H_

#include <memory>

#include "store/redis_connection.h"
#include "store/shared_store.h"

namespace berth {

// Every server must make some call on each of its pools this often. That is how
// it notices lost data in time, and how a step of Redis's clock shows.
inline constexpr absl::Duration kRedisHeartbeat = absl::Milliseconds(250);

// How long a pool grants nothing new.
struct RedisHoldOffs {
  // After a server's first call on it. To a newcomer, a pool that has just been
  // lost looks new, so the servers that know better get time to say so.
  // Allocations wait for this, though for at most half the timeout.
  absl::Duration after_joining = absl::Milliseconds(600);
  // After a loss, while all servers restore what they know. Allocations fail.
  absl::Duration after_loss = absl::Seconds(5);
};

// The store in Redis or Valkey, under Flyte's and Armada's own keys. It has one
// connection, which it opens when first used. If Redis loses a pool, the next
// call on it puts back the tokens that earlier calls have granted or listed.
std::unique_ptr<SharedStore> MakeRedisStore(const RedisOptions& options,
                                            RedisHoldOffs hold_offs = {});

}  // namespace berth

#endif  // BERTH_STORE_REDIS_STORE_H_
