#ifndef BERTH_RMPROXY_GRPC_GRPC_SERVER_H_
#define BERTH_RMPROXY_GRPC_GRPC_SERVER_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/limits.h"

namespace grpc {
class Service;
}

namespace berth {

class RmProxy;

// Each is PEM text.
struct GrpcTls {
  std::string certificate;
  std::string key;
  // Every client needs a certificate from one of these authorities, and may act
  // only as an rmID that is its common name or one of its DNS names.
  std::string client_ca;
};

struct GrpcServerOptions {
  std::optional<GrpcTls> tls;
  // If set, it runs once the address is taken, while clients wait. Its
  // failure is that of Start().
  std::function<absl::Status()> prepare;
  // Served on the same address. They must outlive the server.
  std::vector<grpc::Service*> other_services;
  // What gRPC may buffer. Past it, gRPC ends calls of any client.
  size_t buffer_bytes = limits::kGrpcBufferBytes;
};

// Serves an RmProxy as si.v1.Scheduler and berth.v1.Shim, with gRPC's health
// and reflection services. The destructor ends all calls.
//
// Without TLS, only the local user who made a registration, and root, may open
// streams on it or, while it has one, replace it.
class GrpcServer {
 public:
  // `address` is HOST:PORT, where port 0 means any, or unix:PATH, which gets
  // mode 0600. Who may listen where is the caller's concern. The proxy must
  // outlive the server.
  static absl::StatusOr<std::unique_ptr<GrpcServer>> Start(
      RmProxy& proxy, const std::string& address,
      const GrpcServerOptions& options = {});
  ~GrpcServer();

  // As given, but with the real port.
  const std::string& address() const;

 private:
  struct Parts;

  explicit GrpcServer(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace berth

#endif  // BERTH_RMPROXY_GRPC_GRPC_SERVER_H_
