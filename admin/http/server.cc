#include "admin/http/server.h"

#include <boost/asio/post.hpp>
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

}  // namespace

// Connections live in the queues of `sockets_` and `workers_` and refer to
// `commons_`, which fixes the order of those members.
class HttpServer::Listener {
 public:
  Listener(const HttpLimits& limits, TlsContext tls)
      : commons_{.limits = limits, .tls = std::move(tls)} {
    commons_.workers = &workers_;
    commons_.door = std::make_shared<SocketsDoor>(sockets_);
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): only if memory has run out.
  ~Listener() {
    commons_.door->Shut();
    workers_.stop();
    workers_.join();
    // Behind the responses that the workers have just handed over.
    asio::post(sockets_, [this] {
      EndHttpStreams(commons_);
      sockets_.stop();
    });
    if (thread_.joinable()) thread_.join();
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

  void Serve(Handler handler) {
    commons_.handler = std::move(handler);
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
      if (!error) {
        Accept();
        ServeConnection(std::move(socket), commons_);
        return;
      }
      // Out of descriptors, most likely. Trying again at once would spin.
      spdlog::warn("http: cannot accept a connection: {}", error.message());
      pause_.expires_after(std::chrono::seconds(1));
      pause_.async_wait([this](error_code /*error*/) { Accept(); });
    });
  }

  ConnectionCommons commons_;
  asio::io_context sockets_{1};
  tcp::acceptor acceptor_{sockets_};
  asio::steady_timer pause_{sockets_};
  asio::thread_pool workers_{kWorkers};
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

void HttpServer::Serve(Handler handler) {
  listener_->Serve(std::move(handler));
}

}  // namespace berth
