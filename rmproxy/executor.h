#ifndef BERTH_RMPROXY_EXECUTOR_H_
#define BERTH_RMPROXY_EXECUTOR_H_

#include <functional>

#include "absl/time/time.h"

namespace berth {

// The thread and the clock of the Dispatcher: an EventLoop or, in tests, a
// queue that is run by hand.
class Executor {
 public:
  virtual ~Executor() = default;

  // These two may be called from any thread. The time never goes backwards.
  virtual absl::Time Now() = 0;
  virtual void Post(std::function<void()> task) = 0;

  // Sets the one timer, in place of what it was set to. InfiniteFuture() stops
  // it. Only from a task.
  virtual void SetTimer(absl::Time time, std::function<void()> task) = 0;
};

}  // namespace berth

#endif  // BERTH_RMPROXY_EXECUTOR_H_
