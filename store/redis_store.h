#ifndef BERTH_STORE_REDIS_STORE_H_
#define BERTH_STORE_REDIS_STORE_H_

#include <memory>

#include "store/redis_connection.h"
#include "store/shared_store.h"

namespace berth {

// The store in Redis or Valkey, under Flyte's and Armada's own keys. It has one
// connection, which it opens when first used.
std::unique_ptr<SharedStore> MakeRedisStore(RedisOptions options);

}  // namespace berth

#endif  // BERTH_STORE_REDIS_STORE_H_
