#ifndef BERTH_ADMIN_HTTP_SERVER_H_
#define BERTH_ADMIN_HTTP_SERVER_H_

#include <cstddef>
#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "admin/http/address.h"
#include "admin/http/message.h"
#include "admin/http/tls.h"
#include "core/limits.h"

namespace berth {

struct HttpLimits {
  // The request line and the headers. A path may hold two ids of the greatest
  // length, with each of their bytes escaped.
  size_t head_bytes = 8 * limits::kNameBytes;
  size_t body_bytes = limits::kHttpBodyBytes;
  // For a request without a token. A Kubernetes ConfigMap holds no more.
  size_t anonymous_body_bytes = limits::kMiB;
  // Long polls and streams count as `waiting`, and not as `connections`, so
  // that they cannot keep other requests out. Both are lowered if the process
  // may have few descriptors.
  size_t connections = limits::kHttpConnections;
  size_t waiting = 10'000;
  // For a request to begin, for it to be complete, and for the client to take
  // more of a response.
  absl::Duration patience = absl::Seconds(30);
  // To take more of an HttpStream; and between checks on a client that waits.
  absl::Duration stream_patience = absl::Seconds(5);
};

// An HTTP/1.1 server. One thread works the sockets, and a few others run the
// handler, which may therefore block. The destructor waits for handlers in
// progress, ends streaming responses and closes all connections.
class HttpServer {
 public:
  using Handler = std::function<HttpResponse(const HttpRequest&)>;
  // Whether a request, of which only the head has been read, has a valid token.
  // It must not block.
  using TokenCheck = std::function<bool(const HttpRequest&)>;

  // Takes the port, where 0 means any. Clients wait until Serve().
  static absl::StatusOr<std::unique_ptr<HttpServer>> Listen(
      const HostPort& address, const HttpLimits& limits = {},
      TlsContext tls = nullptr);
  ~HttpServer();

  // Starts to answer, and returns. Call it once.
  void Serve(
      Handler handler,
      TokenCheck has_token = [](const HttpRequest&) { return true; });

  // As given, but with the real port.
  const HostPort& address() const { return address_; }

 private:
  class Listener;

  HttpServer(std::unique_ptr<Listener> listener, HostPort address);

  std::unique_ptr<Listener> listener_;
  HostPort address_;
};

}  // namespace berth

#endif  // BERTH_ADMIN_HTTP_SERVER_H_
