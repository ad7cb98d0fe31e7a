#include "rmproxy/grpc/listener.h"

#include <netinet/tcp.h>
#include <pthread.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <set>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "rmproxy/clock.h"

namespace berth {
namespace {

using boost::asio::ip::tcp;

constexpr absl::Duration kAcceptPause = absl::Milliseconds(100);
// A peer that acknowledges nothing for this long is gone.
constexpr int kUnacknowledgedMilliseconds = 20'000;

// Returns the socket, and fills in the port if that is 0.
int ListenOnTcp(boost::asio::io_context& io, tcp::endpoint& endpoint) {
  tcp::acceptor acceptor(io, endpoint.protocol());
  acceptor.set_option(tcp::acceptor::reuse_address(true));
  if (endpoint.address().is_v6())
    acceptor.set_option(boost::asio::ip::v6_only(false));
  // Connections inherit these two.
  acceptor.set_option(tcp::no_delay(true));
  setsockopt(acceptor.native_handle(), IPPROTO_TCP, TCP_USER_TIMEOUT,
             &kUnacknowledgedMilliseconds, sizeof(int));
  acceptor.bind(endpoint);
  acceptor.listen();
  endpoint = acceptor.local_endpoint();
  return acceptor.release();
}

}  // namespace

absl::StatusOr<std::unique_ptr<GrpcListener>> GrpcListener::Listen(
    const std::string& address) {
  std::unique_ptr<GrpcListener> listener(new GrpcListener);
  try {
    if (absl::string_view path = address; absl::ConsumePrefix(&path, "unix:")) {
      listener->ListenOnPath(std::string(path));
    } else {
      const size_t colon = address.rfind(':');
      listener->ListenOnHost(address.substr(0, colon),
                             address.substr(colon + 1));
    }
  } catch (const boost::system::system_error& error) {
    return absl::UnavailableError(error.code().message());
  }
  return listener;
}

void GrpcListener::ListenOnPath(const std::string& path) {
  using Unix = boost::asio::local::stream_protocol;
  boost::asio::io_context io;
  // A server that was killed leaves a socket at which nobody answers.
  if (struct stat file = {};
      stat(path.c_str(), &file) == 0 && S_ISSOCK(file.st_mode)) {
    boost::system::error_code error;
    if (Unix::socket(io).connect(path, error) ==
        boost::asio::error::connection_refused)
      unlink(path.c_str());
  }
  Unix::acceptor acceptor(io, Unix());
  acceptor.bind(path);
  path_ = path;
  // Nobody can connect before listen().
  if (chmod(path.c_str(), 0600) != 0)
    throw boost::system::system_error(errno, boost::system::system_category());
  acceptor.listen();
  sockets_.push_back(acceptor.release());
  address_ = "unix:" + path;
}

void GrpcListener::ListenOnHost(const std::string& host,
                                const std::string& port) {
  boost::asio::io_context io;
  const std::string name(absl::StripSuffix(absl::StripPrefix(host, "["), "]"));
  std::set<tcp::endpoint> endpoints;
  for (const auto& found :
       tcp::resolver(io).resolve(name, port, tcp::resolver::numeric_service))
    endpoints.insert(found);
  uint16_t number = endpoints.begin()->port();
  // 0.0.0.0 and [::] both mean every address, of both kinds if there is IPv6.
  if (endpoints.begin()->address().is_unspecified()) {
    boost::system::error_code no_ipv6;
    endpoints = {
        {tcp::socket(io).open(tcp::v6(), no_ipv6) ? tcp::v4() : tcp::v6(),
         number}};
  }
  for (tcp::endpoint endpoint : endpoints) {
    try {
      endpoint.port(number);
      sockets_.push_back(ListenOnTcp(io, endpoint));
      number = endpoint.port();
    } catch (const boost::system::system_error& error) {
      // A name may have addresses that this host lacks, as localhost has ::1.
      const bool last = endpoint.address() == endpoints.rbegin()->address();
      if (error.code() == boost::asio::error::address_in_use ||
          (last && sockets_.empty()))
        throw;
    }
  }
  address_ = absl::StrCat(host, ":", number);
}

void GrpcListener::Accept(const Take& take) {
  for (const int socket : sockets_)
    threads_.emplace_back([this, socket, take] { AcceptFrom(socket, take); });
}

void GrpcListener::AcceptFrom(int socket, const Take& take) {
  pthread_setname_np(pthread_self(), "berth-accept");
  for (bool failing = false; !stopping_.stop_requested();) {
    const int connection =
        accept4(socket, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
    const std::error_code error(errno, std::generic_category());
    if (connection >= 0) {
      failing = false;
      const std::lock_guard lock(taking_);
      take(connection);
    } else if (SleepUnlessStopped(kAcceptPause, stopping_.get_token()) &&
               !std::exchange(failing, true)) {
      // Out of descriptors, most likely. The client waits in the backlog.
      spdlog::warn("grpc: cannot accept a connection: {}", error.message());
    }
  }
}

GrpcListener::~GrpcListener() {
  stopping_.request_stop();
  if (!path_.empty()) unlink(path_.c_str());
  // This ends a wait in accept4().
  for (const int socket : sockets_) shutdown(socket, SHUT_RDWR);
  threads_.clear();
  for (const int socket : sockets_) close(socket);
}

}  // namespace berth
