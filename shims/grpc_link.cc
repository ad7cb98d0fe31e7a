#include "shims/grpc_link.h"

#include <utility>

#include "absl/strings/str_cat.h"

namespace berth {
namespace {

// A larger request would make the scheduler end the stream.
constexpr size_t kRequestBytes = size_t{64} << 20;
// Counted for each queued message, so that empty ones are bounded too.
constexpr size_t kOverheadBytes = 256;

// A stream belongs to the RM of its first request, and responses need it even
// if the shim never sends anything of that kind.
template <typename Request, typename Response>
void Open(GrpcStream<GrpcLink, Request, Response>& stream,
          const std::string& rm) {
  Request greeting;
  greeting.set_rmid(rm);
  stream.Start();
  stream.Send(std::move(greeting), 0);
}

struct HandOver {
  ResourceManagerCallback& callback;

  void operator()(const si::v1::AllocationResponse& response) const {
    callback.UpdateAllocation(response);
  }
  void operator()(const si::v1::ApplicationResponse& response) const {
    callback.UpdateApplication(response);
  }
  void operator()(const si::v1::NodeResponse& response) const {
    callback.UpdateNode(response);
  }
};

}  // namespace

absl::Status FromGrpc(const grpc::Status& status, absl::string_view context) {
  if (status.ok()) return absl::OkStatus();
  return {static_cast<absl::StatusCode>(status.error_code()),
          absl::StrCat(context, ": ", status.error_message())};
}

GrpcLink::GrpcLink(std::shared_ptr<si::v1::Scheduler::Stub> stub,
                   const std::string& rm,
                   std::shared_ptr<ResourceManagerCallback> callback,
                   size_t queue_bytes)
    : stub_(std::move(stub)),
      callback_(std::move(callback)),
      queue_bytes_(queue_bytes) {
  stub_->async()->UpdateAllocation(allocations_.context(), &allocations_);
  stub_->async()->UpdateApplication(applications_.context(), &applications_);
  stub_->async()->UpdateNode(nodes_.context(), &nodes_);
  Open(allocations_, rm);
  Open(applications_, rm);
  Open(nodes_, rm);
  courier_ = std::thread([this] { Deliver(); });
}

GrpcLink::~GrpcLink() {
  Close();
  Join();
}

absl::Status GrpcLink::Send(const si::v1::AllocationRequest& request) {
  return Enqueue(allocations_, request);
}

absl::Status GrpcLink::Send(const si::v1::ApplicationRequest& request) {
  return Enqueue(applications_, request);
}

absl::Status GrpcLink::Send(const si::v1::NodeRequest& request) {
  return Enqueue(nodes_, request);
}

template <typename Stream, typename Request>
absl::Status GrpcLink::Enqueue(Stream& stream, const Request& request) {
  const size_t size = request.ByteSizeLong();
  if (size > kRequestBytes) {
    return absl::InvalidArgumentError(
        absl::StrCat("a request of ", size,
                     " bytes is above the limit of 64 MiB; split it"));
  }
  const size_t bytes = size + kOverheadBytes;
  {
    const std::lock_guard lock(mutex_);
    if (closed_ || !loss_.ok()) {
      return absl::FailedPreconditionError(absl::StrCat(
          "the registration has ended, so register again and replay",
          loss_.ok() ? "" : ": ", loss_.message()));
    }
    if (unsent_bytes_ + bytes > queue_bytes_) {
      return absl::ResourceExhaustedError(
          absl::StrCat("unsent requests would exceed the client's limit of ",
                       queue_bytes_, " bytes"));
    }
    unsent_bytes_ += bytes;
  }
  stream.Send(request, bytes);
  return absl::OkStatus();
}

void GrpcLink::Close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  changed_.notify_all();
  lock.unlock();
  CancelStreams();
  lock.lock();
  changed_.wait(lock, [this] { return open_streams_ == 0; });
}

void GrpcLink::Join() {
  if (courier_.joinable()) courier_.join();
}

bool GrpcLink::live() {
  const std::lock_guard lock(mutex_);
  return !closed_ && loss_.ok();
}

bool GrpcLink::finished() {
  const std::lock_guard lock(mutex_);
  return finished_;
}

void GrpcLink::Received(AnyResponse response) {
  const size_t bytes =
      kOverheadBytes +
      std::visit([](const auto& message) { return message.ByteSizeLong(); },
                 response);
  {
    const std::lock_guard lock(mutex_);
    if (closed_ || !loss_.ok()) return;
    if (arrived_bytes_ + bytes <= queue_bytes_) {
      arrived_bytes_ += bytes;
      arrivals_.push_back({std::move(response), bytes});
      changed_.notify_all();
      return;
    }
  }
  Lose(absl::ResourceExhaustedError(
      absl::StrCat("the callback is behind by more than the client's limit of ",
                   queue_bytes_, " bytes")));
}

void GrpcLink::Sent(size_t bytes) {
  const std::lock_guard lock(mutex_);
  unsent_bytes_ -= bytes;
}

void GrpcLink::Ended(const grpc::Status& status) {
  Lose(status.ok() ? absl::UnavailableError("the scheduler closed a stream")
                   : FromGrpc(status, "a stream to the scheduler ended"));
  // Once this is unlocked, the link may be gone.
  const std::lock_guard lock(mutex_);
  --open_streams_;
  changed_.notify_all();
}

void GrpcLink::Lose(absl::Status cause) {
  {
    const std::lock_guard lock(mutex_);
    if (closed_ || !loss_.ok()) return;
    loss_ = std::move(cause);
    changed_.notify_all();
  }
  CancelStreams();
}

void GrpcLink::CancelStreams() {
  allocations_.Cancel();
  applications_.Cancel();
  nodes_.Cancel();
}

void GrpcLink::Deliver() {
  while (const std::optional<AnyResponse> response = AwaitResponse()) {
    std::visit(HandOver{*callback_}, *response);
  }
  std::unique_lock lock(mutex_);
  if (!closed_) {
    const absl::Status cause = loss_;
    lock.unlock();
    callback_->RegistrationLost(cause);
    lock.lock();
  }
  finished_ = true;
}

// Absent once the link is closed, or lost with nothing left to deliver.
std::optional<GrpcLink::AnyResponse> GrpcLink::AwaitResponse() {
  std::unique_lock lock(mutex_);
  changed_.wait(
      lock, [this] { return closed_ || !loss_.ok() || !arrivals_.empty(); });
  if (closed_ || arrivals_.empty()) return std::nullopt;
  Arrival arrival = std::move(arrivals_.front());
  arrivals_.pop_front();
  arrived_bytes_ -= arrival.bytes;
  return std::move(arrival.response);
}

}  // namespace berth
