#include "shims/session/session.h"

#include <random>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace berth::client {
namespace {

constexpr size_t kUnansweredEntries = 2'000'000;

std::string NewIncarnation() {
  std::random_device random;
  return absl::StrCat(absl::Hex(random()), "-", absl::Hex(random()), "-",
                      absl::Hex(random()));
}

// Keeps an infinite timeout from overflowing the clock.
std::chrono::steady_clock::time_point DeadlineIn(absl::Duration timeout) {
  constexpr absl::Duration kCentury = absl::Hours(100 * 365 * 24);
  return std::chrono::steady_clock::now() +
         absl::ToChronoNanoseconds(std::min(timeout, kCentury));
}

}  // namespace

Session::Session(SessionOptions options,
                 const si::v1::RegisterResourceManagerRequest& registration,
                 std::shared_ptr<ResourceManagerCallback> callback)
    : options_(std::move(options)),
      callback_(std::move(callback)),
      addresses_(options_),
      ledger_(registration.rmid(), outgoing_) {
  const CallbackOffers offers = callback_->offers();
  *open_.mutable_registration() = registration;
  open_.set_predicates(offers.predicates);
  open_.set_scheduling_states(offers.scheduling_states);
  open_.set_events(offers.events);
  open_.set_assumptions(offers.assumptions);
  open_.set_incarnation(NewIncarnation());
}

Session::~Session() {
  Close();
  Join();
}

void Session::Join() {
  if (dialer_.joinable()) dialer_.join();
  if (courier_.joinable()) courier_.join();
}

absl::Status Session::Open() {
  Lock lock(mutex_);
  dialer_ = std::thread([this] { Dial(); });
  changed_.wait_until(lock, DeadlineIn(options_.call_timeout),
                      [this] { return registered_ || over(); });
  if (registered_) return absl::OkStatus();
  if (!loss_.ok())
    return {loss_.code(), absl::StrCat("cannot register at ", loss_.message())};
  return absl::UnavailableError(absl::StrCat(
      "cannot register within ", absl::FormatDuration(options_.call_timeout),
      " at ", addresses_.Summary()));
}

void Session::StartCallbacks() {
  const Lock lock(mutex_);
  courier_ = std::thread([this] { Deliver(); });
  courier_id_ = courier_.get_id();
}

template <typename Request>
absl::Status Session::Send(const Request& request) {
  const absl::Time now = absl::Now();
  const Lock lock(mutex_);
  if (absl::Status fault = CheckNotOver(); !fault.ok()) return fault;
  if (outgoing_.bytes() > options_.queue_bytes + replay_bytes_) {
    return absl::ResourceExhaustedError(
        absl::StrCat("unsent requests exceed the client's limit of ",
                     options_.queue_bytes, " bytes"));
  }
  if (ledger_.unanswered() > kUnansweredEntries) {
    return absl::ResourceExhaustedError(
        absl::StrCat("unanswered entries exceed the client's limit of ",
                     kUnansweredEntries));
  }
  ledger_.Submit(request, now);
  Flush();
  return absl::OkStatus();
}

template absl::Status Session::Send(const si::v1::AllocationRequest&);
template absl::Status Session::Send(const si::v1::ApplicationRequest&);
template absl::Status Session::Send(const si::v1::NodeRequest&);
template absl::Status Session::Send(const v1::TakeBack&);

// The caller may be the callback, so none of this may depend on the courier.
absl::Status Session::Configure(
    const si::v1::UpdateConfigurationRequest& request) {
  const auto deadline = DeadlineIn(options_.call_timeout);
  absl::Status late = absl::UnavailableError(
      absl::StrCat("no scheduler answered the configuration within ",
                   absl::FormatDuration(options_.call_timeout)));
  Lock lock(mutex_);
  if (!changed_.wait_until(lock, deadline,
                           [this] { return reload_ == nullptr || over(); }))
    return late;
  if (absl::Status fault = CheckNotOver(); !fault.ok()) return fault;

  Reload reload{.request = request};
  reload_ = &reload;
  if (connection_ != nullptr) {
    if (before_replay_.has_value()) {
      ++*before_replay_;
    } else {
      ledger_.SkipNumber();
    }
    outgoing_.Push(v1::Request::kConfiguration, request);
    if (std::this_thread::get_id() == courier_id_)
      outgoing_.HoldForAnswer(false);
    Flush();
  }
  changed_.wait_until(lock, deadline,
                      [&] { return reload.result.has_value() || over(); });
  if (reload.result.has_value()) return *reload.result;

  // The server may still apply it. The next one gets the old configuration.
  reload_ = nullptr;
  changed_.notify_all();
  Drop(late);
  if (over()) return CheckNotOver();
  return late;
}

void Session::Pause(bool paused) {
  const Lock lock(mutex_);
  paused_ = paused;
  if (paused) Drop(absl::CancelledError("the shim is registering again"));
  changed_.notify_all();
}

void Session::Close() {
  const Lock lock(mutex_);
  closed_ = true;
  Drop(absl::CancelledError("the registration was closed"));
  changed_.notify_all();
  arrived_.notify_all();
}

absl::Status Session::CheckNotOver() const {
  if (!over()) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "the registration has ended", loss_.ok() ? "" : ": ", loss_.message()));
}

void Session::Flush() {
  if (connection_ != nullptr && outgoing_.ready()) connection_->NoteMessage();
}

void Session::Drop(const absl::Status& cause) {
  if (connection_ == nullptr) return;
  std::exchange(connection_, nullptr)->Break(cause);
  ++epoch_;
  arrivals_.clear();
  arrived_bytes_ = 0;
  outgoing_.Reset();
}

}  // namespace berth::client
