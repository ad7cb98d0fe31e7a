#ifndef BERTH_RMPROXY_EVENT_LOOP_H_
#define BERTH_RMPROXY_EVENT_LOOP_H_

#include <functional>
#include <memory>

#include "absl/functional/function_ref.h"
#include "rmproxy/executor.h"

namespace berth {

// One thread that runs tasks in order, on Boost.Asio, and otherwise sleeps.
class EventLoop final : public Executor {
 public:
  // `name` is the thread's, of at most 15 bytes.
  explicit EventLoop(const char* name);
  ~EventLoop() override;

  // SteadyNow(), which no step of the wall clock moves.
  absl::Time Now() override;
  void Post(std::function<void()> task) override;
  void SetTimer(absl::Time time, std::function<void()> task) override;

  // Posts `task` and waits for it. Not from the loop, nor after Stop().
  void Call(absl::FunctionRef<void()> task);

  // Waits for the task in progress, and drops the others.
  void Stop();

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace berth

#endif  // BERTH_RMPROXY_EVENT_LOOP_H_
