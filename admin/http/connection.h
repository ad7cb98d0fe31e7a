#ifndef BERTH_ADMIN_HTTP_CONNECTION_H_
#define BERTH_ADMIN_HTTP_CONNECTION_H_

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/thread_pool.hpp>
#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <mutex>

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

// The open connections of one server, and what they share. It outlives them,
// and belongs to the sockets' thread.
struct HttpConnections {
  // Whether one more may be served. At the limit, this closes the one whose
  // client has been silent longest, unless that is only a moment.
  bool MakeRoom();
  // Answers the client's requests until either end has had enough.
  void Serve(boost::asio::ip::tcp::socket socket);
  // Has each streaming response look at `stopping`.
  void WakeStreams();

  HttpLimits limits;
  TlsContext tls;
  HttpServer::Handler handler;
  HttpServer::TokenCheck has_token;
  std::shared_ptr<SocketsDoor> door;
  std::atomic<bool> stopping = false;

  // For reads, and for all else, which thus never waits for them.
  boost::asio::thread_pool* readers = nullptr;
  boost::asio::thread_pool* workers = nullptr;
  // For requests that have a body and no token. Anybody can send those and they
  // can be costly, so they go one at a time and leave `workers` free.
  boost::asio::thread_pool* anonymous_worker = nullptr;
  size_t anonymous_bodies = 0;

  // Each connection is in one of these. `limits.connections` bounds the first
  // two together, and `limits.waiting` the third.
  using List = std::list<HttpConnection*>;
  // It is the client's turn to send or take something. Longest first.
  List idle;
  // A request is being handled that must be answered without delay.
  List busy;
  // A request is being handled that may wait for news, or stream.
  List waiting;
};

}  // namespace berth

#endif  // BERTH_ADMIN_HTTP_CONNECTION_H_
