#include "shims/grpc_client.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "shims/grpc_link.h"
#include "shims/loopback.h"

namespace berth {
namespace {

using Stub = si::v1::Scheduler::Stub;

std::shared_ptr<Stub> Connect(const std::string& address) {
  grpc::ChannelArguments arguments;
  // gRPC would hand even this host's addresses to the proxy in `http_proxy`.
  if (IsLoopback(address)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // A shared connection could still be backing off from an earlier failure.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  return si::v1::Scheduler::NewStub(grpc::CreateCustomChannel(
      address, grpc::InsecureChannelCredentials(), arguments));
}

absl::Status CallRegister(Stub& stub,
                          const si::v1::RegisterResourceManagerRequest& request,
                          const GrpcClientOptions& options) {
  grpc::ClientContext context;
  context.set_deadline(
      absl::ToChronoTime(absl::Now() + options.register_timeout));
  si::v1::RegisterResourceManagerResponse response;
  return FromGrpc(stub.RegisterResourceManager(&context, request, &response),
                  absl::StrCat("cannot register at ", options.address));
}

}  // namespace

GrpcClient::GrpcClient(GrpcClientOptions options)
    : options_(std::move(options)) {}

GrpcClient::~GrpcClient() {
  {
    const std::scoped_lock lock(registering_, mutex_);
    closing_ = true;
    for (auto& [rm, link] : links_) retired_.push_back(std::move(link));
    links_.clear();
  }
  for (const auto& link : retired_) link->Close();
  for (const auto& link : retired_) link->Join();
}

absl::Status GrpcClient::RegisterResourceManager(
    const si::v1::RegisterResourceManagerRequest& request,
    std::shared_ptr<ResourceManagerCallback> callback) {
  if (callback == nullptr) {
    return absl::InvalidArgumentError("a registration needs a callback");
  }
  const std::lock_guard registering(registering_);
  if (closing_) return absl::CancelledError("the client is being destroyed");
  std::erase_if(retired_, [](const auto& link) { return link->finished(); });

  const std::shared_ptr<GrpcLink> old = FindLink(request.rmid());
  const bool live = old != nullptr && old->live();
  const std::shared_ptr<Stub> stub =
      live ? old->stub() : Connect(options_.address);
  absl::Status status = CallRegister(*stub, request, options_);
  if (!status.ok()) return status;

  if (old != nullptr) old->Close();
  if (live) {
    // The old streams had to stay open in case the call failed, so they may
    // have carried requests into the new registration. Discard those too.
    status = CallRegister(*stub, request, options_);
    if (!status.ok()) return status;
  }
  if (old != nullptr) retired_.push_back(old);

  // A callback that sends at once must find its link.
  const std::lock_guard lock(mutex_);
  links_[request.rmid()] = std::make_shared<GrpcLink>(
      stub, request.rmid(), std::move(callback), options_.queue_bytes);
  return absl::OkStatus();
}

absl::Status GrpcClient::UpdateAllocation(
    const si::v1::AllocationRequest& request) {
  return Send(request);
}

absl::Status GrpcClient::UpdateApplication(
    const si::v1::ApplicationRequest& request) {
  return Send(request);
}

absl::Status GrpcClient::UpdateNode(const si::v1::NodeRequest& request) {
  return Send(request);
}

absl::Status GrpcClient::UpdateConfiguration(
    const si::v1::UpdateConfigurationRequest& /*request*/) {
  return absl::UnimplementedError(
      "the si.v1 service has no call to reload queues; apply them through the "
      "scheduler's admin API, or register again and replay");
}

std::shared_ptr<GrpcLink> GrpcClient::FindLink(const std::string& rm) {
  const std::lock_guard lock(mutex_);
  const auto found = links_.find(rm);
  return found == links_.end() ? nullptr : found->second;
}

template <typename Request>
absl::Status GrpcClient::Send(const Request& request) {
  const std::shared_ptr<GrpcLink> link = FindLink(request.rmid());
  if (link == nullptr) {
    return absl::FailedPreconditionError(absl::StrCat(
        "rmID \"", request.rmid(), "\" is not registered through this client"));
  }
  return link->Send(request);
}

}  // namespace berth
