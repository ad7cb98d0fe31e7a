#ifndef BERTH_RMPROXY_GRPC_LISTENER_H_
#define BERTH_RMPROXY_GRPC_LISTENER_H_

#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"

namespace berth {

// Accepts connections for gRPC. The listener of gRPC 1.51 stops for good when
// descriptors run out, hides who has connected, and tells why it cannot listen
// only in its log.
class GrpcListener {
 public:
  // Owns the socket that it is given, which does not block.
  using Take = std::function<void(int connection)>;

  // `address` is as for GrpcServer::Start(). An error is only the cause.
  static absl::StatusOr<std::unique_ptr<GrpcListener>> Listen(
      const std::string& address);
  // Waits for a call of `take` in progress.
  ~GrpcListener();

  // Clients wait until this is called. `take` gets one at a time.
  void Accept(const Take& take);

  // As given, but with the real port.
  const std::string& address() const { return address_; }

 private:
  GrpcListener() = default;

  // These throw what Asio throws.
  void ListenOnPath(const std::string& path);
  void ListenOnHost(const std::string& host, const std::string& port);

  void AcceptFrom(int socket, const Take& take);

  std::string address_;
  // Of a unix socket, once it is ours to remove.
  std::string path_;
  std::vector<int> sockets_;
  std::stop_source stopping_;
  std::mutex taking_;
  std::vector<std::jthread> threads_;
};

}  // namespace berth

#endif  // BERTH_RMPROXY_GRPC_LISTENER_H_
