#ifndef BERTH_SHIMS_SESSION_CLIENT_H_
#define BERTH_SHIMS_SESSION_CLIENT_H_

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "shims/session_options.h"
#include "si-proto/scheduler_api.h"

namespace berth {

namespace client {
class Session;
}  // namespace client

// A scheduler in another process that behaves like one in this process, with
// all callbacks and one order for everything. docs/clients.md has the details.
//
// It outlives its servers. It keeps the records of the server's state, and when
// a connection breaks it gives them to the next address. Meanwhile requests are
// taken as usual. The callback gets each answer and placement once, and nothing
// that shows the break.
//
// RegistrationLost() comes only when it gives up: with ABORTED if another shim
// has taken the rmID, in which case this one must not register again; or with
// the refusal, if every address refuses its certificate, configuration or
// records.
//
// Thread-safe. The destructor drops what is still queued and waits for
// callbacks in progress, so it must not be called from one.
class SessionClient final : public SchedulerApi {
 public:
  // Does not connect yet.
  explicit SessionClient(SessionOptions options);
  ~SessionClient() override;

  // UNAVAILABLE if no address answers within `call_timeout`; UNAUTHENTICATED if
  // a certificate is not trusted; PERMISSION_DENIED if ours is another RM's.
  absl::Status RegisterResourceManager(
      const si::v1::RegisterResourceManagerRequest& request,
      std::shared_ptr<ResourceManagerCallback> callback) override;

  // Also INVALID_ARGUMENT for a request that reaches 64 MiB or 2,000,000
  // entries, or has a string that is not UTF-8.
  absl::Status UpdateAllocation(
      const si::v1::AllocationRequest& request) override;
  absl::Status UpdateApplication(
      const si::v1::ApplicationRequest& request) override;
  absl::Status UpdateNode(const si::v1::NodeRequest& request) override;
  absl::Status TakeBack(const si::v1::AllocationRequest& request) override;

  // Also UNAVAILABLE if no server answers within `call_timeout`. The change
  // then stays queued, and is applied when one does.
  absl::Status UpdateConfiguration(
      const si::v1::UpdateConfigurationRequest& request) override;

 private:
  std::shared_ptr<client::Session> FindSession(const std::string& rm);
  template <typename Request, typename Use>
  absl::Status WithSession(const Request& request, Use use);

  const SessionOptions options_;

  // Held for the whole of a registration, and taken before `mutex_`.
  std::mutex registering_;
  bool closing_ = false;
  // Replaced sessions, kept until their callbacks have returned.
  std::vector<std::shared_ptr<client::Session>> retired_;

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<client::Session>> sessions_;
};

}  // namespace berth

#endif  // BERTH_SHIMS_SESSION_CLIENT_H_
