#ifndef BERTH_ADMIN_HTTP_CONNECTION_H_
#define BERTH_ADMIN_HTTP_CONNECTION_H_

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/thread_pool.hpp>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "admin/http/server.h"
#include "admin/http/tls.h"

namespace berth {

class HttpConnection;

// The way to the sockets' thread for callers that may outlive the server.
// Thread-safe.
class SocketsDoor {
 public:
  explicit SocketsDoor(boost::asio::io_context& sockets) : sockets_(&sockets) {}

  // Does nothing after Shut().
  void Post(std::function<void()> task);
  void Shut();

 private:
  std::mutex mutex_;
  boost::asio::io_context* sockets_;
};

// What the connections of one server have in common. It outlives them.
struct ConnectionCommons {
  HttpLimits limits;
  TlsContext tls;
  HttpServer::Handler handler;
  boost::asio::thread_pool* workers = nullptr;
  std::shared_ptr<SocketsDoor> door;
  // Those being served, and those being told that there are too many.
  std::atomic<size_t> admitted = 0;
  std::atomic<size_t> refused = 0;
  std::vector<std::weak_ptr<HttpConnection>> streaming;
};

// Both are for the sockets' thread.

// Answers the client's requests until either end has had enough, or refuses it
// if there are too many.
void ServeConnection(boost::asio::ip::tcp::socket socket,
                     ConnectionCommons& commons);
// Ends the streaming responses that can be ended without waiting.
void EndHttpStreams(ConnectionCommons& commons);

}  // namespace berth

#endif  // BERTH_ADMIN_HTTP_CONNECTION_H_
