// The thread of a Session that calls the shim.

#include <utility>

#include "absl/time/clock.h"
#include "shims/session/session.h"
#include "si-proto/notices.h"
#include "si-proto/reporter.h"

namespace berth::client {
namespace {

// A few hundred answers. Fewer wait for the end of their commit or a tick,
// since waking the dialer for each would cost more than the placement.
constexpr size_t kAnswerBatchBytes = 2048;

}  // namespace

void Session::Deliver() {
  DeliverCommits();
  Lock lock(mutex_);
  const absl::Status cause = closed_ ? absl::OkStatus() : loss_;
  lock.unlock();
  if (!cause.ok()) callback_->RegistrationLost(cause);
  finished_ = true;
}

void Session::DeliverCommits() {
  Reporter reporter(*callback_, options_.queue_bytes,
                    [this] { return !over_; });
  Lock lock(mutex_);
  while (true) {
    arrived_.wait(lock, [this] { return over_ || !commits_.empty(); });
    if (over_) return;
    Committed commit = std::move(commits_.front());
    commits_.pop_front();
    lock.unlock();
    for (const v1::Notice* notice : commit.notices) {
      if (!over_)
        CallBack(
            *notice, *callback_, [this](v1::Answer& answer) { Reply(answer); },
            &reporter);
    }
    commit.arrivals.clear();
    lock.lock();
    commit_bytes_ -= commit.bytes;
    if (commits_.empty() && std::exchange(behind_, false))
      changed_.notify_all();
    Flush();
  }
}

void Session::Reply(const v1::Answer& answer) {
  const Lock lock(mutex_);
  recovery_.log().AddAnswer(answer);
  if (recovery_.log().answer_bytes() >= kAnswerBatchBytes) Flush();
}

}  // namespace berth::client
