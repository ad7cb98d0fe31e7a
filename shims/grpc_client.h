#ifndef BERTH_SHIMS_GRPC_CLIENT_H_
#define BERTH_SHIMS_GRPC_CLIENT_H_

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "si-proto/scheduler_api.h"

namespace berth {

struct GrpcClientOptions {
  // `HOST:PORT` or `unix:PATH`. The connection is not encrypted.
  std::string address;
  absl::Duration register_timeout = absl::Seconds(30);
  // Per registration: the most that is held of requests not yet sent, and again
  // of responses that the callback has not yet taken.
  size_t queue_bytes = size_t{256} << 20;
};

class GrpcLink;

// A scheduler in another process, reached over the three streams of si.v1.
//
// Those streams have no order among them, so here only requests of one kind
// keep their order, and likewise responses. Wait until an application is
// accepted before asking for it.
//
// The client always reads. If a stream breaks, or the callback falls behind by
// more than `queue_bytes`, the callback gets what had arrived and then
// RegistrationLost(). Updates then fail until the shim registers again, which
// it may do from that call.
//
// Thread-safe. The destructor drops what is still queued and waits for
// callbacks in progress, so it must not be called from one.
class GrpcClient final : public SchedulerApi {
 public:
  // Does not connect yet.
  explicit GrpcClient(GrpcClientOptions options);
  ~GrpcClient() override;

  // UNAVAILABLE if nothing listens at the address.
  absl::Status RegisterResourceManager(
      const si::v1::RegisterResourceManagerRequest& request,
      std::shared_ptr<ResourceManagerCallback> callback) override;

  // Also INVALID_ARGUMENT for a request above the scheduler's 64 MiB.
  absl::Status UpdateAllocation(
      const si::v1::AllocationRequest& request) override;
  absl::Status UpdateApplication(
      const si::v1::ApplicationRequest& request) override;
  absl::Status UpdateNode(const si::v1::NodeRequest& request) override;

  // Always UNIMPLEMENTED: si.v1 has no such call.
  absl::Status UpdateConfiguration(
      const si::v1::UpdateConfigurationRequest& request) override;

 private:
  std::shared_ptr<GrpcLink> FindLink(const std::string& rm);
  template <typename Request>
  absl::Status Send(const Request& request);

  const GrpcClientOptions options_;

  // Held for the whole of a registration, and taken before `mutex_`.
  std::mutex registering_;
  bool closing_ = false;
  // Replaced links, kept until their callbacks have returned.
  std::vector<std::shared_ptr<GrpcLink>> retired_;

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<GrpcLink>> links_;
};

}  // namespace berth

#endif  // BERTH_SHIMS_GRPC_CLIENT_H_
