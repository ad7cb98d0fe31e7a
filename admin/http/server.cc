#include "admin/http/server.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <exception>
#include <optional>
#include <string>
#include <thread>
#include <tuple>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "admin/http/responses.h"
#include "core/text.h"
#include "spdlog/spdlog.h"

namespace berth {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using Text = boost::beast::string_view;

constexpr size_t kWorkers = 4;

std::string FormatBytes(size_t bytes) {
  if (bytes % limits::kMiB == 0) {
    return absl::StrCat(bytes / limits::kMiB, " MiB");
  }
  return absl::StrCat(bytes / limits::kKiB, " KiB");
}

// Parses straight into an HttpRequest. Beast's own message would reserve all
// that Content-Length promises, and throws on a header of 64 KiB.
class RequestParser final : public http::basic_parser<true> {
 public:
  explicit RequestParser(const HttpLimits& limits) {
    header_limit(limits.head_bytes);
    body_limit(limits.body_bytes);
  }

  HttpRequest& request() { return request_; }

 private:
  void on_request_impl(http::verb, Text method, Text target, int,
                       error_code&) override {
    request_.method = method;
    request_.target = target;
  }
  void on_field_impl(http::field, Text name, Text value, error_code&) override {
    request_.headers.emplace_back(name, value);
  }
  size_t on_body_impl(Text piece, error_code&) override {
    request_.body.append(piece.data(), piece.size());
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

  HttpRequest request_;
};

enum class Afterwards { kKeepAlive, kClose };

std::string FormatHead(const HttpResponse& response, Afterwards afterwards) {
  std::string head = absl::StrFormat(
      "HTTP/1.1 %d %s\r\nDate: %s\r\nConnection: %s\r\n", response.status,
      std::string(http::obsolete_reason(http::int_to_status(response.status))),
      absl::FormatTime("%a, %d %b %Y %H:%M:%S GMT", absl::Now(),
                       absl::UTCTimeZone()),
      afterwards == Afterwards::kClose ? "close" : "keep-alive");
  if (response.status != 204) {
    absl::StrAppend(&head, "Content-Length: ", response.body.size(), "\r\n");
  }
  for (const auto& [name, value] : response.headers) {
    absl::StrAppend(&head, name, ": ", value, "\r\n");
  }
  return head + "\r\n";
}

// What the connections of one server have in common.
struct Shared {
  HttpLimits limits;
  HttpServer::Handler handler;
  // Those being served, and those being told that there are too many.
  std::atomic<size_t> admitted = 0;
  std::atomic<size_t> refused = 0;
};

// One client: read a request, have it handled, write the response, and again.
// Its pending operations own it. All but Handle() runs on the sockets' thread.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  // It is one of `count` for as long as it lives.
  Connection(tcp::socket socket, const Shared& shared,
             asio::thread_pool& workers, std::atomic<size_t>& count)
      : socket_(std::move(socket)),
        timer_(socket_.get_executor()),
        shared_(shared),
        workers_(workers),
        count_(count) {
    ++count_;
  }
  ~Connection() { --count_; }

  void AwaitRequest() {
    parser_.emplace(shared_.limits);
    continued_ = false;
    SetDeadline();
    Parse();
  }

  void Refuse(int status, absl::string_view message) {
    Respond(ErrorResponse(status, message), Afterwards::kClose);
  }

 private:
  using Step = void (Connection::*)();

  // When it passes, the pending read or write ends and finds `late_` set.
  void SetDeadline() {
    late_ = false;
    timer_.expires_after(absl::ToChronoNanoseconds(shared_.limits.patience));
    timer_.async_wait([weak = weak_from_this()](error_code error) {
      const std::shared_ptr<Connection> self = weak.lock();
      // The deadline may have moved while this call was queued.
      if (error || self == nullptr ||
          self->timer_.expiry() > asio::steady_timer::clock_type::now()) {
        return;
      }
      self->late_ = true;
      std::ignore = self->socket_.cancel(error);
    });
  }

  void Read() {
    socket_.async_read_some(
        asio::buffer(piece_),
        [self = shared_from_this()](error_code error, size_t bytes) {
          if (self->late_) {
            self->Refuse(408, absl::StrCat("no whole request came within the "
                                           "limit of ",
                                           absl::FormatDuration(
                                               self->shared_.limits.patience)));
          } else if (!error) {
            if (!self->parser_->got_some()) self->SetDeadline();
            self->unparsed_.append(self->piece_.data(), bytes);
            self->Parse();
          }
        });
  }

  void Parse() {
    error_code error;
    size_t used = 0;
    while (!error && used < unparsed_.size() && !parser_->is_done()) {
      used += parser_->put(asio::buffer(unparsed_) + used, error);
    }
    unparsed_.erase(0, used);

    const HttpLimits& limits = shared_.limits;
    if (error == http::error::body_limit) {
      parser_->request().body.clear();
      parser_->request().body_fault = absl::ResourceExhaustedError(absl::StrCat(
          "the body is past the limit of ", FormatBytes(limits.body_bytes)));
      Dispatch(Afterwards::kClose);
    } else if (error && error != http::error::need_more &&
               error != http::error::header_limit) {
      Refuse(400, absl::StrCat("this is not plain HTTP: ", error.message()));
    } else if (parser_->is_done()) {
      Dispatch(parser_->keep_alive() ? Afterwards::kKeepAlive
                                     : Afterwards::kClose);
    } else if (error == http::error::header_limit ||
               unparsed_.size() > limits.head_bytes) {
      Refuse(431, absl::StrCat("the URL and headers are past the limit of ",
                               FormatBytes(limits.head_bytes)));
    } else if (AwaitsContinue()) {
      continued_ = true;
      Send("HTTP/1.1 100 Continue\r\n\r\n", "", &Connection::Read);
    } else {
      Read();
    }
  }

  bool AwaitsContinue() {
    return !continued_ && parser_->is_header_done() &&
           absl::EqualsIgnoreCase(
               FindHeader(parser_->request().headers, "Expect"),
               "100-continue");
  }

  void Dispatch(Afterwards afterwards) {
    asio::post(workers_, [self = shared_from_this(), afterwards,
                          home = socket_.get_executor(),
                          request = std::move(parser_->request())]() mutable {
      HttpResponse response = self->Handle(request);
      std::string head = FormatHead(response, afterwards);
      if (request.method == "HEAD") response.body.clear();
      asio::post(home, [self = std::move(self), head = std::move(head),
                        body = std::move(response.body), afterwards]() mutable {
        self->Send(std::move(head), std::move(body), StepFor(afterwards));
      });
    });
  }

  HttpResponse Handle(const HttpRequest& request) const {
    try {
      return shared_.handler(request);
    } catch (const std::exception& error) {
      spdlog::error("http: {} failed: {}", Quoted(request.target),
                    error.what());
      return ErrorResponse(500, absl::StrCat("internal error: ", error.what()));
    }
  }

  static Step StepFor(Afterwards afterwards) {
    return afterwards == Afterwards::kClose ? &Connection::Close
                                            : &Connection::AwaitRequest;
  }

  void Respond(HttpResponse response, Afterwards afterwards) {
    std::string head = FormatHead(response, afterwards);
    Send(std::move(head), std::move(response.body), StepFor(afterwards));
  }

  void Send(std::string head, std::string body, Step next) {
    head_ = std::move(head);
    body_ = std::move(body);
    Write(0, next);
  }

  void Write(size_t sent, Step next) {
    if (sent == head_.size() + body_.size()) {
      std::string().swap(body_);
      (this->*next)();
      return;
    }
    SetDeadline();
    const size_t of_head = std::min(sent, head_.size());
    socket_.async_write_some(std::array{asio::buffer(head_) + of_head,
                                        asio::buffer(body_) + (sent - of_head)},
                             [self = shared_from_this(), sent, next](
                                 error_code error, size_t bytes) {
                               if (!error && !self->late_)
                                 self->Write(sent + bytes, next);
                             });
  }

  // Closing with input unread would reset the connection, and a client that is
  // still sending would never see why it was refused.
  void Close() {
    error_code error;
    if (socket_.shutdown(tcp::socket::shutdown_send, error)) return;
    SetDeadline();
    Drain();
  }

  void Drain() {
    socket_.async_read_some(
        asio::buffer(piece_),
        [self = shared_from_this()](error_code error, size_t /*bytes*/) {
          if (!error && !self->late_) self->Drain();
        });
  }

  tcp::socket socket_;
  asio::steady_timer timer_;
  const Shared& shared_;
  asio::thread_pool& workers_;
  std::atomic<size_t>& count_;
  bool late_ = false;

  std::array<char, 16384> piece_;
  std::string unparsed_;
  std::optional<RequestParser> parser_;
  // Whether `100 Continue` has gone out for this request.
  bool continued_ = false;

  std::string head_;
  std::string body_;
};

}  // namespace

// Connections live in the queues of `sockets_` and `workers_` and refer to
// `shared_`, which fixes the order of those members.
class HttpServer::Listener {
 public:
  explicit Listener(const HttpLimits& limits) : shared_{.limits = limits} {}

  // NOLINTNEXTLINE(bugprone-exception-escape): only if memory has run out.
  ~Listener() {
    workers_.stop();
    workers_.join();
    // Behind the responses that the workers have just handed over.
    asio::post(sockets_, [this] { sockets_.stop(); });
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
    shared_.handler = std::move(handler);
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
        Admit(std::move(socket));
        return;
      }
      // Out of descriptors, most likely. Trying again at once would spin.
      spdlog::warn("http: cannot accept a connection: {}", error.message());
      pause_.expires_after(std::chrono::seconds(1));
      pause_.async_wait([this](error_code /*error*/) { Accept(); });
    });
  }

  void Admit(tcp::socket socket) {
    const size_t limit = shared_.limits.connections;
    const bool full = shared_.admitted >= limit;
    // A refusal holds a descriptor too, so a flood is dropped without one.
    if (full && shared_.refused >= limit) return;
    error_code error;
    if (socket.set_option(tcp::no_delay(true), error)) return;
    const auto connection =
        std::make_shared<Connection>(std::move(socket), shared_, workers_,
                                     full ? shared_.refused : shared_.admitted);
    if (full) {
      connection->Refuse(503, absl::StrCat("the limit of ", limit,
                                           " HTTP connections is reached"));
    } else {
      connection->AwaitRequest();
    }
  }

  Shared shared_;
  asio::io_context sockets_{1};
  tcp::acceptor acceptor_{sockets_};
  asio::steady_timer pause_{sockets_};
  asio::thread_pool workers_{kWorkers};
  std::thread thread_;
};

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Listen(
    const HostPort& address, const HttpLimits& limits) {
  try {
    auto listener = std::make_unique<Listener>(limits);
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
