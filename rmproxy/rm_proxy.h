#ifndef BERTH_RMPROXY_RM_PROXY_H_
#define BERTH_RMPROXY_RM_PROXY_H_

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "rmproxy/cluster_admin.h"
#include "rmproxy/mailbox.h"
#include "rmproxy/token_broker.h"
#include "scheduler/model/options.h"
#include "si-proto/scheduler_api.h"

namespace berth {

class ResponseWriter;
class Recipient;
class GroupResolver;

// The scheduler, running: an event loop that owns a ClusterContext, with the
// translation from and to si.v1 on the threads around it. A shim in the same
// process uses it as a SchedulerApi; GrpcServer offers it to the others.
//
// Thread-safe. The destructor waits for callbacks in progress, so it must not
// be called from one.
class RmProxy final : public SchedulerApi {
 public:
  // `tokens` is needed if the options have pools, and must outlive the proxy.
  explicit RmProxy(SchedulerOptions options = {},
                   TokenBroker* tokens = nullptr);
  ~RmProxy() override;

  absl::Status RegisterResourceManager(
      const si::v1::RegisterResourceManagerRequest& request,
      std::shared_ptr<ResourceManagerCallback> callback) override;
  absl::Status UpdateAllocation(
      const si::v1::AllocationRequest& request) override;
  absl::Status UpdateApplication(
      const si::v1::ApplicationRequest& request) override;
  absl::Status UpdateNode(const si::v1::NodeRequest& request) override;
  absl::Status TakeBack(const si::v1::AllocationRequest& request) override;
  absl::Status UpdateConfiguration(
      const si::v1::UpdateConfigurationRequest& request) override;

  // RegisterResourceManager() for a transport, which must never block and so
  // works the flow control of the mailbox itself.
  absl::StatusOr<std::shared_ptr<Mailbox>> Register(
      const si::v1::RegisterResourceManagerRequest& request, ShimOffers offers,
      std::shared_ptr<Recipient> recipient, Delivery delivery);

  ClusterAdmin& admin() { return admin_; }

 private:
  absl::StatusOr<std::shared_ptr<Mailbox>> FindMailbox(const std::string& rm);
  // Waits for room in the RM's inbox before it calls `decode`.
  template <typename Decode>
  absl::Status Send(const std::string& rm, const Decode& decode);

  TokenBroker* const tokens_;

  std::unique_ptr<EventLoop> loop_;
  std::unique_ptr<GroupResolver> resolver_;
  std::unique_ptr<Dispatcher> dispatcher_;
  ClusterAdmin admin_;

  // Only the loop uses this.
  bool stopping_ = false;

  std::mutex mutex_;
  absl::flat_hash_map<std::string, std::shared_ptr<Mailbox>> mailboxes_;
  // One for each registration, kept until its thread has ended.
  std::vector<std::unique_ptr<ResponseWriter>> writers_;
};

}  // namespace berth

#endif  // BERTH_RMPROXY_RM_PROXY_H_
