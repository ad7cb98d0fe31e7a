#ifndef BERTH_QUOTA_WATCHDOG_H_
#define BERTH_QUOTA_WATCHDOG_H_

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "rmproxy/executor.h"

namespace berth {

// Is called once, on any thread, and must not wait.
template <typename T>
using Done = std::function<void(absl::StatusOr<T>)>;

// Answers for a store that is too slow, and counts the store's errors.
// Thread-safe.
class Watchdog {
 public:
  // Something that the first of two parties answers.
  class Watched {
   public:
    virtual ~Watched() = default;
    virtual void Fail(const absl::Status& fault) = 0;
    bool answered() const { return answered_; }

   protected:
    // True only the first time.
    bool Claim() { return !answered_.exchange(true); }

   private:
    std::atomic<bool> answered_ = false;
  };

  // It takes the timer of `executor`, where nothing may wait for a store.
  Watchdog(Executor& executor, absl::Duration timeout)
      : executor_(executor), timeout_(timeout) {}

  // Fails it with UNAVAILABLE unless it is answered within the timeout.
  void Watch(std::weak_ptr<Watched> call);

  void CountErrors(int64_t count) { errors_ += count; }
  int64_t errors() const { return errors_; }

 private:
  void Bark();

  Executor& executor_;
  const absl::Duration timeout_;
  std::atomic<int64_t> errors_ = 0;

  std::mutex mutex_;
  // By deadline.
  std::deque<std::pair<absl::Time, std::weak_ptr<Watched>>> calls_;
  // Whether Bark() is due to run.
  bool awake_ = false;
};

}  // namespace berth

#endif  // BERTH_QUOTA_WATCHDOG_H_
