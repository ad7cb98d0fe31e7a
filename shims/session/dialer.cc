// The thread of a Session that connects, reads and writes.

#include <algorithm>
#include <cstdio>
#include <random>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "shims/session/session.h"

namespace berth::client {

void Session::Dial() {
  std::minstd_rand random(std::random_device{}());
  // Shims that lost one server together should not all return together.
  std::uniform_real_distribution jitter(0.5, 1.0);
  Lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return !(paused_ || behind_) || over_; });
    if (over_) return;
    const absl::Duration pause =
        std::min(Attempt(lock), absl::Hours(1)) * jitter(random);
    changed_.wait_for(lock, absl::ToChronoNanoseconds(pause),
                      [this] { return over_.load(); });
  }
}

// Returns the pause before the next.
absl::Duration Session::Attempt(Lock& lock) {
  const std::string address = addresses_.current();
  Connection connection(address, options_);
  connection_ = &connection;
  opened_at_.reset();
  recovery_.Connect();

  lock.unlock();
  const absl::Status cause = connection.Run(*this);
  lock.lock();
  // Pause() and Close() are no failures, nor is what the shim's next
  // registration does to this one.
  const bool let_go = closed_ || (connection_ == nullptr &&
                                  (absl::IsCancelled(cause) || paused_));
  Drop(cause);
  if (let_go) return absl::ZeroDuration();

  std::optional<absl::Duration> lasted;
  if (opened_at_.has_value())
    lasted = absl::FromChrono(std::chrono::steady_clock::now() - *opened_at_);
  const absl::Duration pause = addresses_.NoteEnd(cause, lasted);
  Report(lock, address, cause);
  loss_ = addresses_.verdict();
  if (!loss_.ok()) End();
  return pause;
}

void Session::Report(Lock& lock, const std::string& address,
                     const absl::Status& status) {
  const bool registered = registered_;
  lock.unlock();
  if (options_.on_connection != nullptr) {
    options_.on_connection(address, status);
  } else if (status.ok()) {
    reported_.clear();
  } else if (registered) {
    // An address that keeps failing in one way is worth one line.
    const std::string kind =
        absl::StrCat(address, " ", status.raw_code(), " ",
                     absl::StartsWith(status.message(), kHungUp));
    if (std::ranges::find(reported_, kind) == reported_.end()) {
      reported_.push_back(kind);
      absl::FPrintF(stderr, "berth client: %s: %s\n", address,
                    status.ToString());
    }
  }
  lock.lock();
}

std::string Session::NextMessage() {
  const Lock lock(mutex_);
  return recovery_.NextMessage();
}

void Session::Received(Arrival arrival) {
  Lock lock(mutex_);
  if (connection_ == nullptr) return;
  absl::StatusOr<std::vector<Committed>> commits =
      recovery_.Receive(std::move(arrival));
  if (!commits.ok()) return Drop(commits.status());
  for (Committed& commit : *commits) Queue(std::move(commit));
  // Until the first commit, the server may yet refuse the records.
  if (commits->empty() || opened_at_.has_value()) return;
  opened_at_ = std::chrono::steady_clock::now();
  registered_ = true;
  changed_.notify_all();
  Report(lock, addresses_.current(), absl::OkStatus());
}

void Session::Queue(Committed commit) {
  for (auto& [number, outcome] : commit.configured) {
    if (const auto waiting = outcomes_.find(number);
        waiting != outcomes_.end()) {
      waiting->second = std::move(outcome);
      changed_.notify_all();
    } else if (!outcome.ok()) {
      absl::FPrintF(stderr,
                    "berth client: a configuration that was queued has been "
                    "refused: %s\n",
                    outcome.ToString());
    }
  }
  if (commit.notices.empty()) return;
  // A whole commit is always delivered, since the records count it as told.
  if (commit_bytes_ > options_.queue_bytes) {
    behind_ = true;
    Drop(absl::ResourceExhaustedError(absl::StrCat(
        "the callback is behind by more than the client's limit of ",
        options_.queue_bytes, " bytes")));
  }
  commit_bytes_ += commit.bytes;
  commits_.push_back(std::move(commit));
  arrived_.notify_one();
}

}  // namespace berth::client
