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
namespace {

// Time for the server to begin the replacements that a break cut short.
constexpr std::chrono::seconds kStandInPatience(2);

}  // namespace

void Session::Dial() {
  std::minstd_rand random(std::random_device{}());
  // Shims that lost one server together should not all return together.
  std::uniform_real_distribution jitter(0.5, 1.0);
  Lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return !paused_ || over(); });
    if (over()) return;
    const absl::Duration pause =
        std::min(Attempt(lock), absl::Hours(1)) * jitter(random);
    changed_.wait_for(lock, absl::ToChronoNanoseconds(pause),
                      [this] { return over(); });
  }
}

// Returns the pause before the next.
absl::Duration Session::Attempt(Lock& lock) {
  const std::string address = addresses_.current();
  Connection connection(address, options_);
  connection_ = &connection;
  opened_at_ = stand_ins_due_ = std::nullopt;
  before_replay_ = 0;
  replay_bytes_ = 0;
  open_.set_attempt(open_.attempt() + 1);
  outgoing_.Push(v1::Request::kOpen, open_);
  if (reload_ != nullptr) {
    outgoing_.Push(v1::Request::kConfiguration, reload_->request);
    before_replay_ = 1;
  }

  const uint64_t epoch = epoch_;
  lock.unlock();
  const absl::Status cause = connection.Run(*this);
  lock.lock();
  // Pause() and Close() are no failures, nor is what the shim's next
  // registration does to this one.
  const bool let_go =
      closed_ || (epoch != epoch_ && (absl::IsCancelled(cause) || paused_));
  Drop(cause);
  if (let_go) return absl::ZeroDuration();

  std::optional<absl::Duration> lasted;
  if (opened_at_.has_value())
    lasted = absl::FromChrono(std::chrono::steady_clock::now() - *opened_at_);
  const absl::Duration pause = addresses_.NoteEnd(cause, lasted);
  Report(lock, address, cause);
  loss_ = addresses_.verdict();
  if (!loss_.ok()) {
    changed_.notify_all();
    arrived_.notify_all();
  }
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
  return outgoing_.Take();
}

void Session::Received(Arrival arrival) {
  Lock lock(mutex_);
  if (connection_ == nullptr) return;
  // The next replay makes up for whatever is thrown away.
  if (arrived_bytes_ > options_.queue_bytes) {
    return Drop(absl::ResourceExhaustedError(absl::StrCat(
        "the callback is behind by more than the client's limit of ",
        options_.queue_bytes, " bytes")));
  }
  bool opens = false;
  for (const v1::Notice& notice : arrival.response->notices()) {
    if (notice.has_applications()) outgoing_.NoteAnswers(notice.applications());
    if (notice.has_configured()) NoteConfigured(notice.configured());
    opens |= notice.has_opened();
  }
  arrived_bytes_ += arrival.bytes;
  arrivals_.push_back(std::move(arrival));
  arrived_.notify_one();
  if (!opens) return;
  opened_at_ = std::chrono::steady_clock::now();
  registered_ = true;
  changed_.notify_all();
  Report(lock, addresses_.current(), absl::OkStatus());
}

void Session::NoteConfigured(const v1::Configured& configured) {
  if (reload_ == nullptr) return;
  Reload& reload = *std::exchange(reload_, nullptr);
  reload.result = absl::Status(static_cast<absl::StatusCode>(configured.code()),
                               configured.message());
  if (reload.result->ok()) {
    auto& registration = *open_.mutable_registration();
    registration.set_config(reload.request.config());
    *registration.mutable_extraconfig() = reload.request.extraconfig();
  }
  changed_.notify_all();
}

void Session::Tick() {
  const Lock lock(mutex_);
  if (connection_ == nullptr || before_replay_.has_value() ||
      outgoing_.awaits_applications() || !ledger_.has_stand_ins())
    return;
  const auto now = std::chrono::steady_clock::now();
  if (!stand_ins_due_.has_value()) stand_ins_due_ = now + kStandInPatience;
  if (now >= *stand_ins_due_) ledger_.ReleaseStandIns();
}

}  // namespace berth::client
