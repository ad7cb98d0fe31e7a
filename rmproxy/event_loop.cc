#include "rmproxy/event_loop.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

namespace berth {
namespace {

namespace asio = boost::asio;

template <typename Clock>
int64_t Nanoseconds() {
  return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count();
}

}  // namespace

struct EventLoop::Parts {
  asio::io_context context{1};
  asio::executor_work_guard<asio::io_context::executor_type> keep_running{
      context.get_executor()};
  asio::steady_timer timer{context};
  absl::Time timer_set_for = absl::InfiniteFuture();
  std::function<void()> timer_task;
  // The most that the system's clock has been seen ahead of the steady one.
  std::atomic<int64_t> offset = INT64_MIN;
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

absl::Time EventLoop::Now() {
  const int64_t wall = Nanoseconds<std::chrono::system_clock>();
  const int64_t steady = Nanoseconds<std::chrono::steady_clock>();
  int64_t offset = parts_->offset.load();
  while (offset < wall - steady &&
         !parts_->offset.compare_exchange_weak(offset, wall - steady)) {
  }
  return absl::FromUnixNanos(steady + std::max(offset, wall - steady));
}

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
