#include "rmproxy/event_loop.h"

#include <pthread.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "rmproxy/clock.h"

namespace berth {

namespace asio = boost::asio;

struct EventLoop::Parts {
  asio::io_context context{1};
  asio::executor_work_guard<asio::io_context::executor_type> keep_running{
      context.get_executor()};
  asio::steady_timer timer{context};
  absl::Time timer_set_for = absl::InfiniteFuture();
  std::function<void()> timer_task;
  std::thread thread;
};

EventLoop::EventLoop(const char* name) : parts_(std::make_unique<Parts>()) {
  parts_->thread = std::thread([this] { parts_->context.run(); });
  pthread_setname_np(parts_->thread.native_handle(), name);
}

EventLoop::~EventLoop() { Stop(); }

void EventLoop::Stop() {
  parts_->context.stop();
  if (parts_->thread.joinable()) parts_->thread.join();
}

absl::Time EventLoop::Now() { return SteadyNow(); }

void EventLoop::Post(std::function<void()> task) {
  asio::post(parts_->context, std::move(task));
}

void EventLoop::SetTimer(absl::Time time, std::function<void()> task) {
  Parts& parts = *parts_;
  parts.timer_task = std::move(task);
  if (std::exchange(parts.timer_set_for, time) == time) return;
  if (time == absl::InfiniteFuture()) {
    parts.timer.cancel();
    return;
  }
  parts.timer.expires_after(absl::ToChronoNanoseconds(time - Now()));
  parts.timer.async_wait(
      [&parts, time](const boost::system::error_code& error) {
        if (error || parts.timer_set_for != time) return;
        parts.timer_set_for = absl::InfiniteFuture();
        std::exchange(parts.timer_task, nullptr)();
      });
}

void EventLoop::Call(absl::FunctionRef<void()> task) {
  // ThreadSanitizer cannot see into Debian's absl::Notification.
  std::mutex mutex;
  std::condition_variable finished;
  bool done = false;
  Post([&] {
    task();
    const std::lock_guard lock(mutex);
    done = true;
    finished.notify_one();
  });
  std::unique_lock lock(mutex);
  finished.wait(lock, [&] { return done; });
}

}  // namespace berth
