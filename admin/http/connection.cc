#include "admin/http/connection.h"

#include <poll.h>

#include <algorithm>
#include <array>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <exception>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "admin/http/framing.h"
#include "admin/http/responses.h"
#include "admin/http/transport.h"
#include "core/text.h"
#include "spdlog/spdlog.h"

namespace berth {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

}  // namespace

// One client: read a request, have it handled, write the response, and again.
// Its pending operations own it. All but Handle() and NextChunk() runs on the
// sockets' thread.
class HttpConnection : public std::enable_shared_from_this<HttpConnection> {
 public:
  // It is one of `count` for as long as it lives.
  HttpConnection(tcp::socket socket, std::string peer,
                 ConnectionCommons& commons, std::atomic<size_t>& count)
      : transport_(std::move(socket), commons.tls),
        timer_(transport_.socket().get_executor()),
        peer_(std::move(peer)),
        commons_(commons),
        count_(count) {
    ++count_;
  }
  ~HttpConnection() { --count_; }

  void Start() {
    SetDeadline();
    transport_.Accept([self = shared_from_this()](error_code error) {
      if (!error) {
        self->Greet();
      } else if (!self->transport_.secure()) {
        self->Refuse(400, "this port speaks TLS; use https://");
      }
    });
  }

  void EndStreamIfIdle() {
    if (stream_ != nullptr && !writing_) EndStream();
  }

 private:
  using Step = void (HttpConnection::*)();

  void Greet() {
    // ServeConnection() has counted it as either admitted or refused.
    if (&count_ == &commons_.admitted) return AwaitRequest();
    Refuse(503, absl::StrCat("the limit of ", commons_.limits.connections,
                             " HTTP connections is reached"));
  }

  void AwaitRequest() {
    parser_.emplace(commons_.limits);
    SetDeadline();
    Parse();
  }

  // When it passes, the pending read or write ends and finds `late_` set.
  void SetDeadline() {
    late_ = false;
    CancelAfter(stream_ != nullptr ? commons_.limits.stream_patience
                                   : commons_.limits.patience);
  }

  void ClearDeadline() {
    timer_.expires_at(asio::steady_timer::time_point::max());
  }

  void CancelAfter(absl::Duration delay) {
    timer_.expires_after(absl::ToChronoNanoseconds(delay));
    timer_.async_wait([weak = weak_from_this()](error_code error) {
      const std::shared_ptr<HttpConnection> self = weak.lock();
      // The deadline may have moved while this call was queued.
      if (error || self == nullptr ||
          self->timer_.expiry() > asio::steady_timer::clock_type::now()) {
        return;
      }
      self->late_ = true;
      std::ignore = self->transport_.socket().cancel(error);
      // A TLS operation that is between two of its steps misses a cancellation.
      self->CancelAfter(absl::Seconds(1));
    });
  }

  void Read() {
    transport_.ReadSome(
        asio::buffer(piece_),
        [self = shared_from_this()](error_code error, size_t bytes) {
          if (self->late_) {
            self->Refuse(
                408, absl::StrCat(
                         "no whole request came within the "
                         "limit of ",
                         absl::FormatDuration(self->commons_.limits.patience)));
          } else if (!error) {
            if (!self->parser_->has_begun()) self->SetDeadline();
            self->unparsed_.append(self->piece_.data(), bytes);
            self->Parse();
          }
        });
  }

  void Parse() {
    switch (parser_->Parse(unparsed_)) {
      case RequestParser::Progress::kIncomplete:
        return Read();
      case RequestParser::Progress::kAwaitsContinue:
        return Send("HTTP/1.1 100 Continue\r\n\r\n", "", &HttpConnection::Read);
      case RequestParser::Progress::kComplete:
        return Dispatch();
      case RequestParser::Progress::kRefused:
        return Respond(parser_->refusal(), Afterwards::kClose);
    }
  }

  void Dispatch() {
    ClearDeadline();
    parser_->request().peer = peer_;
    head_only_ = parser_->request().method == "HEAD";
    afterwards_ = parser_->afterwards();
    Work([this] { return commons_.handler(parser_->request()); });
  }

  void Work(std::function<HttpResponse()> make) {
    waiting_ = false;
    asio::post(*commons_.workers,
               [self = shared_from_this(), home = timer_.get_executor(),
                make = std::move(make)]() mutable {
                 HttpResponse response = self->Handle(make);
                 asio::post(home, [self = std::move(self),
                                   response = std::move(response)]() mutable {
                   self->Deliver(std::move(response));
                 });
               });
  }

  HttpResponse Handle(const std::function<HttpResponse()>& make) {
    try {
      HttpResponse response = make();
      if (response.stream != nullptr) response.stream->Start(Waker());
      return response;
    } catch (const std::exception& error) {
      spdlog::error("http: {} failed: {}", Quoted(parser_->request().target),
                    error.what());
      return ErrorResponse(500, absl::StrCat("internal error: ", error.what()));
    }
  }

  void Deliver(HttpResponse response) {
    std::string().swap(parser_->request().body);
    if (response.later) {
      AwaitResume(response.later);
    } else if (head_only_) {
      Send(FormatHead(response, afterwards_), "", StepFor(afterwards_));
    } else if (response.stream != nullptr) {
      BeginStream(std::move(response));
    } else {
      Respond(std::move(response), afterwards_);
    }
  }

  void AwaitResume(const std::function<void(HttpResume)>& start) {
    waiting_ = true;
    WatchForHangUp();
    start([weak = weak_from_this(),
           door = commons_.door](std::function<HttpResponse()> make) {
      door->Post([weak, make = std::move(make)]() mutable {
        if (const auto self = weak.lock()) self->Work(std::move(make));
      });
    });
  }

  // The timer owns a connection that waits. It lets go if the client has left,
  // or abandoned long polls would use up the limit on connections.
  void WatchForHangUp() {
    timer_.expires_after(
        absl::ToChronoNanoseconds(commons_.limits.stream_patience));
    timer_.async_wait([self = shared_from_this()](error_code error) {
      if (error || !self->waiting_) return;
      pollfd watched{.fd = self->transport_.socket().native_handle(),
                     .events = POLLRDHUP};
      if (poll(&watched, 1, 0) <= 0) self->WatchForHangUp();
    });
  }

  static Step StepFor(Afterwards afterwards) {
    return afterwards == Afterwards::kClose ? &HttpConnection::Close
                                            : &HttpConnection::AwaitRequest;
  }

  void Refuse(int status, absl::string_view message) {
    Respond(ErrorResponse(status, message), Afterwards::kClose);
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
    writing_ = sent < head_.size() + body_.size();
    if (!writing_) {
      std::string().swap(body_);
      (this->*next)();
      return;
    }
    SetDeadline();
    const size_t of_head = std::min(sent, head_.size());
    transport_.WriteSome(
        {asio::buffer(head_) + of_head, asio::buffer(body_) + (sent - of_head)},
        [self = shared_from_this(), sent, next](error_code error,
                                                size_t bytes) {
          if (error || self->late_) return self->Drop();
          self->Write(sent + bytes, next);
        });
  }

  std::function<void()> Waker() {
    return [weak = weak_from_this(), woken = woken_, door = commons_.door] {
      if (woken->exchange(true)) return;
      door->Post([weak] {
        const std::shared_ptr<HttpConnection> self = weak.lock();
        if (self != nullptr && self->asleep_) self->Pull();
      });
    };
  }

  void BeginStream(HttpResponse response) {
    if (parser_->understands_chunks()) {
      response.headers.emplace_back("Transfer-Encoding", "chunked");
    }
    stream_ = response.stream;
    std::erase_if(commons_.streaming,
                  [](const auto& other) { return other.expired(); });
    commons_.streaming.push_back(weak_from_this());
    // That read owns the connection while the stream has nothing to say, and
    // finds out when the client leaves.
    Drain();
    Send(FormatHead(response, Afterwards::kClose), "", &HttpConnection::Pull);
  }

  void Pull() {
    asleep_ = false;
    if (stream_ == nullptr) return;
    ClearDeadline();
    woken_->store(false);
    asio::post(*commons_.workers, [self = shared_from_this(), stream = stream_,
                                   home = timer_.get_executor()]() mutable {
      asio::post(
          home, [self = std::move(self), chunk = NextChunk(*stream)]() mutable {
            self->SendChunk(std::move(chunk));
          });
    });
  }

  static std::optional<std::string> NextChunk(HttpStream& stream) {
    try {
      return stream.Next();
    } catch (const std::exception& error) {
      spdlog::error("http: a stream failed: {}", error.what());
      return std::nullopt;
    }
  }

  void SendChunk(std::optional<std::string> chunk) {
    if (stream_ == nullptr) return;
    if (!chunk.has_value()) return EndStream();
    if (chunk->empty()) {
      asleep_ = true;
      if (woken_->load()) Pull();
      return;
    }
    std::string size;
    if (parser_->understands_chunks()) {
      size = absl::StrFormat("%x\r\n", chunk->size());
      *chunk += "\r\n";
    }
    Send(std::move(size), *std::move(chunk), &HttpConnection::Pull);
  }

  void EndStream() {
    stream_.reset();
    Send(parser_->understands_chunks() ? "0\r\n\r\n" : "", "",
         &HttpConnection::Close);
  }

  // Closing with input unread would reset the connection, and a client that is
  // still sending would never see why it was refused.
  void Close() {
    SetDeadline();
    transport_.EndWriting([self = shared_from_this()](error_code error) {
      if (error) return self->Drop();
      if (!self->draining_) self->Drain();
    });
  }

  // Below TLS, if there is any: nothing that comes now is of interest.
  void Drain() {
    draining_ = true;
    transport_.socket().async_read_some(
        asio::buffer(piece_),
        [self = shared_from_this()](error_code error, size_t /*bytes*/) {
          if (error || self->late_) return self->Drop();
          self->Drain();
        });
  }

  // Ends all that is pending, and with that the connection.
  void Drop() {
    stream_.reset();
    error_code error;
    std::ignore = transport_.socket().close(error);
  }

  Transport transport_;
  asio::steady_timer timer_;
  const std::string peer_;
  ConnectionCommons& commons_;
  std::atomic<size_t>& count_;
  bool late_ = false;

  std::array<char, 16384> piece_;
  std::string unparsed_;
  std::optional<RequestParser> parser_;
  bool draining_ = false;
  // Of the request being answered.
  bool head_only_ = false;
  bool waiting_ = false;
  Afterwards afterwards_ = Afterwards::kClose;

  std::string head_;
  std::string body_;
  bool writing_ = false;

  // Null once it has ended.
  std::shared_ptr<HttpStream> stream_;
  // Whether it had nothing to say, and whether it has woken since Pull().
  bool asleep_ = false;
  const std::shared_ptr<std::atomic<bool>> woken_ =
      std::make_shared<std::atomic<bool>>(false);
};

void SocketsDoor::Post(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  if (sockets_ != nullptr) asio::post(*sockets_, std::move(task));
}

void SocketsDoor::Shut() {
  const std::lock_guard lock(mutex_);
  sockets_ = nullptr;
}

void ServeConnection(tcp::socket socket, ConnectionCommons& commons) {
  const size_t limit = commons.limits.connections;
  const bool full = commons.admitted >= limit;
  // A refusal holds a descriptor too, so a flood is dropped without one.
  if (full && commons.refused >= limit) return;
  error_code error;
  const tcp::endpoint peer = socket.remote_endpoint(error);
  if (error || socket.set_option(tcp::no_delay(true), error)) return;
  std::make_shared<HttpConnection>(std::move(socket),
                                   peer.address().to_string(), commons,
                                   full ? commons.refused : commons.admitted)
      ->Start();
}

void EndHttpStreams(ConnectionCommons& commons) {
  for (const std::weak_ptr<HttpConnection>& weak : commons.streaming) {
    if (const auto connection = weak.lock()) connection->EndStreamIfIdle();
  }
}

}  // namespace berth
