#include "admin/http/connection.h"

#include <poll.h>

#include <array>
#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/chunk_encode.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/write.hpp>
#include <chrono>
#include <exception>
#include <optional>
#include <sstream>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "admin/http/responses.h"
#include "core/text.h"
#include "spdlog/spdlog.h"

namespace berth {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using asio::awaitable;
using asio::ip::tcp;
using boost::system::error_code;
using Clock = std::chrono::steady_clock;

// With this, an operation returns its error and does not throw it.
constexpr auto kNoThrow = asio::as_tuple(asio::use_awaitable);
constexpr size_t kPieceBytes = 64 * limits::kKiB;
// A client that has been silent for less may only have its request on the way.
constexpr std::chrono::milliseconds kLeastSilence(250);

bool HasHungUp(int socket) {
  pollfd peer{.fd = socket, .events = POLLRDHUP};
  return poll(&peer, 1, 0) > 0;
}

std::string FormatBytes(size_t bytes) {
  if (bytes % limits::kMiB == 0) {
    return absl::StrCat(bytes / limits::kMiB, " MiB");
  }
  return absl::StrCat(bytes / limits::kKiB, " KiB");
}

// A socket with or without TLS, as one type for Beast and Asio to work on.
struct ClientStream {
  using executor_type = tcp::socket::executor_type;

  executor_type get_executor() { return socket.get_executor(); }
  void async_read_some(const auto& buffers, auto&& done) {
    if (tls)
      return tls->async_read_some(buffers, std::forward<decltype(done)>(done));
    socket.async_read_some(buffers, std::forward<decltype(done)>(done));
  }
  void async_write_some(const auto& buffers, auto&& done) {
    if (tls)
      return tls->async_write_some(buffers, std::forward<decltype(done)>(done));
    socket.async_write_some(buffers, std::forward<decltype(done)>(done));
  }

  tcp::socket socket;
  std::optional<asio::ssl::stream<tcp::socket&>> tls;
};

// Parses straight into an HttpRequest. Beast's own message would reserve all
// that Content-Length promises, and throws on a header of 64 KiB.
class RequestParser final : public http::basic_parser<true> {
 public:
  HttpRequest request;
  // 11 for HTTP/1.1.
  int version = 0;

 private:
  using Text = beast::string_view;

  void on_request_impl(http::verb, Text method, Text target, int its_version,
                       error_code&) override {
    request.method = method;
    request.target = target;
    version = its_version;
  }
  void on_field_impl(http::field, Text name, Text value, error_code&) override {
    request.headers.emplace_back(name, value);
  }
  size_t on_body_impl(Text piece, error_code&) override {
    request.body.append(piece.data(), piece.size());
    return piece.size();
  }
  size_t on_chunk_body_impl(uint64_t, Text piece, error_code& error) override {
    return on_body_impl(piece, error);
  }
  void on_response_impl(int, Text, int, error_code&) override {}
  void on_header_impl(error_code&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&,
                         error_code&) override {}
  void on_chunk_header_impl(uint64_t, Text, error_code&) override {}
  void on_finish_impl(error_code&) override {}
};

}  // namespace

// One client: read a request, have it handled, write the response, and again.
// Its coroutines own it, and run on the sockets' thread. Whatever fails calls
// Drop(), after which every further step fails at once.
class HttpConnection : public std::enable_shared_from_this<HttpConnection> {
 public:
  HttpConnection(tcp::socket socket, HttpConnections& all)
      : all_(all), stream_{std::move(socket)} {}
  ~HttpConnection() { list_->erase(place_); }

  // Runs `step` beside whatever else the connection does.
  void Start(awaitable<void> (HttpConnection::*step)()) {
    asio::co_spawn(
        stream_.get_executor(), (this->*step)(),
        [self = shared_from_this()](const std::exception_ptr& error) {
          self->Drop();
          if (error) std::rethrow_exception(error);
        });
  }

  awaitable<void> Converse() {
    error_code error;
    peer_ = stream_.socket.remote_endpoint(error).address().to_string();
    std::ignore = stream_.socket.set_option(tcp::no_delay(true), error);
    if (all_.tls != nullptr) co_await ShakeHands();
    while (keep_alive_) co_await ServeRequest();

    AwaitClient(all_.limits.patience);
    if (stream_.tls) {
      // Otherwise it would wait for the other end to do the same.
      SSL_set_shutdown(stream_.tls->native_handle(), SSL_RECEIVED_SHUTDOWN);
      co_await stream_.tls->async_shutdown(kNoThrow);
    }
    std::ignore = stream_.socket.shutdown(tcp::socket::shutdown_send, error);
    // Closing with input unread would reset the connection, and a client that
    // is still sending would never see why it was refused.
    co_await Drain();
  }

  void Wake() {
    woken_ = true;
    alarm_.cancel();
  }

  void Drop() {
    keep_alive_ = false;
    error_code error;
    std::ignore = stream_.socket.close(error);
    Wake();
    MoveTo(all_.busy);
  }

  Clock::duration silence() const { return Clock::now() - awaited_since_; }

 private:
  awaitable<void> ShakeHands() {
    SSL* session = SSL_new(all_.tls.get());
    if (session == nullptr) throw std::bad_alloc();
    stream_.tls.emplace(stream_.socket, session);
    AwaitClient(all_.limits.patience);
    const auto [error] = co_await stream_.tls->async_handshake(
        asio::ssl::stream_base::server, kNoThrow);
    if (error.category() == asio::error::get_ssl_category() &&
        ERR_GET_REASON(error.value()) == SSL_R_HTTP_REQUEST) {
      stream_.tls.reset();
      co_await Refuse(400, "this port speaks TLS; use https://");
    } else if (error) {
      Drop();
    } else {
      certificate_ = SubjectOfPeer(session);
    }
  }

  awaitable<void> ServeRequest() {
    parser_.emplace();
    parser_->request.certificate = certificate_;
    const error_code error = co_await ReadRequest();
    if (!error) {
      co_await Respond(co_await Handle());
    } else if (!parser_->got_some()) {
      // A client would take a 408 for the answer to its next request.
      keep_alive_ = false;
    } else if (late_) {
      co_await Refuse(408,
                      absl::StrCat("no whole request came within the limit of ",
                                   absl::FormatDuration(all_.limits.patience)));
    } else if (error == http::error::header_limit ||
               error == http::error::buffer_overflow) {
      co_await Refuse(431,
                      absl::StrCat("the URL and headers are past the limit of ",
                                   FormatBytes(all_.limits.head_bytes)));
    } else {
      co_await Refuse(
          400, absl::StrCat("this is not plain HTTP: ", error.message()));
    }
  }

  awaitable<error_code> ReadRequest() {
    RequestParser& parser = *parser_;
    HttpRequest& request = parser.request;
    parser.header_limit(all_.limits.head_bytes);
    parser.body_limit(UINT64_MAX);
    AwaitRequest();
    error_code error;
    if (input_.size() == 0) {
      // The time for a request starts with its first byte.
      size_t bytes = 0;
      std::tie(error, bytes) =
          co_await asio::async_read(stream_, input_.prepare(limits::kKiB),
                                    asio::transfer_at_least(1), kNoThrow);
      if (error) co_return error;
      input_.commit(bytes);
      AwaitRequest();
    }
    error = std::get<0>(
        co_await http::async_read_header(stream_, input_, parser, kNoThrow));
    if (error || parser.is_done()) co_return error;

    request.anonymous_body = !all_.has_token(request);
    const size_t most = request.anonymous_body
                            ? all_.limits.anonymous_body_bytes
                            : all_.limits.body_bytes;
    error = http::error::body_limit;
    if (parser.content_length().value_or(0) <= most) {
      parser.body_limit(most);
      if (absl::EqualsIgnoreCase(FindHeader(request.headers, "Expect"),
                                 "100-continue")) {
        co_await Write("HTTP/1.1 100 Continue\r\n\r\n", "");
        AwaitRequest();
      }
      input_.reserve(kPieceBytes);
      error = std::get<0>(
          co_await http::async_read(stream_, input_, parser, kNoThrow));
    }
    if (error != http::error::body_limit) co_return error;
    DropBody(absl::StrCat(
        "the body is past the limit of ", FormatBytes(most),
        request.anonymous_body ? " for a request without a token" : ""));
    co_return error_code();
  }

  void DropBody(const std::string& cause) {
    std::string().swap(parser_->request.body);
    parser_->request.body_fault = absl::ResourceExhaustedError(cause);
    parser_->request.anonymous_body = false;
  }

  awaitable<HttpResponse> Handle() {
    HttpRequest& request = parser_->request;
    const bool is_read = request.method == "GET";
    request.peer = peer_;
    // A script that only closes its sending side still gets a quick answer.
    request.is_abandoned = [socket = stream_.socket.native_handle(),
                            from = Clock::now() + kLeastSilence] {
      return Clock::now() > from && HasHungUp(socket);
    };
    asio::thread_pool& pool =
        is_read || request.method == "HEAD" ? *all_.readers : *all_.workers;
    request.may_wait = is_read && all_.waiting.size() < all_.limits.waiting;
    // The rest of a body that was dropped would be read as the next request. A
    // client that is told to poll should not hold a connection in between.
    keep_alive_ = parser_->is_done() && parser_->keep_alive() &&
                  (request.may_wait || !is_read);
    if (request.anonymous_body &&
        all_.anonymous_bodies > all_.limits.connections / 16)
      DropBody("too many requests without a token are in line; try again");
    input_.shrink_to_fit();
    ClearDeadline();
    MoveTo(request.may_wait ? all_.waiting : all_.busy);

    HttpResponse response;
    resumed_ = [&] { return all_.handler(request); };
    const std::function<void()> make = [&] {
      response = std::exchange(resumed_, nullptr)();
      if (response.stream != nullptr) response.stream->Start(Waker());
    };
    all_.anonymous_bodies += request.anonymous_body;
    std::string fault = co_await Work(
        request.anonymous_body ? *all_.anonymous_worker : pool, make);
    all_.anonymous_bodies -= request.anonymous_body;
    std::string().swap(request.body);
    while (fault.empty() && response.later) {
      co_await AwaitResume(std::exchange(response.later, nullptr));
      if (!stream_.socket.is_open()) break;
      fault = co_await Work(pool, make);
    }

    if (!fault.empty()) co_return ErrorResponse(500, fault);
    if (response.stream != nullptr && is_read && !request.may_wait) {
      co_return ErrorResponse(
          503, absl::StrCat("the limit of ", all_.limits.waiting,
                            " streams and waiting calls is reached"));
    }
    co_return response;
  }

  // Runs `task` on `pool`. Returns why it failed, or else nothing.
  awaitable<std::string> Work(asio::thread_pool& pool,
                              const std::function<void()>& task) {
    return asio::co_spawn(pool, RunTask(task), asio::use_awaitable);
  }

  awaitable<std::string> RunTask(const std::function<void()>& task) {
    if (all_.stopping) co_return "the server is stopping";
    try {
      task();
    } catch (const std::exception& error) {
      spdlog::error("http: {} failed: {}", Quoted(parser_->request.target),
                    error.what());
      co_return absl::StrCat("internal error: ", error.what());
    }
    co_return "";
  }

  // Until `resumed_` is set, or the client has left: abandoned long polls would
  // use up the places of others.
  awaitable<void> AwaitResume(std::function<void(HttpResume)> start) {
    start([weak = weak_from_this(),
           door = all_.door](std::function<HttpResponse()> make) {
      door->Post([weak, make = std::move(make)]() mutable {
        const auto self = weak.lock();
        if (self == nullptr) return;
        self->resumed_ = std::move(make);
        self->Wake();
      });
    });
    while (!resumed_ && stream_.socket.is_open()) {
      co_await Sleep(all_.limits.stream_patience);
      if (!resumed_ && HasHungUp(stream_.socket.native_handle())) Drop();
    }
  }

  std::function<void()> Waker() {
    return [weak = weak_from_this(), door = all_.door] {
      door->Post([weak] {
        if (const auto self = weak.lock()) self->Wake();
      });
    };
  }

  // Wake() ends it early.
  awaitable<std::tuple<error_code>> Sleep(absl::Duration time) {
    alarm_.expires_after(absl::ToChronoNanoseconds(time));
    return alarm_.async_wait(kNoThrow);
  }

  awaitable<void> Refuse(int status, const std::string& message) {
    keep_alive_ = false;
    return Respond(ErrorResponse(status, message));
  }

  awaitable<void> Respond(HttpResponse response) {
    const bool head_only = parser_->request.method == "HEAD";
    const bool streams = response.stream != nullptr;
    const bool sized = !streams && !response.pieces;
    if (streams || (!sized && parser_->version < 11)) keep_alive_ = false;
    http::response<http::empty_body> head;
    head.result(response.status);
    head.set(http::field::date,
             absl::FormatTime("%a, %d %b %Y %H:%M:%S GMT", absl::Now(),
                              absl::UTCTimeZone()));
    head.set(http::field::connection, keep_alive_ ? "keep-alive" : "close");
    head.chunked(!sized && parser_->version >= 11);
    if (sized && response.status != 204)
      head.content_length(response.body.size());
    for (const auto& [name, value] : response.headers) head.insert(name, value);
    if (head_only) response.body.clear();

    streaming_ = streams && !head_only;
    co_await Write((std::ostringstream() << head.base()).str(),
                   std::move(response.body));
    if (streaming_) co_await SendStream(*response.stream, head.chunked());
    streaming_ = false;
    if (response.pieces && !head_only)
      co_await SendPieces(response.pieces, head.chunked());
  }

  awaitable<void> SendPieces(const std::function<std::string()>& pieces,
                             bool chunked) {
    std::string piece;
    const std::function<void()> next = [&] { piece = pieces(); };
    do {
      ClearDeadline();
      MoveTo(all_.busy);
      // Without its last chunk, the client can tell that the body is not whole.
      if (!(co_await Work(*all_.readers, next)).empty()) co_return Drop();
      // An empty chunk is the last.
      std::string text =
          chunked ? absl::StrCat(absl::Hex(piece.size()), "\r\n", piece, "\r\n")
                  : piece;
      co_await Write("", std::move(text));
    } while (!piece.empty() && stream_.socket.is_open());
  }

  awaitable<void> SendStream(HttpStream& body, bool chunked) {
    // It finds out when the client leaves while the stream has nothing to say.
    Start(&HttpConnection::Drain);
    while (stream_.socket.is_open() && !all_.stopping) {
      ClearDeadline();
      woken_ = false;
      std::optional<std::string> chunk;
      const std::function<void()> next = [&] { chunk = body.Next(); };
      co_await Work(*all_.readers, next);
      if (!chunk.has_value()) break;
      if (chunk->empty()) {
        if (!woken_) co_await Sleep(absl::Hours(1));
        continue;
      }
      if (chunked)
        chunk =
            beast::buffers_to_string(http::make_chunk(asio::buffer(*chunk)));
      co_await Write("", *std::move(chunk));
    }
    if (chunked)
      co_await Write("", beast::buffers_to_string(http::make_chunk_last()));
  }

  awaitable<void> Write(std::string head, std::string body) {
    const std::array<asio::const_buffer, 2> parts = {asio::buffer(head),
                                                     asio::buffer(body)};
    // The client has its time afresh whenever it takes something.
    const auto more = [this](error_code error, size_t /*sent*/) -> size_t {
      AwaitClient(streaming_ ? all_.limits.stream_patience
                             : all_.limits.patience);
      return error ? 0 : kPieceBytes;
    };
    if (std::get<0>(co_await asio::async_write(stream_, parts, more, kNoThrow)))
      Drop();
  }

  // Below TLS, if there is any: nothing that comes now is of interest.
  awaitable<void> Drain() {
    std::string piece(4 * limits::kKiB, '\0');
    error_code error;
    do {
      error = std::get<0>(co_await stream_.socket.async_read_some(
          asio::buffer(piece), kNoThrow));
    } while (!error && !all_.stopping);
  }

  // If the time runs out, the pending read ends with `late_` set.
  void AwaitRequest() {
    AwaitClient(all_.limits.patience);
    reading_ = true;
  }

  // If the time runs out, the connection is dropped.
  void AwaitClient(absl::Duration patience) {
    reading_ = false;
    awaited_since_ = Clock::now();
    if (!streaming_ && stream_.socket.is_open()) MoveTo(all_.idle);
    deadline_.expires_after(absl::ToChronoNanoseconds(patience));
    deadline_.async_wait([weak = weak_from_this()](error_code error) {
      const auto self = weak.lock();
      // The deadline may have moved while this call was queued.
      if (error || self == nullptr || self->deadline_.expiry() > Clock::now())
        return;
      if (!self->reading_) return self->Drop();
      self->late_ = true;
      std::ignore =
          self->stream_.socket.shutdown(tcp::socket::shutdown_receive, error);
      self->AwaitClient(absl::Seconds(1));
    });
  }

  void ClearDeadline() { deadline_.expires_at(Clock::time_point::max()); }

  void MoveTo(HttpConnections::List& list) {
    list.splice(list.end(), *std::exchange(list_, &list), place_);
  }

  HttpConnections& all_;
  HttpConnections::List* list_ = &all_.busy;
  const HttpConnections::List::iterator place_ =
      list_->insert(list_->end(), this);
  ClientStream stream_;
  std::string peer_;
  std::string certificate_;
  beast::flat_buffer input_{all_.limits.head_bytes + kPieceBytes};
  bool keep_alive_ = true;

  asio::steady_timer deadline_{stream_.get_executor()};
  Clock::time_point awaited_since_;
  bool reading_ = false;
  bool late_ = false;

  // Of the request being read or answered.
  std::optional<RequestParser> parser_{std::in_place};
  bool streaming_ = false;
  // What makes the response, once that can be done.
  std::function<HttpResponse()> resumed_;
  asio::steady_timer alarm_{stream_.get_executor()};
  bool woken_ = false;
};

void SocketsDoor::Post(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  if (sockets_ != nullptr) asio::post(*sockets_, std::move(task));
}

void SocketsDoor::Shut() {
  const std::lock_guard lock(mutex_);
  sockets_ = nullptr;
}

bool HttpConnections::MakeRoom() {
  if (idle.size() + busy.size() < limits.connections) return true;
  if (idle.empty() || idle.front()->silence() < kLeastSilence) return false;
  idle.front()->Drop();
  return true;
}

void HttpConnections::Serve(tcp::socket socket) {
  std::make_shared<HttpConnection>(std::move(socket), *this)
      ->Start(&HttpConnection::Converse);
}

void HttpConnections::WakeStreams() {
  for (HttpConnection* connection : waiting) connection->Wake();
}

}  // namespace berth
