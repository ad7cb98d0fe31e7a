#include "admin/http/server.h"

#include <sys/resource.h>

#include <algorithm>
#include <boost/asio/steady_timer.hpp>
#include <exception>
#include <string>
#include <thread>
#include <utility>

#include "absl/strings/str_format.h"
#include "admin/http/connection.h"
#include "spdlog/spdlog.h"

namespace berth {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

constexpr size_t kWorkers = 4;

// HTTP takes at most half of the process's descriptors, so that shims can
// always connect and files be opened. Those that wait get at most what the
// others leave of that.
HttpLimits WithinDescriptors(HttpLimits limits) {
  rlimit descriptors{};
  if (getrlimit(RLIMIT_NOFILE, &descriptors) != 0) return limits;
  const size_t share = descriptors.rlim_cur / 2;
  limits.connections = std::min(limits.connections, share / 2);
  limits.waiting = std::min(limits.waiting, share - limits.connections);
  return limits;
}

}  // namespace

// Connections live in the queues of `sockets_` and of the pools, and refer to
// `connections_`, which fixes the order of those members.
class HttpServer::Listener {
 public:
  Listener(const HttpLimits& limits, TlsContext tls)
      : connections_{.limits = WithinDescriptors(limits),
                     .tls = std::move(tls)} {
    connections_.readers = &readers_;
    connections_.workers = &workers_;
    connections_.anonymous_worker = &anonymous_worker_;
    connections_.door = std::make_shared<SocketsDoor>(sockets_);
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): only if memory has run out.
  ~Listener() {
    connections_.door->Shut();
    connections_.stopping = true;
    sockets_.stop();
    if (thread_.joinable()) thread_.join();
    readers_.join();
    workers_.join();
    anonymous_worker_.join();
    // Sends what can be sent without waiting: the responses that the workers
    // have just handed over, and the ends of streams.
    connections_.WakeStreams();
    sockets_.restart();
    sockets_.poll();
  }

  // Returns the port. Throws what Asio throws.
  uint16_t Listen(const HostPort& address) {
    const auto found = tcp::resolver(sockets_).resolve(
        address.host, std::to_string(address.port),
        tcp::resolver::numeric_service);
    // Of a name with both kinds of address, every client can reach the IPv4.
    tcp::endpoint endpoint = *found.begin();
    for (const auto& entry : found) {
      if (!endpoint.address().is_v4() && entry.endpoint().address().is_v4()) {
        endpoint = entry;
      }
    }
    acceptor_ = tcp::acceptor(sockets_, endpoint, /*reuse_addr=*/true);
    return acceptor_.local_endpoint().port();
  }

  void Serve(Handler handler, TokenCheck has_token) {
    connections_.handler = std::move(handler);
    connections_.has_token = std::move(has_token);
    Accept();
    thread_ = std::thread([this] { Run(); });
  }

 private:
  void Run() {
    while (!sockets_.stopped()) {
      try {
        sockets_.run();
      } catch (const std::exception& error) {
        spdlog::error("http: a connection failed: {}", error.what());
      }
    }
  }

  void Accept() {
    acceptor_.async_accept([this](error_code error, tcp::socket socket) {
      if (!error) return Admit(std::move(socket));
      // Out of descriptors, most likely. Trying again at once would spin.
      spdlog::warn("http: cannot accept a connection: {}", error.message());
      pause_.expires_after(std::chrono::seconds(1));
      pause_.async_wait([this](error_code /*error*/) { Accept(); });
    });
  }

  // Until there is room for `socket`, later clients wait in the kernel's queue.
  void Admit(tcp::socket socket) {
    if (connections_.stopping) return;
    if (connections_.MakeRoom()) {
      Accept();
      return connections_.Serve(std::move(socket));
    }
    pause_.expires_after(std::chrono::milliseconds(5));
    pause_.async_wait([this, socket = std::move(socket)](error_code) mutable {
      Admit(std::move(socket));
    });
  }

  HttpConnections connections_;
  asio::io_context sockets_{1};
  tcp::acceptor acceptor_{sockets_};
  asio::steady_timer pause_{sockets_};
  asio::thread_pool readers_{kWorkers};
  asio::thread_pool workers_{kWorkers};
  asio::thread_pool anonymous_worker_{1};
  std::thread thread_;
};

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Listen(
    const HostPort& address, const HttpLimits& limits, TlsContext tls) {
  try {
    auto listener = std::make_unique<Listener>(limits, std::move(tls));
    HostPort bound = {.host = address.host, .port = listener->Listen(address)};
    return std::unique_ptr<HttpServer>(
        new HttpServer(std::move(listener), std::move(bound)));
  } catch (const boost::system::system_error& error) {
    return absl::UnavailableError(
        absl::StrFormat("cannot listen for HTTP on %s: %s", address.ToString(),
                        error.code().message()));
  }
}

HttpServer::HttpServer(std::unique_ptr<Listener> listener, HostPort address)
    : listener_(std::move(listener)), address_(std::move(address)) {}

HttpServer::~HttpServer() = default;

void HttpServer::Serve(Handler handler, TokenCheck has_token) {
  listener_->Serve(std::move(handler), std::move(has_token));
}

}  // namespace berth
