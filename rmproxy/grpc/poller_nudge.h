#ifndef BERTH_RMPROXY_GRPC_POLLER_NUDGE_H_
#define BERTH_RMPROXY_GRPC_POLLER_NUDGE_H_

#include <thread>

namespace grpc {
class Server;
}  // namespace grpc

namespace berth {

// Each thread that runs gRPC 1.51's callbacks sleeps for 100 ms whenever it has
// had nothing to do for a second, and a request that comes then must wait. This
// calls the server's own health service, within the process, often enough that
// one of them is always awake. Destroy it before the server shuts down.
class PollerNudge {
 public:
  explicit PollerNudge(grpc::Server& server);

 private:
  std::jthread thread_;
};

}  // namespace berth

#endif  // BERTH_RMPROXY_GRPC_POLLER_NUDGE_H_
