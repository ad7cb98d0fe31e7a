#include "shims/session_client.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "shims/session/request_checks.h"
#include "shims/session/session.h"
#include "shims/session/tls.h"

namespace berth {
namespace {

absl::Status CheckOptions(const SessionOptions& options) {
  if (options.addresses.empty() ||
      std::ranges::any_of(options.addresses, &std::string::empty)) {
    return absl::InvalidArgumentError(
        "`addresses` needs at least one HOST:PORT or unix:PATH, and no empty "
        "one");
  }
  if (std::min({options.call_timeout, options.silence_limit,
                options.first_backoff, options.max_backoff}) <=
      absl::ZeroDuration()) {
    return absl::InvalidArgumentError(
        "call_timeout, silence_limit, first_backoff and max_backoff must be "
        "positive");
  }
  return options.tls.has_value() ? client::ReadTls(*options.tls).status()
                                 : absl::OkStatus();
}

}  // namespace

SessionClient::SessionClient(SessionOptions options)
    : options_(std::move(options)) {}

SessionClient::~SessionClient() {
  {
    const std::scoped_lock lock(registering_, mutex_);
    closing_ = true;
    for (auto& [rm, session] : sessions_)
      retired_.push_back(std::move(session));
    sessions_.clear();
  }
  for (const auto& session : retired_) session->Close();
  for (const auto& session : retired_) session->Join();
}

absl::Status SessionClient::RegisterResourceManager(
    const si::v1::RegisterResourceManagerRequest& request,
    std::shared_ptr<ResourceManagerCallback> callback) {
  if (callback == nullptr)
    return absl::InvalidArgumentError("a registration needs a callback");
  absl::Status status = CheckOptions(options_);
  status.Update(client::CheckSendable(request));
  if (!status.ok()) return status;

  const std::lock_guard registering(registering_);
  if (closing_) return absl::CancelledError("the client is being destroyed");
  std::erase_if(retired_, [](const auto& one) { return one->finished(); });

  // The server would abort the old session. If the new one fails instead, the
  // old one comes back as after any break.
  const std::shared_ptr<client::Session> old = FindSession(request.rmid());
  if (old != nullptr) old->Pause(true);
  auto session =
      std::make_shared<client::Session>(options_, request, std::move(callback));
  status = session->Open();
  if (!status.ok()) {
    session.reset();
    if (old != nullptr) old->Pause(false);
    return status;
  }
  if (old != nullptr) {
    old->Close();
    retired_.push_back(old);
  }
  // A callback that sends at once must find its session.
  const std::lock_guard lock(mutex_);
  session->StartCallbacks();
  sessions_[request.rmid()] = std::move(session);
  return absl::OkStatus();
}

template <typename Request, typename Use>
absl::Status SessionClient::WithSession(const Request& request, Use use) {
  const std::shared_ptr<client::Session> session = FindSession(request.rmid());
  if (session == nullptr) {
    return absl::FailedPreconditionError(absl::StrCat(
        "rmID \"", request.rmid(), "\" is not registered through this client"));
  }
  if (absl::Status fault = client::CheckSendable(request); !fault.ok())
    return fault;
  return use(*session);
}

absl::Status SessionClient::UpdateAllocation(
    const si::v1::AllocationRequest& request) {
  return WithSession(request, [&](auto& to) {
    return to.Send(v1::Request::kAllocations, request);
  });
}

absl::Status SessionClient::UpdateApplication(
    const si::v1::ApplicationRequest& request) {
  return WithSession(request, [&](auto& to) {
    return to.Send(v1::Request::kApplications, request);
  });
}

absl::Status SessionClient::UpdateNode(const si::v1::NodeRequest& request) {
  return WithSession(
      request, [&](auto& to) { return to.Send(v1::Request::kNodes, request); });
}

absl::Status SessionClient::TakeBack(const si::v1::AllocationRequest& request) {
  v1::TakeBack take_back;
  *take_back.mutable_allocations() = request.releases().allocationstorelease();
  return WithSession(request, [&](auto& to) {
    return to.Send(v1::Request::kTakeBack, take_back);
  });
}

absl::Status SessionClient::UpdateConfiguration(
    const si::v1::UpdateConfigurationRequest& request) {
  return WithSession(request, [&](auto& to) { return to.Configure(request); });
}

std::shared_ptr<client::Session> SessionClient::FindSession(
    const std::string& rm) {
  const std::lock_guard lock(mutex_);
  const auto found = sessions_.find(rm);
  return found == sessions_.end() ? nullptr : found->second;
}

}  // namespace berth
