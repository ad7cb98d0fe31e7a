#include "shims/session/session.h"

#include <random>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace berth::client {
namespace {

std::string NewIncarnation() {
  std::random_device random;
  return absl::StrCat(absl::Hex(random()), "-", absl::Hex(random()), "-",
                      absl::Hex(random()));
}

v1::Open OpenFor(const si::v1::RegisterResourceManagerRequest& registration,
                 const CallbackOffers& offers) {
  v1::Open open;
  *open.mutable_registration() = registration;
  open.set_predicates(offers.predicates);
  open.set_scheduling_states(offers.scheduling_states);
  open.set_events(offers.events);
  open.set_assumptions(offers.assumptions);
  open.set_incarnation(NewIncarnation());
  return open;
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
      recovery_(OpenFor(registration, callback_->offers())) {}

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
                      [this] { return registered_ || over_; });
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
}

absl::Status Session::Send(v1::Request::KindCase kind,
                           const google::protobuf::MessageLite& request) {
  std::string encoded = EncodeRequest(kind, request);
  const Lock lock(mutex_);
  if (absl::Status fault = CheckMaySend(); !fault.ok()) return fault;
  recovery_.log().Add(std::move(encoded));
  Flush();
  return absl::OkStatus();
}

// The caller may be the callback, so none of this may depend on the courier.
absl::Status Session::Configure(
    const si::v1::UpdateConfigurationRequest& request) {
  Lock lock(mutex_);
  if (absl::Status fault = CheckMaySend(); !fault.ok()) return fault;
  const auto outcome =
      outcomes_.try_emplace(recovery_.Configure(request)).first;
  Flush();
  changed_.wait_until(lock, DeadlineIn(options_.call_timeout),
                      [&] { return outcome->second.has_value() || over_; });
  if (const std::optional<absl::Status> result =
          outcomes_.extract(outcome).mapped())
    return *result;
  if (over_) return CheckNotOver();
  return absl::UnavailableError(absl::StrCat(
      "no server answered within ", absl::FormatDuration(options_.call_timeout),
      "; the configuration stays queued, and is applied when one does"));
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
  End();
}

void Session::End() {
  over_ = true;
  changed_.notify_all();
  arrived_.notify_all();
}

absl::Status Session::CheckNotOver() const {
  if (!over_) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "the registration has ended", loss_.ok() ? "" : ": ", loss_.message()));
}

absl::Status Session::CheckMaySend() {
  if (over_ || recovery_.log().bytes() <= options_.queue_bytes)
    return CheckNotOver();
  return absl::ResourceExhaustedError(absl::StrCat(
      "the requests that no server has handled exceed the client's limit of ",
      options_.queue_bytes, " bytes"));
}

void Session::Flush() {
  if (connection_ != nullptr && recovery_.log().has_unwritten())
    connection_->NoteMessage();
}

void Session::Drop(const absl::Status& cause) {
  if (connection_ != nullptr) std::exchange(connection_, nullptr)->Break(cause);
}

}  // namespace berth::client
