#include "tests/soak/stage.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "absl/strings/str_format.h"

namespace berth::soak {

void Fail(const std::string& finding) {
  absl::PrintF("check failed: %s\n", finding);
  std::fflush(stdout);
  std::_Exit(kCheckFailed);
}

absl::Duration Stage::Within(absl::Duration most) {
  return absl::Microseconds(
      Below(static_cast<int>(absl::ToInt64Microseconds(most)) + 1));
}

void Stage::Step() {
  if (tally_.events == options_.abort_at) std::abort();
  absl::Time first = absl::InfiniteFuture();
  for (const Thread* thread : threads_) first = std::min(first, thread->ready_);
  Require(first != absl::InfiniteFuture(), "no thread has anything left to do");
  now_ = std::max(now_, first);
  due_.clear();
  for (Thread* thread : threads_) {
    if (thread->ready_ <= now_) due_.push_back(thread);
  }
  Thread& thread = *AnyOf(due_);
  ++tally_.events;
  tally_.Mix(static_cast<uint64_t>(absl::ToUnixMicros(now_)) +
             thread.kind_.index());
  Count(thread.kind_);
  thread.RunOne();
}

void Stage::Calm() {
  stormy_ = false;
  for (Thread* thread : threads_) {
    thread->stalled_until_ = absl::InfinitePast();
    thread->Review();
  }
}

void Stage::Trace(const std::string& line) const {
  constexpr size_t kLongest = 4000;
  absl::PrintF("%d %s %s\n", tally_.events,
               absl::FormatTime("%H:%M:%E6S", now_, absl::UTCTimeZone()),
               line.substr(0, kLongest));
  std::fflush(stdout);
}

Thread::Thread(Stage& stage, Counter kind) : stage_(stage), kind_(kind) {
  stage_.threads_.push_back(this);
}

Thread::~Thread() { std::erase(stage_.threads_, this); }

void Thread::PostAfter(absl::Duration delay, std::function<void()> task) {
  tasks_.push_back({stage_.now_ + delay, std::move(task)});
  Review();
}

void Thread::SetTimer(absl::Time time, std::function<void()> task) {
  timer_ = {time, std::move(task)};
  Review();
}

void Thread::Stall(absl::Duration duration) {
  stalled_until_ = std::max(stalled_until_, stage_.now_ + duration);
  Review();
}

void Thread::Clear() {
  tasks_.clear();
  timer_ = {};
  stalled_until_ = absl::InfinitePast();
  Review();
}

void Thread::Review() {
  ready_ = std::max(
      stalled_until_,
      tasks_.empty() ? timer_.due : std::min(timer_.due, tasks_.front().due));
}

void Thread::RunOne() {
  const bool has_task = !tasks_.empty() && tasks_.front().due <= stage_.now_;
  Task task;
  if (has_task && (timer_.due > stage_.now_ || stage_.OneIn(2))) {
    task = std::move(tasks_.front());
    tasks_.pop_front();
  } else {
    task = std::exchange(timer_, {});
  }
  Review();
  task.run();
  if (check_) check_();
}

}  // namespace berth::soak
