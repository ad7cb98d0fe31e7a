#ifndef BERTH_QUOTA_STORE_HEALTH_H_
#define BERTH_QUOTA_STORE_HEALTH_H_

#include <functional>
#include <utility>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "rmproxy/executor.h"
#include "store/shared_store.h"

namespace berth {

// Logs a store's failures: the first, and then one a minute. For one thread.
class FailureLog {
 public:
  // `user` is what needs the store, such as "token pools".
  explicit FailureLog(const char* user) : user_(user) {}

  void Note(const absl::Status& outcome, absl::Time now);

 private:
  const char* user_;
  absl::Time logged_ = absl::InfinitePast();
  bool owes_recovery_ = false;
};

// While a store has lost its connection, has calls refused at once, and tries
// to connect again. Only for the store's worker, whose timer it takes.
class StoreHealth {
 public:
  // `refuse` is as Batcher::Refuse().
  StoreHealth(const char* user, SharedStore& store, Executor& worker,
              std::function<void(const absl::Status&)> refuse)
      : log_(user),
        store_(store),
        worker_(worker),
        refuse_(std::move(refuse)) {}

  // After each use of the store.
  void Note(const absl::Status& outcome);

 private:
  FailureLog log_;
  SharedStore& store_;
  Executor& worker_;
  std::function<void(const absl::Status&)> refuse_;
};

}  // namespace berth

#endif  // BERTH_QUOTA_STORE_HEALTH_H_
