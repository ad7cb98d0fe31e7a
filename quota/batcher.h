#ifndef BERTH_QUOTA_BATCHER_H_
#define BERTH_QUOTA_BATCHER_H_

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "quota/watchdog.h"
#include "rmproxy/executor.h"

namespace berth {

// Group commit: the requests that come while one batch is with the store make
// up the next. They are run in the order submitted. Thread-safe.
template <typename Request, typename Result>
class Batcher {
 public:
  using Results = std::vector<absl::StatusOr<Result>>;
  // Runs on the worker, may wait, and gives a result for each request.
  using Run = std::function<Results(const std::vector<Request>&)>;

  Batcher(Executor& worker, Watchdog& watchdog, Run run)
      : worker_(worker), watchdog_(watchdog), run_(std::move(run)) {}

  // Never waits. A request that times out before its batch begins is not run.
  void Submit(Request request, Done<Result> done) {
    const auto call =
        std::make_shared<Call>(std::move(request), std::move(done), watchdog_);
    std::unique_lock lock(mutex_);
    if (const absl::Status refusal = refusal_; !refusal.ok()) {
      lock.unlock();
      return call->Fail(refusal);
    }
    while (!waiting_.empty() && waiting_.front()->answered())
      waiting_.pop_front();
    watchdog_.Watch(call);
    waiting_.push_back(call);
    PostFlush();
  }

  // Fails all that wait, and all that come until it is called with OK.
  void Refuse(const absl::Status& refusal) {
    std::deque<std::shared_ptr<Call>> refused;
    {
      const std::lock_guard lock(mutex_);
      refusal_ = refusal;
      if (!refusal.ok()) refused.swap(waiting_);
    }
    for (const std::shared_ptr<Call>& call : refused) call->Fail(refusal);
  }

 private:
  // Bounds the time for which one script holds up Redis.
  static constexpr size_t kLargestBatch = 1024;

  class Call final : public Watchdog::Watched {
   public:
    Call(Request request, Done<Result> done, Watchdog& watchdog)
        : request_(std::move(request)),
          done_(std::move(done)),
          watchdog_(watchdog) {}

    Request TakeRequest() { return std::move(request_); }
    void Fail(const absl::Status& fault) override { Answer(fault); }
    void Answer(absl::StatusOr<Result> result) {
      if (!Claim()) return;
      if (absl::IsUnavailable(result.status())) watchdog_.CountErrors(1);
      done_(std::move(result));
    }

   private:
    Request request_;
    Done<Result> done_;
    Watchdog& watchdog_;
  };

  // With the lock held.
  void PostFlush() {
    if (!std::exchange(posted_, true)) worker_.Post([this] { Flush(); });
  }

  void Flush() {
    std::vector<std::shared_ptr<Call>> calls;
    {
      const std::lock_guard lock(mutex_);
      for (; !waiting_.empty() && calls.size() < kLargestBatch;
           waiting_.pop_front()) {
        if (!waiting_.front()->answered())
          calls.push_back(std::move(waiting_.front()));
      }
      posted_ = false;
      if (!waiting_.empty()) PostFlush();
    }
    if (calls.empty()) return;
    std::vector<Request> requests;
    requests.reserve(calls.size());
    for (const std::shared_ptr<Call>& call : calls)
      requests.push_back(call->TakeRequest());
    Results results = run_(requests);
    for (size_t i = 0; i < calls.size(); ++i)
      calls[i]->Answer(std::move(results[i]));
  }

  Executor& worker_;
  Watchdog& watchdog_;
  const Run run_;

  std::mutex mutex_;
  std::deque<std::shared_ptr<Call>> waiting_;
  bool posted_ = false;
  absl::Status refusal_;
};

}  // namespace berth

#endif  // BERTH_QUOTA_BATCHER_H_
