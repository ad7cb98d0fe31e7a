// The thread of a Session that calls the shim.

#include <utility>

#include "absl/time/clock.h"
#include "shims/session/session.h"

namespace berth::client {
namespace {

// A few hundred answers. Fewer wait for the end of their message or a tick,
// since waking the dialer for each would cost more than the placement.
constexpr size_t kAnswerBatchBytes = 2048;

absl::Status ConnectionGone() {
  return absl::UnavailableError("the connection is gone");
}

}  // namespace

void Session::Deliver() {
  Lock lock(mutex_);
  while (true) {
    arrived_.wait(lock, [this] { return over() || !arrivals_.empty(); });
    if (over()) break;
    Arrival arrival = std::move(arrivals_.front());
    arrivals_.pop_front();
    arrived_bytes_ -= arrival.bytes;
    delivering_ = epoch_;
    for (v1::Notice& notice : *arrival.response->mutable_notices()) {
      if (stale()) break;
      DeliverNotice(lock, notice);
    }
    Flush();
    lock.unlock();
    arrival.arena.reset();
    lock.lock();
  }
  if (!closed_) {
    const absl::Status cause = loss_;
    lock.unlock();
    callback_->RegistrationLost(cause);
  }
  finished_ = true;
}

void Session::DeliverNotice(Lock& lock, v1::Notice& notice) {
  if (before_replay_.has_value()) {
    if (!notice.has_opened()) return;
    outgoing_.StartTaking();
    const std::vector<v1::Notice> owed = ledger_.Replay(
        *std::exchange(before_replay_, std::nullopt), absl::Now());
    replay_bytes_ = outgoing_.bytes();
    Flush();
    return DeliverOwed(lock, owed);
  }
  DeliverOwed(lock, ledger_.Begin(notice.handled(), absl::Now()));
  if (stale()) return;
  if (ledger_.Sift(notice)) Call(lock, notice);
  if (!stale()) DeliverOwed(lock, ledger_.End());
}

// The ledger counts these as told, whatever becomes of the connection.
void Session::DeliverOwed(Lock& lock, const std::vector<v1::Notice>& notices) {
  for (const v1::Notice& notice : notices) Call(lock, notice);
}

void Session::Call(Lock& lock, const v1::Notice& notice) {
  if (over()) return;
  lock.unlock();
  CallBack(
      notice, *callback_, [this](v1::Answer& answer) { Reply(answer); }, this);
  lock.lock();
}

void Session::Reply(const v1::Answer& answer) {
  const Lock lock(mutex_);
  within_gang_ = false;
  if (stale()) return;
  const size_t waiting = outgoing_.bytes();
  outgoing_.AddAnswer(answer);
  outgoing_.HoldForAnswer(false);
  if (waiting > 0 || outgoing_.answer_bytes() >= kAnswerBatchBytes) Flush();
}

absl::Status Session::Check(const std::string& application,
                            const std::string& key, const std::string& node) {
  const Lock lock(mutex_);
  if (over() || (stale() && !within_gang_)) return ConnectionGone();
  return ledger_.CheckWanted(application, key, node);
}

// A gang that has begun is finished even if its connection has gone. Its room
// is safe, since the replay comes later.
absl::Status Session::Take(const si::v1::Allocation& member) {
  const Lock lock(mutex_);
  if (over() || (stale() && !within_gang_)) return ConnectionGone();
  absl::Status status = ledger_.TakeProposed(member);
  within_gang_ |= status.ok();
  if (status.ok() && !stale()) outgoing_.HoldForAnswer(true);
  return status;
}

}  // namespace berth::client
